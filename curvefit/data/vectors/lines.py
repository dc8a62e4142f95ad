"""The lines of a file that may be too long to hold as text."""

import io
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import IO

from curvefit.decoding import decode

Line = tuple[int, str]

PIECE_BYTES = 2**16


def numbered_lines(file: IO[bytes]) -> Iterator[Line]:
    """The lines that are not blank."""
    # In UTF-16 a byte 10 need not end a line, so the file is one piece.
    wide = b"\0" in file.read(100)
    file.seek(0)
    pieces = [[file.read()]] if wide else iter(lambda: file.readlines(PIECE_BYTES), [])
    lines = (line for piece in pieces for text in texts(piece) for line in io.StringIO(text, None))
    for number, line in enumerate(lines, 1):
        if line.strip(" \t\n"):
            yield number, line.rstrip("\n")


def texts(pieces: Iterable[bytes]) -> Iterator[str]:
    """Each piece with other letters than ASCII's goes alone, so one broken key spoils no other."""
    for plain, run in groupby(pieces, bytes.isascii):
        for piece in [b"".join(run)] if plain else run:
            yield decode(piece).text
