"""Dates that are spread over several columns."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.tables.spellings import Cells, rewritten

PART_NAMES = {
    "year": "year|yr|yyyy|jahr",
    "quarter": "quarter|qtr|quartal",
    "month": "month|mon?|mm|monat",
    "day": "day|dd|dy|tag",
    "hour": "hour|hr|hh|stunde",
    "minute": "minute|min|mn|mm",
}
NEXT_PARTS = {
    "year": ("quarter", "month"),
    "month": ("day",),
    "day": ("hour",),
    "hour": ("minute",),
}
SEPARATORS = {"quarter": "Q", "month": "-", "day": "-", "hour": " ", "time": " ", "minute": ":"}


def is_part(name: str, part: str) -> bool:
    return bool(re.fullmatch(PART_NAMES[part], name, re.IGNORECASE))


def parts_after(part: str, names: Sequence[str]) -> dict[str, str]:
    """The first of `names`, for as long as each is the next smaller part of a date."""
    for smaller in NEXT_PARTS.get(part, ()):
        if names and is_part(names[0], smaller):
            return {smaller: names[0]} | parts_after(smaller, names[1:])
    return {}


def joined(first: Cells, parts: Mapping[str, Cells]) -> Cells:
    text = first.cast(pa.string()).fill_null("")
    for part, cells in parts.items():
        cells = rewritten(cells.cast(pa.string()).fill_null(""), r"q(\d)", r"\1")
        cells = pc.utf8_lpad(cells, 2, "0") if part == "minute" else cells
        text = pc.binary_join_element_wise(text, cells, SEPARATORS[part])
    return text
