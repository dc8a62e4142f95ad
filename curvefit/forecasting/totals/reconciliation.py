"""Forecasts of a hierarchy's series, moved as little as their variances allow until they add up.

This is weighted least squares with a diagonal covariance, the "variance scaling" of forecast
reconciliation. On a tree it takes one pass up and one down, and so no matrix of series by series.
"""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.data.features.schedules import is_open
from curvefit.data.series import Dataset
from curvefit.forecasting.outlook import Backtest, Outlook, interval
from curvefit.forecasting.totals.hierarchy import ALL, LATE_ROWS, total_over
from curvefit.models.distribution import Distribution

# Variances over the largest: of a forecast that is certain, and of one that was never made.
CERTAIN, UNKNOWN = 1e-24, 1e12
# A total's own forecast takes so many rows to follow the loss of a series. Until then its spread
# counts this many times, which leaves it to the sum of the others.
SETTLED_ROWS, UNSETTLED = 30, 100.0
# So it does while series that make up this share of it are out of stock: it takes their zeros for
# a fall in demand. They were steady for so many rows before.
OUT_OF_STOCK, STEADY_ROWS = 0.05, 6


@dataclass(frozen=True)
class Tree:
    """`levels` holds, from the bottom up, a level's series and the total that each is part of."""

    levels: list[tuple[Ints, Ints]]

    @classmethod
    def of(cls, dataset: Dataset) -> "Tree":
        index = {dataset.parts(one.id): at for at, one in enumerate(dataset.series)}
        width, levels = len(dataset.id_columns), []
        for depth in range(width, 0, -1):
            level = [cells for cells in index if cells.count(ALL) == width - depth]
            pairs = np.array([(index[one], index[total_over(one, depth - 1)]) for one in level])
            levels.append((pairs[:, 0], pairs[:, 1]))
        return cls(levels)

    def summed(self, values: Floats) -> Floats:
        """`(series, steps)` with each total made the sum of the bottom series under it."""
        values = values.copy()
        for members, totals in self.levels:
            values[totals] = _sums(values, members, totals)[totals]
        return values

    def reconciled(
        self, mean: Floats, spread: Floats, never_negative: Bools, zero: Bools | bool = False
    ) -> Floats:
        """`mean` and `spread`, any multiple of its deviation, are `(series, steps)`.

        A series whose mean is NaN stays so, and its totals take it to be what they leave over.
        Where `zero` holds, the forecast is 0.
        """
        mean, spread = np.where(zero, 0, mean), np.where(zero, 0, spread)
        absent = np.isnan(mean) | np.isnan(spread)
        unit = np.max(spread, where=~absent, initial=0) or 1.0
        variance = np.where(absent, UNKNOWN, np.maximum((spread / unit) ** 2, CERTAIN))
        best, below = np.where(absent, 0.0, mean), []
        for members, totals in self.levels:
            total, at = np.unique(totals, return_inverse=True)
            summed = _sums(best, members, totals)[total]
            uncertain = _sums(variance, members, totals)[total]
            weight = np.where(absent[total], 0, uncertain / (uncertain + variance[total]))
            best[total] = summed + weight * (best[total] - summed)
            variance[total] = np.where(absent[total], uncertain, weight * variance[total])
            below.append((summed[at], uncertain[at]))
        for (members, totals), (summed, uncertain) in zip(
            self.levels[::-1], below[::-1], strict=True
        ):
            best[members] += (best[totals] - summed) * variance[members] / uncertain
        best = np.where(never_negative[:, None] & ~(mean < 0), np.maximum(best, 0), best)
        return np.where(absent, mean, self.summed(np.where(zero, 0, best)))


def reconcile(dataset: Dataset, outlook: Outlook) -> Outlook:
    """The backtest too, so that the scores are those of the forecasts that add up."""
    future = reconciled_forecast(dataset, outlook.future)
    return Outlook(future, _reconciled_backtest(dataset, outlook.backtest))


def reconciled_forecast(dataset: Dataset, forecast: Distribution) -> Distribution:
    """Each series' quantiles move with its mean, and a total's may be drawn towards it."""
    assert forecast.quantiles is not None
    lower, upper = interval(forecast, 90)
    mean, idle = adding_up(dataset, forecast.mean, upper / 2 - lower / 2)
    share = _narrowing(Tree.of(dataset), lower, upper, idle)[..., None]
    shift = mean[..., None] - forecast.mean[..., None] * share
    quantiles = _moved(forecast.quantiles * share, shift)
    return Distribution(mean, np.where(idle[..., None], 0, quantiles))


