"""What was found wrong with some rows of a series."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from curvefit.data.arrays import Axis, Bools, Floats, Ints
from curvefit.data.series import Series
from curvefit.forecasting.chain.stage import positions

Kind = Literal["spike", "shift", "disruption", "launch", "closure", "stock-out", "stop"]


@dataclass(frozen=True)
class Repair:
    """The rows from x = `first` to `last` held `actual` where `expected` was usual, on average.

    A shift's rows are its first ones, and a stop is a closure that has not ended. A change is by a
    factor where `log`, and otherwise by a difference. `doubtful` rows are the series' last, and too
    few to tell a spike from a shift. A disruption has the `usual` value of each of its rows.
    """

    kind: Kind
    first: float
    last: float
    actual: float
    expected: float
    log: bool = False
    doubtful: bool = False
    usual: tuple[float, ...] = ()

    @classmethod
    def of(cls, kind: Kind, x: Axis, actual: float, expected: float, **traits: bool) -> "Repair":
        first, last = positions(x[[0, -1]]).tolist()
        return cls(kind, first, last, float(actual), float(expected), usual=(), **traits)

    @property
    def is_unexplained(self) -> bool:
        """Whether the rows are neither a new level nor zeros."""
        return self.kind in ("spike", "disruption")

    def usual_in(self, series: Series) -> tuple[float, ...]:
        """For the rows that `series` has of a disruption. It may begin or end among them."""
        count = len(series.x[self.rows(series)])
        begins_later = positions(series.x[:1])[0] > self.first
        return self.usual[len(self.usual) - count :] if begins_later else self.usual[:count]

    def rows(self, series: Series) -> slice:
        x = positions(series.x)
        return slice(
            int(np.searchsorted(x, self.first)), int(np.searchsorted(x, self.last, "right"))
        )

    def applied(self, values: Floats) -> Floats:
        """`values` of the usual kind, changed as these rows were."""
        if self.log:
            return values * (self.actual / self.expected)
        return values + (self.actual - self.expected)

    def undone(self, values: Floats) -> Floats:
        if self.log:
            return values * (self.expected / self.actual)
        return values - (self.actual - self.expected)


def runs(mask: Bools) -> Ints:
    """The start and stop of each stretch in which `mask` holds: `(stretches, 2)`."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
