"""Results handed back under the user's own names for the id and x columns, with their types."""

import re
from contextlib import suppress

import pandas as pd

from curvefit.data.series import Dataset


def in_own_columns(rows: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """`rows` has `x`, as `Step.shown` gives it, and `id` for many series. The rest are kept.

    A column that holds a total's "*" stays text.
    """
    rows = rows.reset_index(drop=True)
    own = {}
    if "id" in rows and dataset.id_name:
        codes, ids = pd.factorize(rows["id"])
        parts = pd.DataFrame(map(dataset.parts, ids), columns=dataset.id_columns, dtype=str)
        for name, cells in parts.items():
            own[name] = _ids_as(cells, dataset.dtypes.get(str(name), "str")).array.take(codes)
    own[dataset.x_name] = _x_as(rows["x"], dataset.dtypes.get(dataset.x_name, "")).array
    rest = rows.drop(columns=["id", "x"], errors="ignore")
    rest = rest.rename(columns={name: f"{name} (result)" for name in own})
    return pd.concat([pd.DataFrame(own), rest], axis=1)


def _ids_as(cells: pd.Series, dtype: str) -> pd.Series:
    """`dtype` may be "category[int64]", or "date" for Python's dates."""
    if dtype.startswith("category["):
        return _ids_as(cells, dtype.removeprefix("category[")[:-1]).astype("category")
    if dtype in ("bool", "boolean") and cells.isin(["true", "false"]).all():
        return (cells == "true").astype(dtype)
    with suppress(ValueError, TypeError):
        if dtype.lower().startswith(("int", "uint", "float")):
            return pd.to_numeric(cells).astype(dtype)
        if dtype.startswith(("date", "period")):
            return _x_as(pd.to_datetime(cells), dtype)
    return cells.astype(dtype) if dtype in ("object", "string") else cells


def _x_as(x: pd.Series, dtype: str) -> pd.Series:
    """In `dtype` where that loses nothing, which it may once x has been resampled."""
    with suppress(ValueError, TypeError):
        if x.dtype.kind != "M":
            if dtype.lower().startswith(("int", "uint", "float")):
                typed = x.astype(dtype)
                return typed if dtype.lower() == "float32" or (typed == x).all() else x
        elif dtype.startswith("period"):
            return x.dt.to_period(pd.PeriodDtype(dtype).freq)
        elif dtype == "date" and (x == x.dt.normalize()).all():
            return x.dt.date
        elif dtype.startswith("datetime64"):
            typed = x.dt.as_unit(re.split(r"\W", dtype)[1])
            return typed if (typed == x).all() else x
    return x
