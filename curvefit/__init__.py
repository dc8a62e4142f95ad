"""Fit and forecast curves, and find the collapses that error figures hide."""

import os

# Both must be set before TensorFlow is first imported for it to start silently.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# onnxruntime otherwise sends telemetry.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
