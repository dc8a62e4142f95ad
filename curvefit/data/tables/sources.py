"""A file or standard input as a table. Its first bytes, not its name, say what it is."""

import io
import os
import re
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from curvefit.data.compression import DAMAGE, ZIP, unpacked
from curvefit.data.memory import memory_limit
from curvefit.data.tables.delimited.careful import read_delimited
from curvefit.data.tables.delimited.clean import read_clean
from curvefit.data.tables.frames import read_npy, read_parquet
from curvefit.data.tables.stored import read_stored
from curvefit.data.tables.table import Table
from curvefit.data.tables.workbook import read_workbook
from curvefit.decoding import decode
from curvefit.errors import DataError, suggestion
from curvefit.settings.schema import Column, Reading

MAX_BYTES = 2 * 2**30
# Reading holds a file at least so many times: as bytes, as text, and as cells.
COPIES = 4
PIECE_BYTES = 2**24
READERS = {
    ZIP: read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"PAR1": read_parquet,
    b"\x93NUMPY": read_npy,
}


def read_table(source: str | Path, reading: Reading, text: Sequence[Column] = ()) -> Table:
    """Delimited text, a workbook, Parquet or `.npy`, perhaps compressed, or a run's `series.npz`.

    "-" is standard input. The `text` columns keep their spelling, as ids must, even where they look
    like numbers.
    """
    name = "standard input" if str(source) == "-" else Path(source).name
    try:
        if str(source) == "-":
            content = _content(sys.stdin.buffer, name)
        else:
            path = Path(os.path.expanduser(source))  # noqa: PTH111 (which leaves ~a.csv alone)
            if path.is_dir():
                raise DataError(f"{source} is a folder. Name one file, such as a run's series.npz.")
            if path.suffix == ".npz":
                return read_stored(path, reading)
            _require_size(path.stat().st_size, name, MAX_BYTES)
            if (table := read_clean(path, reading, text)) is not None:
                return table.note_unused("sheet")
            with path.open("rb") as file:
                content = _content(file, name)
    except FileNotFoundError as error:
        near = suggestion(name, [one.name for one in Path(source).parent.glob("*")])
        raise DataError(
            f"There is no file {source}. {near if near.endswith('?') else 'Check the path.'}"
        ) from error
    except DAMAGE as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"Cannot read {source}: {reason}. Give a whole, readable file.") from error
    for signature, read in READERS.items():
        if content.startswith(signature):
            return read(name, content, reading)
    content, notes = _utf8(name, content, reading.encoding)
    if not re.search(rb"\S", content):
        raise DataError(f"{name} is empty. Give a file with at least a column of numbers.")
    if re.match(rb'\s*(\[\s*[\[{]|\{\s*"|<\?xml|<!doctype|<html|%PDF)', content, re.IGNORECASE):
        raise DataError(f"{name} holds JSON, markup or a PDF, not a table. Save it as CSV.")
    return read_delimited(name, content, reading, notes).note_unused("sheet")


def _content(file: IO[bytes], name: str) -> bytes:
    """All that `file` holds, unpacked. It is measured first, so that a refusal costs no memory."""
    limit = min(MAX_BYTES, memory_limit() // COPIES)
    if not file.seekable():
        file = io.BytesIO(file.read(limit + 1))
    stream, size = unpacked(file, name), 0
    while piece := stream.read(PIECE_BYTES):
        size += len(piece)
        _require_size(size, name, limit)
    content = unpacked(file, name).read()
    if content.startswith(ZIP):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        _require_size(sum(part.file_size for part in parts), name, limit)
    return content


def _require_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise DataError(
            f"{name} holds more than the limit of {limit / 2**30:.2g} GiB"
            f"{' that the memory here allows' * (limit < MAX_BYTES)}. "
            "Keep only the rows and columns that you need."
        )


def _utf8(name: str, content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    read = decode(content, encoding)
    if encoding and not read.expected:
        raise DataError(
            f"{name} is not text in {encoding}. Give another --encoding, such as cp1250, or save "
            "it as CSV in UTF-8."
        )
    note = f"Read the text as {read.encoding}. If names look wrong, give its --encoding."
    return read.text.encode(errors="replace"), [] if read.expected else [note]
