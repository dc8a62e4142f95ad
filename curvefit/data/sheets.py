"""Frames as a workbook's sheets. Text stays text: never a formula, a link or a number."""

import math
from datetime import date, datetime, time
from io import BytesIO
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from curvefit.errors import ConfigError

MAX_ROWS = 1_048_575
# A spreadsheet has no dates before this year.
FIRST_YEAR = 1900
# It keeps 15 digits, so two longer ids could become one.
LONGEST_INTEGER = 10**15


def open_workbook(content: BytesIO) -> Workbook:
    """`content` is filled when the workbook is closed."""
    return Workbook(content, {"in_memory": True})


def add_sheet(book: Workbook, title: str, frame: pd.DataFrame) -> Any:
    """A header that stays in view, over real dates and numbers. Gives the worksheet."""
    if len(frame) > MAX_ROWS:
        raise ConfigError(
            f"A sheet holds {MAX_ROWS:,} rows, and this table has {len(frame):,}. "
            "Write it as .csv or .parquet."
        )
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for at, (name, column) in enumerate(frame.items()):
        cells = column.tolist()
        timed = any(
            isinstance(one, datetime) and one == one and one.time() != time() for one in cells
        )
        dates = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"})
        sheet.set_column(at, at, min(max(len(str(name)) + 2, 20 if timed else 13), 40))
        sheet.write_string(0, at, str(name), bold)
        for row, cell in enumerate(cells, 1):
            write_cell(sheet, row, at, cell, dates)
    return sheet


def write_cell(sheet: Any, row: int, column: int, cell: Any, dates: Any = None) -> None:
    """`dates` is the format of a date. A sheet knows no time zone, so it gets the local time."""
    if pd.isna(cell) is True:
        return
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | np.integer) and abs(int(cell)) >= LONGEST_INTEGER:
        sheet.write_string(row, column, str(cell))
    elif isinstance(cell, Real) and math.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, date) and FIRST_YEAR <= cell.year <= date.max.year:
        local = cell.replace(tzinfo=None) if isinstance(cell, datetime) else cell
        sheet.write_datetime(row, column, local, dates)
    else:
        sheet.write_string(row, column, str(cell))
