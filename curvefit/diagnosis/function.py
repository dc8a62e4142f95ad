"""A model as the diagnosis sees it: arrays in, arrays out, and a tap at each layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from curvefit.data.arrays import Bools, Floats

Shape = tuple[int | None, ...]
Arrays = Sequence[np.ndarray]
"""One for each input or output, all with the examples on their first axis."""
Earlier = Sequence[tuple[Arrays, Bools]]
"""What a stateful model was fed before, oldest first, and for which examples that call exists."""
UNBOUNDED = (-np.inf, np.inf)
OWN_CODE = "call()"
"""The kind of a tap at an activation that a subclassed model applies with no layer."""


@dataclass(frozen=True)
class Port:
    """An input. `shape` leaves out the batch axis, and is None where the model declares none."""

    name: str
    shape: Shape | None
    dtype: str | None = None


@dataclass(frozen=True)
class Tap:
    """What one layer took and gave.

    `limits` finds the range that it can give. `table_rows` is an Embedding's `input_dim`.
    `in_training` gives a BatchNormalization's output on this batch's own statistics.
    """

    name: str
    kind: str
    inputs: Arrays
    output: np.ndarray
    activation: str = ""
    limits: Callable[[], tuple[float, float]] = lambda: UNBOUNDED
    has_weights: bool = False
    table_rows: int | None = None
    regularized: bool = False
    in_training: Callable[[], Floats] | None = None


Watcher = Callable[[Tap], Floats | None]
"""Sees each tap as its layer runs. An array that it returns takes the place of the output."""


class ModelFunction(Protocol):
    """Has no memory, and takes any number of examples."""

    ports: list[Port]
    output_names: list[str]
    """Known once it has been called."""
    lanes: int
    """The batch size of a stateful model, whose example i follows example i - lanes. Else 0."""
    unbounded: bool
    """Whether it is known to end in a linear layer, whose reach needs no trying."""
    loss: str
    """What it was compiled with, in lower case, where that is known."""

    @property
    def untrained(self) -> bool:
        """Whether it has biases, and they all have their initial values."""

    def __call__(
        self, inputs: Arrays, earlier: Earlier = (), watcher: Watcher | None = None
    ) -> list[Floats]: ...

    def compiled(self) -> Callable[[Arrays], list[Floats]]:
        """The same function, made ready for many calls on inputs of one shape."""


def tapped(function: ModelFunction, inputs: Arrays) -> tuple[list[Floats], list[Tap]]:
    taps: list[Tap] = []
    return function(inputs, (), taps.append), taps
