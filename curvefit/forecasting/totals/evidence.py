"""The paths of errors from which a sum learns how its steps move together.

A few series have only a handful of backtest paths, too few to tell noise from a slight drift. So
where a moving average errs about as much as the method did, its errors on the older rows join them.
"""

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.features.seasons import find_seasons
from curvefit.data.series import Dataset
from curvefit.forecasting.outlook import Backtest
from curvefit.forecasting.totals.dependence import ErrorPaths

# More series than this lend each other all the evidence that they need.
FEW_SERIES = 30
# A moving average stands in for the method up to this many times its root mean square error.
ALIKE = 1.1
OLDER_PATHS = 60


def error_paths(dataset: Dataset, backtest: Backtest) -> ErrorPaths:
    spread = np.where(backtest.spread > 0, backtest.spread, np.nan)
    own = backtest.which, backtest.origin, backtest.residuals / spread
    found: list[tuple[Ints, Ints, Floats]] = [own]
    if len(dataset.series) <= FEW_SERIES:
        season = int(next(iter(find_seasons(dataset.series, dataset.step)), 1))
        for index in np.unique(backtest.which):
            y, paths = dataset.series[index].y, backtest[backtest.which == index]
            origin, errors = _older_paths(_without_season(y, season), paths)
            found.append((np.full(len(origin), index), origin, errors))
    return ErrorPaths(*map(np.concatenate, zip(*found, strict=True)))


def _older_paths(y: Floats, paths: Backtest) -> tuple[Ints, Floats]:
    """Back to back before the first of `paths`, and as large as theirs over their spread."""
    steps, own, unit = paths.actual.shape[1], paths.residuals, np.abs(y).max()
    older = np.arange(paths.origin.min() - steps, max(steps, len(y) // 10), -steps)[:OLDER_PATHS]
    scored, spread = ~np.isnan(own), paths.spread.mean(axis=0)
    nothing = older[:0], own[:0]
    if not (len(older) and scored.any() and unit > 0 and (spread > 0).all()):
        return nothing
    errors = _moving_average_errors(y / unit, np.append(paths.origin, older), steps)
    recent, earlier = np.split(errors, [len(paths)])
    if not 0 < _size(recent[scored]) <= ALIKE * _size(own[scored] / unit):
        return nothing
    earlier /= spread / unit
    return older, earlier * _size((own / spread)[scored]) / (_size(earlier) or 1)


def _moving_average_errors(y: Floats, origins: Ints, steps: int) -> Floats:
    """`(origins, steps)`, at the best span: from the last value up to the mean of all before."""
    totals = np.append(0, y.cumsum())
    spans = np.minimum(2 ** np.arange(len(y).bit_length() + 1)[:, None], origins)
    levels = (totals[origins] - totals[origins - spans]) / spans
    errors = y[np.minimum(origins[:, None] + np.arange(steps), len(y) - 1)] - levels[..., None]
    return errors[np.argmin(np.square(errors).sum(axis=(1, 2)))]


def _without_season(y: Floats, season: int) -> Floats:
    if len(y) < 2 * season:
        return y
    cycles = y[: len(y) // season * season].reshape(-1, season)
    return y - np.resize((cycles - cycles.mean(axis=1, keepdims=True)).mean(axis=0), len(y))


def _size(errors: Floats) -> float:
    return float(np.sqrt(np.square(errors).mean()))
