"""A bounded sample of held-out examples with everyone's forecasts, on one scale for all series."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.diagnosis.function import Watcher
from curvefit.scoring.metrics import unit_of

# Enough examples to tell a tenth of the error from chance; fewer where they are long.
MOST_SAMPLED, LEAST_SAMPLED, MOST_VALUES = 400, 48, 100_000
MOST_TRACED = 2000
# Steps past the horizon at which forecasts are held against the truth.
LATER_STEPS = 12
# One forecast beats another with at most CLEAR of its squared error, if that is SURE standard
# errors from a tie. Under OBVIOUS no test is asked for, as a handful of windows can pass none.
CLEAR, SURE, OBVIOUS = 0.9, 2.0, 0.25
# In deviations of the data, less than these is no variation, and no squared error.
ROUNDING, EXACT = 1e-9, 1e-10


@dataclass(frozen=True)
class Batch:
    """What the trace follows: `count` real examples, then some before and after a probe.

    `values` is what goes in, in the data's units. `run` calls the model on it.
    """

    values: Floats
    count: int
    run: Callable[[Watcher], object]


@dataclass(frozen=True)
class Taps:
    """The way into a network's layers.

    `batch` takes the probed rows of the sample and their changed windows. `forecast` gives the
    forecasts of some rows under a watcher, where the head is not known to be linear. A blend's
    network is traced, but is not the `whole` model, so its layers explain nothing.
    """

    batch: Callable[[Ints, Floats], Batch]
    forecast: Callable[[Ints, Watcher], Floats] | None = None
    output_size: int = 0
    whole: bool = True


@dataclass(frozen=True, kw_only=True)
class ScoredSample:
    """A value in the data's units is `centre + spread * value`; those two are `(examples, 1)`.

    `values` is the target's own past, `(examples, window)`: a regression has a window of 0.
    `actual`, `predicted` and each baseline's forecast are `(examples, horizon)`, and `later` is
    the truth after that. The truth is NaN where it is unknown. Callables work in the data's units.
    """

    centre: Floats
    spread: Floats
    series: Ints
    values: Floats
    actual: Floats
    later: Floats
    predicted: Floats
    baselines: dict[str, Floats]
    stretches: Sequence[Floats]
    """Runs of the data in time order, where that is known."""
    extremes: tuple[float, float]
    season: int = 1
    season_ago: Floats | None = None
    """The forecast that repeats the last season, where the data has one."""
    driven: bool = False
    """Whether the model has more to go by than the window."""
    leaks: bool = False
    """Whether the targets were cut from inside the window."""
    respond: Callable[[Ints, Floats], Floats] | None = None
    """The forecasts of some rows with other windows. None where the model cannot be probed."""
    feed_back: Callable[[], Callable[[Floats], Floats]] | None = None
    """Makes the function from windows to their very next values, where that is all it needs."""
    taps: Taps | None = None

    @property
    def window(self) -> int:
        return self.values.shape[1]

    @property
    def horizon(self) -> int:
        return self.actual.shape[1]

    @property
    def last(self) -> Floats | None:
        """The forecast that repeats the window's last value, `(examples, 1)`."""
        return self.values[:, -1:] if self.window else None

    @cached_property
    def best(self) -> str:
        return min(self.baselines, key=lambda name: self.error(self.baselines[name]))

    @property
    def rival(self) -> Floats:
        """The best baseline's forecasts."""
        return self.baselines[self.best]

    def raw(self, scaled: Floats) -> Floats:
        return self.centre + self.spread * scaled

    def error(self, forecast: Floats) -> float:
        """The mean squared error, where forecasting each series' level scores about 1."""
        return float(self._errors(forecast).mean())

    def rmse(self, forecast: Floats) -> float:
        """In the data's units."""
        return rms((self.spread * (forecast - self.actual))[~np.isnan(self.actual)])

    def beats(self, forecast: Floats, other: Floats, overlap: int = 1) -> bool:
        """Whether `forecast` is better than `other` by more than a trifle or chance.

        `overlap` windows in a row count as one.
        """
        mine, theirs = self._errors(forecast), self._errors(other)
        saved = theirs - mine
        sure = saved.mean() * np.sqrt((len(saved) - 1) / overlap) > SURE * saved.std()
        return bool(mine.mean() < (CLEAR if sure else OBVIOUS) * theirs.mean())

    def variation(self, forecast: Floats) -> float:
        """The deviation from example to example, within each series and step. NaN counts as 0."""
        known = np.nan_to_num(forecast)
        return rms(known - _series_means(self.series, known))

    def _errors(self, forecast: Floats) -> Floats:
        return np.mean(np.where(np.isnan(self.actual), 0, forecast - self.actual) ** 2, axis=1)


def centre_and_spread(series: Ints, values: Floats) -> tuple[Floats, Floats]:
    """For each row of `values`, the mean and the deviation of its series: `(rows, 1)` each."""
    sizes = np.zeros(series.max() + 1)
    np.maximum.at(sizes, series, np.abs(values).max(axis=1))
    unit = unit_of(sizes)[series, None]
    centre = _series_means(series, (values / unit).mean(axis=1, keepdims=True))
    squares = ((values / unit - centre) ** 2).mean(axis=1, keepdims=True)
    centre, spread = unit * centre, unit * _series_means(series, squares) ** 0.5
    # What is left in a constant series is rounding, which must not be blown up into a signal.
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, np.maximum(np.abs(centre), 1))


def sample_size(width: int, most: int = MOST_SAMPLED) -> int:
    """How many examples of `width` values to take."""
    return min(max(MOST_VALUES // width, LEAST_SAMPLED), most)


def rms(values: Floats) -> float:
    if not values.size:
        return 0.0
    unit = float(unit_of(float(np.abs(values).max())))
    return unit * float(np.sqrt(np.mean(np.square(values.astype(float) / unit))))


def deviation(values: Floats) -> float:
    return rms(values - values.mean())


def _series_means(series: Ints, values: Floats) -> Floats:
    """For each row of `values`, the mean of the rows of its series."""
    _, index, counts = np.unique(series, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), values.shape[1]))
    np.add.at(sums, index, values)
    return (sums / counts[:, None])[index]
