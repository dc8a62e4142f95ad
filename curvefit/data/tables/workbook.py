"""A sheet of an Excel or OpenDocument workbook as a table."""

import io
from datetime import timedelta
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from curvefit.data.ingest.notes import listed, quoted
from curvefit.data.tables.block import find_block, find_header
from curvefit.data.tables.body import Body, notes_above, text_columns, tidy
from curvefit.data.tables.column import Places
from curvefit.data.tables.table import Table
from curvefit.errors import DataError
from curvefit.settings.schema import Reading

MAX_CELLS = 30_000_000
SAMPLE_CELLS = 50_000
FEWEST_SAMPLE_ROWS = 50


def read_workbook(name: str, content: bytes, reading: Reading) -> Table:
    """The sheet asked for, or else the one with the longest table."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = book.sheet_names
        wanted = titles if reading.sheet is None else [_title(name, titles, reading.sheet)]
        sheets = sorted(map(book.get_sheet_by_name, wanted), key=lambda sheet: -sheet.height)
    except CalamineError as error:
        raise DataError(
            f"{name} cannot be opened as a workbook: {error}. Save it again, or as CSV."
        ) from error
    for sheet in sheets:
        if sheet.end and (cells := (sheet.end[0] + 1) * (sheet.end[1] + 1)) > MAX_CELLS:
            raise DataError(
                f"The sheet {quoted(sheet.name)} of {name} spans {cells:,} cells, past the limit "
                f"of {MAX_CELLS:,}. Clear any stray cell far from the data, or save it as CSV."
            )
        rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
        if rows and (
            block := find_block(rows[: max(SAMPLE_CELLS // len(rows[0]), FEWEST_SAMPLE_ROWS)])
        ):
            break
    else:
        raise DataError(
            f"No table of numbers was found in {name}, on {listed([*map(quoted, wanted)])}. "
            f"Its sheets are: {listed([*map(quoted, titles)])}."
        )
    above, numbers = rows[: block.start], range(1, len(rows) + 1)
    header = find_header(block, above)
    notes = notes_above(above, header, Places(numbers, "row"))
    if len(wanted) > 1:
        others = listed([quoted(title) for title in titles if title != sheet.name])
        notes.insert(0, f"Read the sheet {quoted(sheet.name)}. --sheet chooses another: {others}.")
    columns = [pa.chunked_array([one]) for one in text_columns(rows[block.start :], len(rows[0]))]
    body = Body(columns, Places(numbers[block.start :], "row"))
    names, body, skipped = tidy(name, body, block, () if header is None else above[header])
    return Table(name, names, body.columns, body.places, reading, [*notes, *skipped])


def _title(name: str, titles: list[str], sheet: str | int) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_name = {title.strip().casefold(): title for title in titles}
    choices = by_name | by_number if isinstance(sheet, int) else by_number | by_name
    if (title := choices.get(str(sheet).strip().casefold())) is None:
        raise DataError(
            f"{name} has no sheet {quoted(sheet)}. "
            f"Its sheets are: {listed([*map(quoted, titles)])}."
        )
    return title


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell).strip()
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps a true number such as 1.234 from reading as 1234.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
