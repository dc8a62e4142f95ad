"""A forecast as a user asks for it: so many steps, an interval, some quantiles, and their rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Bools, Floats, Ints
from curvefit.data.series import Dataset
from curvefit.forecasting.outlook import Outlook, first_steps
from curvefit.forecasting.totals.closures import open_ahead
from curvefit.forecasting.totals.dependence import ErrorPaths
from curvefit.forecasting.totals.evidence import error_paths
from curvefit.forecasting.totals.periods import sum_by
from curvefit.models.distribution import LEVELS, Distribution
from curvefit.progress import Monitor
from curvefit.settings.schema import Config

BAND = ("prediction", "lower", "upper")

Quantile = Callable[[float], Floats]
"""From a percentage to that quantile of each series and step."""


@dataclass(frozen=True)
class Asked:
    """`level` and `quantiles` are in percent. `limits` are those of the run."""

    steps: int
    level: float
    quantiles: Sequence[float] = ()
    limits: tuple[float | None, float | None] | None = None

    @classmethod
    def of(cls, config: Config) -> "Asked":
        data, training = config.data, config.training
        return cls(data.horizon, training.level, training.quantiles, data.limits)

    def columns(self, mean: Floats, quantile: Quantile) -> dict[str, Floats]:
        """A skewed forecast's interval is widened to hold its mean."""
        lower, upper = quantile(50 - self.level / 2), quantile(50 + self.level / 2)
        return {
            "prediction": mean,
            "lower": np.minimum(lower, mean),
            "upper": np.maximum(upper, mean),
            **{f"q{share:.10g}": quantile(share) for share in sorted(self.quantiles)},
        }


@dataclass(frozen=True)
class Prediction:
    """`mean` is `(series, steps)` past the ends of `dataset`, and NaN for a series that failed.

    `errors` gives the method's past errors, which sums need for their intervals.
    """

    dataset: Dataset
    asked: Asked
    mean: Floats
    quantile: Quantile
    errors: Callable[[], ErrorPaths]

    @classmethod
    def of(cls, dataset: Dataset, outlook: Outlook, asked: Asked) -> "Prediction":
        future = first_steps(outlook.future, asked.steps)
        errors = partial(error_paths, dataset, outlook.backtest)
        quantile = _in_range(future, _never_negative(dataset), asked)
        return cls(dataset, asked, future.mean, quantile, errors)

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """`prediction`, `lower`, `upper`, then `q10` and its like: each `(series, steps)`."""
        return self.asked.columns(self.mean, self.quantile)

    @cached_property
    def band(self) -> Floats:
        """`(series, BAND, steps)`, with NaN where a series is shut."""
        return np.stack([np.where(self._steps[1], self.columns[one], np.nan) for one in BAND], 1)

    def frame(self) -> pd.DataFrame:
        """`id` for many series, `x` and the `columns`. No row stands where a series is shut."""
        dataset, (x, wanted) = self.dataset, self._steps
        columns = {name: values[wanted] for name, values in self.columns.items()}
        frame = pd.DataFrame({"x": dataset.step.shown(x[wanted])} | columns)
        if dataset.id_name is not None:
            frame.insert(0, "id", np.repeat([one.id for one in dataset.series], wanted.sum(axis=1)))
        return frame

    def summed(self, period: str, monitor: Monitor) -> pd.DataFrame:
        """A row for each series and period, which also says how much of it is past."""
        kept = np.where(self._steps[1], 1, np.nan)
        quantiles = np.stack([kept * self.quantile(100 * level) for level in LEVELS], axis=-1)
        forecast = Distribution(kept * self.mean, quantiles)
        totals = sum_by(period, self.dataset, forecast, self.errors(), monitor)
        positive = _never_negative(self.dataset)[totals.which]
        past, steps = (totals.rows[[name]].to_numpy() for name in ("actual", "steps_ahead"))
        quantile = _in_range(totals.forecast, positive, self.asked, past, steps)
        columns = self.asked.columns(totals.forecast.mean, quantile)
        rows, after_x = totals.rows, list(totals.rows).index("x") + 1
        figures = pd.DataFrame({name: values[:, 0] for name, values in columns.items()})
        return pd.concat([rows.iloc[:, :after_x], figures, rows.iloc[:, after_x:]], axis=1)

    @cached_property
    def _steps(self) -> tuple[Axis, Bools]:
        """Each step's x, and whether it has a forecast."""
        x, wanted = open_ahead(self.dataset, self.asked.steps)
        return x, wanted & ~np.isnan(self.mean)


def _never_negative(dataset: Dataset) -> Bools:
    return np.array([[one.y.min() >= 0] for one in dataset.series])


def _in_range(
    forecast: Distribution,
    positive: Bools,
    asked: Asked,
    past: Floats | float = 0.0,
    steps: Ints | int = 1,
) -> Quantile:
    """Past the stored quantiles the tails are extended, but not through a limit or through zero.

    `positive` is `(rows, 1)`. A total is of `steps` to come, on top of what is `past`.
    """
    low, high = (
        None if end is None else past + steps * end for end in asked.limits or (None, None)
    )

    def quantile(share: float) -> Floats:
        values = forecast.at([share / 100])[..., 0]
        if share < 100 * LEVELS[0]:
            held = positive & (forecast.at([LEVELS[0]])[..., 0] >= past)
            values = np.where(held, np.maximum(values, past), values)
        return np.clip(values, low, high) if asked.limits else values

    return quantile
