"""Delimited text to a table: its layout, the block that is wanted, its header and its rows."""

import csv
import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from curvefit.data.tables.column import Places
from curvefit.data.tables.delimited.dialect import SPACES, Layout, find_layout, split_lines
from curvefit.data.tables.delimited.splitting import (
    MAX_LINE_BYTES,
    ragged_body,
    regular_body,
    too_long,
)
from curvefit.data.tables.layout.blocks import NUMBER_START, CellRows, chosen_rows
from curvefit.data.tables.layout.body import Body, notes_above, tidy
from curvefit.data.tables.layout.header import Row, find_units, numeric_column, used_width
from curvefit.data.tables.spellings import is_value
from curvefit.data.tables.table import Table, require_width
from curvefit.errors import DataError
from curvefit.settings.schema import Reading

# The layout is found in the first lines. These leave room for a long list of settings.
SAMPLE_LINES = 1500
SAMPLE_BYTES = 100_000
FEWEST_SAMPLE_LINES = 8
# Arrow's patterns repeat a part at most 1,000 times.
MOST_CELLS_BEFORE = 100


def read_delimited(name: str, text: bytes, reading: Reading, notes: list[str]) -> Table:
    """`text` is UTF-8."""
    layout = _layout(name, text, reading, 0)
    lines = _lines(text)
    part, said = chosen_rows(_cell_rows(name, lines, layout), reading.block)
    if part == slice(0, None):
        del lines
        return _table(name, text, layout, reading, notes + said)
    starts = np.frombuffer(lines.buffers()[1], np.int64)
    text = text[starts[part.start] : part.stop and starts[part.stop]]
    reading = reading.model_copy(update={"delimiter": layout.delimiter})
    own = _layout(name, text, reading, part.start)
    alike = layout.header is not None and layout.block.width == own.block.width
    names = layout.above[layout.header or 0] if alike else ()
    return _table(name, text, own, reading, notes + said, names)


def _layout(name: str, text: bytes, reading: Reading, first_line: int) -> Layout:
    head = [line.decode().rstrip("\r\n") + "\n" for line in _head(name, text)]
    layout = find_layout(name, head, reading)
    require_width(name, layout.block.width)
    return replace(layout, lines=[first_line + line for line in layout.lines])


