"""A column's cells as ids: text, in which what looks the same is the same."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Ints
from curvefit.data.notes import quoted
from curvefit.data.series import ID_SEPARATOR
from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.names import as_seen
from curvefit.data.tables.spellings import Cells
from curvefit.errors import DataError

# Enough to show whether the rows of a series stand together.
SAMPLE_CELLS = 1000


def read_ids(column: RawColumn) -> pd.Series:
    """Categories in the order in which they first come."""
    cells, lengths = _runs(column.cells)
    coded = (
        _whole_where_possible(cells)
        .cast(pa.string())
        .fill_null("")
        .dictionary_encode()
        .combine_chunks()
    )
    runs, written = coded.indices.to_numpy(), pd.Index(coded.dictionary.to_pylist())
    seen = pd.Index([one if _is_plain(one) else as_seen(one) for one in written.tolist()])
    codes, ids = seen.factorize()
    for odd, what in (
        (seen != written, "read with plain spaces and accents"),
        (
            ids.str.lower().duplicated()[codes],
            "kept apart from an id that differs only in letter case",
        ),
    ):
        if odd.any():
            column.note(np.repeat(odd[runs], lengths), what)
    rows = np.repeat(pd.Categorical.from_codes(codes, ids).codes[runs], lengths)
    return pd.Series(pd.Categorical.from_codes(rows, ids, validate=False), copy=False)


def filled_down(ids: pd.Series, column: RawColumn) -> pd.Series:
    """With each id carried down, where only a group's first row has it, as in a pivot table."""
    if "" not in ids.cat.categories:
        return ids
    named = (ids != "").to_numpy()
    codes = ids.cat.codes.to_numpy()
    if not named[0] or named.mean() > 0.5 or (named[1:] & (codes[1:] == codes[:-1])).any():
        return ids
    column.note(~named, "empty, and given the id above")
    return (
        ids.cat.remove_categories("").ffill().cat.reorder_categories(ids[named].unique().tolist())
    )


def comes_in_runs(cells: Cells) -> bool:
    head = cells[:SAMPLE_CELLS]
    return 2 * len(pc.run_end_encode(head.combine_chunks()).values) <= len(head)


def decoded(cells: Cells) -> Cells:
    """A reader may hold a column of text as runs of equal cells."""
    return pc.run_end_decode(cells) if pa.types.is_run_end_encoded(cells.type) else cells


def _runs(cells: Cells) -> tuple[Cells, Ints | int]:
    """One cell for each run of equal ones, and its length: comparing is cheaper than hashing."""
    if not pa.types.is_run_end_encoded(cells.type):
        if not comes_in_runs(cells):
            return cells, 1
        cells = pc.run_end_encode(cells)
    lengths = np.concatenate([np.diff(one.run_ends, prepend=0) for one in cells.chunks])
    return pa.chunked_array([one.values for one in cells.chunks]), lengths


def _whole_where_possible(cells: Cells) -> Cells:
    """As a float, a barcode would be written 4.006381333931e+12."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.int64()) if pa.types.is_floating(cells.type) else cells
    return cells


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable() and " " not in text


def joined_ids(columns: Sequence[pd.Series], source: str) -> pd.Series:
    """Each row's cells as one id, such as "north/3". It is "" where any of them is."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for cells in columns:
        codes, _ = pd.factorize(codes * len(cells.cat.categories) + cells.cat.codes.to_numpy())
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    rows = zip(*(cells.iloc[firsts].tolist() for cells in columns), strict=True)
    names = pd.Index([ID_SEPARATOR.join(row) if all(row) else "" for row in rows])
    if len(clashes := names[names.duplicated() & (names != "")]):
        raise DataError(
            f"Two series of {source} would both be called {quoted(clashes[0])}. "
            f"Take the '{ID_SEPARATOR}' out of their ids."
        )
    merged, ids = names.factorize()
    return pd.Series(pd.Categorical.from_codes(merged[codes], ids))
