"""A training's intervals: conformal on the validation rows, then following the recent errors."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.windows import Windows
from curvefit.forecasting.evaluation import Kept, Scorer
from curvefit.forecasting.preparation import Prepared
from curvefit.models.naive import Naive
from curvefit.models.protocol import Fitted
from curvefit.progress import Monitor
from curvefit.scoring.inflation import Inflation, learn_inflation
from curvefit.scoring.intervals import Calibration, Movement

# Errors that calibrate the intervals, from validation and again from the test rows.
CALIBRATION_VALUES = 250_000
# The intervals are calibrated anew this many times along the test rows.
STRETCHES = 8
# Widths from the validation rows are older than any test error, and soon give way to those.
PRIOR_EXCEEDANCES = 1.0


@dataclass(frozen=True)
class RecentErrors:
    """A sample of the test windows, with each absolute error in units of its movement."""

    windows: Windows
    calibration: Calibration

    @classmethod
    def of(cls, kept: Kept, movement: Movement) -> "RecentErrors":
        horizon = kept.forecasts.shape[1]
        places = kept.windows.sample_places(CALIBRATION_VALUES // horizon + 1)
        windows = kept.windows[places]
        errors = kept.forecasts[places] - windows.targets(horizon)
        return cls(windows, Calibration.of(windows, errors, movement.before(windows)))

    def inflation(self, widths: Floats, level: float, before: Ints) -> Inflation:
        """What the errors on the rows before `before` say of half-widths of `widths`."""
        scores = self.calibration.errors / np.where(widths > 0, widths, np.nan)
        which, origin = self.windows.which, self.windows.origin
        return learn_inflation(
            scores[..., None], np.array([level / 100]), which, origin, before, PRIOR_EXCEEDANCES
        )


class RollingWidths:
    """The half-widths along the test rows. Each knows only the errors before its origin."""

    def __init__(self, scorer: Scorer, recent: RecentErrors, widths: Floats, level: float) -> None:
        self._first, self._spans = scorer.first, np.maximum(scorer.spans, 1)
        starts = [self._first - (-done * self._spans // STRETCHES) for done in range(STRETCHES)]
        inflations = (recent.inflation(widths, level, before) for before in starts)
        self._widths = np.array([one.cells * one.levels * widths for one in inflations])

    def at(self, windows: Windows) -> Floats:
        """`(windows, horizon)`, in units of movement."""
        which = windows.which
        stretch = (windows.origin - self._first[which]) * STRETCHES // self._spans[which]
        return self._widths[stretch, which]


def validation_errors(
    fitted: Fitted, prepared: Prepared, movement: Movement, monitor: Monitor
) -> Calibration:
    task = prepared.task
    most = CALIBRATION_VALUES // task.horizon + 1
    validation = task.validation().sample(min(most, fitted.model.most_windows or most))

    def errors(windows: Windows, forecasts: Floats) -> Calibration:
        kept = Kept(replace(windows, panel=prepared.panel), forecasts)
        return RecentErrors.of(kept, movement).calibration

    if fitted.held_out and len(fitted.held_out.windows):
        return errors(fitted.held_out.windows, fitted.held_out.distribution.mean)
    if len(validation):
        return errors(validation, fitted.model.forecast(validation))
    # A model's errors on its own training rows flatter it. Those of a baseline that learns
    # nothing do not.
    monitor.note("With no validation rows, the intervals follow the seasonal baseline's errors.")
    first = min(task.season, task.window)
    windows = task.panel.windows(first, task.train_rows, task.horizon).sample(most)
    seasonal = Naive(task.window, task.horizon, task.season)
    return replace(errors(windows, seasonal.forecast(windows)), independent=0)