def _lines(text: bytes) -> pa.Array:
    """Each line with its ending, without a copy of the text."""
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(codes[:-1] == ord("\n"))
    if b"\r" in text:
        returns = np.flatnonzero(codes[:-1] == ord("\r"))
        ends = np.sort(np.append(ends, returns[codes[returns + 1] != ord("\n")]), kind="stable")
    starts = np.concatenate([[0], ends + 1, [len(text)]], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(len(ends) + 1, *map(pa.py_buffer, (starts, text)))


def _cell_rows(name: str, lines: pa.Array, layout: Layout) -> CellRows:
    def row(number: int) -> Row:
        with suppress(csv.Error):
            for _, cells in split_lines([lines[number].as_py().rstrip("\r\n")], layout.delimiter):
                return [cell.strip() for cell in cells]
        return ()

    mark = rf"\x{{{ord(layout.delimiter):x}}}"
    cell = r"\s*\S+\s" if layout.delimiter == SPACES else f'(?:"[^"]*"|[^{mark}]*){mark}'
    before = min(numeric_column(layout.block, layout.rows), MOST_CELLS_BEFORE)
    likely = pc.match_substring_regex(lines, f"^(?:{cell}){{{before}}}{NUMBER_START}")
    block = replace(layout.block, start=layout.lines[layout.block.start])
    return CellRows(name, "line", np.asarray(likely), row, block)


def _table(
    name: str, text: bytes, layout: Layout, reading: Reading, notes: list[str], names: Row = ()
) -> Table:
    """`names` serve where `text` has no header of its own."""
    header = layout.header
    names = layout.above[header] if header is not None else names
    if not names and (short := _short_header(name, layout)):
        header, names = layout.block.start - 1, short
        notes.append("The header is one name short, so the first column is taken for row numbers.")
    _require_whole_numbers(name, layout, names)
    if header is None and not (reading.delimiter or reading.decimal) and _may_be_decimals(layout):
        notes.append("Read the commas as separating two columns. --decimal comma reads one.")
    lines = Places([line + 1 for line in layout.lines])
    notes += notes_above(layout.rows[: layout.block.start], header, lines)
    first = layout.lines[layout.block.start]
    rest = pa.py_buffer(text)[
        sum(map(len, _head(name, text)[: first - layout.lines[0]])) : _end(text)
    ]
    body = regular_body(rest, layout, first, b'"' in text) or ragged_body(
        name, rest, layout, first, names, notes
    )
    absent = [pa.chunked_array([pa.repeat("", len(body.columns[0]))])] if names[1:] else []
    columns = [*body.columns, *absent * (used_width(names) - len(body.columns))]
    names, body, skipped = tidy(name, Body(columns, body.places), layout.block, names)
    notes += skipped
    units = find_units(layout.block, layout.above)
    return Table(
        name, names, body.columns, body.places, reading, notes, layout.delimiter, (), units
    )


def _head(name: str, text: bytes) -> list[bytes]:
    lines: list[bytes] = []
    size = 0
    for found in re.finditer(rb"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text):
        if found.end() - found.start() > MAX_LINE_BYTES:
            raise DataError(
                f"Line {len(lines) + 1} of {name} is longer than the limit of "
                f"{MAX_LINE_BYTES:,} bytes. Write one row for each point."
            )
        lines.append(found[0])
        size += len(found[0])
        if len(lines) >= (FEWEST_SAMPLE_LINES if size > SAMPLE_BYTES else SAMPLE_LINES):
            break
    return lines


def _end(text: bytes) -> int:
    """Where the last line ends, before empty lines or a logger's padding."""
    tail = text[-SAMPLE_BYTES:]
    return len(text) - len(tail) + len(tail.rstrip(b"\r\n\x00\x1a"))


def _short_header(name: str, layout: Layout) -> Row:
    """The names of a header that leaves out the row numbers, as R writes it.

    Any other header that is too short may mean numbers cut at their own commas.
    """
    block, data = layout.block, layout.data
    row = layout.rows[block.start - 1] if block.start else ()
    width = used_width(row)
    if not 1 < width < block.width or any(map(is_value, row)):
        return ()
    numbered = [one[0] for one in data] == [str(number + 1) for number in range(len(data))]
    if numbered and {used_width(one) for one in data} == {width + 1} and block.start == 1:
        return ["", *row]
    long = next((one for one in data if used_width(one) > width), ())
    if layout.delimiter == "," and any(
        a[-1:].isdigit() and re.fullmatch(r"\d+|\d{3}\.\d+", b) for a, b in pairwise(long)
    ):
        raise too_long(name, layout.lines[layout.rows.index(long)] + 1, long, width)
    return ()


def _require_whole_numbers(name: str, layout: Layout, names: Row) -> None:
    """Refuse an unquoted 1,000 whose end falls into a column that holds no numbers."""
    fitting = [row for row in layout.data if len(row) == len(names)]
    longer = [row for row in layout.data if len(row) > len(names)]
    if layout.delimiter != "," or not fitting or not longer:
        return
    wordy = [at for at in range(1, len(names)) if not any(is_value(row[at]) for row in fitting)]
    for row, at in product(longer, wordy):
        if re.fullmatch(r"-?\d{1,3},\d{3}(\.\d+)?", f"{row[at - 1]},{row[at]}"):
            raise too_long(name, layout.lines[layout.rows.index(row)] + 1, row, len(names))


def _may_be_decimals(layout: Layout) -> bool:
    rows = (",".join(row) for row in layout.data)
    return layout.delimiter == "," and all(re.fullmatch(r"-?\d+,\d+", row) for row in rows)
