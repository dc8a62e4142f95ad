"""From columns as they were given to the points of each curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.errors import ConfigError, DataError
from curvefit.formula.results import Clock, Labels, Noise, Points
from curvefit.formula.solve.problem import is_extreme
from curvefit.text import counted

# Dates that span less than this are counted in seconds, and others in days.
SHORT_SPAN = np.timedelta64(2, "D")
LEFT_OUT = "Left out"
# It brings an extreme y only part of the way to 1, to leave room for parameters as large as y.
EXTREME_UNIT = 1e200


@dataclass(frozen=True)
class Rows:
    """Columns of one length, which may have gaps. `columns["x"]` may hold dates.

    `measured` has "y", and any of "sigma", "x_sigma" and "trials".
    """

    labels: Labels
    columns: dict[str, Axis]
    measured: dict[str, Floats]
    ids: Axis | None = None
    timezone: str | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def where(self, kept: Axis) -> "Rows":
        columns, measured = (
            {n: a[kept] for n, a in d.items()} for d in (self.columns, self.measured)
        )
        ids = None if self.ids is None else self.ids[kept]
        return replace(self, columns=columns, measured=measured, ids=ids)


@dataclass(frozen=True)
class Curves:
    """`points` are by id."""

    labels: Labels
    points: dict[str, Points]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def one_after_another(parts: Sequence[Rows]) -> Rows:
    """Under the labels of the first."""
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts:
        if [(n, one.dtype.kind) for n, one in part.columns.items()] != [
            (n, one.dtype.kind) for n, one in first.columns.items()
        ] or list(part.measured) != list(first.measured):
            raise DataError(
                f"{part.labels.dataset} and {first.labels.dataset} have different columns. "
                "Give files of one layout, and choose with --x and --y."
            )
    return replace(
        first,
        columns={n: np.concatenate([one.columns[n] for one in parts]) for n in first.columns},
        measured={n: np.concatenate([one.measured[n] for one in parts]) for n in first.measured},
        ids=None if first.ids is None else np.concatenate([np.asarray(one.ids) for one in parts]),
        notes=tuple(dict.fromkeys(note for one in parts for note in one.notes)),
        warnings=tuple(dict.fromkeys(text for one in parts for text in one.warnings)),
    )


def curves_of(rows: Rows, noise: Noise = "normal", within: str | None = None) -> Curves:
    """`within` is a range of x, as `--range` takes it."""
    if any(array.dtype.kind == "M" for array in rows.measured.values()):
        raise DataError("y and sigma must hold numbers, not dates.")
    if within is not None:
        rows = _within(rows, within)
    arrays = (*rows.measured.values(), *rows.columns.values())
    whole = np.logical_and.reduce([np.isfinite(one) for one in arrays])
    if not whole.any():
        raise DataError(f"{rows.labels.dataset} has no row with every value that the fit needs.")
    every_id = [] if rows.ids is None else dict.fromkeys(rows.ids.tolist())
    notes = rows.notes
    if dropped := int((~whole).sum()):
        rows = rows.where(whole)
        notes += (f"{LEFT_OUT} {counted(dropped, 'row')} with a missing value.",)
    if noise == "poisson" and (rows.measured["y"] % 1).any():
        notes += ("y is not all whole numbers. Poisson errors hold for raw counts, not rates.",)

    clock = _clock(rows.columns["x"], rows.timezone)
    columns = {name: as_numbers(column, clock) for name, column in rows.columns.items()}
    y, unit = rows.measured["y"], 1.0
    if "sigma" not in rows.measured and noise == "normal" and is_extreme(y):
        unit = EXTREME_UNIT if abs(y).max() > 1 else 1 / EXTREME_UNIT
        notes += (f"y is too extreme to square, so RSS, χ², AIC and BIC are those of y/{unit:g}.",)
    points = _checked(Points(columns, **rows.measured, unit=unit), noise)
    by_id = {rows.labels.y: points}
    if rows.ids is not None:
        keys, which, counts = np.unique(rows.ids, return_inverse=True, return_counts=True)
        parts = np.split(np.argsort(which, kind="stable"), np.cumsum(counts)[:-1])
        members = dict(zip(keys.tolist(), parts, strict=True))
        by_id = {key: points.rows(members.get(key, slice(0))) for key in every_id}
    return Curves(replace(rows.labels, clock=clock), by_id, notes, rows.warnings)


def _checked(points: Points, noise: Noise) -> Points:
    if points.sigma is not None and points.sigma.min() <= 0:
        raise DataError(
            f"Sigma must be above zero, but {counted(int((points.sigma <= 0).sum()), 'row')} "
            f"hold as little as {points.sigma.min():g}. Give each row's standard deviation."
        )
    if points.x_sigma is not None and points.x_sigma.min() < 0:
        raise DataError(f"--x-sigma cannot be negative, but it is {points.x_sigma.min():g}.")
    if noise != "binomial" and points.trials is not None:
        raise ConfigError("--trials belongs to --noise binomial. Add that, or leave it out.")
    return _as_shares(points) if noise == "binomial" else points


def _as_shares(points: Points) -> Points:
    """y as the share of its trials. It may have come as their count."""
    y, trials = points.y, points.trials
    if trials is None and not np.isin(y, (0, 1)).all():
        raise DataError(
            "--noise binomial needs each row's number of trials, unless y is only 0 and 1. "
            "Give --trials a column or a number."
        )
    trials = np.ones(len(y)) if trials is None else trials
    if trials.min() < 1:
        raise DataError(f"--trials must be at least 1, but it goes down to {trials.min():g}.")
    is_share = y.max() <= 1 and ((y % 1).any() or trials.max() == 1)
    shares = y if is_share else y / trials
    for row in np.flatnonzero((shares < 0) | (shares > 1) | ((y % 1 != 0) & (not is_share)))[:1]:
        raise DataError(
            f"A row has {y[row]:g} successes in {trials[row]:g} trials. y must be a whole count "
            "from 0 to the trials, or a share from 0 to 1."
        )
    return replace(points, y=shares, trials=trials)


def _within(rows: Rows, text: str) -> Rows:
    ends = text.split(".." if ".." in text else ":")
    if len(ends) != 2:
        raise ConfigError(
            f"--range takes LOW:HIGH, such as 0:10 or 5:, but it is '{text}'. "
            "Between times of day, write LOW..HIGH."
        )
    x = rows.columns["x"]
    kept = np.ones(len(x), dtype=bool)
    for end, inside in zip(ends, (np.greater_equal, np.less_equal), strict=True):
        if end.strip():
            kept &= inside(x, typed_x(end, "--range", x.dtype.kind == "M", rows.timezone))
    if not kept.any():
        span = f"{np.fmin.reduce(x)} to {np.fmax.reduce(x)}"
        raise DataError(f"No row lies in --range {text}: x runs from {span}.")
    return rows.where(kept)


def typed_x(text: str, flag: str, dated: bool, timezone: str | None) -> Axis:
    """One value of x from the command line. A date with no zone is in that of the data."""
    try:
        if not dated:
            return np.array(float(text))
        import pandas as pd

        moment = pd.to_datetime(text.strip(), format="ISO8601")
        if moment.tz is None:
            moment = moment.tz_localize(timezone, ambiguous=True, nonexistent="shift_forward")
        return np.array(moment.to_datetime64(), dtype="datetime64[us]")
    except ValueError:
        wanted = "a date, such as 2024-01-31" if dated else "a number"
        raise ConfigError(f"{flag} needs {wanted}, but it has '{text}'.") from None


def _clock(x: Axis, timezone: str | None) -> Clock | None:
    if x.dtype.kind != "M":
        return None
    origin = x.min().astype("datetime64[us]").item().isoformat()
    return Clock(origin, "seconds" if np.ptp(x) < SHORT_SPAN else "days", timezone)


def as_numbers(column: Axis, clock: Clock | None) -> Floats:
    if column.dtype.kind != "M":
        return column
    if clock is None:
        raise DataError("These are dates, but the fit's x is numbers. Give numbers.")
    return clock.numbers(column)
