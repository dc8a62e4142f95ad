"""How people spell numbers, dates and missing values.

Each pattern ignores case, and suits both Python's `re` and Arrow's RE2.
"""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Bools

Cells: TypeAlias = pa.ChunkedArray
Kind = Literal["number", "date", "time", "text", "missing", "empty"]

MISSING = (
    r"[-+]?(?:nan|inf|infinity|∞)|#?n[./]?a\.?|<na>|nat|n\.?d\.?|null|none|nil|missing|\\n"
    r"|[-–—.?*:]{1,3}|#(?:div/0|value|ref|num|null|name)[!?]"
)
TRUE, FALSE = "true|yes", "false|no"

SPACES = " \u00a0\u202f\u2009"
CURRENCY = r"(?:(?:us|r)?[$€£¥₹₽₩₺]|usd|eur|gbp|chf|kr\.?|zł|kč)"
UNIT = (
    r"(?:[%‰]|[°º] ?[cf]?|deg ?[cf]?|pp[mb]|dbm?|rpm|psi|min|sec|lbs?|mph|k?m/[sh]"
    r"|[pnuµμmchkg]?(?:[smgvawljnkωh]|hz|pa|wh|ev|bar|ohm|mol))"
)
EXPONENT = r"(?:[ed][-+−]?\d+)?"


def _digits(decimal: str, group: str) -> str:
    """Digits in groups of three, or India's twos and a three, with an optional fraction."""
    mark = f"[{group}'’_{SPACES}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"(?:(?:{whole})(?:{decimal}\d+|\.)?|{decimal}\d+){EXPONENT}"


DIGITS = {"point": _digits(r"\.", ","), "comma": _digits(",", r"\.")}
_GAP = f"[{SPACES}]*"
_MONEY = f"(?:{CURRENCY}{_GAP})?"
NUMBER = (
    rf"{_MONEY}(?P<open>\(?)(?P<sign>[-+−–]?){_GAP}{_MONEY}"
    rf"(?P<digits>{DIGITS['point']}|{DIGITS['comma']})"
    rf"{_GAP}(?:{CURRENCY}|(?P<unit>{UNIT}))?(?P<close>[-)]?)"
)

# How a spreadsheet's accounting format shows zero.
NO_MONEY = rf"{CURRENCY}{_GAP}[-–]|[-–]{_GAP}{CURRENCY}"

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio gen janeiro januari",
    "february feb februar février févr fév febrero febbraio fevereiro fev februari",
    "march mar märz mär mrz mars marzo março maart mrt",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "june jun juni juin junio giugno giu junho",
    "july jul juli juillet juil julio luglio lug julho",
    "august aug août agosto ago augustus",
    "september sept sep septembre septiembre settembre set setembro",
    "october oct oktober okt octobre octubre ottobre ott outubro out",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_MONTH = rf"(?:{'|'.join(MONTHS)})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:\d{4}|'?\d\d)"
_DAY_IN_NUMBERS = (
    r"\d{8}|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?:[-/]\d\d?[-/]|\. ?\d\d?\. ?)(?:\d{4}|\d\d)"
)
DAY = (
    rf"(?:{_DAY_IN_NUMBERS}|\d{{4}}\. ?\d\d?\. ?\d\d?\."
    r"|\d{4}(?:[-/]|[- ]?m)\d\d?|\d\d?[-/]\d{4}|\d{4}[-/ ]?q0?[1-4]"
    rf"|q[1-4][-/ ]?\d{{4}}|(?:q[1-4][-/ ]|[1-4]q[-/ ]?){_YEAR}"
    r"|\d{4}[- ]?w\d\d?(?:-[1-7])?|\d{4}[年년] ?\d\d?[月월](?: ?\d\d?[日일])?"
    rf"|{_DAY}(?:[-/ ]| de | of )?{_MONTH}(?:[-/ ]|, | de )?{_YEAR}"
    rf"|{_MONTH}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}|{_MONTH}(?:[-/ ]|, )?{_YEAR}"
    rf"|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?|\d{{4}}[-/ ]?{_MONTH})"
)
CLOCK = (
    r"(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"(?:{_GAP}(?P<half>[ap])\.?m\.?)?"
)
MINUTES_AND_SECONDS = r"[0-5]\d:[0-5]\d[.,]\d+"
ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1,
    "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_ZONE = (
    r"(?: ?(?:utc|gmt)?[-+][01]\d:?(?:00|30|45)|(?: ?utc| ?gmt)?[-+][01]?\d"
    rf"| ?(?:{'|'.join(ZONE_HOURS)}))"
)
_WEEKDAY = r"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|mo|di|mi|do|fr|sa|so)\.?,? )?"
DATE = rf"{_WEEKDAY}(?P<day>{DAY})(?:(?:[t_:]|,? +| at ){CLOCK}(?P<zone>{_ZONE})?)?"

