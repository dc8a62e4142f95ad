"""A model's errors on held-out windows, gathered a chunk at a time so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.windows import Windows
from curvefit.forecasting.drawing import Track
from curvefit.models.protocol import Predictor
from curvefit.scoring.intervals import Movement
from curvefit.scoring.metrics import Errors, Tally, seasonal_scale

# The most forecast values that are kept, for predictions.csv and the intervals: 50 MB of text.
KEPT_VALUES = 1_000_000


@dataclass(frozen=True)
class Evaluation:
    """`kept` are all the windows or a sample, with `forecasts` `(kept, horizon)`.

    `losses` is the mean absolute error at each origin, in time order, over all series.
    """

    tally: Tally
    track: Track
    kept: Windows
    forecasts: Floats
    losses: Floats


class Scorer:
    """Scores models on the same windows. MASE's divisor comes from the rows before them."""

    def __init__(self, windows: Windows, season: int) -> None:
        self.windows = windows
        panel = windows.panel
        self._counts = np.bincount(windows.which, minlength=len(panel.series))
        self._first = np.zeros(len(panel.series), dtype=int)
        present = self._counts > 0
        self._first[present] = windows.origin[(np.cumsum(self._counts) - self._counts)[present]]
        self._scales = np.array(
            [
                seasonal_scale(one.y[:rows], one.observed[:rows], season)
                for one, rows in zip(panel.series, self._first, strict=True)
            ]
        )
        self._centres = panel.y[panel.starts + self._first]

    def errors(self, model: Predictor) -> Errors | None:
        tally = Tally(self._scales, self._centres)
        for chunk, actual, forecast in self._forecasts(model):
            tally.add(chunk.which, actual, forecast)
        return tally.overall()

    def evaluate(self, model: Predictor, movement: Movement, widths: Floats) -> Evaluation:
        """`widths` are the intervals' half-widths, `(horizon,)`, in units of `movement`."""
        tally, horizon = Tally(self._scales, self._centres), model.horizon
        keep = np.zeros(len(self.windows), dtype=bool)
        keep[self.windows.sample_places(max(KEPT_VALUES // horizon, 1))] = True
        origins = int(self._counts.max())
        sums = np.zeros((2, origins))
        forecasts: list[Floats] = [np.empty((0, horizon))]
        pieces, done = [_NO_POINTS], 0
        for chunk, actual, forecast in self._forecasts(model):
            width = movement.before(chunk) * widths
            tally.add(chunk.which, actual, forecast, (forecast - width, forecast + width))
            offset, count = chunk.origin - self._first[chunk.which], self._counts[chunk.which]
            pieces.append(_back_to_back(chunk, offset, count, forecast, width))
            forecasts.append(forecast[keep[done : done + len(chunk)]])
            done += len(chunk)
            # Series of different lengths are stretched onto the longest one's origins.
            place, scored = offset * origins // count, ~np.isnan(actual)
            miss = np.sum(np.abs(forecast - actual), axis=1, where=scored)
            sums[0] += np.bincount(place, miss, origins)
            sums[1] += np.bincount(place, scored.sum(axis=1), origins)
        losses = sums[0, sums[1] > 0]
        return Evaluation(
            tally=tally,
            track=Track(*map(np.concatenate, zip(*pieces, strict=True))),
            kept=self.windows[keep],
            forecasts=np.concatenate(forecasts),
            losses=losses * len(losses) / max(sums[1].sum(), 1),
        )

    def _forecasts(self, model: Predictor) -> Iterator[tuple[Windows, Floats, Floats]]:
        # A model gathers its own windows in chunks, so only what is made here sets the size.
        for chunk in self.windows.chunks(4 * model.horizon):
            yield chunk, chunk.targets(model.horizon), model.forecast(chunk)


def score(model: Predictor, windows: Windows, season: int) -> Errors | None:
    """None where no target was observed."""
    return Scorer(windows, season).errors(model)


_NO_POINTS: tuple[np.ndarray, ...] = (*np.empty((2, 0), dtype=np.int32), *np.empty((3, 0)))


def _back_to_back(
    chunk: Windows, offset: Ints, count: Ints, forecast: Floats, width: Floats
) -> tuple[np.ndarray, ...]:
    """A Track's fields: every horizon-th window, and of the last one the rows that those leave."""
    horizon = forecast.shape[1]
    late = (offset % horizon)[:, None]
    is_last = (offset == count - 1)[:, None]
    window, step = np.nonzero((late == 0) | (is_last & (np.arange(horizon) >= horizon - late)))
    middle, half = forecast[window, step], width[window, step]
    row = (chunk.origin[window] + step).astype(np.int32)
    return chunk.which[window], row, middle, middle - half, middle + half
