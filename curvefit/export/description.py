"""What an export is told, and what it says of its file. It needs none of the onnx extra."""

from collections.abc import Sequence
from dataclasses import dataclass

from curvefit.data.arrays import Bools, Floats

ROWS = "rows"
"""The name of an axis that may have any length from the window's on."""


@dataclass(frozen=True)
class End:
    """An input or the output. `columns` names the last axis, where that holds columns."""

    name: str
    dtype: str
    shape: tuple[int | str, ...]
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Export:
    """`ends` are the inputs, and then the output.

    `difference` is the largest from the run on the `windows` checked, over the series' range.
    `rows` are the fewest rows of the past that the file takes, and the most that it reads.
    """

    ends: tuple[End, ...]
    windows: int
    difference: float
    rows: tuple[int, int] | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Driver:
    """A `shape` of the known `column`, `lag` rows earlier: a switch, a line, a log or a bend."""

    column: int
    shape: str
    lag: int
    knot: float


@dataclass(frozen=True)
class Drivers:
    """The effect on each of the series `ids` is its intercept plus its `slopes` times the `terms`.

    Where `logs`, e to that power multiplies the series. Otherwise it is added.
    """

    terms: Sequence[Driver]
    ids: Sequence[str]
    logs: Bools
    intercepts: Floats
    slopes: Floats
    largest_log: float


@dataclass(frozen=True)
class Surroundings:
    """What the file does before and after the model."""

    calendar: bool = False
    model_reads_known: bool = True
    drivers: Drivers | None = None
    limits: tuple[float | None, float | None] = (None, None)
