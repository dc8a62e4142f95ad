"""Forecasting models. The names here are all that another package needs to add one.

It defines a `ModelSpec`, and lists it under the entry point `curvefit.models`.
"""

from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.distribution import LEVELS, Distribution
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec

__all__ = ["LEVELS", "Distribution", "Fitted", "Forecaster", "ModelSpec", "Task", "Windows"]
