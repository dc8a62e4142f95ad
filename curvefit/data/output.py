"""Frames as CSV that reads back exactly, and that no spreadsheet takes for a formula."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

CHUNK_ROWS = 500_000
FORMULA_START = r"^\s*[-+=@\t\r]"
PLAIN_NUMBER = r"^[-+]?\d+(\.\d*)?$"


def csv_text(frame: pd.DataFrame, delimiter: str = ",") -> str:
    """Missing values are empty cells, and text that a spreadsheet would run gets a leading '."""
    header = _text(pa.array([str(name) for name in frame.columns], pa.string()))
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    units = [_date_unit(one) if one.dtype.kind == "M" else None for one in columns]
    parts = [delimiter.join(header.to_pylist())]
    for start in range(0, len(frame), CHUNK_ROWS):
        cells = (
            _cells(column.iloc[start : start + CHUNK_ROWS], unit).fill_null("")
            for column, unit in zip(columns, units, strict=True)
        )
        lines = pc.binary_join_element_wise(*cells, delimiter)
        parts.append(
            pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py()
        )
    return "\n".join([*parts, ""])


def _date_unit(dates: pd.Series) -> str:
    """The coarsest unit that loses nothing."""
    local = dates.dropna().dt.tz_localize(None).to_numpy()
    units = ("s", "ms") if dates.dt.tz else ("D", "s", "ms")
    return next((unit for unit in units if (local.astype(f"M8[{unit}]") == local).all()), "us")


def _cells(column: pd.Series, unit: str | None) -> pa.Array:
    if unit:
        return _dates(column, unit)
    if column.dtype.kind in "biuf":
        return pc.cast(pa.array(column), pa.string())
    return _text(pa.table({"text": column.astype(str)})["text"].combine_chunks().cast(pa.string()))


def _dates(dates: pd.Series, unit: str) -> pa.Array:
    local = dates.dt.tz_localize(None).to_numpy()
    text = pc.cast(pa.array(local.astype(f"M8[{unit}]"), from_pandas=True), pa.string())
    if dates.dt.tz is None:
        return text
    minutes = np.nan_to_num((local - dates.dt.tz_convert(None).to_numpy()) / np.timedelta64(1, "m"))
    distinct, which = np.unique(minutes.astype(int), return_inverse=True)
    offsets = [
        f"{'-' if one < 0 else '+'}{abs(one) // 60:02}:{abs(one) % 60:02}" for one in distinct
    ]
    return pc.binary_join_element_wise(text, pa.array(offsets).take(which), "")


def _text(cells: pa.Array) -> pa.Array:
    coded = cells.dictionary_encode()
    text = coded.dictionary
    runs = pc.and_not(
        pc.match_substring_regex(text, FORMULA_START), pc.match_substring_regex(text, PLAIN_NUMBER)
    )
    text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    # A spreadsheet may split at semicolons or tabs, and would run what follows one.
    text = pc.if_else(pc.match_substring_regex(text, r'[,;"\t\r\n]'), enclosed, text)
    return text.take(coded.indices)
