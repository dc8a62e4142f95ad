"""Fit and forecast curves, and find the collapses that error figures hide.

The public names are those in `__all__` here and in `curvefit.layers`. Each is imported when it is
first used, so `import curvefit` is quick.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Both must be set before TensorFlow is first imported for it to start silently.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# onnxruntime otherwise sends telemetry.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from curvefit.errors import CurvefitError
    from curvefit.jobs.compare import compare
    from curvefit.jobs.diagnose import diagnose
    from curvefit.jobs.export import export_onnx
    from curvefit.jobs.fit import fit
    from curvefit.jobs.generate import generate
    from curvefit.jobs.inspect import inspect
    from curvefit.jobs.plot import plot
    from curvefit.jobs.predict import predict
    from curvefit.jobs.summary import summary
    from curvefit.jobs.train import train

__all__ = [
    "CurvefitError",
    "compare",
    "diagnose",
    "export_onnx",
    "fit",
    "generate",
    "inspect",
    "plot",
    "predict",
    "summary",
    "train",
]
_HOMES = {"CurvefitError": "errors", "export_onnx": "jobs.export"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'curvefit' has no attribute '{name}'")
    return getattr(import_module(f"curvefit.{_HOMES.get(name, f'jobs.{name}')}"), name)


def __dir__() -> list[str]:
    return list(__all__)
