"""One column: its cells as they were written, and the values read from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Axis, Bools, Ints
from curvefit.data.notes import quoted
from curvefit.data.tables.spellings import Cells
from curvefit.errors import DataError
from curvefit.text import counted


@dataclass(frozen=True)
class Places:
    """Where each row came from: a `line` of a text file, or a `row` of anything else."""

    numbers: Sequence[int] | Ints
    word: str = "line"

    def __getitem__(self, row: int) -> str:
        return f"{self.word} {self.numbers[row]}"

    def of(self, rows: Bools | Ints) -> "Places":
        numbers = self.numbers
        every = np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
        return Places(np.asarray(every)[rows], self.word)


@dataclass(frozen=True)
class Values:
    """NaN or NaT where a cell is missing. Dates with a `timezone` are in UTC."""

    array: Axis
    timezone: str | None = None


@dataclass(frozen=True)
class RawColumn:
    """Whoever reads the `cells` adds to `notes` what was guessed or given up, and to `units`."""

    name: str
    source: str
    cells: Cells
    places: Places
    notes: list[str]
    units: dict[str, str]

    def __getitem__(self, rows: Bools) -> "RawColumn":
        return replace(self, cells=self.cells.filter(rows), places=self.places.of(rows))

    def first(self, rows: Bools) -> str:
        row = int(np.argmax(rows))
        cell = self.cells[row].as_py()
        return f"{'' if cell in (None, '') else quoted(cell) + ' '}on {self.places[row]}"

    def note(self, rows: Bools, what: str) -> None:
        if count := int(rows.sum()):
            self.notes.append(
                f"Column {quoted(self.name)}: {counted(count, 'cell')} {what}. "
                f"The first is {self.first(rows)}."
            )

    def error(self, problem: str) -> DataError:
        return DataError(f"Column {quoted(self.name)} of {self.source} {problem}")
