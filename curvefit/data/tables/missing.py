"""Cells that give no value: counted, noted, and refused where they are most of a column."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Bools, Floats
from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.spellings import MISSING, is_text, matching

# Codes that loggers and agencies write for "no reading", and instruments for an overload.
SENTINELS = (999, 9999, 99999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9.9e37, 9.91e37)
# These mostly show that 999 is just the largest of many such values, and spare the rest.
FIRST_ROWS = 10_000
EMPTY = "empty or marked as missing"


def without_codes(column: RawColumn, values: Floats, markers: Sequence[str]) -> Floats:
    ends = values.min(), values.max()
    whole = np.isfinite(ends).all()
    if not whole:
        infinite = np.isinf(values)
        account_for(column, np.isnan(values), "number", markers)
        column.note(infinite, "read as missing, being infinite")
        values[infinite] = np.nan
    for marker in markers:
        with suppress(ValueError):
            coded = values == float(marker.replace(",", "."))
            column.note(coded, "read as missing, as --missing asks")
            values[coded] = np.nan
    if markers or not whole:
        ends = np.fmin.reduce(values), np.fmax.reduce(values)
    for end in (one for one in ends if abs(one) in SENTINELS):
        low, high = sorted((end / 2, end))
        if not any(((some > low) & (some < high)).any() for some in (values[:FIRST_ROWS], values)):
            column.note(values == end, f"kept that may mean no reading (--missing={end:g})")
    return values


def account_for(column: RawColumn, absent: Bools, wanted: str, markers: Sequence[str]) -> None:
    """Note the cells that gave no value, and refuse the column if most are text."""
    if not absent.any():
        return
    unread = np.zeros_like(absent)
    if is_text(column.cells):
        cells = column.cells.filter(absent)
        marked = np.asarray(pc.is_in(cells, pa.array(markers, cells.type)))
        unread[absent] = ~(matching(cells, f"{MISSING}|") | marked)
    if unread.sum() > (~absent).sum():
        raise column.error(
            f"is mostly text, not {wanted}s: {unread.sum():,} of {len(absent):,} cells, such as "
            f"{column.first(unread)}. Choose another column, or name a cell that means "
            "missing with --missing."
        )
    column.note(unread, f"read as missing, not being a {wanted}")
    column.note(absent & ~unread, EMPTY)
