"""Dates that are spread over neighbouring columns, such as Day, Month, Year."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.ids import decoded
from curvefit.data.tables.spellings import MONTHS, Cells, filled, matching, rewritten

YEAR_NAME = re.compile("year|yr|yyyy|jahr", re.IGNORECASE)
# Each part, the names of its column, and how its cells are written. Both must fit: mm is rain too.
PARTS = (
    ("quarter", "quarter|qtr|quartal", r"(?:q|qtr ?|quarter )?0?[1-4]"),
    ("quarter", "period", r"q0?[1-4]"),
    ("month", "month|mon?|mm|monat", rf"m?0?[1-9]|m?1[0-2]|(?:{'|'.join(MONTHS)})\.?"),
    ("month", "period", r"m\d\d"),
    ("week", "week|wk|woche|(?-i:KW|kw)", r"(?:w|week |kw ?)?(?:[0-4]?\d|5[0-3])"),
    ("day", "day|dd|dy|tag", r"[0-3]?\d"),
    ("hour", "hour|hr|hh|stunde", r"[0-2]?\d(?::.*| ?[ap]m)?"),
    ("hour", "time|zeit|uhrzeit", r"[0-2]?\d:.*"),
    ("minute", "minute|min|mn|mm", r"[0-5]?\d"),
)
# The first cells show how a column is written, and the last whether it counts on past its range.
FIRST_CELLS, LAST_CELLS = 40, 2
# The likelier first: a month says more than the quarter beside it.
NEXT_PARTS = {
    "year": ("month", "week", "quarter"),
    "month": ("day",),
    "day": ("hour",),
    "hour": ("minute",),
}
SEPARATORS = {
    "quarter": "Q", "month": "-", "week": "-W", "day": "-", "hour": " ", "time": " ", "minute": ":",
}  # fmt: skip


def parts_after(
    part: str, sides: Iterable[Iterable[str]], cells: Callable[[str], Cells]
) -> dict[str, str]:
    """The columns of ever smaller parts. Each side is searched outwards, while it holds parts."""
    found: dict[str, str] = {}
    for names in sides:
        for name in names:
            fitting = (one for one, *spelt in PARTS if _is_part(name, cells(name), *spelt))
            if (own := next((one for one in fitting if one not in found), None)) is None:
                break
            found[own] = name
    chain = {}
    while part := next((one for one in NEXT_PARTS.get(part, ()) if one in found), ""):
        chain[part] = found[part]
    return chain


def _is_part(name: str, cells: Cells, names: str, spelling: str) -> bool:
    if not re.fullmatch(names, name, re.IGNORECASE):
        return False
    first, last = (
        decoded(one).cast(pa.string()) for one in (cells[:FIRST_CELLS], cells[-LAST_CELLS:])
    )
    counts_on = (matching(last, r"\d+") & ~matching(last, spelling)).all()
    return bool(2 * matching(first, spelling).sum() > filled(first).sum() and not counts_on)


def joined(first: RawColumn, parts: Mapping[str, Cells]) -> RawColumn:
    """A year or a day that stands only in the first row of its group is carried down."""
    text = first.cells.cast(pa.string()).fill_null("")
    if (empty := ~filled(text)).mean() > 0.5 and not empty[0]:
        first.note(empty, "empty, and given the one above")
        text = pc.fill_null_forward(pc.if_else(empty, None, text))
    for part, cells in parts.items():
        cells = cells.cast(pa.string()).fill_null("")
        cells = rewritten(cells, r"(?:[qmw]|qtr|quarter|week|kw) ?(\d+)", r"\1")
        cells = pc.utf8_lpad(cells, 2, "0") if part == "minute" else cells
        text = pc.binary_join_element_wise(text, cells, SEPARATORS[part])
    return replace(first, cells=text)
