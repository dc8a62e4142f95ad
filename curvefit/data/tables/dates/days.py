"""The calendar part of a date, and which of its numbers is the day."""

import re
from datetime import date

import numpy as np
import pyarrow.compute as pc

from curvefit.data.arrays import Axis, Ints
from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.spellings import MONTHS, WEEK_NAME, Cells, matching, rewritten

# The places of year, month and day among three numbers.
ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}
# Years of two digits are taken to end no later than this.
LAST_SHORT_YEAR = 2045
NO_DAY = (0, 0, 0)
_THREE_NUMBERS = r"\d\d?\D+\d\d?\D+\d+"
_SHORT_YEAR = r"(?:\d\d?\D|[a-z])(?:.*\D)?\d\d|\d\d?\D+\d\d?\D+\d\d"


def read_days(column: RawColumn, days: Cells, order: str | None) -> Axis:
    """Midnight of each day, month, quarter or week. NaT where there is no such day."""
    coded = pc.utf8_lower(days).combine_chunks().dictionary_encode()
    texts, rows = coded.dictionary, np.asarray(coded.indices)
    if re.search(WEEK_NAME, column.name, re.IGNORECASE):
        texts = rewritten(texts, r"(\d{4})[-/](\d\d?)", r"\1w\2")
    numbers = np.array([_numbers(text) for text in texts.to_pylist()])
    years, months = numbers[numbers[:, 0] > 0, :2].T
    if len(set(years)) > 1 and (months == (years + 1) % 100).all() and (numbers[:, 2] < 2).all():
        column.note(numbers[rows, 0] > 0, "read as spanning two years, and dated by the first")
        numbers[:, 1:] = 1
    _require_years(column, numbers[matching(texts, r"\pL+\.?[-/ ]\d\d")])
    open_order, short = matching(texts, _THREE_NUMBERS), matching(texts, _SHORT_YEAR)
    readings = {
        name: _days(np.where(open_order[:, None], numbers[:, places], numbers), short)[rows]
        for name, places in ORDERS.items()
    }
    if order is None:
        order = _choose_order(column, readings) if open_order.any() else "day-first"
    chosen = readings[order]
    dated = short[rows] & ~np.isnat(chosen)
    if dated.any():
        first, last = np.datetime_as_string([chosen[dated].min(), chosen[dated].max()], "Y")
        column.note(dated, f"with a two-digit year read as {first} to {last}")
    return chosen


def _require_years(column: RawColumn, numbers: Ints) -> None:
    """`Jan 12` is January 2012, unless the 12 changes more often than the month does."""
    same_month = np.diff(numbers[:, 1]) == 0
    if len(same_month) > same_month.sum() > len(same_month) / 2 and numbers[:, 0].max() <= 31:
        raise column.error(
            "has days with no year. Write the years too, or count the rows with --x none."
        )


def _numbers(text: str) -> tuple[int, ...]:
    """Year, month and day, or three numbers as written where their order is open."""
    numbers = [int(part) for part in re.findall(r"\d+", text)]
    if re.fullmatch(r"\d{8}", text):
        return int(text[:4]), int(text[4:6]), int(text[6:])
    words = re.findall(r"[^\W\d]+", text)
    month = next((MONTHS[word] for word in words if word in MONTHS), None)
    if not numbers:
        return NO_DAY
    if month is None and len(numbers) == 3 and "w" not in words:
        return tuple(numbers)
    year = numbers.pop(0 if re.match(r"\d{4}", text) else -1)
    if month:
        return year, month, numbers[0] if numbers else 1
    if "w" in words:
        try:
            return date.fromisocalendar(year, *[*numbers, 1][:2]).timetuple()[:3]
        except ValueError:
            return NO_DAY
    return year, 3 * numbers[0] - 2 if "q" in words else numbers[0], 1


def _days(numbers: Ints, short: np.ndarray) -> Axis:
    year, month, day = numbers.T.copy()
    if short.any():
        year[short] = _full_years(year[short])
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year > 31) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(real, days, np.datetime64("NaT", "D")).astype("datetime64[us]")


def _full_years(years: Ints) -> Ints:
    """Put the turn of the century where it keeps the years closest together."""
    distinct = np.unique(years)
    last = distinct[np.argmax(np.diff(distinct, append=distinct[0] + 100))]
    end = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - last) % 100
    return end - (end - years) % 100


def _choose_order(column: RawColumn, readings: dict[str, Axis]) -> str:
    real = {order: ~np.isnat(days) for order, days in readings.items()}
    day_first, month_first, year_first = real.values()
    order = "day-first" if day_first.sum() >= month_first.sum() else "month-first"
    if year_first.sum() >= max(real[order].sum(), 1):
        spans = {one: np.ptp(readings[one][real[one]]) for one in readings if real[one].any()}
        if all(spans["year-first"] < span for one, span in spans.items() if one != "year-first"):
            column.note(year_first, "read as year, month, day (--dates reads them otherwise)")
            return "year-first"
    remedy = "Add --dates day-first or --dates month-first."
    only_day, only_month = day_first & ~month_first, month_first & ~day_first
    if only_day.any() and only_month.any():
        raise column.error(
            f"has the day first in {column.first(only_day)}, but the month first in "
            f"{column.first(only_month)}. Write them one way. {remedy}"
        )
    differ = day_first & (readings["day-first"] != readings["month-first"])
    if only_day.any() or only_month.any() or not differ.any():
        return order
    if matching(column.cells, r"\d+\.\d+\..*")[differ].all():
        column.note(differ, "read day-first, as is usual with dots (or add --dates month-first)")
        return "day-first"
    raise column.error(
        f"can be read in two ways: {column.first(differ)} may have the day or the month first, "
        f"and no other row settles it. {remedy}"
    )
