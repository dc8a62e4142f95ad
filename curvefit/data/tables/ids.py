"""A column's cells as ids: text, in which what looks the same is the same."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.names import as_seen


def read_ids(column: RawColumn) -> pd.Series:
    cells = pc.cast(column.cells, pa.large_string()).fill_null("")
    written = cells.unique()
    odd = written.filter(pc.match_substring_regex(written, "[^ -~]|  "))
    if changed := {one: seen for one in odd.to_pylist() if (seen := as_seen(one)) != one}:
        which = pc.index_in(cells, pa.array(changed, cells.type))
        column.note(np.asarray(which.is_valid()), "read with plain spaces and accents")
        cells = pc.coalesce(pa.array(changed.values(), cells.type).take(which), cells)
        written = cells.unique()
    lower = pc.utf8_lower(written).to_pandas()
    if (twins := lower.duplicated().to_numpy()).any():
        column.note(
            np.asarray(pc.is_in(cells, written.filter(twins))),
            "kept apart from an id that differs only in letter case",
        )
    return cells.to_pandas()
