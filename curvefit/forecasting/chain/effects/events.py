"""The user's own dates and spans, from `--events`."""

from collections import defaultdict

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.steps import DAY, Step
from curvefit.data.tables import Table, read_table
from curvefit.errors import DataError
from curvefit.forecasting.chain.effects.dates import around
from curvefit.forecasting.chain.effects.terms import Term
from curvefit.settings.schema import Reading

NAME_COLUMNS = ("name", "event", "holiday")
UNNAMED = "event"
LONGEST_DAYS = 36_600


def event_terms(path: str, reading: Reading, step: Step) -> list[Term]:
    """The file has a column of dates and perhaps a second, of last days, and one of names.

    Rows of one name are the same event, and so teach each other its effect.
    """
    table = read_table(path, Reading(dates=reading.dates))
    dates = [name for name in table.names if table.kind(name) == "date"]
    if not 1 <= len(dates) <= 2:
        raise DataError(
            f"{table.name} has {len(dates) or 'no'} columns of dates. --events needs one, or a "
            "first and a last day, beside the events' names: name,start,end"
        )
    firsts, lasts = _spans(table, dates)
    texts = [name for name in table.names if table.kind(name) == "text"]
    label = next(filter(None, [*map(table.find, NAME_COLUMNS), *texts]), None)
    names = table.text(label).tolist() if label else [UNNAMED] * len(table)

    days: dict[str, set[int]] = defaultdict(set)
    longest: dict[str, int] = defaultdict(int)
    for name, first, last in zip(names, firsts.tolist(), lasts.tolist(), strict=True):
        days[name or UNNAMED].update(range(first, last + 1))
        longest[name or UNNAMED] = max(longest[name or UNNAMED], last + 1 - first)
    in_a_row = max(round(step.span / DAY), 1)
    terms = [
        Term(name, name, "days", days=tuple(sorted(own)), full=min(longest[name], in_a_row))
        for name, own in days.items()
    ]
    return terms + [one for term in terms for one in around(term, step)]


def _spans(table: Table, columns: list[str]) -> tuple[Ints, Ints]:
    """Each row's first and last day. A row with one date is that day alone."""
    local = [Step(timezone=table.timezone(name)).local(table.axis(name)) for name in columns]
    ends = np.array([local[0], local[-1]]).astype("datetime64[D]")
    firsts, lasts = np.where(np.isnat(ends), ends[::-1], ends)
    if (lasts < firsts).sum() > (lasts > firsts).sum() and len(table) > 1:
        firsts, lasts = lasts, firsts
    lengths = (lasts - firsts).astype(np.int64)
    if (wrong := np.isnat(firsts) | (lengths < 0) | (lengths > LONGEST_DAYS)).any():
        row = int(np.argmax(wrong))
        fault = (
            "has no date" if np.isnat(firsts[row]) else f"runs from {firsts[row]} to {lasts[row]}"
        )
        raise DataError(f"Event {row + 1} of {table.name} {fault}. Correct it, or remove it.")
    return firsts.astype(np.int64), lasts.astype(np.int64)
