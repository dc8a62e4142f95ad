"""A bounded sample of held-out windows with everyone's forecasts, on one scale for all series."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.windows import Windows

# Enough windows to tell a tenth of the error from chance; fewer where they are long.
MOST_WINDOWS, LEAST_WINDOWS, MOST_VALUES = 400, 48, 100_000
# A series' level and spread come from at least this many rows before each window's end.
CONTEXT = 64
# One forecast beats another with at most CLEAR of its squared error, if that is SURE standard
# errors from a tie. Under OBVIOUS no test is asked for, as a handful of windows can pass none.
CLEAR, SURE, OBVIOUS = 0.9, 2.0, 0.25


class Predictor(Protocol):
    """The part of a Forecaster that a diagnosis needs."""

    @property
    def window(self) -> int: ...

    @property
    def horizon(self) -> int: ...

    def forecast(self, windows: Windows) -> Floats: ...


@dataclass(frozen=True)
class Sample:
    """A value in the data's units is `centre + spread * value`; those two are `(windows, 1)`.

    `values` is `(windows, window)`. `actual`, `predicted` and each baseline's forecast are
    `(windows, horizon)`, with NaN in `actual` where nothing was observed.
    """

    windows: Windows
    centre: Floats
    spread: Floats
    values: Floats
    actual: Floats
    predicted: Floats
    baselines: dict[str, Floats]

    @property
    def last(self) -> Floats:
        """The forecast that repeats each window's last value."""
        return np.broadcast_to(self.values[:, -1:], self.actual.shape)

    @property
    def best(self) -> str:
        return min(self.baselines, key=lambda name: self.error(self.baselines[name]))

    def raw(self, scaled: Floats) -> Floats:
        return self.centre + self.spread * scaled

    def error(self, forecast: Floats) -> float:
        """The mean squared error, where forecasting each series' level scores about 1."""
        return float(self._errors(forecast).mean())

    def beats(self, forecast: Floats, other: Floats, overlap: int = 1) -> bool:
        """Whether `forecast` is better than `other` by more than a trifle or chance.

        `overlap` windows in a row count as one.
        """
        mine, theirs = self._errors(forecast), self._errors(other)
        gains = theirs - mine
        sure = gains.mean() * np.sqrt((len(gains) - 1) / overlap) > SURE * gains.std()
        return bool(mine.mean() < (CLEAR if sure else OBVIOUS) * theirs.mean())

    def variation(self, forecast: Floats) -> float:
        """The deviation from window to window, within each series and step. NaN counts as 0."""
        known = np.nan_to_num(forecast)
        return rms(known - _series_means(self.windows, known))

    def _errors(self, forecast: Floats) -> Floats:
        return np.mean(np.where(np.isnan(self.actual), 0, forecast - self.actual) ** 2, axis=1)


def take_sample(model: Predictor, windows: Windows, baselines: Mapping[str, Predictor]) -> Sample:
    windows = bounded(windows, model, MOST_WINDOWS)
    context = windows.values(max(model.window, CONTEXT))
    centre = _series_means(windows, context.mean(axis=1, keepdims=True))
    spread = _series_means(windows, ((context - centre) ** 2).mean(axis=1, keepdims=True)) ** 0.5
    # What is left in a constant series is rounding, which must not be blown up into a signal.
    spread = np.where(spread > 1e-12 * np.abs(centre), spread, np.maximum(np.abs(centre), 1))

    def scaled(values: Floats) -> Floats:
        return (values - centre) / spread

    return Sample(
        windows,
        centre,
        spread,
        values=scaled(context[:, -model.window :]),
        actual=scaled(windows.targets(model.horizon)),
        predicted=scaled(model.forecast(windows)),
        baselines={name: scaled(one.forecast(windows)) for name, one in baselines.items()},
    )


def bounded(windows: Windows, model: Predictor, most: int) -> Windows:
    count = MOST_VALUES // (model.window + model.horizon)
    return windows.sample(int(np.clip(count, LEAST_WINDOWS, most)))


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))


def _series_means(windows: Windows, values: Floats) -> Floats:
    """For each row of `values`, the mean of the rows of its series."""
    _, series, counts = np.unique(windows.which, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), values.shape[1]))
    np.add.at(sums, series, values)
    return (sums / counts[:, None])[series]
