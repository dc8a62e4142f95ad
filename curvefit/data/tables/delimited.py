"""Delimited text to a table. Arrow splits a regular block, and Python one with ragged rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from curvefit.data.notes import quoted
from curvefit.data.tables.blocks import NUMBER_START, Sheet, chosen_rows
from curvefit.data.tables.body import Body, notes_above, text_columns, tidy
from curvefit.data.tables.column import Places
from curvefit.data.tables.dialect import SPACES, Layout, find_layout, split_lines
from curvefit.data.tables.header import Row, find_units, numeric_column, used_width
from curvefit.data.tables.spellings import Cells, is_value
from curvefit.data.tables.table import Table, require_width
from curvefit.errors import DataError
from curvefit.settings.schema import Reading
from curvefit.text import counted

# The layout is found in the first lines. These leave room for a long list of settings.
SAMPLE_LINES = 1500
SAMPLE_BYTES = 100_000
FEWEST_SAMPLE_LINES = 8
MAX_LINE_BYTES = 1_000_000
CHUNK_CELLS = 500_000
# Arrow's patterns repeat a part at most 1,000 times.
MOST_CELLS_BEFORE = 100


def read_delimited(name: str, text: bytes, reading: Reading, notes: list[str]) -> Table:
    """`text` is UTF-8."""
    layout = _layout(name, text, reading, 0)
    lines = _lines(text)
    part, said = chosen_rows(_sheet(name, lines, layout), reading.block)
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


def _sheet(name: str, lines: pa.Array, layout: Layout) -> Sheet:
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
    return Sheet(name, "line", np.asarray(likely), row, block)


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
    body = _regular(rest, layout, first, b'"' in text) or _ragged(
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
        raise _too_long(name, layout.lines[layout.rows.index(long)] + 1, long, width)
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
            raise _too_long(name, layout.lines[layout.rows.index(row)] + 1, row, len(names))


def _may_be_decimals(layout: Layout) -> bool:
    rows = (",".join(row) for row in layout.data)
    return layout.delimiter == "," and all(re.fullmatch(r"-?\d+,\d+", row) for row in rows)


def _too_long(name: str, line: int, row: Row, width: int) -> DataError:
    count = max(used_width(row), width + 1)
    return DataError(
        f"Line {line} of {name} has {count} cells where {width} are expected: "
        f"{quoted(' | '.join(row))}. Put quotes round a number that holds the delimiter, "
        "save the file with semicolons, or name every column in the header."
    )


def _usual_length(layout: Layout) -> int:
    lengths = Counter(len(row) for row in layout.data if len(row) >= layout.block.width)
    return max(lengths, key=lengths.__getitem__, default=layout.block.width)


def _regular(text: pa.Buffer, layout: Layout, first: int, quotes: bool) -> Body | None:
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


def _ragged(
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
                    raise _too_long(name, line, cells, named)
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
