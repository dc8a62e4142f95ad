"""Compressed files, known by their first bytes and unpacked as they are read."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from typing import IO, Any

from curvefit.data.notes import abridged
from curvefit.errors import DataError

ZIP = b"PK\x03\x04"
UNPACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
"""What reading a file can raise."""
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def unpacked(file: IO[bytes], name: str) -> IO[bytes]:
    """What gzip, bzip2, xz or a zip of one file holds, from its start. Any other `file` itself."""
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    for signature, unpack in UNPACKERS.items():
        if re.match(signature, start):
            return unpack(file)
    if not start.startswith(ZIP):
        return file
    archive = zipfile.ZipFile(file)
    members = [one for one in archive.namelist() if not re.search(r"/$|^__MACOSX", one)]
    if WORKBOOK_PARTS & set(members):
        file.seek(0)
        return file
    if len(members) != 1:
        raise DataError(
            f"{name} holds {len(members)} files: {abridged(members)}. Unpack the one to read."
        )
    return archive.open(members[0])
