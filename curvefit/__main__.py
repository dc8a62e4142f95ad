"""The entry point of the `curvefit` command."""

import atexit
import gc
import io
import os
import sys

from curvefit.api import OWN_PROCESS, QUIET_TENSORFLOW
from curvefit.cli import main

# A notebook hands its own matplotlib backend down to the commands that it starts.
NOTEBOOK_BACKENDS = ("inline", "ipympl", "widget", "nbagg", "notebook", "module://")


def run() -> None:
    # Imports make millions of objects that live to the end. Sweeping them again and again, and
    # once more at exit, is a large part of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _own_environment()
    # On Windows, click would take a formula such as a*x for a wildcard.
    main(prog_name="curvefit", windows_expand_args=False)


def _own_environment() -> None:
    """Settings that were meant for the user's other programs must not break this one."""
    for name, value in QUIET_TENSORFLOW.items():
        os.environ.setdefault(name, value)
    os.environ.update({"KERAS_BACKEND": "tensorflow", OWN_PROCESS: "1"})
    if any(word in os.environ.get("MPLBACKEND", "").lower() for word in NOTEBOOK_BACKENDS):
        del os.environ["MPLBACKEND"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


if __name__ == "__main__":
    run()
