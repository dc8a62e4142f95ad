"""Points that exist only on some weekdays or hours, laid on that schedule and not on gaps."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.data.features.schedules import RARE, closed_steps
from curvefit.data.ingest.points import Observations, without
from curvefit.data.ingest.spacing import EXACT, Spacing, frequency_of
from curvefit.data.steps import DAY, WEEK, Step
from curvefit.data.tables import Table

WORKING_DAYS = ((0, 5),)
# In steps. Times that differ from even ones by less are jitter, and no opening hours.
JITTER = 0.1


def on_schedule(
    points: Observations, spacing: Spacing | None, valued: Bools, table: Table, like: Step | None
) -> tuple[Observations, Spacing | None]:
    """Dated points and their spacing on a schedule or, where none fits, as they were.

    `valued` marks the points that have a y. New data for a run can only take the run's schedule,
    which is that of `like`: its model knows no other.
    """
    if not valued.any():
        return points, spacing
    step = _schedule(points, spacing, valued) if like is None else _given(like, points)
    if step is None:
        return points, spacing
    steps = step.clock_steps(points.x)
    closed = ~np.isin(steps % round(WEEK / step.span), step.slots)
    # When clocks go back, an open hour comes twice.
    twice = np.append(False, points.follows & (np.diff(steps) <= 0))
    if ((closed | twice) & valued).sum() > RARE * valued.sum():
        return points, spacing
    kept = ~closed | valued
    shown = Step(None, "B", step.timezone) if _is_working_days(step) else step
    on = without(points[kept], (closed | twice)[kept], table, f"outside the usual {shown}")
    leaps = np.diff(step.open_steps(on.x)) * on.follows
    if like and on.follows.any() and leaps[on.follows].min() > 1 and len(on.x) > 2 * len(on.starts):
        return points, spacing
    if like is None and shown is step and len(step.slots) < WEEK / step.span:
        table.add_note(f"Rows keep to a schedule, and so will forecasts: {step}.")
    return on, Spacing(shown, leaps)


def _is_working_days(step: Step) -> bool:
    return step.span == DAY and step.schedule == WORKING_DAYS


def _given(like: Step, points: Observations) -> Step | None:
    step = replace(like, timezone=points.timezone)
    if like.frequency == "B":
        return replace(step, frequency="D", schedule=WORKING_DAYS)
    return step if like.schedule else None


def _schedule(points: Observations, spacing: Spacing | None, valued: Bools) -> Step | None:
    exact = spacing is not None and spacing.stray < EXACT
    if spacing and exact and valued.all() and (spacing.leaps <= 1).all():
        return None
    if (step := _base_step(points, spacing)) is None:
        return None
    closed = closed_steps(step.clock_steps(points.x[valued]), round(DAY / step.span))
    if closed is None or (~closed).sum() < 2:
        return None
    # With nothing closed, a schedule still keeps steps of hours on a clock that changes.
    if not closed.any() and (exact or not points.timezone or step.span == DAY):
        return None
    edges = np.flatnonzero(np.diff(~closed, prepend=False, append=False))
    return replace(
        step, schedule=tuple(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
    )


def _base_step(points: Observations, spacing: Spacing | None) -> Step | None:
    """The longest step that divides a day and has every point on it, by the local clock."""
    found = spacing.step if spacing else None
    if found and (
        found.months or found.twice_a_month or (found.span > DAY and found.span % DAY == 0)
    ):
        return None
    local = Step(timezone=points.timezone).local(points.x)
    if (np.diff(local.astype("datetime64[D]")).astype(int)[points.follows] > 0).all():
        return Step(None, "D", points.timezone)
    times = (local - local[0]).astype(np.int64)
    seconds = np.gcd.reduce(times, initial=round(DAY * 1e6)) / 1e6
    if seconds % 1 or (found and seconds < JITTER * min(found.span, DAY)):
        return None
    return Step(None, frequency_of(seconds), points.timezone)
