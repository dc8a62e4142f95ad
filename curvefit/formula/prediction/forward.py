"""A stored fit's curves at their own points, or at new x."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Floats
from curvefit.data.ingest.columns import NO_X, ROW_NUMBERS, joined_ids, several
from curvefit.data.ingest.spacing import find_spacing
from curvefit.data.tables import Table
from curvefit.errors import ConfigError, DataError
from curvefit.formula.prediction.bands import bands, predictors
from curvefit.formula.reading.points import as_numbers, typed_x
from curvefit.formula.reading.table import open_table
from curvefit.formula.results import Clock, Labels, Points, StoredFit
from curvefit.formula.storage import load_fit
from curvefit.progress import Monitor
from curvefit.runs.folder import Run
from curvefit.settings.schema import Reading
from curvefit.text import counted, listed

# As for a forecast.
DEFAULT_LEVEL = 90.0
MAX_ROWS = 10_000_000
Place = tuple[str, Points]
"""A curve's id, and the rows at which to evaluate it. Their y is not used."""


def predict_fit(
    run: Run,
    data: object | None,
    at: Sequence[Any],
    steps: int | None,
    level: float | None,
    flags: Mapping[str, Any],
    monitor: Monitor | None = None,
    quantiles: Sequence[float] = (),
) -> pd.DataFrame:
    """At the x in `data`, or `at`, or `steps` past the end; or else at the fitted points."""
    if (data is not None) + bool(len(at)) + (steps is not None) > 1:
        raise ConfigError("Give new x in one way only: --data, --at or --steps.")
    monitor = monitor or Monitor()
    stored = opened_to_predict(run, monitor)
    if data is not None:
        is_flat = not isinstance(data, str | PathLike) and np.asarray(data).ndim == 1
        data = {"x": data} if is_flat else data
        places = _from_table(stored, table_for(stored, data, flags), flags, monitor)
    elif len(at):
        x = _typed(at, stored.record.labels.clock)
        places = ((key, Points(only_x(stored, key, x), x)) for key in stored.curves)
    elif steps:
        places = _past_the_end(stored, steps)
    else:
        places = iter(stored.points.items())
    frame = _frame(stored, list(places), level or DEFAULT_LEVEL, quantiles)
    if undefined := int((~np.isfinite(frame["prediction"])).sum()):
        monitor.note(f"The formula has no finite value in {counted(undefined, 'row')}.")
    return frame


def opened_to_predict(run: Run, monitor: Monitor) -> StoredFit:
    stored = load_fit(run)
    if failed := [key for key, fit in stored.record.fits.items() if not fit.converged]:
        monitor.note(f"The fit of {listed(failed[:5])} did not converge. Do not rely on it.")
    return stored


def fitted_rows(stored: StoredFit) -> pd.DataFrame:
    """What `predictions.csv` holds."""
    frame = _frame(stored, list(stored.points.items()), stored.record.level)
    actual = np.concatenate([points.y for points in stored.points.values()])
    frame.insert(frame.shape[1] - 3, "actual", actual)
    return frame


def _frame(
    stored: StoredFit, places: list[Place], level: float, quantiles: Sequence[float] = ()
) -> pd.DataFrame:
    def lines(level: float) -> Floats:
        found = [bands(stored.curves[key], rows.columns, level, rows) for key, rows in places]
        return np.hstack([[one.centre, *one.prediction] for one in found])

    x = shown_x(
        np.concatenate([rows.columns["x"] for _, rows in places]), stored.record.labels.clock
    )
    frame = pd.DataFrame(
        {"x": x, **dict(zip(("prediction", "lower", "upper"), lines(level), strict=True))}
    )
    for percent in quantiles:
        frame[f"q{percent:g}"] = lines(abs(2 * percent - 100))[(percent != 50) + (percent > 50)]
    if stored.has_ids:
        counts = [len(rows.y) for _, rows in places]
        frame.insert(0, "id", pd.Index([key for key, _ in places]).repeat(counts))
    return frame


def shown_x(x: Floats, clock: Clock | None) -> Any:
    if clock is None:
        return x
    dates = pd.DatetimeIndex(clock.dates(x))
    return dates.tz_localize("UTC").tz_convert(clock.timezone) if clock.timezone else dates


def _typed(at: Sequence[Any], clock: Clock | None) -> Floats:
    texts = (text for one in at for text in str(one).split(","))
    zone = clock.timezone if clock else None
    return as_numbers(np.array([typed_x(one, "--at", bool(clock), zone) for one in texts]), clock)


