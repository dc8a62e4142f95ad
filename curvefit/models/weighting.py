"""The weights of a blend: each member's prior weight, times a power of its backtest error.

    weight  ∝  prior × error ^ -(1.2 × evidence)

The evidence counts the horizons that were scored. With none the weights are the prior's, and no
amount of it leaves out a member that is nearly as good as the best, since blending those pays.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.data.windows import Windows
from curvefit.models.pasts import RECENT_ROWS, intermittent, pasts_of

# The power for each horizon of evidence, and its limit: then 7% more error halves a weight.
POWER, MOST_POWER = 1.2, 10.0
# In a panel, each series' weights also follow its own errors, by this power.
OWN_POWER, MOST_OWN_POWER = 1.2, 6.0
# A horizon of a row or two is a weak test, so every horizon counts as this much longer.
EXTRA_ROWS = 2
# Errors are cut to within these factors of the members' median. Less is rounding, and more is wild.
LEAST_ERROR, MOST_ERROR = 1e-6, 20.0
# The most times that the weights are learned afresh along a backtest.
MOST_FOLDS = 8


class Standing(NamedTuple):
    """What some of a backtest says. `errors` are `(series, members)`, each over the median
    member's, and `horizons` is how many were scored of each series."""

    errors: Floats
    horizons: Floats

    @property
    def evidence(self) -> float:
        """Series side by side repeat each other's errors, so n of them count as its root."""
        return float(self.horizons.sum() / np.sqrt(np.count_nonzero(self.horizons) or 1))

    @property
    def pooled(self) -> Floats:
        """`(members,)`"""
        scored = self.horizons > 0
        return self.errors[scored].mean(axis=0) if scored.any() else self.errors[0]

    def weights(self, prior: Floats) -> Floats:
        """`(series, members)`"""
        logs = np.log(prior) - min(POWER * self.evidence, MOST_POWER) * np.log(self.pooled)
        power = np.minimum(OWN_POWER * self.horizons, MOST_OWN_POWER)[:, None]
        logs = logs - power * np.log(self.errors / self.pooled)
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


class BacktestErrors:
    """The members' `forecasts`, `(members, windows, horizon)`, against what came.

    Windows belong to the series `ids` by their id, as several may stand on copies of one series.
    """

    def __init__(self, windows: Windows, forecasts: Floats, ids: list[str]) -> None:
        places = {name: place for place, name in enumerate(ids)}
        self.which: Ints = np.array([places[one.id] for one in windows.panel.series])[windows.which]
        self._origin, self._count = windows.origin, len(ids)
        self._targets = windows.targets(forecasts.shape[2])
        self._rows = windows.origin[:, None] + np.arange(forecasts.shape[2])
        self._sizes = np.full(len(ids), np.finfo(float).smallest_subnormal)
        np.fmax.at(self._sizes, self.which, np.fmax.reduce(np.abs(self._targets), axis=1))
        np.fmax.at(self._sizes, self.which, np.abs(windows.values(RECENT_ROWS)).max(axis=1))
        # The absolute error would favour a forecast of no sales at all, and the squared does not.
        self._squared = np.zeros(len(ids), dtype=bool)
        self._squared[self.which] = intermittent(pasts_of(windows, RECENT_ROWS))
        self._losses = np.array([self._loss(one) for one in forecasts])

    def standing(self, before: Ints | None = None, also: Floats | None = None) -> Standing:
        """On the rows of each series `before` these, or on all. `also` is a further forecast, which
        is measured as the members are, and stands last."""
        scored = ~np.isnan(self._targets)
        if before is not None:
            scored &= self._rows < before[self.which, None]
        losses = self._losses if also is None else [*self._losses, self._loss(also)]
        sums = [np.bincount(self.which, one.sum(1, where=scored), self._count) for one in losses]
        errors = np.where(self._squared, np.sqrt(sums), sums).T
        # Beside the series' own size, such an error is rounding.
        errors += 1e-12 * np.bincount(self.which, scored.sum(axis=1), self._count)[:, None] + 1e-300
        errors /= np.median(errors[:, : len(self._losses)], axis=1, keepdims=True)
        return Standing(np.clip(errors, LEAST_ERROR, MOST_ERROR), self._horizons(scored))

    def folds(self) -> Iterator[tuple[Bools, Standing]]:
        """Parts of the windows, each with the standing on the rows before its first origin."""
        order = np.lexsort((-self._origin, self.which))
        rank = np.empty(len(order), dtype=int)
        rank[order] = np.arange(len(order)) - np.searchsorted(self.which[order], self.which[order])
        fold = rank * MOST_FOLDS // np.maximum(np.bincount(self.which)[self.which], MOST_FOLDS)
        for number in np.unique(fold):
            chosen = fold == number
            before = np.zeros(self._count, dtype=int)
            before[self.which[chosen]] = self._origin.max()
            np.minimum.at(before, self.which[chosen], self._origin[chosen])
            yield chosen, self.standing(before)

    def _loss(self, forecast: Floats) -> Floats:
        sizes = self._sizes[self.which, None]
        with np.errstate(over="ignore", invalid="ignore"):
            errors = np.fmin(np.abs(forecast / sizes - self._targets / sizes), 1e30)
        return np.where(self._squared[self.which, None], errors**2, errors)

    def _horizons(self, scored: Bools) -> Floats:
        """A row counts once, however many windows reach it."""
        span = int(self._rows.max(initial=0)) + 1
        rows = np.unique((self.which[:, None] * span + self._rows)[scored])
        return np.bincount(rows // span, minlength=self._count) / (scored.shape[1] + EXTRA_ROWS)
