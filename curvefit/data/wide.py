"""Tables with a series in each row, as forecasting competitions publish them."""

import re

import numpy as np
import pyarrow as pa

from curvefit.config import DataConfig
from curvefit.data.tables import Table

# Fewer numbered columns than this are more likely a few sensors than the steps of a series.
FEWEST_STEPS = 6


def as_long(table: Table, config: DataConfig) -> Table:
    """`table` with a row for each point, if only its id is chosen and its columns count up."""
    if config.id is None or config.x or config.y or config.feature or config.known:
        return table
    id_name = table.column(config.id, "--id")
    steps = [name for name in table.names if name != id_name]
    if not _count_up(steps) or not table.text(id_name).is_unique:
        return table
    rows = np.tile(np.arange(len(table)), len(steps))
    columns = [
        table.cells(id_name).take(rows),
        pa.chunked_array([np.repeat(np.arange(len(steps)), len(table))]),
        pa.chunked_array([pa.concat_arrays([_as_text(table, name) for name in steps])]),
    ]
    places = table.places.of(rows)
    notes = [*table.notes, f"Read each row as a series, from {steps[0]} to {steps[-1]}."]
    return Table(table.name, [id_name, "x", "y"], columns, places, table.reading, notes)


def _count_up(names: list[str]) -> bool:
    """As V2, V3, V4 or d_1, d_2, d_3 do."""
    found = re.fullmatch(r"(\D*)([0-9]{1,9})", names[0]) if len(names) >= FEWEST_STEPS else None
    return bool(found and names == [f"{found[1]}{int(found[2]) + at}" for at in range(len(names))])


def _as_text(table: Table, name: str) -> pa.Array:
    return table.cells(name).cast(pa.string()).fill_null("").combine_chunks()
