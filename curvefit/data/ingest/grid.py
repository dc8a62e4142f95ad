"""Points laid on even steps, with a row of NaN for each step that the table leaves out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.ingest.faults import UnevenError, uneven_series
from curvefit.data.ingest.keys import flags_for, key_columns
from curvefit.data.ingest.ledgers import TOTALS, resampled
from curvefit.data.ingest.points import Observations, without
from curvefit.data.ingest.schedules import on_schedule
from curvefit.data.ingest.spacing import Spacing, find_spacing
from curvefit.data.ingest.strays import require_no_stray_x
from curvefit.data.memory import memory_limit
from curvefit.data.notes import quoted, written
from curvefit.data.steps import Step
from curvefit.data.tables import Table
from curvefit.settings.schema import DataConfig
from curvefit.text import counted

# Nights and weekends leave trading hours a fifth of the steps. Far emptier is a mistyped x.
MAX_STEPS_A_ROW = 20
# At the peak of filling gaps.
BYTES_A_STEP = 100
# In steps. Less than this is rounding, which needs no note.
NOTABLE_STRAY = 0.1
CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)


def on_grid(
    points: Observations, table: Table, config: DataConfig, ys: int, like: Step | None = None
) -> tuple[Observations, Step]:
    """The first `ys` columns are y. A row that fills a gap is row -1 of the table."""
    spacing: Spacing | None
    given = points
    if config.resample or config.aggregate:
        points, spacing = resampled(points, table, config, ys, like is not None)
    else:
        points = _without_repeats(points, table)
        spacing = _spacing(points, table, like)
    totals = config.aggregate in TOTALS
    if not totals and points.x.dtype.kind == "M":
        points, spacing = on_schedule(points, spacing, points.valued(ys), table, like)
    if spacing is None or points is not given or (spacing.leaps > 1).any():
        require_no_stray_x(given, table, spacing.step.span if spacing else 0)
    if spacing is None:
        raise _uneven(points, table)
    if spacing.stray > NOTABLE_STRAY:
        table.add_note(
            f"x is taken to step evenly by {spacing.step}, though it strays by up to "
            f"{spacing.stray:.0%} of a step."
        )
    if (spacing.leaps > 1).any():
        _require_few_gaps(points, spacing, table, totals)
        points = _with_gaps(points, spacing, ys if totals else 0)
    return points, spacing.step


def _without_repeats(points: Observations, table: Table) -> Observations:
    if points.rising or not (repeats := points.repeats).any():
        return points
    if _is_clock_change(points):
        return without(points, repeats, table, "in the hour that repeats when clocks go back")
    at = int(np.argmax(repeats))
    total = (
        f"the rows with --resample {'D' if points.x.dtype.kind == 'M' else 'auto'} "
        "--aggregate sum (or count, mean, last, min, max)"
    )
    if points.ids != ("",):
        remedy = f"Total {total}, or add another --id."
    elif keys := key_columns(table, points.x, points.rows, table.names):
        remedy = f"Give {flags_for('--id', keys)} to forecast each series, or total {total}."
    else:
        remedy = f"Total {total}, or add --id if they belong to several series."
    raise UnevenError(
        f"{table.name} repeats x in {counted(int(repeats.sum()), 'row')}: "
        f"{table.places[points.rows[at - 1]]} and {table.places[points.rows[at]]} "
        f"are both at {written(points.x[at:], points.timezone)}. "
        f"A forecast needs one value a step. {remedy}",
        lambda: dict.fromkeys(points.ids_at(repeats), "repeats an x"),
    )


def _is_clock_change(points: Observations) -> bool:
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


def _spacing(points: Observations, table: Table, like: Step | None) -> Spacing | None:
    if points.follows.any():
        return find_spacing(points.x, points.starts, points.timezone)
    step = Step(None, "D", points.timezone) if points.x.dtype.kind == "M" else Step(1.0)
    if like and (like.size is None) == (step.size is None):
        step = replace(like, timezone=points.timezone)
    else:
        table.add_note(f"No series has two rows, so the step is taken to be {step}.")
    return Spacing(step, np.zeros(len(points.x) - 1, dtype=int))


def _uneven(points: Observations, table: Table) -> UnevenError:
    dated = points.x.dtype.kind == "M"
    rises = np.diff(points.x)[points.follows]
    rises = rises / np.timedelta64(1, "s") if dated else rises
    odd = np.argmax(np.abs(rises / np.quantile(rises, 0.5, method="lower") - 1) > NOTABLE_STRAY)
    least, most = (
        np.timedelta64(round(one * 1e6), "us").item() if dated else f"{one:.6g}"
        for one in (rises.min(), rises.max())
    )
    return UnevenError(
        f"{table.name} has unevenly spaced x: its steps run from {least} to {most}, and the "
        f"first odd one ends on {table.places[points.rows[1:][points.follows][odd]]}. "
        "A forecast needs even steps. Add --resample to average the rows onto them, with "
        "--aggregate sum to total them, or fit a formula with 'curvefit fit'.",
        lambda: dict.fromkeys(uneven_series(points), "does not keep to the step of the others"),
    )


def _require_few_gaps(points: Observations, spacing: Spacing, table: Table, totals: bool) -> None:
    """Note the gaps, or refuse them. In a ledger they are zeros, and may be most of the steps."""
    gaps = spacing.leaps > 1
    absent = int((spacing.leaps[gaps] - 1).sum())

    def place(at: int) -> str:
        series = points.ids[points.which[at]]
        return (
            f"{written(points.x[at:], points.timezone)}{series and f' of {quoted(series)}'}, "
            f"on {table.places[points.rows[at]]}"
        )

    first, longest = int(np.argmax(gaps)), int(np.argmax(spacing.leaps))
    most = memory_limit() // BYTES_A_STEP
    if absent > (most if totals else min(MAX_STEPS_A_ROW * len(points.x), most)):
        raise UnevenError(
            f"{table.name} has {counted(len(points.x), 'row')} but leaves out {absent:,} steps of "
            f"{spacing.step}. The longest gap ends at {place(longest + 1)}. "
            "Check that x, or add --resample with a longer step.",
        )
    if not totals:
        table.add_note(
            f"x has {counted(int(gaps.sum()), 'gap')}, of {counted(absent, 'step')} in all. The "
            f"first follows {place(first)}."
            + (f" The longest ends at {place(longest + 1)}." if longest != first else "")
        )


def _with_gaps(points: Observations, spacing: Spacing, totals: int) -> Observations:
    """The first `totals` columns are 0 in a gap, as far as the rows have values."""
    spans = np.append(np.maximum(spacing.leaps, 1, dtype=np.int64), 1)
    spread = points[np.repeat(np.arange(len(spans)), spans)]
    since = np.arange(len(spread.x)) - np.repeat(np.cumsum(spans) - spans, spans)
    added = since > 0
    spread.x[added] = spacing.step.advance(spread.x[added], since[added])
    for at, values in enumerate(spread.values):
        values[added] = np.nan
        if at < totals and len(valued := spread.x[~np.isnan(values)]):
            values[added & (spread.x < valued.max())] = 0
    return replace(spread, taken=np.where(added, -1, spread.rows))
