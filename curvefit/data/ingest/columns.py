"""Which columns are x, y and the id: those asked for, and the rest where the choice is plain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvefit.data.ingest.keys import key_columns
from curvefit.data.notes import abridged, quoted
from curvefit.data.tables import Table
from curvefit.data.tables.names import folded
from curvefit.data.tables.spellings import AXIS_NAME, CALENDAR_NAME, ID_NAMES, TIME_UNIT
from curvefit.errors import DataError
from curvefit.settings.schema import Column
from curvefit.text import listed

NO_X = "none"
ROW_NUMBERS = "row"
"""What x is called where rows are counted."""
# Dates stand near the left, so a very wide table need not be searched for their parts.
DATE_COLUMNS = 100
X_NAMES = ("x", "ds")


class UnclearColumnsError(DataError):
    """The table can be used once its columns are chosen."""


@dataclass(frozen=True)
class Columns:
    """`x` is None where rows are counted instead, from 0. `id` may join several columns."""

    x: str | None
    y: tuple[str, ...]
    id: str | None


def choose_columns(
    table: Table,
    x: Column | None = None,
    y: Sequence[Column] = (),
    id: Column | Sequence[Column] | None = None,
    inputs: Sequence[str] = (),
    counts_rows: bool = False,
) -> Columns:
    """`inputs` names columns that have another use, such as features. Counting rows needs no y."""
    counted = x == NO_X and NO_X not in table.names
    x_name = None if x is None or counted else table.column(x, "--x")
    y_names = tuple(table.column(one, "--y") for one in y)
    id_names = [table.column(one, "--id") for one in several(id)]
    id_name = joined_ids(table, id_names)
    taken = [name for name in (x_name, *y_names, *id_names, *inputs) if name]
    for name, uses in Counter(taken).items():
        if uses > 1:
            raise DataError(f"Column {quoted(name)} is chosen twice. Give each column one use.")
    free = [name for name in _usable(table, id_names) if name not in taken]
    if id_name is None and (id_name := _plain_id(table, free, taken)):
        free.remove(id_name)
        table.fill_down(id_name)
    wants_x = x is None
    if not (id_name or y_names or counts_rows) and (keys := _plain_keys(table, free, x_name)):
        table.add_note(f"Took {listed([*map(quoted, keys)])} for the id of each series.")
        id_name = joined_ids(table, keys)
        free = [name for name in free if name not in keys and table.kind(name) != "text"]
    if not y_names and wants_x and (pair := _pair_beside_text(table, free)):
        if id_name is None and not counts_rows:
            id_name = _text_id(table, pair[0], [name for name in free if name not in pair])
        free = pair
    if not y_names and not counts_rows:
        y_names = (_plain_y(table, free, wants_x),)
        free.remove(y_names[0])
        if wants_x and not free:
            _require_no_axis(table, y_names[0], [*id_names, *inputs])
    if wants_x and len(free) == len(y_names) == 1:
        x_name = _lone_x(table, free[0])
    elif wants_x and free:
        x_name = _likely_x(table, free)
    return Columns(x_name, y_names, id_name)


def several(id: Column | Sequence[Column] | None) -> tuple[Column, ...]:
    return () if id is None else (id,) if isinstance(id, Column) else tuple(id)


def joined_ids(table: Table, names: Sequence[str]) -> str | None:
    """The name under which `table.text` gives the ids that these columns make."""
    for name in names:
        table.fill_down(name)
    return table.join(names) if len(names) > 1 else next(iter(names), None)


def _usable(table: Table, ids: Sequence[str]) -> list[str]:
    """All but empty columns, parts of dates, and unnamed settings or row numbers."""
    names = [name for name in table.names if table.kind(name) != "empty"]
    if len(names) < 2:
        # Beside an empty y, x must not pass for the curve.
        names = [name for name in table.names if name in names or name not in table.unnamed]
    rests = {name: table.rest_of_date(name).values() for name in names[:DATE_COLUMNS]}
    # Where each year is a series, its weeks are x.
    joined = {part for name, rest in rests.items() if len(rest) > (name in ids) for part in rest}
    sparse = {name for name in table.unnamed if 2 * table.empty_cells(name) > len(table)}
    names = [name for name in names if name not in joined and name not in sparse]
    if len(names) > 2 and table.unnamed & set(names) == {names[0]} and _counts(table, names[0]):
        return names[1:]
    return names


def _counts(table: Table, name: str) -> bool:
    return table.kind(name) == "number" and bool((np.diff(table.numbers(name)) == 1).all())


def _named(names: Sequence[str], choices: Sequence[str]) -> str | None:
    return next((name for name in names if folded(name) in choices), None)


def _plain_id(table: Table, free: Sequence[str], taken: Sequence[str]) -> str | None:
    """A column called id, unless it only numbers the rows."""
    name = _named(free, ID_NAMES)
    if name and (len(free) + len(taken) > 2 or table.kind(name) == "text"):
        return (
            name if len(table) == 1 or len(table.text(name).cat.categories) < len(table) else None
        )
    return None


def _dates(table: Table, names: Sequence[str]) -> list[str]:
    """The columns of whole dates or, where there is none, those that begin one."""
    whole = [name for name in names[:DATE_COLUMNS] if table.kind(name) == "date"]
    return whole or [name for name in names[:DATE_COLUMNS] if table.rest_of_date(name)]


def _times(table: Table, names: Sequence[str]) -> list[str]:
    """The columns of dates or, where there is none, of numbers with a name such as year.

    The last column is more likely what was measured, as a pendulum's period is.
    """
    named = (name for name in names if CALENDAR_NAME.fullmatch(name) and name != table.names[-1])
    return _dates(table, names) or [name for name in named if table.kind(name) == "number"]


def _is_more_time(table: Table, name: str, x: str) -> bool:
    """Whether a column that tells apart the rows of one x does so as a month does a year's."""
    named = any(map(TIME_UNIT.fullmatch, folded(name).split()))
    return named and "number" in map(table.kind, (name, x))