def further_predictors(stored: StoredFit) -> list[str]:
    """The predictors other than x."""
    names = (name for curve in stored.curves.values() for name in predictors(curve))
    return [name for name in dict.fromkeys(names) if name not in ("x", stored.record.labels.x)]


def only_x(stored: StoredFit, key: str, x: Floats) -> dict[str, Floats]:
    """The columns at `x`. Another predictor will do if it is steady along this curve."""
    if (columns := stored.along_x(key, x)) is None:
        raise ConfigError(
            f"The formula also needs {listed(further_predictors(stored))}. Give a file with --data."
        )
    return columns


def _past_the_end(stored: StoredFit, steps: int) -> Iterator[Place]:
    if steps * len(stored.curves) > MAX_ROWS:
        raise ConfigError(f"That is more than {MAX_ROWS:,} rows. Ask for fewer --steps.")
    clock = stored.record.labels.clock
    for key in stored.curves:
        x = np.unique(stored.points[key].columns["x"])
        if len(x) < 2:
            raise DataError(f"{key} has one value of x, and so no step. Use --at.")
        later = _continued(x, steps, clock)
        yield key, Points(only_x(stored, key, later), later)


def _continued(x: Floats, steps: int, clock: Clock | None) -> Floats:
    """By x's own step, which may be a month or a working day, or else by its median gap."""
    axis = clock.dates(x) if clock else x
    if spacing := find_spacing(axis, np.array([0]), clock.timezone if clock else None):
        return as_numbers(spacing.step.after(axis, steps), clock)
    return x[-1] + np.median(np.diff(x)) * np.arange(1, steps + 1)


def table_for(stored: StoredFit, data: object, flags: Mapping[str, Any]) -> Table:
    reading = Reading(**{key: flags[key] for key in Reading.model_fields if key in flags})
    return open_table(data, reading, several(flags.get("id", stored.record.labels.id)))


def id_columns(stored: StoredFit, table: Table, flags: Mapping[str, Any]) -> list[str]:
    """The columns of `table` that say which curve each row is for."""
    if not stored.has_ids:
        return []
    if given := several(flags.get("id")):
        return [table.column(one, "--id") for one in given]
    label = stored.record.labels.id or "id"
    options = ([label], label.split("/"), ["id"])
    return next((names for names in options if set(names) <= set(table.names)), [])


def rows_by_curve(stored: StoredFit, table: Table, ids: list[str]) -> Iterator[tuple[str, Any]]:
    """With no `ids`, every row is for every curve."""
    if not ids:
        yield from ((key, slice(None)) for key in stored.curves)
        return
    cells = table.text(joined_ids(table, ids) or "")
    for key, rows in cells.groupby(cells, sort=False).indices.items():
        own = [key] if key in stored.curves else stored.curves_of(key)
        if not own:
            raise DataError(f"{table.name} has the id '{key}', which has no fit. Leave it out.")
        yield from ((name, rows) for name in own)


def _from_table(
    stored: StoredFit, table: Table, flags: Mapping[str, Any], monitor: Monitor
) -> Iterator[Place]:
    labels, ids = stored.record.labels, id_columns(stored, table, flags)
    further = {name: table.column(name, "the formula") for name in further_predictors(stored)}
    sigma = labels.sigma if labels.sigma in table.names else None
    x = _new_x(table, labels, flags.get("x"), [*ids, *further.values(), sigma])
    if labels.clock and x.dtype.kind != "M":
        raise DataError(f"The fit's x is dates, but {table.name} has numbers. Choose with --x.")
    columns = dict.fromkeys(("x", labels.x), as_numbers(x, labels.clock))
    columns |= {name: table.numbers(column) for name, column in further.items()}
    points = Points(columns, columns["x"], table.numbers(sigma) if sigma else None)
    for note in table.notes:
        monitor.note(note)
    yield from ((key, points.rows(rows)) for key, rows in rows_by_curve(stored, table, ids))


def _new_x(table: Table, labels: Labels, flag: str | None, taken: list[str | None]) -> Axis:
    """The fit's own x by its name. Another stands in only if it is called x, or one has no name."""
    spare = [name for name in table.names if name not in taken]
    if flag not in (None, NO_X):
        return table.axis(table.column(str(flag), "--x"))
    found = [name for name in map(table.find, (labels.x, "x")) if name in spare]
    if not found and spare and (spare[0] in table.unnamed or (len(spare) == 1 and labels.unnamed)):
        found = spare[:1]
    if found and flag is None:
        return table.axis(str(found[0]))
    if flag == NO_X or labels.x == ROW_NUMBERS:
        return np.arange(len(table), dtype=float)
    return table.axis(table.column(labels.x, "the fit's x (--x names another)"))
