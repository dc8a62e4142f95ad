"""Points laid on even steps, with a row of NaN for each step that the table leaves out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.ingest.notes import quoted, written
from curvefit.data.ingest.points import Points, without
from curvefit.data.ingest.resampling import (
    _counts,
    _origin,
    aggregated,
    merged,
    parsed_step,
    usual_step,
)
from curvefit.data.ingest.spacing import Spacing, find_spacing
from curvefit.data.steps import Step
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig
from curvefit.text import counted

# Nights and weekends leave trading hours a fifth of the steps. Far emptier is a mistyped x.
MAX_STEPS_A_ROW = 20
MAX_STEPS = 200_000_000
# In steps. Less than this is rounding, which needs no note.
NOTABLE_STRAY = 0.1
CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)


class UnevenError(DataError):
    """x has no even step. `problem` says why, without the remedy."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem


def on_grid(
    points: Points, table: Table, config: DataConfig, ys: int, like: Step | None
) -> tuple[Points, Step]:
    """A row that fills a gap is row -1 of the table."""
    if config.resample is None:
        points = _without_repeats(points, table)
        spacing = _spacing(points, table)
    else:
        count, means = len(points.x), ["mean"] * len(points.values)
        found = None
        if config.resample.strip().lower() == "auto":
            distinct = merged(points, means)
            if len(distinct.x) == len(distinct.starts):
                raise DataError(
                    "x never changes, so there is nothing to resample. Choose another --x."
                )
            found = find_spacing(distinct.x, distinct.starts, points.timezone)
            step = usual_step(distinct)
        else:
            step = parsed_step(config.resample.strip(), points)
        if found:
            points, spacing = distinct, found
        else:
            points = aggregated(points, step, means)
            spacing = Spacing(
                step, np.diff(_counts(points.x, step, _origin(points.x, step))) * points.follows
            )
        table.add_note(
            f"Averaged {counted(count, 'row')} into {counted(len(points.x), 'step')} of "
            f"{spacing.step}, each named by its start."
        )
    return _with_gaps(points, spacing, table), spacing.step


def _without_repeats(points: Points, table: Table) -> Points:
    repeats = points.repeats
    if not repeats.any():
        return points
    if _is_clock_change(points):
        return without(points, repeats, table, "in the hour that repeats when clocks go back")
    at = int(np.argmax(repeats))
    many = "" if points.ids != ("",) else ", or --id if the rows belong to several series"
    raise UnevenError(
        f"{table.name} repeats x in {counted(int(repeats.sum()), 'row')}: "
        f"{table.places[points.rows[at - 1]]} and {table.places[points.rows[at]]} "
        f"are both at {written(points.x[at:], points.timezone)}.",
        f"A forecast needs one value a step. Add --resample to average them{many}.",
    )


def _is_clock_change(points: Points) -> bool:
    """Whether local times repeat only within an hour, early on a Sunday in spring or autumn."""
    if points.x.dtype.kind != "M" or points.timezone:
        return False
    times = pd.DatetimeIndex(points.x[points.repeats])
    early = (times.day_of_week == 6) & (times.hour >= 1) & (times.hour <= 3)
    spans = times.to_series().groupby(times.year).agg(np.ptp)
    return bool(
        (early & times.month.isin(CLOCK_CHANGE_MONTHS)).all()
        and (spans < pd.Timedelta(hours=1)).all()
    )


def _spacing(points: Points, table: Table) -> Spacing:
    dated = points.x.dtype.kind == "M"
    if not points.follows.any():
        step = Step(None, "D", points.timezone) if dated else Step(1.0)
        table.add_note(f"No series has two rows, so the step is taken to be {step}.")
        return Spacing(step, np.zeros(len(points.x) - 1, dtype=int))
    spacing = find_spacing(points.x, points.starts, points.timezone)
    if spacing is None:
        rises = np.diff(points.x)[points.follows]
        rises = rises / np.timedelta64(1, "s") if dated else rises
        odd = np.argmax(np.abs(rises / np.quantile(rises, 0.5, method="lower") - 1) > NOTABLE_STRAY)
        least, most = (
            pd.to_timedelta(one * 1e6, "us") if dated else f"{one:.6g}"
            for one in (rises.min(), rises.max())
        )
        raise UnevenError(
            f"{table.name} has unevenly spaced x: its steps run from {least} to {most}, and the "
            f"first odd one ends on {table.places[points.rows[1:][points.follows][odd]]}.",
            "A forecast needs even steps. Add --resample to average the rows onto them, "
            "or fit a formula with 'curvefit fit'.",
        )
    if spacing.stray > NOTABLE_STRAY:
        table.add_note(
            f"x is taken to step evenly by {spacing.step}, though it strays by up to "
            f"{spacing.stray:.0%} of a step."
        )
    return spacing


def _with_gaps(points: Points, spacing: Spacing, table: Table) -> Points:
    gaps = spacing.leaps > 1
    if not gaps.any():
        return points
    spans = np.append(np.maximum(spacing.leaps, 1), 1)
    absent = int(spans.sum()) - len(spans)
    if absent > min(MAX_STEPS_A_ROW * len(spans), MAX_STEPS):
        at = int(np.argmax(spans))
        raise UnevenError(
            f"{table.name} has {counted(len(spans), 'row')} but leaves out {absent:,} steps of "
            f"{spacing.step}. The longest gap ends at "
            f"{written(points.x[at + 1 :], points.timezone)}, on "
            f"{table.places[points.rows[at + 1]]}.",
            "Check that x, or add --resample with a longer step.",
        )
    at = int(np.argmax(gaps))
    series = points.ids[points.which[at]]
    table.add_note(
        f"x has {counted(int(gaps.sum()), 'gap')}, of {counted(absent, 'step')} in all. The first "
        f"follows {written(points.x[at:], points.timezone)}{series and f' of {quoted(series)}'}, "
        f"on {table.places[points.rows[at]]}."
    )
    spread = points[np.repeat(np.arange(len(spans)), spans)]
    since = np.arange(len(spread.x)) - np.repeat(np.cumsum(spans) - spans, spans)
    added = since > 0
    spread.x[added] = spacing.step.advance(spread.x[added], since[added])
    for values in spread.values:
        values[added] = np.nan
    return replace(spread, rows=np.where(added, -1, spread.rows))
