"""A column's cells as ids: text, in which what looks the same is the same."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from curvefit.data.notes import quoted
from curvefit.data.series import ID_SEPARATOR
from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.names import as_seen
from curvefit.errors import DataError


def read_ids(column: RawColumn) -> pd.Series:
    coded = column.cells.cast(pa.string()).fill_null("").dictionary_encode().combine_chunks()
    rows, written = coded.indices.to_numpy(), pd.Index(coded.dictionary.to_pylist())
    seen = written.map(as_seen)
    column.note((seen != written)[rows], "read with plain spaces and accents")
    codes, ids = seen.factorize()
    twins = ids.str.lower().duplicated()[codes]
    column.note(twins[rows], "kept apart from an id that differs only in letter case")
    return pd.Series(pd.Categorical.from_codes(codes.astype(rows.dtype)[rows], ids))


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
