"""Arrays, pandas objects and Parquet files as tables."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from curvefit.data.memory import memory_limit
from curvefit.data.tables.column import Places
from curvefit.data.tables.spellings import Cells
from curvefit.data.tables.table import Table, require_width
from curvefit.errors import DataError
from curvefit.settings.schema import Reading

# Cells that show what a column of Python objects holds.
DTYPE_CELLS = 100
# The least that a cell takes while it is read: a number in Arrow, and in pandas.
BYTES_A_CELL = 16


def table_from(data: Any, reading: Reading | None = None, name: str = "the data") -> Table:
    """A DataFrame, a Series, a dict of columns, a list of rows, or an array of one or two axes.

    An index that holds dates, floats or a name becomes the first column, as do a Series' years.
    """
    # As an array, a table such as Arrow's would lose its names.
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):
        data = data.to_pandas()
    frame = _frame(data, name)
    require_width(name, frame.shape[1])
    index = frame.index
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    labels = [] if isinstance(frame.columns, pd.RangeIndex) else list(frame.columns)
    header = [str(label).strip() for label in labels] or [""] * len(columns)
    for level in reversed(range(index.nlevels)):
        values = index.get_level_values(level)
        counts_rows = values.name is None and pd.api.types.is_integer_dtype(values)
        if isinstance(data, pd.Series) and values.is_monotonic_increasing and values.is_unique:
            counts_rows &= values.equals(pd.RangeIndex(len(values)))
        if not counts_rows and str(values.name) not in header:
            columns.insert(0, values.to_series())
            header.insert(0, "x" if values.name is None else str(values.name))
    cells = [_cells(column, name) for column in columns]
    places = Places(range(1, len(frame) + 1), "row")
    table = Table(name, header, cells, places, reading or Reading(), dtypes=[*map(_dtype, columns)])
    return table.note_unused("sheet", "block", "delimiter", "encoding")


def read_parquet(name: str, content: bytes, reading: Reading) -> Table:
    try:
        shape = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        fits = shape.num_rows * shape.num_columns * BYTES_A_CELL < memory_limit()
        frame = pd.read_parquet(pa.BufferReader(content)) if fits else None
    except Exception as error:  # Damaged metadata fails inside pandas, in any of many ways.
        raise DataError(f"{name} cannot be read as Parquet: {error} Write it again.") from error
    if frame is None:
        raise DataError(
            f"{name} has {shape.num_rows:,} rows of {shape.num_columns:,} columns, more than the "
            "memory here can hold. Keep only the rows and columns that you need."
        )
    return table_from(frame, reading, name)


def read_npy(name: str, content: bytes, reading: Reading) -> Table:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # A damaged header fails in as many ways as Python's parser can.
        raise DataError(
            f"{name} cannot be read as a NumPy array: {error}. Save an array of numbers."
        ) from error
    return table_from(array, reading, name)


def _frame(data: Any, name: str) -> pd.DataFrame:
    if isinstance(data, pd.Series):
        return data.to_frame("y" if data.name is None else data.name)
    try:
        records = isinstance(data, list) and data and isinstance(data[0], dict)
        if records or isinstance(data, pd.DataFrame | dict):
            return pd.DataFrame(data)
        array = np.asarray(data)
        if np.ma.is_masked(data):
            array = np.where(data.mask, np.nan, array)
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        if array.ndim == 1 and not array.dtype.names:
            return pd.DataFrame({"y": array})
        return pd.DataFrame(array.T if array.shape[:1] == (1,) else array)
    except (ValueError, TypeError) as error:
        raise DataError(
            f"{name} is not a table: {error}. Give an array of (rows,) or (rows, columns), "
            "a pandas Series or a DataFrame."
        ) from error


def _dtype(column: pd.Series | pd.Index) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return f"category[{_dtype(column.dtype.categories)}]"
    if column.dtype == object:
        held = pd.api.types.infer_dtype(column.array[:DTYPE_CELLS].to_numpy())
        return {"date": "date", "integer": "int64"}.get(held, "object")
    return str(column.dtype)


def _has_odd_floats(column: pd.Series) -> bool:
    """As text, a database's Decimal 1.234 might be 1234. Whole ones stay text: they may be ids."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
        return column.dtype.kind == "f" and column.dtype not in (np.float32, np.float64)
    held = pd.api.types.infer_dtype(column)
    fractional = held in ("floating", "mixed-integer-float", "decimal")
    return fractional and bool((column.dropna().astype(float) % 1 > 0).any())


def _cells(column: pd.Series, name: str) -> Cells:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif column.dtype.kind == "c":
        raise DataError(f"{name} holds complex numbers. Give their real part or their magnitude.")
    elif _has_odd_floats(column):
        column = column.mask(column.isna()).astype(float)
    if column.dtype.kind in "biufM":
        return pa.chunked_array([pa.array(column)])
    text = pa.table({"text": column.astype(str)})["text"].cast(pa.string())
    return pc.utf8_trim_whitespace(text).fill_null("")
