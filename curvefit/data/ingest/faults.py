"""A few faulty series among many: found, named, and left out so that the rest can go on."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from curvefit.data.ingest.points import Observations
from curvefit.data.ingest.spacing import find_spacing
from curvefit.data.notes import abridged, quoted
from curvefit.data.steps import Step
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.text import counted

# Where a larger share of the series is faulty, the fault is the file's or a missing flag's.
MOST_FAULTY = 0.1
# Series that vote on the step.
VOTERS = 9


class UnevenError(DataError):
    """x has no even step. `blame` finds the series at fault, and says what each does wrong."""

    def __init__(self, message: str, blame: Callable[[], dict[str, str]] = dict) -> None:
        super().__init__(message)
        self.blame = blame

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return UnevenError, (str(self),)


def without_faulty(
    on_grid: Callable[[Observations], tuple[Observations, Step]], points: Observations, table: Table
) -> tuple[tuple[Observations, Step], dict[str, str]]:
    """What `on_grid` makes of the sound series, and why each other one was left out."""
    faults: dict[str, str] = {}
    while True:
        try:
            return on_grid(points), faults
        except UnevenError as error:
            found = error.blame()
            faults |= found
            if not found or len(faults) > MOST_FAULTY * len(points.ids):
                raise
            names = abridged([*map(quoted, found)])
            table.add_note(f"Left out {counted(len(found), 'series')}: {names}. {error}")
            points = points[~np.array([one in found for one in points.ids])[points.which]]


def uneven_series(points: Observations) -> list[str]:
    """Those that lack the usual step, found by halving the groups that do not have it."""
    edges = np.append(points.starts, len(points.x))
    count = len(points.starts)

    def step_of(first: int, stop: int) -> Step | None:
        x, starts = points.x[edges[first] : edges[stop]], edges[first:stop] - edges[first]
        found = find_spacing(x, starts, points.timezone) if len(x) > len(starts) else None
        return found.step if found else None

    def faulty(first: int, stop: int, usual: Step) -> Iterator[int]:
        step = step_of(first, stop)
        if edges[stop] - edges[first] == stop - first or (step and step.matches(usual)):
            return
        if stop - first == 1:
            yield first
            return
        yield from faulty(first, (first + stop) // 2, usual)
        yield from faulty((first + stop) // 2, stop, usual)

    votes = Counter(step_of(at, at + 1) for at in range(0, count, -(-count // VOTERS)))
    usual = votes.most_common(1)[0][0]
    return points.ids_at(edges[list(faulty(0, count, usual))]) if usual else []
