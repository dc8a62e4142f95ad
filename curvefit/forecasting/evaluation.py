"""A model's errors on held-out windows, gathered a chunk at a time so that memory stays flat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.windows import Windows
from curvefit.forecasting.drawing import Track
from curvefit.models.protocol import Predictor
from curvefit.scoring.metrics import Errors, Tally, seasonal_scale

# The most forecast values that are kept, for predictions.csv and the intervals: 50 MB of text.
KEPT_VALUES = 1_000_000

Bounds = Callable[[Windows, Floats], tuple[Floats, Floats]]
"""From windows and their forecasts to their intervals."""


@dataclass(frozen=True)
class Evaluation:
    """`losses` is the mean absolute error at each origin, in time order, over all series."""

    tally: Tally
    track: Track
    losses: Floats


@dataclass(frozen=True)
class Kept:
    """All of a scorer's windows or a sample, with their `forecasts`, `(windows, horizon)`."""

    windows: Windows
    forecasts: Floats


class Scorer:
    """Scores models on the same windows, which are sorted by series and origin.

    MASE's divisor comes from the rows before them.
    """

    def __init__(self, windows: Windows, season: int) -> None:
        self.windows = windows
        panel = windows.panel
        counts = np.bincount(windows.which, minlength=len(panel.series))
        present, ends = counts > 0, np.cumsum(counts)
        self.first, self.spans = np.zeros((2, len(counts)), dtype=int)
        self.first[present] = windows.origin[(ends - counts)[present]]
        self.spans[present] = windows.origin[ends[present] - 1] + 1 - self.first[present]
        self._scales = np.array(
            [
                seasonal_scale(one.y[:rows], one.observed[:rows], season)
                for one, rows in zip(panel.series, self.first, strict=True)
            ]
        )
        self._centres = panel.y[panel.starts + self.first]

    def tally(self) -> Tally:
        return Tally(self._scales, self._centres)

    def errors(self, model: Predictor) -> Errors | None:
        """None where no target was observed."""
        tally = self.tally()
        for chunk, forecast in _forecasts(model, self.windows):
            tally.add(chunk.which, chunk.targets(model.horizon), forecast)
        return tally.overall()

    def keep(self, model: Predictor) -> Kept:
        windows = self.windows.sample(max(KEPT_VALUES // model.horizon, 1))
        forecasts = [forecast for _, forecast in _forecasts(model, windows)]
        return Kept(windows, np.concatenate([np.empty((0, model.horizon)), *forecasts]))

    def evaluate(self, model: Predictor, kept: Kept, bounds: Bounds) -> Evaluation:
        """Where every window was `kept`, the model is not asked again."""
        tally, origins = self.tally(), int(self.spans.max())
        sums, pieces = np.zeros((2, origins)), [_NO_POINTS]
        whole = 0 < len(kept.windows) == len(self.windows)
        parts = [(kept.windows, kept.forecasts)] if whole else _forecasts(model, self.windows)
        for chunk, forecast in parts:
            actual, interval = chunk.targets(model.horizon), bounds(chunk, forecast)
            tally.add(chunk.which, actual, forecast, interval)
            offset, span = chunk.origin - self.first[chunk.which], self.spans[chunk.which]
            pieces.append(_back_to_back(chunk, offset, span, forecast, *interval))
            # Series of different lengths are stretched onto the longest one's origins.
            place, scored = offset * origins // span, ~np.isnan(actual)
            error = np.sum(np.abs(forecast - actual), axis=1, where=scored)
            sums[0] += np.bincount(place, error, origins)
            sums[1] += np.bincount(place, scored.sum(axis=1), origins)
        losses = sums[0, sums[1] > 0]
        track = Track(*map(np.concatenate, zip(*pieces, strict=True)))
        return Evaluation(tally, track, losses * len(losses) / max(sums[1].sum(), 1))


def latest_apart(windows: Windows, horizon: int, most: int) -> Windows:
    """About `most` windows that follow one another back to back, and end each series' stretch."""
    counts = np.bincount(windows.which)
    from_the_end = np.cumsum(counts)[windows.which] - 1 - np.arange(len(windows))
    each = max(most // int(np.count_nonzero(counts)), 1)
    return windows[(from_the_end % horizon == 0) & (from_the_end < each * horizon)]


def _forecasts(model: Predictor, windows: Windows) -> Iterator[tuple[Windows, Floats]]:
    # A model gathers its own windows in chunks, so only what is made here sets the size.
    return ((chunk, model.forecast(chunk)) for chunk in windows.chunks(4 * model.horizon))


_NO_POINTS: tuple[np.ndarray, ...] = (*np.empty((2, 0), dtype=np.int32), *np.empty((3, 0)))


def _back_to_back(
    chunk: Windows, offset: Ints, span: Ints, *figures: Floats
) -> tuple[np.ndarray, ...]:
    """A Track's fields: every horizon-th window, and of the last one the rows that those leave."""
    horizon = figures[0].shape[1]
    late = (offset % horizon)[:, None]
    is_last = (offset == span - 1)[:, None]
    window, step = np.nonzero((late == 0) | (is_last & (np.arange(horizon) >= horizon - late)))
    row = (chunk.origin[window] + step).astype(np.int32)
    return chunk.which[window], row, *(one[window, step] for one in figures)
