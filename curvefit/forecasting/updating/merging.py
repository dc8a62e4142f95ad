"""A run's series joined with new rows, which may repeat, revise or follow the old ones."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.alignment import continued_to, in_steps, padded_to, rows_of
from curvefit.data.arrays import Axis, Floats
from curvefit.data.ingest.columns import ROW_NUMBERS
from curvefit.data.notes import written
from curvefit.data.series import Dataset, Series
from curvefit.errors import DataError
from curvefit.text import counted

# Values that differ by less than this share were only saved with other rounding.
SAME_VALUE = 1e-6
# With fewer rows than this, gaps among them can pass for a longer step.
TELLING_ROWS = 6
# A ledger that has lost all the rows of so many steps was not corrected: it is incomplete.
EMPTIED_STEPS = 3


@dataclass(frozen=True)
class Revision:
    """A past value that the new rows give differently. `x` is as the user would write it."""

    id: str
    x: str
    old: float
    new: float


@dataclass(frozen=True)
class Merged:
    """`added` counts the rows past the old ends, and `missing` those of them with no value."""

    dataset: Dataset
    added: int
    missing: int
    revised: tuple[Revision, ...]
    new_ids: tuple[str, ...]
    stopped_ids: tuple[str, ...]


def merged(old: Dataset, new: Dataset, ledger: bool = False) -> Merged:
    """Where both have a value, the new one counts. In a `ledger`, a series with no row is 0.

    Steps that neither covers are missing, in a ledger too: a file may have been skipped.
    """
    new = _on_old_axis(old, new)
    fresh = {one.id: one for one in new.series}
    end = max(one.x[-1] for one in new.series)
    old_end = max(one.x[-1] for one in old.series)
    series, revised, stopped, added, missing = [], [], [], 0, 0
    for one in old.series:
        later = fresh.pop(one.id, None)
        joined, changes = _joined(one, later, new, old_end) if later else (one, [])
        revised += changes
        fell_behind = one.x[-1] == old_end and in_steps(end - joined.x[-1], old.step) > 0.5
        if joined.x[-1] == one.x[-1] or (fell_behind and not ledger):
            stopped.append(one.id)
        if ledger:
            joined = padded_to(joined, end, old.step, zeros=True)
        past_end = joined.x > one.x[-1]
        added, missing = added + past_end.sum(), missing + (past_end & ~joined.observed).sum()
        series.append(joined)
    if ledger:
        _require_whole_periods(revised, new)
    series += fresh.values()
    read = {one.id for one in series}
    dataset = replace(
        old,
        series=tuple(series),
        left_out={i: why for i, why in (old.left_out | new.left_out).items() if i not in read},
        notes=new.notes,
        id_parts=old.id_parts | new.id_parts,
    )
    added += sum(map(len, fresh.values()))
    # With only revisions, no series has stopped any more than the others have.
    stopped = stopped if added else []
    return Merged(dataset, int(added), int(missing), tuple(revised), tuple(fresh), tuple(stopped))


def _require_whole_periods(revised: list[Revision], new: Dataset) -> None:
    """One late entry for an old date would make a 0 of every step between it and the new rows."""
    emptied = {one.x for one in revised if one.new == 0}
    if len(emptied) >= EMPTIED_STEPS and sum(one.new == 0 for one in revised) > len(revised) / 2:
        raise DataError(
            f"{new.name} reaches back into the run's rows, but has none for "
            f"{counted(len(emptied), 'step')} that had some, such as {min(emptied)}. They would "
            "become 0. Give the whole longer file, or only the rows after the run's end."
        )


def _on_old_axis(old: Dataset, new: Dataset) -> Dataset:
    """`new` with the old step, the old clock and, for a lone curve, the old id."""
    told = max(map(len, new.series)) >= TELLING_ROWS and not new.step.matches(old.step)
    if told or (new.step.size is None) != (old.step.size is None):
        raise DataError(
            f"{new.name} steps by {new.step}, but the run's data steps by {old.step}. "
            "Give rows of that step, or forecast the new data afresh."
        )
    series = new.series
    if old.id_name is None:
        series = (replace(series[0], id=old.series[0].id),)
    if old.step.timezone and not new.step.timezone:
        series = tuple(replace(one, x=old.step.utc(one.x)) for one in series)
    if old.x_name == ROW_NUMBERS:
        before = {one.id: one for one in old.series}
        series = tuple(_numbered_after(before.get(one.id), one) for one in series)
    return replace(new, series=series, step=old.step)


def _numbered_after(old: Series | None, new: Series) -> Series:
    """With no x, the new rows are the whole longer series if they mostly begin as the old did."""
    if old is None:
        return new
    whole = len(new) >= len(old) and _same(old.y, new.y[: len(old)]).mean() > 0.5
    return replace(new, x=new.x - new.x[0] + (old.x[0] if whole else old.x[-1] + 1))


def _joined(old: Series, new: Series, source: Dataset, end: Axis) -> tuple[Series, list[Revision]]:
    step = source.step
    x, first = _axis(old, new, source, end)
    rows = rows_of(new.x, x, step)
    if (off := new.observed & (rows < 0)).any():
        raise DataError(
            f"{source.name} has a row at {written(new.x[off], step.timezone)}, which is not one of "
            f"the run's steps of {step}. Correct that row, or forecast the whole data afresh."
        )
    y, features = np.full(len(x), np.nan), np.full((len(x), old.features.shape[1]), np.nan)
    own = slice(first, first + len(old))
    y[own], features[own] = np.where(old.observed, old.y, np.nan), old.features
    rows, values = rows[new.observed], new.y[new.observed]
    differs = ~np.isnan(y[rows]) & ~_same(y[rows], values)
    revisions = [
        Revision(old.id, written(x[row:], step.timezone), float(y[row]), float(value))
        for row, value in zip(rows[differs], values[differs], strict=True)
    ]
    y[rows], features[rows] = values, new.features[new.observed]
    added = len(x) - own.stop
    future = new.future if rows[-1] == len(x) - 1 else None
    if future is None and old.future is not None and len(old.future) > added:
        future = old.future[added:]
    return Series(old.id, x, _filled(y), ~np.isnan(y), _filled(features), future), revisions


def _axis(old: Series, new: Series, source: Dataset, end: Axis) -> tuple[Axis, int]:
    """Every step that either has, and the row at which the old ones start.

    `end` is the run's last x: one series of many may come back after a long pause.
    """
    step = source.step
    gaps = in_steps(np.array([new.x[0] - end, old.x[0] - new.x[-1]]), step)
    if gaps[0] > max(len(old), TELLING_ROWS) or gaps[1] > 1.5:
        whose = f" for '{old.id}'" if source.id_name else ""
        raise DataError(
            f"The rows of {source.name}{whose} start at {written(new.x, step.timezone)}, far from "
            f"the run's, which end at {written(old.x[-1:], step.timezone)}. Check their "
            f"{source.x_name}, or give the rows in between as well."
        )
    earlier = new.x[in_steps(old.x[0] - new.x, step) > 0.5]
    return np.concatenate([earlier, continued_to(old.x, new.x[-1], step)]), len(earlier)


def _same(old: Floats, new: Floats) -> np.ndarray:
    return np.isclose(old, new, rtol=SAME_VALUE, atol=0)


def _filled(values: Floats) -> Floats:
    """Each row of NaN takes the row before it."""
    known = ~np.isnan(values).reshape(len(values), -1).any(axis=1) if values.size else True
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), 0))]
