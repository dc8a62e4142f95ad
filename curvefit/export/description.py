"""What an export says of its file. It needs none of the onnx extra."""

from dataclasses import dataclass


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
    """

    ends: tuple[End, ...]
    windows: int
    difference: float
