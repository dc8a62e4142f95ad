"""A sheet of an Excel or OpenDocument workbook as a table."""

import io
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from curvefit.data.notes import abridged, quoted
from curvefit.data.tables.column import Places
from curvefit.data.tables.layout.blocks import NUMBER_START, CellRows, chosen_rows
from curvefit.data.tables.layout.body import Body, notes_above, text_columns, tidy
from curvefit.data.tables.layout.header import (
    Block,
    Row,
    find_block,
    find_header,
    find_units,
    numeric_column,
)
from curvefit.data.tables.spellings import is_value
from curvefit.data.tables.table import Table
from curvefit.errors import DataError
from curvefit.settings.schema import Reading
from curvefit.text import counted

Merges = list[tuple[tuple[int, int], tuple[int, int]]]
"""The first and the last cell of each merged range, as row and column."""

MAX_CELLS = 30_000_000
SAMPLE_CELLS = 50_000
FEWEST_SAMPLE_ROWS = 50
# A time of 24:00 is a whole day, and comes as the date that Excel, or its Mac version, counts as 1.
DAY_ONE = (date(1899, 12, 31), date(1900, 1, 1), date(1904, 1, 2))


def read_workbook(name: str, content: bytes, reading: Reading) -> Table:
    """The sheet asked for, or else the visible one with the longest table."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = book.sheet_names
        hidden = {
            one.name for one in book.sheets_metadata if one.visible != SheetVisibleEnum.Visible
        }
        wanted = titles if reading.sheet is None else [_title(name, titles, reading.sheet)]
        sheets = [_sheet(book, title) for title in wanted]
    except CalamineError as error:
        raise DataError(
            f"{name} cannot be opened as a workbook: {error}. Save it again, or as CSV."
        ) from error
    shown = {title: quoted(title) + " (hidden)" * (title in hidden) for title in titles}
    for sheet, merges in sorted(sheets, key=lambda one: (one[0].name in hidden, -one[0].height)):
        rows, merged = _rows(sheet, merges, name)
        if block := _block(rows):
            break
    else:
        raise DataError(
            f"No table of numbers was found in {name}, on {abridged([*map(quoted, wanted)])}. "
            f"Its sheets are: {abridged([*shown.values()])}."
        )
    at, starts = numeric_column(block, rows), re.compile(NUMBER_START)
    likely = np.array([bool(starts.match(row[at])) for row in rows])
    part, notes = chosen_rows(CellRows(name, "row", likely, rows.__getitem__, block), reading.block)
    if len(wanted) > 1:
        own = shown.pop(sheet.name)
        notes.insert(
            0, f"Read the sheet {own}. --sheet chooses another: {abridged([*shown.values()])}."
        )
    if merged:
        notes.append(
            f"A number that is merged down several rows counts in each of them, in "
            f"{counted(len(merged), 'cell')}. The first is on row {min(merged) + 1}."
        )
    first_names = _names(block, rows)
    rows, numbers = rows[part], range(1, len(rows) + 1)[part]
    block = _block(rows) or block
    above = rows[: block.start]
    notes += notes_above(above, find_header(block, above), Places(numbers, "row"))
    columns = [pa.chunked_array([one]) for one in text_columns(rows[block.start :], len(rows[0]))]
    body = Body(columns, Places(numbers[block.start :], "row"))
    names, body, skipped = tidy(name, body, block, _names(block, rows) or first_names)
    units = find_units(block, above)
    table = Table(name, names, body.columns, body.places, reading, notes + skipped, units=units)
    return table.note_unused("delimiter", "encoding")


def _sheet(book: CalamineWorkbook, title: str) -> tuple[CalamineSheet, Merges]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(title, load_merged_cells=False), []


def _title(name: str, titles: list[str], sheet: str | int) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_name = {title.strip().casefold(): title for title in titles}
    choices = by_name | by_number if isinstance(sheet, int) else by_number | by_name
    if (title := choices.get(str(sheet).strip().casefold())) is None:
        raise DataError(
            f"{name} has no sheet {quoted(sheet)}. "
            f"Its sheets are: {abridged([*map(quoted, titles)])}."
        )
    return title


def _block(rows: Sequence[Row]) -> Block | None:
    if not rows:
        return None
    return find_block(rows[: max(SAMPLE_CELLS // len(rows[0]), FEWEST_SAMPLE_ROWS)])


def _names(block: Block, rows: Sequence[Row]) -> Row:
    header = find_header(block, rows[: block.start])
    return () if header is None else rows[header]


def _rows(sheet: CalamineSheet, merges: Merges, name: str) -> tuple[list[list[str]], list[int]]:
    """The cells as text. A cell that is merged down the rows of data belongs to each of them.

    Also the row of each number that is so repeated: it may be an id, or a total that now counts
    several times.
    """
    if sheet.end and (cells := (sheet.end[0] + 1) * (sheet.end[1] + 1)) > MAX_CELLS:
        raise DataError(
            f"The sheet {quoted(sheet.name)} of {name} spans {cells:,} cells, past the limit "
            f"of {MAX_CELLS:,}. Clear any stray cell far from the data, or save it as CSV."
        )
    columns = list(zip(*sheet.to_python(skip_empty_area=False), strict=True))
    texts = (
        map(_clock if _holds_times(cells, left) else _text, cells)
        for cells, left in zip(columns, [(), *columns], strict=False)
    )
    rows = [list(row) for row in zip(*texts, strict=True)]
    merged = set()
    for (top, left), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(map(is_value, row)):
                row[left] = rows[top][left]
                if type(columns[left][top]) in (int, float):
                    merged.add((top, left))
    return rows, [top for top, _ in merged]


def _holds_times(cells: Sequence[Any], left: Sequence[Any]) -> bool:
    """Times of day. The format [h]:mm makes durations of them, but their dates then repeat."""
    kinds = set(map(type, cells))
    days = [cell for cell in left if type(cell) is date] if timedelta in kinds else []
    return time in kinds or len(set(days)) < len(days) / 2


def _clock(cell: Any) -> str:
    if isinstance(cell, date) and date(cell.year, cell.month, cell.day) in DAY_ONE:
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        cell = timedelta(days=1) + (moment - datetime.combine(moment, time()))
    if not isinstance(cell, timedelta) or cell.days < 0:
        return _text(cell)
    hours, rest = divmod(cell, timedelta(hours=1))
    return f"{hours}{str(rest)[1:]}"


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell).strip()
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps a true number such as 1.234 from reading as 1234.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
