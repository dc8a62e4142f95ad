"""word2vec's binary format: `count dimensions`, then each key, a space and its float32 values."""

import re
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.vectors.keys import Keys
from curvefit.data.vectors.text import trailing_numbers

HEADER = re.compile(rb"(\d{1,18}) (\d{1,9})[ \r]*\n")
# Control characters, and what stands in for bytes that are not UTF-8.
NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
# Enough for the first row of any text file in use.
SAMPLE_BYTES = 2**18


def is_binary(path: Path) -> bool:
    """Whether word2vec's header is followed by raw bytes, and not by a row of written numbers."""
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    if not (header := HEADER.match(sample)):
        return False
    key, _, values = sample[header.end() :].decode(errors="replace").partition(" ")
    dimensions = int(header[2])
    written = trailing_numbers(f"{key} {values}".lstrip().partition("\n")[0].rstrip("\r"))
    return written < dimensions and bool(NOT_TEXT.search(values))


def read_binary(path: Path) -> tuple[list[str], Floats]:
    data = bytearray(path.stat().st_size)
    with path.open("rb") as file:
        count, dimensions = map(int, file.readline().split())
        del data[file.readinto(data) :]
    keys, size = Keys(path, "record"), 4 * dimensions
    start = record = 0
    while (space := data.find(b" ", start)) >= 0:
        record += 1
        end = space + 1 + size
        if end > len(data):
            raise keys.error(record, "the file ends inside this vector. Fetch it again, whole.")
        try:
            keys.add(data[start:space].decode().lstrip("\n"), record)
        except UnicodeDecodeError:
            raise keys.error(
                record, f"the key is not UTF-8. Check that vectors have {dimensions} values."
            ) from None
        # Each vector moves up over bytes already read, so the file's bytes become the table.
        data[(record - 1) * size : record * size] = data[space + 1 : end]
        start = end
    names = keys.listed(count)
    table = np.frombuffer(data, "<f4", count * dimensions).reshape(count, dimensions)
    if not (finite := np.isfinite(table).all(axis=1)).all():
        raise keys.error(int(finite.argmin()) + 1, "a value is not finite. Remove the vector.")
    return names, table
