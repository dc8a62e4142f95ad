"""Fit and forecast curves, and find the collapses that error figures hide.

The public names are those in `__all__` here and in `curvefit.layers`. Each is imported when it is
first used, so `import curvefit` is quick.
"""

import os
from importlib import import_module
from inspect import isfunction, signature
from types import ModuleType
from typing import TYPE_CHECKING, Any

from curvefit.api import public, safe_imports

# onnxruntime otherwise sends telemetry.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from curvefit.diagnosis.keras.callback import DiagnosisCallback
    from curvefit.errors import CurvefitError
    from curvefit.jobs.compare import compare
    from curvefit.jobs.diagnose import diagnose
    from curvefit.jobs.discover import discover
    from curvefit.jobs.explain import explain
    from curvefit.jobs.export import export_onnx
    from curvefit.jobs.fit import fit
    from curvefit.jobs.forecast import forecast
    from curvefit.jobs.generate import generate
    from curvefit.jobs.inspect import inspect
    from curvefit.jobs.plot import plot
    from curvefit.jobs.predict import predict
    from curvefit.jobs.report import report
    from curvefit.jobs.summary import summary
    from curvefit.jobs.train import train
    from curvefit.jobs.update import update

__all__ = [
    "CurvefitError",
    "DiagnosisCallback",
    "compare",
    "diagnose",
    "discover",
    "explain",
    "export",
    "export_onnx",
    "fit",
    "forecast",
    "generate",
    "inspect",
    "plot",
    "predict",
    "report",
    "runs",
    "summary",
    "train",
    "update",
]
_HOMES = {
    "CurvefitError": "errors",
    "DiagnosisCallback": "diagnosis.keras.callback",
    "export_onnx": "jobs.export",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'curvefit' has no attribute '{name}'")
    globals()[name] = _find(name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)


def _find(name: str) -> Any:
    with safe_imports():
        found = getattr(import_module(f"curvefit.{_HOMES.get(name, f'jobs.{name}')}"), name)
    return public(found) if isfunction(found) else found


class _CallablePackage(ModuleType):
    """A package with a command's name, which would otherwise hide that command's function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _find(self.__name__.rpartition(".")[2])(*args, **kwargs)

    @property
    def __signature__(self) -> Any:
        return signature(_find(self.__name__.rpartition(".")[2]))


for _package in ("export", "report", "runs"):
    import_module(f"curvefit.{_package}").__class__ = _CallablePackage
