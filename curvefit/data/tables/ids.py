"""A column's cells as ids: text, in which what looks the same is the same."""

import pandas as pd
import pyarrow as pa

from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.names import as_seen


def read_ids(column: RawColumn) -> pd.Series:
    coded = column.cells.cast(pa.string()).fill_null("").dictionary_encode().combine_chunks()
    rows, written = coded.indices.to_numpy(), pd.Index(coded.dictionary.to_pylist())
    seen = written.map(as_seen)
    column.note((seen != written)[rows], "read with plain spaces and accents")
    codes, ids = seen.factorize()
    twins = ids.str.lower().duplicated()[codes]
    column.note(twins[rows], "kept apart from an id that differs only in letter case")
    return pd.Series(pd.Categorical.from_codes(codes.astype(rows.dtype)[rows], ids))