def _plain_keys(table: Table, free: Sequence[str], x: str | None) -> list[str]:
    """Several id columns, or one of numbers, where they leave only time and one column for y."""
    times = _times(table, [x] if x else free)
    if len(times) != 1 or len(others := [name for name in free if name not in times]) < 2:
        return []
    candidates = [name for name in others if not _is_more_time(table, name, times[0])]
    keys = key_columns(table, table.axis(times[0]), np.arange(len(table)), candidates)
    numbers = [name for name in others if name not in keys and table.kind(name) == "number"]
    lone_text = x is None and [*map(table.kind, keys)] == ["text"]
    return keys if len(numbers) == 1 and not lone_text else []


def _pair_beside_text(table: Table, free: Sequence[str]) -> list[str]:
    """The only two columns of values, x first, where the rest are remarks or names."""
    pair = [name for name in free if table.kind(name) != "text"]
    if len(pair) != 2 or len(free) == 2 or "number" not in map(table.kind, pair):
        return []
    pair.sort(key=lambda name: table.kind(name) == "number")
    if _times(table, pair) == pair[:1]:
        return pair
    # Rows that share any other x may be groups, which only the user can say how to treat.
    return pair if len(table.cells(pair[0]).unique()) == len(table) else []


def _text_id(table: Table, x: str, texts: Sequence[str]) -> str | None:
    """The column of text that tells apart all the rows that share an x, with the fewest ids."""
    rows = pd.DataFrame({"x": table.axis(x)})
    moments = rows["x"].nunique()
    counts = {name: len(table.text(name).cat.categories) for name in texts if moments < len(table)}
    for name in sorted(counts, key=counts.__getitem__):
        # Of several, one may do so by chance, as a ledger's customers do. A series has most x.
        likely = len(texts) == 1 or counts[name] * moments < 2 * len(table)
        likely &= not _is_more_time(table, name, x)
        if likely and not rows.assign(id=table.text(name)).duplicated().any():
            table.add_note(f"Took {quoted(name)} for the id of each series.")
            return name
    table.add_note(f"Not used: {abridged([*map(quoted, texts)])}. --id names a column of series.")
    return None


def _plain_y(table: Table, free: Sequence[str], wants_x: bool) -> str:
    numbers = [name for name in free if table.kind(name) == "number"]
    if (name := _named(free, ["y"])) and (len(free) <= 2 or not wants_x or _named(free, X_NAMES)):
        return name
    if len(free) == 1 or (len(free) == 2 and wants_x):
        backwards = table.kind(free[-1]) in ("date", "time") or (
            AXIS_NAME.match(free[-1]) and not AXIS_NAME.match(free[0]) and _rises(table, free[-1])
        )
        return free[0] if backwards and free[0] in numbers else free[-1]
    if not free:
        raise DataError(f"{table.name} has no column left for y. It has: {table.listing()}.")
    raise UnclearColumnsError(
        f"{table.name} has {len(table.names):,} columns, so choose with --y, and with --x and --id "
        f"if need be, by name or number: {table.listing()}."
    )


def _require_no_axis(table: Table, name: str, taken: Sequence[str]) -> None:
    """Where the curve was given another use, its x must not be fitted against the row number."""
    curves = [one for one in taken if table.kind(one) == "number" and folded(one) not in ID_NAMES]
    if curves and AXIS_NAME.match(name) and _rises(table, name):
        raise UnclearColumnsError(
            f"{quoted(curves[0])} has another use, which leaves only {quoted(name)} for y, and "
            f"that looks like x. Leave {quoted(curves[0])} for y, or choose --y."
        )


def _likely_x(table: Table, free: Sequence[str]) -> str:
    dates = _dates(table, free)
    if name := _named(free, X_NAMES):
        return name
    if len(free) == len(dates) == 1:
        return dates[0]
    if len(dates) > 1:
        raise UnclearColumnsError(
            f"{table.name} has {len(dates)} columns of dates, so choose --x: {table.listing()}."
        )
    likely = [name for name in free if AXIS_NAME.match(name)] or free[:1]
    if name := next(iter(dates or [one for one in likely if _rises(table, one)]), None):
        table.add_note(f"Took {quoted(name)} for x. --x chooses another column.")
        return name
    raise UnclearColumnsError(
        f"No column of {table.name} is plainly x. Choose --x, or count the rows with --x {NO_X}. "
        f"The columns are: {table.listing()}."
    )


def _lone_x(table: Table, name: str) -> str:
    if table.kind(name) == "text":
        raise UnclearColumnsError(
            f"Column {quoted(name)} of {table.name} is mostly text, such as "
            f"{quoted(table.cells(name)[0])}, and not numbers or dates. Choose it as --id if "
            f"it names series, write its dates as 2020-01-31, or count the rows with --x {NO_X}."
        )
    return name


def _rises(table: Table, name: str) -> bool:
    """Whether the column runs one way, from row to row, as an axis does."""
    if table.kind(name) not in ("number", "time"):
        return False
    rises = np.diff(table.numbers(name))
    return max((rises > 0).sum(), (rises < 0).sum()) >= 0.9 * len(rises)
