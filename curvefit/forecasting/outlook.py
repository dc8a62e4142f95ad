"""A forecast of some series, and how the same method did on their recent past."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.models.distribution import Distribution


@dataclass(frozen=True)
class Backtest:
    """Forecasts from rolling origins. Path `i` starts at row `origin[i]` of series `which[i]`.

    The other arrays are `(paths, horizon)`, in y's units. `actual` is untouched, and NaN where it
    was not observed. `lower` and `upper` bound the interval at the run's level. `irregular` marks
    targets, such as spikes, that are scored but say nothing of the errors to come.
    """

    which: Ints
    origin: Ints
    actual: Floats
    prediction: Floats
    lower: Floats
    upper: Floats
    irregular: Bools

    def __len__(self) -> int:
        return len(self.which)

    def __getitem__(self, index: slice | Ints | Bools) -> "Backtest":
        return Backtest(**{name: array[index] for name, array in vars(self).items()})

    @classmethod
    def joined(cls, parts: Sequence["Backtest"]) -> "Backtest":
        return cls(*(np.concatenate([vars(one)[f.name] for one in parts]) for f in fields(cls)))

    @classmethod
    def empty(cls, horizon: int) -> "Backtest":
        paths, figures = np.empty(0, dtype=int), np.empty((0, horizon))
        return cls(paths, paths, figures, figures, figures, figures, figures.astype(bool))

    @property
    def residuals(self) -> Floats:
        """Actual less predicted, NaN where unobserved or irregular."""
        return np.where(self.irregular, np.nan, self.actual - self.prediction)

    @property
    def spread(self) -> Floats:
        """Half the interval's width. Residuals over it compare across series and steps."""
        return self.upper / 2 - self.lower / 2


@dataclass(frozen=True)
class Outlook:
    """`future` is `(series, horizon)` past each series' end, with calibrated quantiles."""

    future: Distribution
    backtest: Backtest

    @classmethod
    def joined(cls, parts: Sequence["Outlook"], order: Ints | None = None) -> "Outlook":
        """Of the series of all `parts`. `order` gives each one's place, where not end to end."""
        counts = np.array([len(part.future) for part in parts])
        places = np.arange(counts.sum()) if order is None else order
        backtest = Backtest.joined(
            [
                replace(part.backtest, which=places[first + part.backtest.which])
                for part, first in zip(parts, np.cumsum(counts) - counts, strict=True)
            ]
        )
        future = Distribution.joined([part.future for part in parts])
        return cls(
            future if order is None else future[np.argsort(order)],
            backtest[np.lexsort((backtest.origin, backtest.which))],
        )


def first_steps(forecast: Distribution, steps: int) -> Distribution:
    quantiles = None if forecast.quantiles is None else forecast.quantiles[:, :steps]
    return Distribution(forecast.mean[:, :steps], quantiles)


def interval(forecast: Distribution, level: float) -> tuple[Floats, Floats]:
    """The central interval at `level` percent. A skewed forecast's is widened to hold its mean."""
    bounds = forecast.at([0.5 - level / 200, 0.5 + level / 200])
    return np.minimum(bounds[..., 0], forecast.mean), np.maximum(bounds[..., 1], forecast.mean)
