"""Each repair in words: its date, its size, and how to turn it off."""

from collections.abc import Sequence

from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain.repairs.repair import Repair
from curvefit.forecasting.chain.wording import NAMED, some, when, whose
from curvefit.text import counted, number

Found = Sequence[tuple[Series, Repair]]

OPENINGS = {
    "launch": "Left out the zeros before the launch",
    "closure": "Left out a closure",
    "stop": "Forecast zero after a stop",
    "spike": "Left out a spike",
    "shift": "Brought the earlier rows to the new level after a shift",
}
DOUBTS = {
    "spike": "may be a spike or a shift of level. The forecast takes it for a spike",
    "shift": "may be a spike or a shift of level. The forecast takes it for a shift",
    "closure": "may be a pause or the end. The forecast takes it for a pause",
    "stop": "may be a pause or the end. The forecast stays at zero",
}


def repair_notes(found: Found, dataset: Dataset) -> list[str]:
    """One note for each kind, which names the latest few."""
    notes = []
    for kind, opening in OPENINGS.items():
        if own := sorted(
            (one for one in found if one[1].kind == kind), key=lambda one: -one[1].last
        ):
            phrases = [_phrase(*one, dataset) for one in own[:NAMED]]
            times = f", {len(own):,} times" if len(own) > 1 else ""
            notes.append(
                f"{opening}{times}: {some(phrases, len(own))}. --no-repair turns this off."
            )
    return notes


def doubts(pending: Found, dataset: Dataset) -> list[str]:
    """Of repairs to the very last rows."""
    warnings = []
    for kind, doubt in DOUBTS.items():
        if own := [one for one in pending if one[1].kind == kind]:
            phrases = [_phrase(*one, dataset) for one in own[:NAMED]]
            warnings.append(
                f"The series ends unusually: {some(phrases, len(own))}. That {doubt}, and its "
                "interval is widened to hold the other reading."
            )
    return warnings


def _phrase(series: Series, repair: Repair, dataset: Dataset) -> str:
    rows = repair.rows(series)
    first, last = (when(dataset, series, row) for row in (rows.start, rows.stop - 1))
    actual, expected = number(repair.actual), number(repair.expected)
    if repair.kind == "shift":
        return f"from about {expected} to {actual} on {first}{whose(dataset, series)}"
    span = f"on {first}" if first == last else f"from {first} to {last}"
    size = counted(rows.stop - rows.start, "zero")
    size = number(series.y[rows].mean()) if repair.kind == "spike" else size
    return f"{size} {span}{whose(dataset, series)} (about {expected} is usual)"
