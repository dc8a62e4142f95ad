"""From columns as they were given to the points of each curve."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.errors import DataError
from curvefit.formula.results import Clock, Labels, Points
from curvefit.text import counted

# Dates that span less than this are counted in seconds, and others in days.
SHORT_SPAN = np.timedelta64(2, "D")


@dataclass(frozen=True)
class Rows:
    """Columns of one length, which may have gaps. `columns["x"]` may hold dates."""

    labels: Labels
    columns: dict[str, Axis]
    y: Floats
    sigma: Floats | None = None
    ids: Axis | None = None
    timezone: str | None = None

    def where(self, kept: Axis) -> "Rows":
        sigma, ids = (None if one is None else one[kept] for one in (self.sigma, self.ids))
        columns = {name: column[kept] for name, column in self.columns.items()}
        return replace(self, columns=columns, y=self.y[kept], sigma=sigma, ids=ids)


@dataclass(frozen=True)
class Curves:
    """`points` are by id. `left_out` says which rows were dropped, if any were."""

    labels: Labels
    points: dict[str, Points]
    left_out: tuple[str, ...]


def curves_of(rows: Rows) -> Curves:
    measured = [rows.y] if rows.sigma is None else [rows.y, rows.sigma]
    if any(array.dtype.kind == "M" for array in measured):
        raise DataError("y and sigma must hold numbers, not dates.")
    whole = np.logical_and.reduce([np.isfinite(one) for one in (*measured, *rows.columns.values())])
    if not whole.any():
        raise DataError(f"{rows.labels.dataset} has no row with every value that the fit needs.")
    every_id = [] if rows.ids is None else dict.fromkeys(rows.ids.tolist())
    rows = rows.where(whole)
    if rows.sigma is not None and rows.sigma.min() <= 0:
        raise DataError(
            f"Sigma must be above zero, but {counted(int((rows.sigma <= 0).sum()), 'row')} "
            f"hold as little as {rows.sigma.min():g}. Give each row's standard deviation."
        )

    clock = _clock(rows.columns["x"], rows.timezone)
    columns = {name: as_numbers(column, clock) for name, column in rows.columns.items()}
    points = Points(columns, rows.y, rows.sigma)
    by_id = {rows.labels.y: points}
    if rows.ids is not None:
        keys, which, counts = np.unique(rows.ids, return_inverse=True, return_counts=True)
        parts = np.split(np.argsort(which, kind="stable"), np.cumsum(counts)[:-1])
        members = dict(zip(keys.tolist(), parts, strict=True))
        by_id = {key: points.rows(members.get(key, slice(0))) for key in every_id}
    dropped = int((~whole).sum())
    left_out = (f"Left out {counted(dropped, 'row')} with a missing value.",) if dropped else ()
    return Curves(replace(rows.labels, clock=clock), by_id, left_out)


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
