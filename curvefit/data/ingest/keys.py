"""The columns that together tell apart the rows of one x, as a store and an item do."""

import shlex
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Ints
from curvefit.data.tables import Table

MOST_KEYS, MOST_CANDIDATES = 3, 10
# The fullest few x are looked at. Among fewer, any column might tell the rows apart by chance.
MOMENTS, FEWEST_MOMENTS = 20, 3
# Series stand at most of those x, and a ledger's customers do not.
PRESENT = 0.75


def key_columns(table: Table, x: Axis, rows: Ints, names: Sequence[str]) -> list[str]:
    """The fewest of `names` that do so, text before numbers. `x` is that of the table's `rows`."""
    fullest = pd.Series(x).value_counts()[:MOMENTS]
    if len(fullest) < FEWEST_MOMENTS or fullest.iloc[FEWEST_MOMENTS - 1] < 2:
        return []
    sampled = np.isin(x, fullest.index.to_numpy())
    most_ids = sampled.sum() / (PRESENT * len(fullest))
    candidates = [
        name for kind in ("text", "number") for name in names if table.kind(name) == kind
    ][:MOST_CANDIDATES]
    cells = pd.DataFrame({name: table.text(name).array[rows[sampled]] for name in candidates})
    candidates = [name for name in candidates if 1 < cells[name].nunique() <= most_ids]
    for count in range(1, MOST_KEYS + 1):
        for keys in combinations(candidates, count):
            ids = cells.groupby(list(keys), observed=True).ngroup()
            distinct = not pd.DataFrame({"x": x[sampled], "id": ids}).duplicated().any()
            if distinct and ids.nunique() <= most_ids:
                return [name for name in names if name in keys]
    return []


def flags_for(flag: str, names: Sequence[str]) -> str:
    return " ".join(f"{flag} {shlex.quote(name)}" for name in names)
