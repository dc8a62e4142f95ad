"""The names of columns, and how users pick one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from curvefit.data.notes import abridged, quoted
from curvefit.errors import DataError, suggestion
from curvefit.settings.schema import Column


def select(selector: Column, names: Sequence[str], flag: str, source: str) -> str:
    if selector in names:
        return str(selector)
    text = str(selector).strip()
    if re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    for loosen in (folded, _without_unit):
        found = [name for name in names if loosen(name) == folded(text)]
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(
                f"{flag} {quoted(text)} fits {len(found)} columns of {source}. "
                f"Choose one by its number: {listing(names)}."
            )
    near = suggestion(text, names)
    raise DataError(
        f"{source} has no column {quoted(text)} for {flag}. "
        f"{near + ' ' if near.endswith('?') else ''}Its columns are: {listing(names)}."
    )


def listing(names: Sequence[str]) -> str:
    return abridged([f"{number} {quoted(name)}" for number, name in enumerate(names, 1)])


def distinct_names(header: Sequence[str]) -> tuple[str, ...]:
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    while len(counts := Counter(names)) < len(names):
        names = [
            name if counts[name] == 1 else f"{name} (column {number})"
            for number, name in enumerate(names, 1)
        ]
    return tuple(names)


def as_seen(text: str) -> str:
    """With single plain spaces, whole accented letters, and no invisible marks."""
    visible = re.sub("[\u200b\u200e\u200f\ufeff]", "", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def folded(name: str) -> str:
    return as_seen(name.replace("_", " ")).casefold()


def name_and_unit(heading: str) -> tuple[str, str]:
    """`S` and `µM` from `S (µM)`, `S [µM]`, `S / µM` or, as for a concentration, `[S] (µM)`."""
    found = re.fullmatch(r"(.+?)(?: ?\((.*)\)| ?\[(.*)\]| / (.+))?", heading, re.DOTALL)
    name, *units = found.groups("") if found else [heading]
    return re.sub(r"^\[(.+)\]$", r"\1", name), "".join(units)


def _without_unit(name: str) -> str:
    return folded(re.split(r"[(\[]", name)[0] or name_and_unit(name)[0])
