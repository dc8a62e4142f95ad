"""Vectors as text: `key<TAB>0.1,0.2`, or `key 0.1 0.2` below an optional `count dimensions`."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import IO

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.vectors.keys import Keys
from curvefit.data.vectors.lines import Line, numbered_lines

HEADER = re.compile(r" *(\d{1,18}) +(\d{1,9}) *")
NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
ROW_FORM = "Write each row as a key, a tab and values such as 0.1,-2e-3."
# The rows that vote on the layout, so that a faulty first row is the one reported.
SAMPLE_LINES = 100
# Values parsed in one call: few enough that their text is small beside the table.
BLOCK_VALUES = 100_000


@dataclass(frozen=True)
class RowFormat:
    """`tabbed` says that a tab ends the key. `separator` parts the values; None is any blank."""

    tabbed: bool
    separator: str | None
    dimensions: int


def read_text(file: IO[bytes], keys: Keys) -> tuple[list[str], Floats]:
    lines = numbered_lines(file)
    sample = list(islice(lines, SAMPLE_LINES))
    header = HEADER.fullmatch(sample[0][1]) if sample else None
    if header:
        del sample[0]
    else:
        _require_keys(sample, keys)
    layout = _layout([line for _, line in sample], int(header[2]) if header else None)
    # A bytearray grows in place, where joining blocks would hold the table twice.
    table = bytearray()
    rest = chain(sample, lines)
    while block := list(islice(rest, 1 + BLOCK_VALUES // layout.dimensions)):
        rows = []
        for number, line in block:
            if layout.tabbed:
                key, values = split_at_tab(line, keys, number)
            else:
                key, values = _split_at_space(line, layout.dimensions)
            if keys.add(key, number):
                rows.append((number, values))
        if rows:
            table += _parse(rows, layout, keys).data
    names = keys.listed(int(header[1]) if header else None)
    return names, np.frombuffer(table, np.float32).reshape(len(names), layout.dimensions)


def _require_keys(sample: list[Line], keys: Keys) -> None:
    """Refuse rows of numbers alone, whose first would pass for the key."""
    rows = [line.split() for _, line in sample]
    bare = all(len(row) > 1 and all(map(NUMBER.fullmatch, row)) for row in rows)
    if bare and 2 * sum(not row[0].isdigit() for row in rows) > len(rows):
        raise keys.error(
            sample[0][0],
            "the rows hold only numbers and no keys, as the Embedding Projector's do. Put each key "
            "and a tab before its row, as in: paste metadata.tsv vectors.tsv > keyed.tsv",
        )


def split_at_tab(line: str, keys: Keys, number: int) -> tuple[str, str]:
    if "\t" not in line:
        raise keys.error(number, "there is no tab. Put one between the key and its values.")
    return _cells(line)


def trailing_numbers(line: str) -> int:
    """How many of the last words are numbers. The first word is always part of the key."""
    words = [word for word in line.split(" ") if word][1:]
    return len(list(takewhile(NUMBER.fullmatch, reversed(words))))


def _cells(line: str) -> tuple[str, str]:
    # Spreadsheets quote a cell that holds commas. Elsewhere a quote is part of the key.
    if line.endswith('"') and len(line) < csv.field_size_limit():
        line = "\t".join(next(csv.reader([line], delimiter="\t")))
    key, _, values = line.partition("\t")
    return key.strip(" "), values.strip(" \t")


def _layout(sample: list[str], dimensions: int | None) -> RowFormat:
    cells = [_cells(line)[1] for line in sample if "\t" in line.rstrip("\t")]
    tabbed = 2 * len(cells) >= len(sample)
    with_commas = sum("," in cell and "\t" not in cell for cell in cells)
    separator = "," if tabbed and 2 * with_commas >= len(cells) else None
    if tabbed:
        votes = Counter(len(cell.split(separator)) for cell in cells)
    else:
        votes = Counter(trailing_numbers(line.rstrip("\t")) for line in sample)
    commonest = max(votes, key=lambda count: (votes[count], count), default=1)
    return RowFormat(tabbed, separator, dimensions or commonest or 1)


def _split_at_space(line: str, dimensions: int) -> tuple[str, str]:
    """The key is all before the last `dimensions` words, unless it would end in one more value."""
    line = line.strip(" \t")
    key, _, values = line.partition(" ")
    if values.count(" ") < dimensions:
        return key, values
    words = [word for word in line.split(" ") if word]
    cut = max(1, len(words) - dimensions)
    # "route 66" is a key, where its values are not whole numbers too.
    numbered = words[cut - 1].isdigit() and "." in words[cut]
    while cut > 1 and not numbered and NUMBER.fullmatch(words[cut - 1]):
        cut -= 1
    return " ".join(words[:cut]), " ".join(words[cut:])


def _parse(rows: list[Line], layout: RowFormat, keys: Keys) -> Floats:
    """`(rows, dimensions)`. Only a block with a fault is gone through row by row."""
    block = _numbers([values for _, values in rows], layout.separator)
    if block is not None and block.shape[1] == layout.dimensions:
        return block
    if len(rows) > 1:
        return np.concatenate([_parse([row], layout, keys) for row in rows])
    number, values = rows[0]
    if not values:
        raise keys.error(number, f"no values follow the key. {ROW_FORM}")
    cells = values.split(layout.separator)
    for cell in cells:
        if _numbers([cell], layout.separator) is None:
            raise keys.error(number, f"{cell.strip()[:40]!r} is not a finite number. {ROW_FORM}")
    raise keys.error(
        number,
        f"the vector has length {len(cells)}, but the file's have length {layout.dimensions}. "
        "Correct the row, or remove it.",
    )


def _numbers(rows: list[str], separator: str | None) -> Floats | None:
    """None unless the rows are all as long, and hold only finite numbers."""
    if not all(row.strip() for row in rows):
        return None
    try:
        block = np.loadtxt(rows, np.float32, comments=None, delimiter=separator, ndmin=2)
    except ValueError:
        return None
    return block if np.isfinite(block).all() else None
