"""An explanation: what `explain --json` prints, and how it is gathered from a source."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from curvefit.data.notes import written
from curvefit.display import Shown, python_monitor
from curvefit.forecasting.chain.repairs import CLOSED, TREND
from curvefit.forecasting.explanation.effects import Effect, effects_of
from curvefit.forecasting.explanation.source import (
    PROGRESS_EVERY,
    Decomposition,
    Explained,
    open_source,
)
from curvefit.progress import Monitor
from curvefit.runs.folder import Run

# The sizes of the parts are read from this many series.
SAMPLE_SERIES = 200

X = str | float
"""A date as text, or a number."""


@dataclass(frozen=True)
class Anomaly:
    id: str
    x: X
    actual: float
    expected: float


@dataclass(frozen=True)
class Shift:
    """`size` is the new level less the old, from the row `x` on."""

    id: str
    x: X
    size: float
    relative: float | None


@dataclass(frozen=True)
class Closure:
    """Rows out of business as usual. `kind` is disruption or, for zeros, launch, closure,
    stock-out or stop."""

    id: str
    x: X
    last: X
    kind: str


Oddity = Anomaly | Shift | Closure


@dataclass(frozen=True)
class PartSize:
    """In y's units, and for many series that of the average one.

    The first four describe the past. `forecast` is the mean over the future, and `swing` the mean
    size there.
    """

    lowest: float
    highest: float
    first: float
    last: float
    forecast: float | None
    swing: float | None


@dataclass(frozen=True)
class Explanation(Shown):
    """`ids` are those that were asked for. `parts` gives the rows.

    `seasons` has what each adds by hour, weekday, month or quarter.
    """

    effects: dict[str, Effect]
    anomalies: list[Anomaly]
    shifts: list[Shift]
    closures: list[Closure]
    sizes: dict[str, PartSize]
    seasons: dict[str, dict[str, float]]
    level: float
    run: Path
    ids: tuple[str, ...] = ()

    _worded_by = "curvefit.report.explanation.document:explanation_document"

    @cached_property
    def source(self) -> Explained:
        return open_source(Run(self.run), Monitor()).only(self.ids)

    @cached_property
    def parts(self) -> pd.DataFrame:
        """`id`, `x`, `actual`, `prediction`, and a column for each part, which sum to it."""
        return self.source.frame(python_monitor())


def explanation_of(
    source: Explained, level: float, run: Path, ids: tuple[str, ...], monitor: Monitor
) -> Explanation:
    found: list[Oddity] = []
    # What is odd in a total is odd in one of its series, where it is named and dated better.
    listed = list(source.chains) if ids else source.averaged
    for done, index in enumerate(listed, 1):
        found += [one for _, one in findings(source, index)]
        if done % PROGRESS_EVERY == 0:
            monitor.advance("series", done, len(listed))
    sample = list(source.decompositions(source.sample(SAMPLE_SERIES), monitor))
    explanation = Explanation(
        effects=effects_of(source, level),
        anomalies=[one for one in found if isinstance(one, Anomaly)],
        shifts=[one for one in found if isinstance(one, Shift)],
        closures=[one for one in found if isinstance(one, Closure)],
        sizes=_sizes(sample),
        seasons=_seasons(sample),
        level=level,
        run=run,
        ids=ids,
    )
    vars(explanation)["source"] = source
    return explanation


def _sizes(decompositions: list[Decomposition]) -> dict[str, PartSize]:
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(6))
    for one in decompositions:
        # Before a launch, the trend is only a line drawn backwards.
        launch = np.argmax(one.parts[CLOSED][: one.past] == 0) if CLOSED in one.parts else 0
        for name, values in one.parts.items():
            past, future = values[launch : one.past], values[one.past :]
            ahead = (future.mean(), np.abs(future).mean()) if len(future) else (np.nan, np.nan)
            sums[name] += (past.min(), past.max(), past[0], past[-1], *ahead)
    means = {name: (one / len(decompositions)).tolist() for name, one in sums.items()}
    return {
        name: PartSize(*own[:4], *(None if np.isnan(one) else one for one in own[4:]))
        for name, own in sorted(means.items(), key=lambda pair: pair[0] != TREND)
    }


def _seasons(decompositions: list[Decomposition]) -> dict[str, dict[str, float]]:
    means: dict[str, dict[str, float]] = defaultdict(dict)
    for one in decompositions:
        for name, own in one.profiles.items():
            for label, value in own.items():
                means[name][label] = means[name].get(label, 0) + value / len(decompositions)
    return dict(means)


def findings(source: Explained, index: int) -> Iterator[tuple[int, Oddity]]:
    """Those of one series, each after its row."""
    series = source.dataset.series[index]

    def x(row: int) -> X:
        value = series.x[row : row + 1]
        return (
            written(value, source.dataset.step.timezone)
            if value.dtype.kind == "M"
            else value.item()
        )

    for row, expected in source.anomalies(index).items():
        yield row, Anomaly(series.id, x(row), float(series.y[row]), expected)
    for repair in source.repairs(index):
        rows = range(len(series))[repair.rows(series)]
        if repair.kind == "shift":
            size = repair.actual - repair.expected
            share = size / repair.expected if min(repair.actual, repair.expected) > 0 else None
            yield rows[0], Shift(series.id, x(rows[0]), size, share)
        elif repair.kind != "spike":
            yield rows[0], Closure(series.id, x(rows[0]), x(rows[-1]), repair.kind)
