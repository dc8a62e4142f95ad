"""Lines to columns of text. Arrow splits regular rows, and Python ragged ones."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from curvefit.data.notes import quoted
from curvefit.data.tables.column import Places
from curvefit.data.tables.delimited.dialect import SPACES, Layout, split_lines
from curvefit.data.tables.layout.body import Body, text_columns
from curvefit.data.tables.layout.header import Row, used_width
from curvefit.data.tables.spellings import Cells, is_value
from curvefit.errors import DataError
from curvefit.text import counted

MAX_LINE_BYTES = 1_000_000
CHUNK_CELLS = 500_000


def too_long(name: str, line: int, row: Row, width: int) -> DataError:
    count = max(used_width(row), width + 1)
    return DataError(
        f"Line {line} of {name} has {count} cells where {width} are expected: "
        f"{quoted(' | '.join(row))}. Put quotes round a number that holds the delimiter, "
        "save the file with semicolons, or name every column in the header."
    )


def _usual_length(layout: Layout) -> int:
    lengths = Counter(len(row) for row in layout.data if len(row) >= layout.block.width)
    return max(lengths, key=lengths.__getitem__, default=layout.block.width)


def regular_body(text: pa.Buffer, layout: Layout, first: int, quotes: bool) -> Body | None:
    """The block, if each row is one line with the same number of cells."""
    length = _usual_length(layout)
    names = [str(index) for index in range(length)]
    if not layout.delimiter.isascii():
        return None
    try:
        table = pyarrow.csv.read_csv(
            text,
            pyarrow.csv.ReadOptions(column_names=names, block_size=4 * MAX_LINE_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter, newlines_in_values=quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    del table
    for index, cells in enumerate(columns):
        if quotes and holds_any(cells, b'\r\n"'):
            return None
        cells = columns[index] = pc.utf8_trim_whitespace(cells)
        # Here an empty cell may be an empty line, or a second space.
        if (length == 1 or layout.delimiter == SPACES) and pc.any(pc.equal(cells, "")).as_py():
            return None
    return Body(columns, Places(range(first + 1, first + 1 + len(columns[0]))))


def holds_any(cells: Cells, characters: bytes) -> bool:
    """Whether any cell has one of these bytes, at the speed of a search through memory."""
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    return any(character in text for text in texts for character in characters)


def ragged_body(
    name: str, text: pa.Buffer, layout: Layout, first: int, names: Row, notes: list[str]
) -> Body:
    width = max(_usual_length(layout), used_width(names))
    oddities: dict[str, list[int]] = {}
    rows = _checked_rows(name, text, layout, first, names, oddities)
    chunks, numbers = [], []
    while chunk := list(islice(rows, CHUNK_CELLS // width)):
        numbers.append(np.array([number for number, _ in chunk]))
        chunks.append(text_columns([row for _, row in chunk], width))
    notes += [
        f"{counted(len(lines), 'row')} {what}. The first is on line {lines[0]}."
        for what, lines in oddities.items()
    ]
    columns = [pc.utf8_trim_whitespace(pa.chunked_array(one)) for one in zip(*chunks, strict=True)]
    return Body(columns, Places(np.concatenate(numbers)))


def _checked_rows(
    name: str,
    text: pa.Buffer,
    layout: Layout,
    first: int,
    names: Row,
    oddities: dict[str, list[int]],
) -> Iterator[tuple[int, Row]]:
    """Each row with its line number. The lines of odd rows are gathered in `oddities`."""
    block, usual = layout.block, _usual_length(layout)
    named = max(used_width(names), block.width)
    line = first
    try:
        lines = io.TextIOWrapper(pa.BufferReader(text), "utf-8")
        for number, row in split_lines(lines, layout.delimiter):
            line, odd = first + number + 1, None
            if len(row) != usual and block.holds(cells := [cell.strip() for cell in row]):
                if len(cells) > named and is_value(cells[named]) and is_value(cells[named - 1]):
                    raise too_long(name, line, cells, named)
                if used_width(cells) > max(usual, named):
                    odd = "had text past the last column, which is left out"
                elif len(cells) < block.width and layout.delimiter == SPACES:
                    odd = "had too few cells to tell their columns, so only the first is read"
                    row = row[:1]
            if "\n" in "".join(row):
                if block.holds(row) and any("\n" in row[at] for at in block.core if at < len(row)):
                    raise _open_quote(name, line)
                odd = "ran over several lines, inside quotes"
            if odd:
                oddities.setdefault(odd, []).append(line)
            yield line, row
    except csv.Error as error:
        raise _open_quote(name, line + 1) from error


def _open_quote(name: str, line: int) -> DataError:
    return DataError(f"Line {line} of {name} opens a quote that it does not close. Mend that line.")
