"""A table written to a file that the user named, in the format that its suffix says."""

from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from curvefit.data.output import csv_text
from curvefit.errors import ConfigError
from curvefit.runs.files import atomic, strict_json

SHEET_ROWS = 1_048_575
# What a spreadsheet's dates can hold.
FIRST_SHEET_YEAR = 1900
# Suffixes that promise something that a table is not. Any unknown one gets CSV.
NOT_TABLES = {".xls", ".xlsm", ".xlsb", ".ods", ".png", ".svg", ".pdf", ".jpg", ".jpeg", ".html"}
NOT_TABLES |= {".htm", ".npz", ".npy", ".keras", ".onnx", ".h5", ".yaml", ".yml", ".xml", ".docx"}
NOT_TABLES |= {".feather", ".arrow", ".pkl", ".zip", ".zst", ".jsonl"}
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def require_table_suffix(path: str | PathLike[str] | None) -> None:
    suffixes = [suffix.lower() for suffix in Path(path or "").suffixes]
    packed = bool(suffixes) and suffixes[-1] in COMPRESSIONS
    inner = "".join(suffixes[-2:-1] if packed else suffixes[-1:])
    if inner in NOT_TABLES:
        raise ConfigError(
            f"A table cannot be written as {inner}. End -o in .csv, .tsv, .xlsx, .parquet or .json."
        )


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Call `require_writable` first."""
    require_table_suffix(path)
    name = Path(Path(path).name.lower())
    compression = COMPRESSIONS.get(name.suffix)
    content = ENCODERS.get(Path(name.stem).suffix if compression else name.suffix, _csv)(frame)
    if compression:
        content = import_module(compression).compress(content)
    with atomic(Path(path)) as draft:
        draft.write_bytes(content)


def _csv(frame: pd.DataFrame) -> bytes:
    return csv_text(frame).encode(errors="replace")


def _tsv(frame: pd.DataFrame) -> bytes:
    return csv_text(frame, "\t").encode(errors="replace")


def _parquet(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(index=False)


def _json(frame: pd.DataFrame) -> bytes:
    """A list of rows. pandas's own writer would round to 15 digits."""
    cells = frame.astype(object).where(frame.notna(), None)
    rows = cells.to_dict("records")
    return f"{strict_json([{k: _plain(v) for k, v in row.items()} for row in rows])}\n".encode()


def _plain(cell: object) -> object:
    if isinstance(cell, pd.Timestamp | pd.Timedelta):
        return cell.isoformat()
    return str(cell) if isinstance(cell, pd.Period) else cell


def _xlsx(frame: pd.DataFrame) -> bytes:
    """Real dates and numbers. Text stays text: never a formula, a link or a number."""
    if len(frame) > SHEET_ROWS:
        raise ConfigError(
            f"A sheet holds {SHEET_ROWS:,} rows, and this table has {len(frame):,}. "
            "End -o in .csv or .parquet."
        )
    frame = frame.apply(_sheet_column) if len(frame) else frame
    dates = [column for _, column in frame.items() if column.dtype.kind == "M"]
    timed = any((one.dropna().dt.normalize() != one.dropna()).any() for one in dates)
    content = BytesIO()
    with pd.ExcelWriter(
        content,
        engine="xlsxwriter",
        datetime_format="yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd",
        engine_kwargs={"options": {"in_memory": True}},
    ) as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        sheet.add_write_handler(str, _write_text)
        frame.to_excel(writer, index=False, freeze_panes=(1, 0))
        sheet.set_column(0, frame.shape[1] - 1, 19 if timed else 13)
    return content.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    return sheet.write_string(row, column, text, *style) if text else 0


def _sheet_column(column: pd.Series) -> pd.Series:
    """A sheet knows no time zone, so it gets the local time, and no early year, so that is text."""
    if column.dtype.kind != "M":
        return column
    local = column.dt.tz_localize(None)
    return local.astype(str) if local.min().year < FIRST_SHEET_YEAR else local


ENCODERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".tsv": _tsv,
    ".tab": _tsv,
    ".xlsx": _xlsx,
    ".parquet": _parquet,
    ".pq": _parquet,
    ".json": _json,
}
