"""Forecasts past the end of the data, and past the horizon by feeding forecasts back in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.ingest.future import known_ahead
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Panel, Windows
from curvefit.models.protocol import Forecaster

# Enough starting points for a 90% quantile of each step, and few enough to take about a second.
BACKTEST_ORIGINS = 120
BACKTEST_HISTORY = 1024


def extended(dataset: Dataset, steps: int) -> Dataset:
    """`dataset` with `steps` unobserved rows more, which hold the plan for the known inputs.

    The other inputs keep their last value, and the rest of the plan stays the future.
    """
    known = known_ahead(dataset, steps) if dataset.known_names else []
    series = []
    for index, one in enumerate(dataset.series):
        rows = np.minimum(np.arange(len(one) + steps), len(one) - 1)
        features = one.features[rows]
        if known:
            features[len(one) :, len(dataset.feature_names) :] = known[index]
        x = np.concatenate([one.x, dataset.step.after(one.x, steps)])
        observed = np.concatenate([one.observed, np.zeros(steps, dtype=bool)])
        rest = None if one.future is None else one.future[steps:]
        series.append(Series(one.id, x, one.y[rows], observed, features, rest))
    return replace(dataset, series=tuple(series))


def roll(model: Forecaster, series: Sequence[Series], steps: int) -> Floats:
    """Forecast the last `steps` rows of each series, in place: `(series, steps)`."""
    origins = np.array([len(one) - steps for one in series])
    for done in range(0, steps, model.horizon):
        forecast = model.forecast(Panel(series).at(origins + done))[:, : steps - done]
        for one, origin, values in zip(series, origins + done, forecast, strict=True):
            one.y[origin : origin + len(values)] = values
            one.observed[origin : origin + len(values)] = True
        if not np.isfinite(forecast).all():
            break
    return np.stack([one.y[-steps:] for one in series])


def backtest(model: Forecaster, windows: Windows, steps: int, known: int) -> tuple[Windows, Floats]:
    """Roll from some of the held-out `windows`. Gives those, and their errors `(windows, steps)`.

    The last `known` feature columns are known ahead; the others stay at their last value.
    """
    starts = windows.sample(min(BACKTEST_ORIGINS, model.most_windows or BACKTEST_ORIGINS))
    history = max(BACKTEST_HISTORY, 4 * model.window, model.context)
    copies = []
    for which, origin in zip(starts.which, starts.origin, strict=True):
        one = starts.panel.series[which]
        rows = np.arange(max(origin - history, 0), origin + steps)
        ahead, past = np.minimum(rows, len(one) - 1), np.minimum(rows, origin - 1)
        features = one.features[ahead]
        unknown = features.shape[1] - known
        features[:, :unknown] = one.features[past, :unknown]
        observed = one.observed[past] & (rows < origin)
        copies.append(Series(one.id, one.x[ahead], one.y[past], observed, features))
    return starts, roll(model, copies, steps) - starts.targets(steps)
