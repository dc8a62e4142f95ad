"""The --feature and --known columns as numbers. Text becomes a switch for each category."""

from collections.abc import Mapping, Sequence

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.notes import abridged, quoted
from curvefit.data.tables import Table
from curvefit.data.tables.names import folded
from curvefit.errors import DataError

Categories = Mapping[str, tuple[str, ...]]

# More than this are free text or ids, and each would have too few rows to learn from.
MAX_CATEGORIES = 60


def find_categories(table: Table, names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The levels of those columns that hold text. The reference is the blank, or the commonest."""
    categories = {}
    for name in (one for one in names if table.kind(one) == "text"):
        counts = table.text(name).value_counts()
        if len(counts) > MAX_CATEGORIES:
            raise DataError(
                f"Column {quoted(name)} of {table.name} has {len(counts):,} different texts, past "
                f"the limit of {MAX_CATEGORIES} categories. Group them, or leave it out."
            )
        reference = "" if "" in counts or len(counts) == 1 else counts.index[0]
        categories[name] = (reference, *sorted(set(counts.index) - {reference}))
        table.add_note(
            f"Column {quoted(name)} holds categories: {_listing(categories[name][1:])}, each "
            f"compared with {_listing([reference])}."
        )
    return categories


def read_drivers(table: Table, names: Sequence[str], categories: Categories) -> dict[str, Floats]:
    """The inputs that the columns `names` give, by name. NaN where a number is missing."""
    drivers: dict[str, Floats] = {}
    texts = {folded(name): name for name in categories}
    for name in names:
        column = table.column(name, "the inputs")
        if text := texts.get(folded(name)):
            drivers |= _switches(table, column, text, categories[text])
        else:
            drivers[name] = _numbers(table, column)
    return drivers


def _switches(table: Table, column: str, name: str, levels: tuple[str, ...]) -> dict[str, Floats]:
    cells = table.text(column)
    unknown = ~cells.isin([*levels, ""]).to_numpy()
    if unknown.any():
        row = int(unknown.argmax())
        raise DataError(
            f"Column {quoted(column)} of {table.name} has {quoted(cells[row])} on "
            f"{table.places[row]}, which the run has never seen. Use one of {_listing(levels)}, "
            "or make a new run on data that holds it."
        )
    # Where the data named a category in every row, an empty cell is not the commonest one.
    missing = (cells == "").to_numpy() & ("" not in levels)
    if missing.any():
        table.add_note(
            f"Column {quoted(column)} has no category on {table.places[int(missing.argmax())]}."
        )
    return {f"{name}={one}": np.where(missing, np.nan, cells == one) for one in levels[1:]}


def _numbers(table: Table, name: str) -> Floats:
    """A switch is often marked only where it is on, and carrying that forward would never end."""
    values = table.numbers(name)
    missing = np.isnan(values)
    if missing.any() and not missing.all() and (values[~missing] == 1).all():
        table.add_note(f"Column {quoted(name)} holds only 1 or yes, so its empty cells count as 0.")
        return np.where(missing, 0.0, values)
    return values


def _listing(levels: Sequence[str]) -> str:
    return abridged([quoted(level) if level else "an empty cell" for level in levels])
