"""Numbers, dates and frames as a table's cells, which keep the values that they show."""

from datetime import datetime, time
from numbers import Integral, Real
from typing import TYPE_CHECKING

from curvefit.report.document import Cell, Tabular
from curvefit.text import UNDEFINED, fixed, number, percent

if TYPE_CHECKING:
    from pandas import DataFrame, Series


def number_cell(value: float | None, digits: int = 4) -> Cell:
    return Cell(number(value, digits), value)


def ratio_cell(value: float | None, decimals: int = 2) -> Cell:
    return Cell(fixed(value, decimals), value)


def percent_cell(fraction: float | None, decimals: int = 0, signed: bool = False) -> Cell:
    sign = "+" if signed and fraction and round(100 * fraction, decimals) > 0 else ""
    return Cell(sign + percent(fraction, decimals), fraction)


def count_cell(count: int | None) -> Cell:
    return Cell(UNDEFINED if count is None else f"{count:,}", count)


def frame_table(frame: "DataFrame", most: int = 5000, where: str = "", title: str = "") -> Tabular:
    """The first `most` rows. `where` tells the reader how to get the others."""
    shown = frame.head(most)
    header = [str(name) for name in frame.columns]
    columns = [shown.iloc[:, at] for at in range(len(header))]
    words = {name for name, one in zip(header, columns, strict=True) if one.dtype.kind not in "iuf"}
    caption = f"The first {most:,} of {len(frame):,} rows{where}." if len(frame) > most else ""
    return Tabular(header, list(zip(*map(_cells, columns), strict=True)), words, caption, title)


def has_time(value: object) -> bool:
    """Whether `value` is a date with a time of day other than midnight."""
    return isinstance(value, datetime) and value.time() != time()


def _cells(column: "Series") -> list[Cell]:
    values = [
        None if absent else value for value, absent in zip(column, column.isna(), strict=True)
    ]
    timed = any(has_time(value) for value in values)
    return [Cell(_text(value, timed), value) for value in values]


def _text(value: object, timed: bool) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ") if timed else value.isoformat().partition("T")[0]
    if isinstance(value, Real) and not isinstance(value, Integral):
        # An x such as 2024.25 is written whole: rounding would make two rows look alike.
        exact = f"{float(value):.12g}"
        return exact if len(exact) <= 8 else number(float(value))
    return UNDEFINED if value is None else str(value)
