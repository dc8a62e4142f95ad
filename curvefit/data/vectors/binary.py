"""word2vec's binary format: `count dimensions`, then each key, a space and its float32 values."""

import re
from typing import IO

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.vectors.keys import Keys
from curvefit.data.vectors.lines import PIECE_BYTES, texts
from curvefit.data.vectors.text import trailing_numbers
from curvefit.decoding import decode

HEADER = re.compile(rb"(\d{1,18}) (\d{1,9})[ \r]*\n")
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def is_binary(start: bytes) -> bool:
    """Whether word2vec's header is followed by raw bytes, and not by a row of written numbers."""
    if not (header := HEADER.match(start)):
        return False
    rest = start[header.end() :].lstrip()
    line = decode(rest.partition(b"\n")[0].rstrip(b"\r")).text
    values = rest.partition(b" ")[2]
    raw = CONTROL.search(values) or not decode(values).expected
    return trailing_numbers(line) < int(header[2]) and bool(raw)


def read_binary(file: IO[bytes], keys: Keys) -> tuple[list[str], Floats]:
    count, dimensions = map(int, file.readline().split())
    data, words, size, start = bytearray(), [], 4 * dimensions, 0
    while piece := file.read(PIECE_BYTES):
        data += piece
    while (space := data.find(b" ", start)) >= 0:
        words.append(bytes(data[start : space + 1]))
        start = space + 1 + size
        if start > len(data):
            raise keys.error(len(words), "the file ends inside this vector. Fetch it again, whole.")
        # Each vector moves up over bytes already read, so the file's bytes become the table.
        data[(len(words) - 1) * size : len(words) * size] = data[space + 1 : start]
    names = "".join(texts(words)).split(" ")[:-1]
    kept = [keys.add(name.lstrip("\n"), record) for record, name in enumerate(names, 1)]
    names = keys.listed(count)
    table = np.frombuffer(data, "<f4", count * dimensions).reshape(count, dimensions)
    if not (finite := np.isfinite(table).all(axis=1)).all():
        raise keys.error(int(finite.argmin()) + 1, "a value is not finite. Remove the vector.")
    return names, table if all(kept) else table[kept]