def adding_up(
    dataset: Dataset, mean: Floats, spread: Floats, back: int = 0
) -> tuple[Floats, Bools]:
    """Forecasts from `back` rows before the end, reconciled, and where they are surely 0.

    A series is, while it is closed or once it has stopped, and so is a total of only such series.
    """
    tree, step, axis = Tree.of(dataset), dataset.step, dataset.series[-1].x
    x = np.concatenate([axis[len(axis) - back :], step.after(axis, mean.shape[1])])[: mean.shape[1]]
    zeros = np.array([[dataset.stopped.get(one.id, 0) - back] for one in dataset.series])
    active = np.array([is_open(one, step, x) for one in dataset.series]) & (zeros <= LATE_ROWS)
    idle = (tree.summed(active.astype(float)) == 0) & ~np.isnan(mean)
    just_stopped = tree.summed(((zeros > LATE_ROWS) & (zeros < SETTLED_ROWS)).astype(float)) > 0
    positive = np.array([one.y[: max(len(one) - back, 1)].min() >= 0 for one in dataset.series])
    lost = np.array([[_lost(one.y[: max(len(one) - back, 1)])] for one in dataset.series])
    is_total = np.array([[ALL in dataset.parts(one.id)] for one in dataset.series])
    misled = is_total & (tree.summed(lost) > OUT_OF_STOCK * np.abs(mean[:, :1]))
    spread = spread * np.where(just_stopped | misled, UNSETTLED, 1)
    return tree.reconciled(mean, spread, positive, idle), idle


def _lost(y: Floats) -> float:
    """The usual size of a series that has just fallen to zero, and otherwise 0."""
    if y[-1]:
        return 0.0
    before = np.trim_zeros(y[-SETTLED_ROWS:], "b")[-STEADY_ROWS:]
    steady = len(before) == STEADY_ROWS and before.min() > before.mean() / 2
    return float(before.mean()) if steady else 0.0


def _reconciled_backtest(dataset: Dataset, backtest: Backtest) -> Backtest:
    """All series end together, so paths equally far from the end are of the same rows."""
    lengths = np.array([len(one) for one in dataset.series])
    distance = lengths[backtest.which] - backtest.origin
    prediction, idle = backtest.prediction.copy(), np.zeros_like(backtest.irregular)
    tree, share = Tree.of(dataset), np.ones_like(prediction)
    for back in np.unique(distance):
        places = distance == back
        paths = backtest[places]
        mean, lower, upper = told = np.full((3, len(lengths), prediction.shape[1]), np.nan)
        told[:, paths.which] = paths.prediction, paths.lower, paths.upper
        mean, zero = adding_up(dataset, mean, upper / 2 - lower / 2, back)
        share[places] = _narrowing(tree, lower, upper, zero)[paths.which]
        prediction[places], idle[places] = mean[paths.which], zero[paths.which]
    shift = prediction - backtest.prediction * share
    lower, upper = (
        np.where(idle, 0, _moved(b * share, shift)) for b in (backtest.lower, backtest.upper)
    )
    return replace(backtest, prediction=prediction, lower=lower, upper=upper)


def _narrowing(tree: Tree, lower: Floats, upper: Floats, idle: Bools) -> Floats:
    """The share of each interval to keep, so that a total's is no wider than its series' summed.

    That holds however their errors move together, but not for a slow item's, which zero cuts short.
    """
    widths = upper - lower
    summed = tree.summed(np.where(idle, 0, np.where(lower == 0, np.nan, widths)))
    return np.divide(summed, widths, out=np.ones_like(widths), where=summed < widths)


def _moved(bounds: Floats, shift: Floats) -> Floats:
    """Of each forecast whose bounds are never negative, those at zero stay, and none crosses it."""
    floored = (bounds >= 0).all(axis=tuple(range(1, bounds.ndim)), keepdims=True)
    return np.where(
        floored, np.where(bounds == 0, 0, np.maximum(bounds + shift, 0)), bounds + shift
    )


def _sums(values: Floats, members: Ints, totals: Ints) -> Floats:
    sums = np.zeros_like(values)
    np.add.at(sums, totals, values[members])
    return sums