_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_BARE_CLOCK = rf"({_DAY_IN_NUMBERS})[-t_: ](\d\d)[-.h_]?([0-5]\d)"
CTIME = rf"{_WEEKDAY}({_MONTH}) +(\d\d?) ({_TIME}{_ZONE}?) (\d{{4}})"
# Rarer spellings, and how each is rewritten as a DATE.
RESPELLINGS = {
    CTIME: r"\1 \2 \4 \3",
    rf"{_BARE_CLOCK}[-._]?([0-5]\d(?:[.,]\d+)?{_ZONE}?)": r"\1 \2:\3:\4",
    rf"{_BARE_CLOCK}({_ZONE}?)": r"\1 \2:\3\4",
    rf"({_DAY_IN_NUMBERS})[t ]([012]?\d)((?: ?[ap]m)?{_ZONE}?)": r"\1 \2:00\3",
    rf"({_DAY_IN_NUMBERS})[t ](\d\d:\d\d:\d\d):(\d{{3}})": r"\1 \2.\3",
    rf"({_TIME}),? ({_DAY_IN_NUMBERS})": r"\2 \1",
    rf"({_DAY_IN_NUMBERS}),? ({_TIME})(?: uhr| - (?:(?:{_DAY_IN_NUMBERS}) )?{_TIME})": r"\1 \2",
    # A span of days, such as a week, goes by its first.
    rf"({_DAY_IN_NUMBERS})(?:/| ?[-–] | to )(?:{_DAY_IN_NUMBERS})": r"\1",
    # JavaScript adds the name of the zone.
    rf"({_WEEKDAY}{_MONTH} \d\d \d{{4}} {_TIME} gmt[-+]\d{{4}}) \([^()]+\)": r"\1",
}

WEEK_NAME = "week|woche|^kw$"
CALENDAR_NAME = re.compile(
    "year|quarter|month|week|day|weekday|date|period|hour|time|jahr|quartal|monat|woche|datum",
    re.IGNORECASE,
)
TIME_UNIT = re.compile(f"{CALENDAR_NAME.pattern}|season|qtr|wk|dow|doy|hr|minute|second")
ID_NAMES = ("unique id", "id")
AXIS_NAME = re.compile(
    r"(?:x|t|ds|date|time|datetime|timestamp|day|week|month|quarter|year|period|datum|zeit|fecha)"
    r"(?![a-z0-9])",
    re.IGNORECASE,
)


def unnamed(pattern: str) -> str:
    """`pattern` without its groups, to use inside another."""
    return re.sub(r"(?<!\\)\((\?P<\w+>|(?!\?))", "(?:", pattern)


_KINDS: dict[Kind, str] = {
    "number": f"{unnamed(NUMBER)}|{NO_MONEY}|{TRUE}|{FALSE}",
    "missing": MISSING,
    "date": unnamed("|".join([DATE, *RESPELLINGS])),
    "time": f"{unnamed(CLOCK)}|{MINUTES_AND_SECONDS}",
}
VALUE = "|".join(_KINDS.values())
_KIND = re.compile("|".join(f"(?P<{kind}>{one})" for kind, one in _KINDS.items()), re.IGNORECASE)
_NARROW = str.maketrans("．，－", ".,-")
# No value is longer, and the patterns would be slow on a very long run of digits.
LONGEST_VALUE = 400


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    if not cell:
        return "empty"
    found = (
        _KIND.fullmatch(cell.strip("'").translate(_NARROW)) if len(cell) <= LONGEST_VALUE else None
    )
    return found.lastgroup if found else "text"  # type: ignore[return-value]


def is_value(cell: str) -> bool:
    return kind_of(cell) in ("number", "date", "time")


def matching(cells: Cells, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$").fill_null(False))


def parts_of(cells: Cells, pattern: str) -> dict[str, Cells]:
    """The named groups of `pattern`. Each is empty where a cell does not match."""
    found = pc.extract_regex(pc.utf8_trim(cells, "'"), f"(?i)^(?:{pattern})$")
    return {part.name: pc.struct_field(found, part.name).fill_null("") for part in found.type}


def rewritten(cells: Cells, pattern: str, replacement: str) -> Cells:
    return pc.replace_substring_regex(cells, f"(?i)^(?:{pattern})$", replacement)


def filled(cells: Cells) -> Bools:
    return np.asarray(pc.not_equal(cells, "").fill_null(False))


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))
