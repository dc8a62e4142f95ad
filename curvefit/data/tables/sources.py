"""A file or standard input as a table. Its first bytes, not its name, say what it is."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from curvefit.data.ingest.notes import listed
from curvefit.data.tables.clean import read_clean
from curvefit.data.tables.delimited import read_delimited
from curvefit.data.tables.frames import read_npy, read_parquet
from curvefit.data.tables.table import Table
from curvefit.data.tables.workbook import read_workbook
from curvefit.errors import DataError, suggestion
from curvefit.settings.schema import Column, Reading

MAX_BYTES = 2 * 2**30
PIECE_BYTES = 2**24
ZIP = b"PK\x03\x04"
UNPACKERS = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
READERS = {
    ZIP: read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"PAR1": read_parquet,
    b"\x93NUMPY": read_npy,
}
# A table has too few words to tell one code page from another: others need --encoding.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]


def read_table(source: str | Path, reading: Reading, text: Sequence[Column] = ()) -> Table:
    """Delimited text, a workbook, Parquet or `.npy`, perhaps compressed. "-" is standard input.

    The `text` columns keep their spelling, as ids must, even where they look like numbers.
    """
    name = "standard input" if str(source) == "-" else Path(source).name
    try:
        if str(source) == "-":
            content = _limited(sys.stdin.buffer, name)
        else:
            path = Path(source).expanduser()
            _require_size(path.stat().st_size, name)
            if (table := read_clean(path, reading, text)) is not None:
                return table
            with path.open("rb") as file:
                content = _limited(file, name)
        content = _unpacked(content, name)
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
    return read_delimited(name, content, reading, notes)


def _unpacked(content: bytes, name: str) -> bytes:
    for signature, unpack in UNPACKERS.items():
        if content.startswith(signature):
            return _limited(unpack(io.BytesIO(content)), name)  # type: ignore[operator]
    if not content.startswith(ZIP):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    _require_size(sum(member.file_size for member in archive.infolist()), name)
    files = [one for one in archive.namelist() if not re.search(r"/$|^__MACOSX", one)]
    if {"[Content_Types].xml", "mimetype"} & set(files):
        return content
    if len(files) != 1:
        raise DataError(
            f"{name} holds {len(files)} files: {listed(files)}. Unpack the one to read."
        )
    return _limited(archive.open(files[0]), name)


def _limited(stream: IO[bytes], name: str) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(PIECE_BYTES):
        content.write(piece)
        _require_size(content.tell(), name)
    return content.getvalue()


def _require_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"{name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. "
            "Keep only the rows and columns that you need."
        )


def _utf8(name: str, content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    # Digits and punctuation look like noise to the library, so its limit on that is lifted.
    matches = from_bytes(content, cp_isolation=[encoding] if encoding else ENCODINGS, threshold=9)
    match = min(matches, key=lambda one: one.encoding != "utf_8", default=None)
    if match is None:
        raise DataError(
            f"{name} is not text in {encoding or 'any usual encoding'}, a workbook, Parquet or "
            ".npy. Give its --encoding, such as cp1250, or save it as CSV in UTF-8."
        )
    guessed = not encoding and match.encoding.startswith("cp")
    notes = [f"Read the text as {match.encoding}. If names look wrong, give its --encoding."]
    return match.output(), notes if guessed else []
