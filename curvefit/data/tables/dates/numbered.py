"""Dates that look like plain numbers: 20200131, 2020.01, or a spreadsheet's 43861."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Axis, Floats
from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.dates.written import DAY_SECONDS, duration, read_dates
from curvefit.data.tables.spellings import WEEK_NAME, Cells, matching, rewritten

SERIAL_ZERO = np.datetime64("1899-12-30", "us")
# From 1954 to 2036. Above that lie the modified Julian dates of recent years.
SERIAL_DAYS = (20_000, 50_000)
SAMPLE_CELLS = 100
DATE_NAME = r"date|datum|^ds$"
_YEAR, _MONTH = r"((?:18|19|20)\d\d)", "(0[1-9]|1[0-2])"
# What the column's name must hold, the decimals, the digits, and those rewritten as a date.
CODES = (
    (WEEK_NAME, 0, rf"{_YEAR}([0-5]\d)", r"\1-W\2"),
    ("", 0, _YEAR + _MONTH, r"\1-\2"),
    ("", 0, rf"{_YEAR}{_MONTH}(\d\d)", r"\1-\2-\3"),
    ("", 0, rf"{_YEAR}{_MONTH}(\d\d)((?:\d\d){{1,3}})", r"\1\2\3T\4"),
    (DATE_NAME, 0, rf"([0-3]?\d)([0-3]\d){_YEAR}", r"\1/\2/\3"),
    # Five digits would be a modified Julian date.
    (DATE_NAME, 0, r"(\d\d)([0-3]\d)(\d\d)", r"\1/\2/\3"),
    (f"{DATE_NAME}|mon|period", 2, _YEAR + _MONTH, r"\1-\2"),
    (f"{DATE_NAME}|mon|period", 4, rf"([1-9]|1[0-2]){_YEAR}", r"\2-\1"),
    ("quart|qtr", 1, rf"{_YEAR}([1-4])", r"\1Q\2"),
)


def numbered_dates(column: RawColumn, numbers: Floats, order: str | None) -> Axis | None:
    """The dates, where every number is one."""
    if re.search(f"{DATE_NAME}|^(month|week|quarter)$", column.name, re.IGNORECASE):
        serial = (numbers > SERIAL_DAYS[0]) & (numbers < SERIAL_DAYS[1])
        if serial.any() and (serial != np.isnan(numbers)).all():
            column.note(serial, "read as a spreadsheet's dates, which count days from 1900")
            return SERIAL_ZERO + duration(np.rint(numbers * DAY_SECONDS))
    for cells in _spelled_out(column.name, numbers):
        trial = replace(column, cells=cells, notes=[])
        dates, present = read_dates(trial, order).array, ~np.isnan(numbers)
        if not np.isnat(dates[present]).any():
            column.note(present, f"read as dates, such as {cells.drop_null()[0]}")
            column.notes.extend(trial.notes)
            return dates
    return None


def _spelled_out(name: str, numbers: Floats) -> Iterator[Cells]:
    """The numbers as dates, by each code that fits them all."""
    for wanted, decimals, pattern, replacement in CODES:
        if re.search(wanted, name, re.IGNORECASE) and all(
            _fit(some, decimals, pattern) for some in (numbers[:SAMPLE_CELLS], numbers)
        ):
            yield rewritten(_digits(numbers, decimals), pattern, replacement)


def _fit(numbers: Floats, decimals: int, pattern: str) -> bool:
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or np.abs(numbers).max() > 1e14:
        return False
    exact = (numbers.round(decimals) == numbers).all()
    return bool(exact and matching(_digits(numbers, decimals), pattern).all())


def _digits(numbers: Floats, decimals: int) -> Cells:
    whole = pa.array(np.rint(numbers * 10**decimals), from_pandas=True).cast(pa.int64())
    return pa.chunked_array([pc.cast(whole, pa.string())])
