"""A forecast as a distribution: a mean and, where the model can give them, quantiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints

LEVELS: Floats = np.array([1, *range(5, 100, 5), 99]) / 100
"""The probabilities at which every model gives its quantiles."""
MEDIAN = len(LEVELS) // 2


def normal_scores(levels: Sequence[float] | Floats) -> Floats:
    return np.array([NormalDist().inv_cdf(level) for level in levels])


SCORES = normal_scores(LEVELS)


@dataclass(frozen=True)
class Distribution:
    """`mean` is `(windows, horizon)`, and `quantiles` `(windows, horizon, LEVELS)`, ascending."""

    mean: Floats
    quantiles: Floats | None = None

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, index: slice | Ints | Bools) -> "Distribution":
        quantiles = None if self.quantiles is None else self.quantiles[index]
        return Distribution(self.mean[index], quantiles)

    @classmethod
    def joined(cls, parts: Sequence["Distribution"]) -> "Distribution":
        """The windows of all `parts`, in order."""
        quantiles = [part.quantiles for part in parts if part.quantiles is not None]
        mean = np.concatenate([part.mean for part in parts])
        return cls(mean, np.concatenate(quantiles) if len(quantiles) == len(parts) else None)

    def at(self, levels: Sequence[float] | Floats) -> Floats:
        """The quantiles at any probabilities: `(windows, horizon, levels)`.

        They are linear in the normal score between the `LEVELS` and past them, so a normal
        distribution is exact. Without quantiles, each is the mean.
        """
        if self.quantiles is None:
            return np.repeat(self.mean[..., None], len(levels), axis=-1)
        wanted = normal_scores(levels)
        upper = np.clip(np.searchsorted(SCORES, wanted), 1, len(SCORES) - 1)
        share = (wanted - SCORES[upper - 1]) / (SCORES[upper] - SCORES[upper - 1])
        below, above = self.quantiles[..., upper - 1], self.quantiles[..., upper]
        return below + share * (above - below)

    def map(self, function: Callable[[Floats], Floats]) -> "Distribution":
        """Through a monotone `function` of `(windows, horizon)` values."""
        if self.quantiles is None:
            return Distribution(function(self.mean))
        mapped = [function(level) for level in np.moveaxis(self.quantiles, -1, 0)]
        return Distribution(function(self.mean), np.sort(np.stack(mapped, axis=-1)))
