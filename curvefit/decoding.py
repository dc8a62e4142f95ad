"""Bytes to text, for every file that users bring."""

import logging
from dataclasses import dataclass

# Tried in turn, after any byte-order mark. A table has too few words to tell one code page from
# another, so there is no guessing. The last accepts every byte.
ENCODINGS = ("utf-8", "cp1252", "latin-1")

# The library takes an empty file for a damaged one, and would say so on the terminal.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Decoded:
    """`expected` says that `encoding` is the one asked for, or UTF-8, or the one marked."""

    text: str
    encoding: str
    expected: bool


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Unless another `encoding` is given, valid UTF-8 is always UTF-8."""
    # A fit of arrays reads no file, and this import would be a tenth of its time.
    from bs4 import UnicodeDammit

    read = UnicodeDammit(content, user_encodings=[encoding or "utf-8", *ENCODINGS])
    expected = (read.detector.sniffed_encoding, read.find_codec(encoding or "utf-8"))
    used = str(read.original_encoding)
    return Decoded(read.unicode_markup or "", used, used in expected)
