"""Numbers and users' text, made fit to show."""

import math
import re
from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

# C0 and C1 controls, line separators, bidirectional overrides, and what UTF-8 or XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
UNDEFINED = "-"


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant digits, and every whole digit below ten million. None is a dash."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -4 <= int(exponent) < 7:
        return f"{value:,.{max(0, digits - 1 - int(exponent))}f}"
    return f"{mantissa}e{int(exponent)}"


def fixed(value: float | None, decimals: int = 2) -> str:
    """A ratio such as R² or the peak response, which is read against 0 and 1."""
    if value is None or not abs(value) < 1000:
        return number(value, 3)
    return f"{value:z.{decimals}f}"


def percent(fraction: float | None, decimals: int = 0) -> str:
    if fraction is None or not math.isfinite(fraction):
        return UNDEFINED
    return f"{fraction:z,.{decimals}%}" if abs(fraction) < 1e4 else f"{number(100 * fraction, 2)}%"


def interval_held(level: float, coverage: float | None, values: str = "them") -> str:
    """A sentence without its full stop. `level` is in percent, and `coverage` a fraction."""
    return f"The {level:g}% interval held {percent(coverage)} of {values}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def listed(words: Sequence[str]) -> str:
    """'a', 'a and b' or 'a, b and c'."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def some(names: Sequence[str], most: int = 5) -> str:
    """'a, b and 7 more'."""
    rest = len(names) - most
    return listed([*names[:most], f"{rest:,} more"] if rest > 0 else names)


def printable(text: object) -> str:
    """`text` on one line, with each control character spelled out as its escape."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shortened(text: str, limit: int) -> str:
    """About `limit` cells wide at most. The middle goes: similar names differ at their ends."""
    limit = max(limit * len(text) // max(cell_len(text), len(text), 1), 3)
    tail = limit // 3
    return text if len(text) <= limit else f"{text[: limit - tail - 1]}…{text[len(text) - tail :]}"


def literal(text: object, style: str = "") -> Text:
    """Users' text for the terminal: neither markup nor an escape sequence in it has any effect."""
    return Text(printable(text), style=style, overflow="fold")
