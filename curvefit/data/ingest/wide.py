"""Tables whose time runs along the rows: a series in each row, or a year of months."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.ingest.columns import joined_ids
from curvefit.data.notes import quoted
from curvefit.data.tables import Table
from curvefit.data.tables.layout.header import FEWEST_STEPS, dated_names
from curvefit.data.tables.spellings import AXIS_NAME, MONTHS, Cells, is_text
from curvefit.settings.schema import DataConfig
from curvefit.text import listed


def as_long(table: Table, config: DataConfig) -> tuple[Table, DataConfig]:
    """`table` with a row for each point, where it is wide and no x or y is chosen.

    The config names that table's ids.
    """
    if config.x or config.y or config.feature or config.known:
        return table, config
    dates = dated_names(table.names)
    ids = [table.column(one, "--id") for one in config.ids] or _row_names(table, dates)
    if (id_name := joined_ids(table, ids)) is None:
        return _by_months(table), config
    steps = dates or [name for name in table.names if name not in ids]
    if not (dates or _count_up(steps)) or not table.text(id_name).is_unique:
        return table, config
    rows, step = np.divmod(np.arange(len(table) * len(steps)), len(steps))
    x = pa.array(dates).take(step) if dates else step
    cells = {name: pa.array(table.text(name).tolist(), pa.string()).take(rows) for name in ids}
    keys = {name: pa.chunked_array([one]) for name, one in (cells | {"x": x}).items()}
    long = _stacked(table, keys, steps, "a series")
    return long, config.model_copy(update={"id": tuple(ids)})


def _row_names(table: Table, dates: Sequence[str]) -> list[str]:
    """The first columns of text before the `dates`, as many as tell the rows apart."""
    before = table.names[: table.names.index(dates[0])] if dates else ()
    texts = [name for name in before if table.kind(name) == "text"]
    # A row for each month or weekday is a step of time, and no series.
    if any(map(AXIS_NAME.match, before)):
        return []
    for count in range(1, len(texts) + 1):
        if table.text(joined_ids(table, texts[:count]) or "").is_unique:
            table.add_note(f"Took {listed([*map(quoted, texts[:count])])} for the ids.")
            return texts[:count]
    return []


def _by_months(table: Table) -> Table:
    steps = table.names[1:13]
    if [MONTHS.get(name.casefold().rstrip(".")) for name in steps] != list(range(1, 13)):
        return table
    if table.kind(table.names[0]) != "number":
        return table
    rows, months = np.divmod(np.arange(len(table) * 12), 12)
    years = table.cells(table.names[0]).cast(pa.string()).fill_null("").take(rows)
    dates = pc.binary_join_element_wise(years, pa.array(months + 1).cast(pa.string()), "-")
    return _stacked(table, {"month": dates}, steps, "a year")


def _stacked(table: Table, keys: dict[str, Cells], steps: Sequence[str], what: str) -> Table:
    """The `keys`, and as y the cells of the columns `steps`, row by row."""
    rows, step = np.divmod(np.arange(len(table) * len(steps)), len(steps))
    columns = [table.cells(name) for name in steps]
    if any(map(is_text, columns)):
        columns = [cells.cast(pa.string()).fill_null("") for cells in columns]
    else:
        columns = [cells.cast(pa.float64(), safe=False) for cells in columns]
    y = pa.chunked_array([chunk for cells in columns for chunk in cells.chunks])
    return Table(
        table.name,
        [*keys, "y"],
        [*keys.values(), y.take(step * len(table) + rows)],
        table.places.of(rows),
        table.reading,
        [*table.notes, f"Read each row as {what}, from {steps[0]} to {steps[-1]}."],
        table.delimiter,
    )


def _count_up(names: list[str]) -> bool:
    """As V2, V3, V4 or d_1, d_2, d_3 do."""
    found = re.fullmatch(r"(\D*)([0-9]{1,9})", names[0]) if len(names) >= FEWEST_STEPS else None
    return bool(found and names == [f"{found[1]}{int(found[2]) + at}" for at in range(len(names))])
