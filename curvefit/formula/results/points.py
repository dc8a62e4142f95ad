"""The data of a fit: each curve's rows, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from curvefit.data.arrays import Axis, Floats

Noise = Literal["normal", "poisson", "binomial", "relative"]
MICROSECONDS = {"days": 86_400e6, "seconds": 1e6}


@dataclass(frozen=True)
class Clock:
    """How dates become a formula's x: as `unit` since `origin`, which is in UTC."""

    origin: str
    unit: Literal["days", "seconds"]
    timezone: str | None = None

    def numbers(self, dates: Axis) -> Floats:
        elapsed = (dates - np.datetime64(self.origin, "us")) / np.timedelta64(1, "us")
        return elapsed / MICROSECONDS[self.unit]

    def dates(self, numbers: Floats) -> Axis:
        elapsed = np.rint(numbers * MICROSECONDS[self.unit]).astype("timedelta64[us]")
        return np.datetime64(self.origin, "us") + elapsed


@dataclass(frozen=True)
class Labels:
    """The names of the data and of its columns. `id` is None for a lone curve."""

    dataset: str
    x: str
    y: str
    id: str | None = None
    clock: Clock | None = None
    sigma: str | None = None
    """The column that sigma came from."""
    units: dict[str, str] = field(default_factory=dict)
    """Of "x" and "y", where the file gives them apart from the names."""

    def title(self, axis: Literal["x", "y"]) -> str:
        """Its name with its unit."""
        name, unit = getattr(self, axis), self.units.get(axis)
        return f"{name} ({unit})" if unit and f"({unit})" not in name else name

    @property
    def unnamed(self) -> bool:
        """Whether x came with no name: as an array, or from a file without a header."""
        return self.dataset == "data" or self.x.startswith("column ")


@dataclass(frozen=True)
class Points:
    """One curve's rows. `columns` holds "x", and every other predictor that the formula names."""

    columns: dict[str, Floats]
    y: Floats
    sigma: Floats | None = None
    x_sigma: Floats | None = None
    trials: Floats | None = None
    """With these, y is the share of them that succeeded."""
    unit: float = field(default=1.0, kw_only=True)
    """What residuals are divided by, where y itself is too large or too small to square."""

    @property
    def measured(self) -> tuple[Floats | None, ...]:
        return self.y, self.sigma, self.x_sigma, self.trials

    def rows(self, rows: Axis | slice) -> "Points":
        columns = {name: column[rows] for name, column in self.columns.items()}
        others = (_at(one, rows) for one in self.measured[1:])
        return Points(columns, self.y[rows], *others, unit=self.unit)


def _at(values: Floats | None, rows: Axis | slice) -> Floats | None:
    return None if values is None else values[rows]


def stacked(groups: Sequence[Points]) -> Points:
    columns = {n: np.concatenate([one.columns[n] for one in groups]) for n in groups[0].columns}
    arrays: list[Any] = list(zip(*(one.measured for one in groups), strict=True))
    y, *rest = (None if parts[0] is None else np.concatenate(parts) for parts in arrays)
    return Points(columns, np.asarray(y), *rest)
