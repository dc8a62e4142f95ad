"""Each repair in words: its date, its size, and how to turn it off."""

from collections.abc import Sequence

from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain.repairs.repair import Repair
from curvefit.forecasting.chain.wording import NAMED, when, whose
from curvefit.text import counted, listed, number

Found = Sequence[tuple[Series, Repair]]

# For one repair of a kind, and for several.
OPENINGS = {
    "launch": ("Left out the zeros before the launch", "Left out the zeros before {:,} launches"),
    "closure": ("Left out a closure", "Left out {:,} closures"),
    "stock-out": ("Left out a stock-out or a pause", "Left out {:,} stock-outs or pauses"),
    "stop": ("Forecast zero after a stop", "Forecast zero after {:,} stops"),
    "spike": ("Left out a spike", "Left out {:,} spikes"),
    "disruption": ("Left out a disruption", "Left out {:,} disruptions"),
    "shift": ("Allowed for a shift of level", "Allowed for {:,} shifts of level"),
}
DOUBTS = {
    "spike": "may be a spike or a shift of level. The forecast takes it for a spike",
    "shift": "may be a spike or a shift of level. The forecast takes it for a shift",
    "closure": "may be a pause or the end. The forecast takes it for a pause",
    "stock-out": "may be a stock-out or the end. The forecast takes it for a stock-out",
    "stop": "may be a pause or the end. The forecast stays at zero",
}


def repair_notes(found: Found, dataset: Dataset) -> list[str]:
    """One note for each kind."""
    return [
        f"{opening[len(own) > 1].format(len(own))}: {_latest(own, dataset)}. "
        "--no-repair turns this off."
        for kind, opening in OPENINGS.items()
        if (own := [one for one in found if one[1].kind == kind])
    ]


def doubts(pending: Found, dataset: Dataset) -> list[str]:
    """Of repairs to the very last rows."""
    return [
        f"The series ends unusually: {_latest(own, dataset)}. That {doubt}, and its interval is "
        "widened to hold the other reading."
        for kind, doubt in DOUBTS.items()
        if (own := [one for one in pending if one[1].kind == kind])
    ]


def _latest(found: Found, dataset: Dataset) -> str:
    named = sorted(found, key=lambda one: -one[1].last)[:NAMED]
    rest = [f"{len(found) - NAMED:,} more"] if len(found) > NAMED else []
    return listed([_phrase(*one, dataset) for one in named] + rest)


def _phrase(series: Series, repair: Repair, dataset: Dataset) -> str:
    rows = repair.rows(series)
    first, last = (when(dataset, series, row) for row in (rows.start, rows.stop - 1))
    actual, expected = number(repair.actual), number(repair.expected)
    if repair.kind == "shift":
        return f"from about {expected} to {actual} on {first}{whose(dataset, series)}"
    span = f"on {first}" if first == last else f"from {first} to {last}"
    size = counted(rows.stop - rows.start, "zero")
    size = number(series.y[rows].mean()) if repair.is_unexplained else size
    adjusted = repair.is_unexplained and size != actual
    usual = f"about {expected} is usual{', before known effects' * adjusted}"
    return f"{size} {span}{whose(dataset, series)} ({usual})"
