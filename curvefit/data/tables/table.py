"""A table whose columns stay as they were written until their values are asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from curvefit.data.arrays import Axis, Floats
from curvefit.data.notes import abridged, quoted
from curvefit.data.series import ID_SEPARATOR
from curvefit.data.tables.column import Places, RawColumn, Values
from curvefit.data.tables.dates.numbered import numbered_dates
from curvefit.data.tables.dates.parts import YEAR_NAME, joined, parts_after
from curvefit.data.tables.dates.written import read_clock, read_dates
from curvefit.data.tables.ids import decoded, filled_down, joined_ids, read_ids
from curvefit.data.tables.missing import EMPTY, account_for, without_codes
from curvefit.data.tables.names import distinct_names, folded, listing, select
from curvefit.data.tables.numbers import DecimalHints, decimal_mark, plain_floats, read_numbers
from curvefit.data.tables.spellings import MISSING, Cells, Kind, filled, is_text, kind_of, matching
from curvefit.errors import DataError
from curvefit.settings.schema import Column, Reading
from curvefit.text import listed

MAX_COLUMNS = 20_000
# Cells from each of a column's start, middle and end that decide its kind.
KIND_CELLS = 40
# Quarter, month, week, day, hour and minute may stand beside a year.
MOST_PARTS = 6


class Table:
    """Columns of text, numbers or dates. `notes` and `units` grow as columns are read.

    `aliases` are other names that choose a column, and `joined` has the columns of each joined id.
    `roles` has the column that a stored fit used as its "id", "sigma" and so on. `parsed` has
    the arrays of a reader that made them itself, which need no copy.
    """

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        columns: Sequence[Cells],
        places: Places,
        reading: Reading,
        notes: Sequence[str] = (),
        delimiter: str | None = None,
        dtypes: Sequence[str] = (),
        units: Sequence[str] = (),
    ) -> None:
        require_width(name, len(columns))
        if not columns or not len(columns[0]):
            raise DataError(f"{name} has no rows of data.")
        self.name, self.places, self.reading, self.delimiter = name, places, reading, delimiter
        self.names = distinct_names(header)
        self.unnamed = {name for name, cell in zip(self.names, header, strict=True) if not cell}
        self.units = {name: unit for name, unit in zip(self.names, units, strict=False) if unit}
        self.aliases: dict[str, str] = {}
        self.roles: dict[str, str] = {}
        self.parsed: dict[str, Axis] = {}
        self.joined: dict[str, tuple[str, ...]] = {}
        self._dtypes = dict(zip(self.names, dtypes, strict=False))
        self._notes = list(notes)
        self._columns = {
            one: RawColumn(one, name, cells, places, self._notes, self.units)
            for one, cells in zip(self.names, columns, strict=True)
        }
        self._markers = [str(marker).strip() for marker in reading.missing]
        self._kinds: dict[str, Kind] = {}
        self._numbers: dict[str, Floats] = {}
        self._axes: dict[str, Values] = {}
        self._ids: dict[str, pd.Series] = {}
        texts = list(filter(is_text, (decoded(cells[:200]) for cells in columns[:50])))
        self._hints = DecimalHints(reading.decimal, delimiter, cache(lambda: _common_mark(texts)))

    def __del__(self) -> None:
        # Arrow keeps the memory that is freed, and training would have to do without it.
        vars(self).clear()
        pa.default_memory_pool().release_unused()

    def __len__(self) -> int:
        return len(self.places.numbers)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._notes))

    def add_note(self, note: str) -> None:
        self._notes.append(note)

    def note_unused(self, *keys: str) -> "Table":
        """Name those of these reading settings that were given."""
        if given := [key for key in keys if getattr(self.reading, key) is not None]:
            self.add_note(f"No effect on {self.name}, given its format: {listed(given)}.")
        return self

    def expect_empty_cells(self, name: str) -> None:
        """Take back the note on them."""
        own = f"Column {quoted(name)}: "
        self._notes[:] = [one for one in self._notes if not (one.startswith(own) and EMPTY in one)]

    def listing(self) -> str:
        return listing(self.names)

    def column(self, selector: Column, flag: str) -> str:
        """The name that `selector` stands for: itself, a number from 1, or a loose spelling."""
        if selector not in self.names and selector in self.aliases:
            return self.aliases[str(selector)]
        return select(selector, self.names, flag, self.name)

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case."""
        return next((one for one in self.names if folded(one) == folded(name)), None)

    def kind(self, name: str) -> Kind:
        """What most of the column's cells hold: number, date, time, text or empty."""
        if name not in self._kinds:
            self._kinds[name] = _kind(self._columns[name].cells, self._markers)
        return self._kinds[name]

    def cells(self, name: str) -> Cells:
        return self._column(name).cells

    def empty_cells(self, name: str) -> int:
        cells = self.cells(name)
        return int((~filled(cells)).sum()) if is_text(cells) else cells.null_count

    def text(self, name: str) -> pd.Series:
        """The cells as ids, with "" for an empty one."""
        if name not in self._ids:
            self._ids[name] = read_ids(self._columns[name])
        return self._ids[name]

    def fill_down(self, name: str) -> None:
        """For a column of ids, where an empty cell is no category of its own."""
        self._ids[name] = filled_down(self.text(name), self._columns[name])

    def join(self, names: Sequence[str]) -> str:
        """Make one column of ids from several, for `text`, and give its name."""
        name = ID_SEPARATOR.join(names)
        if name not in self.joined:
            self._ids[name] = joined_ids([self.text(one) for one in names], self.name)
            self.joined[name] = tuple(names)
        return name

    def distinct(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        """The different rows of these columns of ids."""
        rows = pd.concat(map(self.text, names), axis=1).drop_duplicates()
        return list(rows.itertuples(index=False, name=None))

    def dtype(self, name: str, as_id: bool = False) -> str:
        """pandas's name for the type that the column came in, or "" where a file gives none."""
        if as_id and name not in self._dtypes:
            whole = self.text(name).cat.categories.str.fullmatch(r"0|-?[1-9][0-9]{0,14}")
            return "int64" if whole.all() else "str"
        return self._dtypes.get(name, "")

    def numbers(self, name: str) -> Floats:
        """NaN where a cell is missing, infinite or unreadable. Mostly text is refused."""
        if name not in self._numbers:
            column = self._column(name)
            if self.kind(name) == "date":
                raise column.error("holds dates, not numbers. Choose another, or use it as --x.")
            if not is_text(column.cells):
                values = self.parsed[name] if name in self.parsed else plain_floats(column.cells)
            elif self.kind(name) == "time":
                values = read_clock(column)
            else:
                values = read_numbers(column, self._hints)
            self._numbers[name] = without_codes(column, values, self._markers)
        return self._numbers[name]

    def axis(self, name: str) -> Axis:
        """Numbers, or dates as datetime64[us]. NaN or NaT where a cell is missing."""
        return self._axis(name).array

    def timezone(self, name: str) -> str | None:
        """Where there is one, `axis` is in UTC."""
        return self._axis(name).timezone

    def rest_of_date(self, name: str) -> dict[str, str]:
        """The columns beside this one that finish its dates, by the part that each holds."""
        at = self.names.index(name)
        sides = self.names[at + 1 : at + 1 + MOST_PARTS], self.names[:at][: -1 - MOST_PARTS : -1]
        if YEAR_NAME.fullmatch(name):
            parts = parts_after("year", sides, self._stored)
            # Beside years that never repeat, a week is something measured, such as a flowering's.
            return parts if "week" not in parts or _repeats(self.cells(name)) else {}
        cells = decoded(self._stored(name)[:KIND_CELLS])
        if not is_text(cells) or self.kind(name) != "date" or matching(cells, ".*:.*").any():
            return {}
        if sides[0] and self.kind(sides[0][0]) == "time":
            return {"time": sides[0][0]}
        # And so is an hour beside days that never repeat.
        return parts_after("day", sides, self._stored) if _repeats(cells) else {}

    def _stored(self, name: str) -> Cells:
        return self._columns[name].cells

    def _column(self, name: str) -> RawColumn:
        return replace(self._columns[name], cells=decoded(self._stored(name)))

    def _axis(self, name: str) -> Values:
        if name not in self._axes:
            column = self._column(name)
            if rest := self.rest_of_date(name):
                whole = joined(column, {part: self.cells(one) for part, one in rest.items()})
                self.add_note(
                    f"Joined {abridged([*map(quoted, (name, *rest.values()))])} into dates."
                )
                self._axes[name] = self._dates(whole)
            elif self.kind(name) == "date":
                self._axes[name] = self._dates(column)
            else:
                dates = numbered_dates(column, self.numbers(name), self.reading.dates)
                self._axes[name] = Values(self.numbers(name) if dates is None else dates)
        return self._axes[name]

    def _dates(self, column: RawColumn) -> Values:
        values = read_dates(column, self.reading.dates)
        account_for(column, np.isnat(values.array), "date", self._markers)
        return values


def require_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns, past the limit of {MAX_COLUMNS:,}. "
            "Write one row for each point, with an id column if there are many series."
        )


def _repeats(cells: Cells) -> bool:
    return len(cells.unique()) < len(cells)


def _kind(cells: Cells, markers: Sequence[str]) -> Kind:
    if not is_text(decoded(cells[:1])):
        return "date" if pa.types.is_temporal(cells.type) else "number"
    for _ in range(2):
        starts = (0, len(cells) // 2, max(len(cells) - KIND_CELLS, 0))
        sample = [cell for start in starts for cell in cells[start:][:KIND_CELLS].to_pylist()]
        kinds = Counter(kind_of(cell) for cell in sample if cell not in markers)
        del kinds["empty"], kinds["missing"]
        if kinds:
            return max(kinds, key=lambda kind: (kinds[kind], kind != "text"))
        cells = decoded(cells).filter(~matching(decoded(cells), f"{MISSING}|"))
    return "empty"


def _common_mark(columns: Sequence[Cells]) -> str | None:
    marks = {decimal_mark(cells) for cells in columns} - {None}
    return marks.pop() if len(marks) == 1 else None
