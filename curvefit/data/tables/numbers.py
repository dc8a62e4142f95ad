"""Text to numbers, exactly: the nearest float to what was written."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Bools, Floats
from curvefit.data.tables.column import RawColumn
from curvefit.data.tables.spellings import (
    DIGITS,
    FALSE,
    NO_MONEY,
    NUMBER,
    TRUE,
    Cells,
    filled,
    matching,
    parts_of,
)

# Enough cells to show whether a column's points could all be marks of thousands.
SAMPLE_CELLS = 1000
SIMPLE = {"point": r"-?\d+(?:\.\d+)?", "comma": r"-?\d+(?:,\d+)?"}
TWO_WAYS = r"[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class DecimalHints:
    """What settles 1,234 or 1.234 where the rest of its column does not."""

    flag: str | None
    delimiter: str | None
    neighbours: Callable[[], str | None]


def read_numbers(column: RawColumn, hints: DecimalHints) -> Floats:
    """NaN where a cell is not a number."""
    if not may_hold_thousands(column.cells):
        with suppress(pa.ArrowInvalid):
            return plain_floats(column.cells)
    mark = decimal_mark(column.cells[:SAMPLE_CELLS])
    if mark is None or hints.flag not in (None, mark):
        return _spelled_out(column, hints)
    # Taking a cell apart is slow, so simple ones are spared. The first stay, to speak for them.
    simple = matching(column.cells, SIMPLE[mark])
    simple[:SAMPLE_CELLS] = False
    values = plain_floats(pc.replace_substring(pc.if_else(simple, column.cells, ""), ",", "."))
    values[~simple] = _spelled_out(column[~simple], hints)
    return values


def may_hold_thousands(cells: Cells) -> bool:
    head = cells[:SAMPLE_CELLS]
    return bool(matching(head, f"-?{TWO_WAYS}").any()) and not decimal_mark(head)


def decimal_mark(cells: Cells) -> str | None:
    """'point' or 'comma', whichever more cells can be read with."""
    digits = parts_of(cells, NUMBER)["digits"]
    counts = {mark: matching(digits, pattern).sum() for mark, pattern in DIGITS.items()}
    return None if counts["point"] == counts["comma"] else max(counts, key=counts.__getitem__)


def plain_floats(cells: Cells) -> Floats:
    values = np.empty(len(cells))
    start = 0
    # A chunk at a time, so that a long column is not held twice.
    for chunk in cells.chunks:
        if chunk.type == pa.string() and pc.min(pc.binary_length(chunk)).as_py() == 0:
            chunk = pc.if_else(pc.equal(chunk, ""), None, chunk)
        values[start : start + len(chunk)] = pc.cast(chunk, pa.float64(), safe=False)
        start += len(chunk)
    return values


def _spelled_out(column: RawColumn, hints: DecimalHints) -> Floats:
    parts = parts_of(_narrowed(column.cells), NUMBER)
    digits = pc.utf8_lower(parts["digits"])
    fits = {mark: matching(digits, pattern) for mark, pattern in DIGITS.items()}
    mark = _choose_mark(column, digits, fits, hints)
    for old, new in (
        ("[^-+−0-9ed.]" if mark == "point" else "[^-+−0-9ed,]", ""),
        (",", "."),
        ("d", "e"),
        ("−", "-"),
    ):
        digits = pc.replace_substring_regex(digits, old, new)
    bracketed = filled(parts["open"])
    readable = fits[mark] & (bracketed == matching(parts["close"], r"\)"))
    readable &= ~(filled(parts["sign"]) & filled(parts["close"]))
    readable &= _usual_unit(column, parts["unit"], readable)
    values = plain_floats(pc.if_else(readable, digits, ""))
    values[filled(parts["close"]) | matching(parts["sign"], "[-−–]")] *= -1
    column.note(bracketed & readable, "in brackets read as negative")
    values[matching(column.cells, NO_MONEY)] = 0
    true, false = matching(column.cells, TRUE), matching(column.cells, FALSE)
    if (true | false).sum() > readable.sum():
        values[true], values[false] = 1, 0
    return values


def _narrowed(cells: Cells) -> Cells:
    """The full-width digits that East Asian keyboards type, as plain ones."""
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    return pc.if_else(matching(cells, "[-.,０-９．，－]+"), pc.utf8_normalize(cells, "NFKC"), cells)


def _usual_unit(column: RawColumn, units: Cells, readable: Bools) -> Bools:
    """The cells in the column's commonest unit, which may be none: 5 mV is not 5 V."""
    if not (readable & filled(units)).any():
        return readable
    counts = pc.value_counts(units.filter(readable)).to_pylist()
    unit = max(counts, key=lambda one: one["counts"])["values"]
    usual = np.asarray(pc.equal(units, unit))
    if unit:
        column.units[column.name] = unit
        column.note(usual & readable, f"read without the unit '{unit}'")
    return usual


def nearer_as_thousands(digits: Cells) -> bool:
    """Whether 1.020 stands among the likes of 987, rather than 36.788 beside 100."""
    whole, dotted = (
        plain_floats(digits.filter(matching(digits, one))) for one in (r"\d{3}", r"\d+\.\d{3}")
    )
    return bool(len(whole) and len(dotted) and np.median(whole) > 100 * np.median(dotted))


def _choose_mark(
    column: RawColumn, digits: Cells, fits: dict[str, Bools], hints: DecimalHints
) -> str:
    two_ways = matching(digits, TWO_WAYS)
    only = {"point": fits["point"] & ~fits["comma"], "comma": fits["comma"] & ~fits["point"]}
    counts = {mark: int(rows.sum()) for mark, rows in only.items()}
    likelier = max(counts, key=counts.__getitem__)
    if hints.flag and counts[likelier] <= two_ways.sum():
        return hints.flag
    if not two_ways.any() or (counts[likelier] and not min(counts.values())):
        return likelier
    mark = (likelier if counts[likelier] else None) or hints.neighbours()
    dotted = not matching(digits, r"\d+,\d+").any()
    usual = mark is None and hints.delimiter != ";" and not nearer_as_thousands(digits)
    # A sheet or a frame would hold a plain number as one, so there text gets its note.
    if dotted and (mark == "point" or (usual and hints.delimiter)):
        return "point"
    # Beside 987, a 1,234 is far more likely to be a thousand and some than one and a bit.
    hundreds = matching(digits, r"\d{3}").any()
    if mark is None and (
        (dotted and (usual or not hundreds)) or (not dotted and hundreds and hints.delimiter == ",")
    ):
        mark = "point"
    if mark is None:
        raise column.error(
            f"can be read in two ways: in {column.first(two_ways)}, the mark may set off "
            "decimals or thousands. Add --decimal comma or --decimal point."
        )
    other = "comma" if mark == "point" else "point"
    column.note(two_ways, f"read with a decimal {mark} (--decimal {other} reads the other way)")
    return mark
