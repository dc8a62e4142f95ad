"""A table written to a file that the user named, in the format that its suffix says."""

import re
from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from os import PathLike
from pathlib import Path

import pandas as pd

from curvefit.data.output import csv_text
from curvefit.errors import ConfigError
from curvefit.runs.files import atomic, strict_json

# Suffixes that promise something that a table is not. Any unknown one gets CSV.
NOT_TABLES = re.compile(
    r"\.(xls[mb]?|ods|docx?|pptx|pdf|html?|xml|md|markdown|tex|latex|ya?ml|ndjson|jsonl"
    r"|png|svg|jpe?g|gif|tiff?|eps|webp|np[yz]|keras|onnx|h5|hdf5|nc|mat|rds|dta|sav|feather|arrow"
    r"|orc|avro|pkl|pickle|db|sqlite3?|zip|zst|7z|tar)"
)
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def require_table_suffix(path: str | PathLike[str] | None) -> None:
    suffixes = [suffix.lower() for suffix in Path(path or "").suffixes]
    packed = bool(suffixes) and suffixes[-1] in COMPRESSIONS
    inner = "".join(suffixes[-2:-1] if packed else suffixes[-1:])
    if NOT_TABLES.fullmatch(inner):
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
    from curvefit.data.sheets import add_sheet, open_workbook

    content = BytesIO()
    with open_workbook(content) as book:
        add_sheet(book, "Sheet1", frame)
    return content.getvalue()


ENCODERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".tsv": _tsv,
    ".tab": _tsv,
    ".xlsx": _xlsx,
    ".parquet": _parquet,
    ".pq": _parquet,
    ".json": _json,
}
