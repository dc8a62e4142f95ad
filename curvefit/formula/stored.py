"""Use a stored fit: evaluate it at its own points or at new x, or draw it again."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Floats
from curvefit.data.ingest.columns import choose_columns
from curvefit.data.ingest.spacing import find_spacing
from curvefit.data.tables import Table
from curvefit.errors import ConfigError, DataError
from curvefit.formula.points import as_numbers
from curvefit.formula.prediction import bands, predictors
from curvefit.formula.results import MODEL, Clock, Labels, StoredFit, load_fit
from curvefit.formula.table import open_table, typed_x
from curvefit.progress import Monitor
from curvefit.runs.folder import Run
from curvefit.text import counted, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# As for a forecast.
DEFAULT_LEVEL = 90.0
MAX_ROWS = 10_000_000
Place = tuple[str, dict[str, Floats]]
"""A curve's id, and the columns at which to evaluate it."""


def fit_figure(run: Run, ids: Sequence[str] = ()) -> "Figure":
    from curvefit.formula.drawing import draw_fit

    return draw_fit(_opened(run), ids)


def predict_fit(
    run: Run,
    data: object | None,
    at: Sequence[Any],
    steps: int | None,
    level: float | None,
    flags: Mapping[str, Any],
    monitor: Monitor | None = None,
) -> pd.DataFrame:
    """At the x in `data`, or `at`, or `steps` past the end; or else at the fitted points."""
    if (data is not None) + bool(at) + (steps is not None) > 1:
        raise ConfigError("Give new x in one way only: --data, --at or --steps.")
    stored, monitor = _opened(run), monitor or Monitor()
    if failed := [key for key, fit in stored.record.fits.items() if not fit.converged]:
        monitor.note(f"The fit of {listed(failed[:5])} did not converge. Do not rely on it.")
    if data is not None:
        table = open_table(data, {"id": stored.record.labels.id, **flags})
        places = _from_table(stored, table, flags, monitor)
    elif at:
        x = _typed(at, stored.record.labels.clock)
        places = ((key, _only_x(stored, x)) for key in stored.curves)
    elif steps:
        places = _past_the_end(stored, steps)
    else:
        places = ((key, stored.points[key].columns) for key in stored.curves)
    frame = _frame(stored, list(places), level or DEFAULT_LEVEL)
    if undefined := int((~np.isfinite(frame["prediction"])).sum()):
        monitor.note(f"The formula has no finite value in {counted(undefined, 'row')}.")
    return frame


def _opened(run: Run) -> StoredFit:
    stored = load_fit(run)
    # Evaluating one row shows whether each formula, its values and its columns belong together.
    with run.reading(MODEL):
        for key in stored.record.fits:
            first = stored.points[key].rows(slice(1))
            bands(stored.curves[key], first.columns, stored.record.level)
    return stored


def fitted_rows(stored: StoredFit) -> pd.DataFrame:
    """What `predictions.csv` holds."""
    places = [(key, stored.points[key].columns) for key in stored.curves]
    frame = _frame(stored, places, stored.record.level)
    actual = np.concatenate([stored.points[key].y for key in stored.curves])
    frame.insert(frame.shape[1] - 3, "actual", actual)
    return frame


def _frame(stored: StoredFit, places: list[Place], level: float) -> pd.DataFrame:
    labels = stored.record.labels
    found = [bands(stored.curves[key], columns, level) for key, columns in places]
    x = np.concatenate([columns["x"] for _, columns in places])
    lower, upper = np.hstack([one.prediction for one in found])
    centre = np.concatenate([one.centre for one in found])
    frame = pd.DataFrame(
        {"x": _shown(x, labels.clock), "prediction": centre, "lower": lower, "upper": upper}
    )
    if labels.id is not None:
        counts = [len(one.centre) for one in found]
        frame.insert(0, "id", pd.Index([key for key, _ in places]).repeat(counts))
    return frame


def _shown(x: Floats, clock: Clock | None) -> Any:
    if clock is None:
        return x
    dates = pd.DatetimeIndex(clock.dates(x))
    return dates.tz_localize("UTC").tz_convert(clock.timezone) if clock.timezone else dates


def _typed(at: Sequence[Any], clock: Clock | None) -> Floats:
    texts = (text for one in at for text in str(one).split(","))
    zone = clock.timezone if clock else None
    return as_numbers(np.array([typed_x(one, "--at", bool(clock), zone) for one in texts]), clock)


def _further(stored: StoredFit) -> list[str]:
    """The predictors other than x."""
    names = predictors(next(iter(stored.curves.values())))
    return [name for name in names if name not in ("x", stored.record.labels.x)]


def _only_x(stored: StoredFit, x: Floats) -> dict[str, Floats]:
    if further := _further(stored):
        raise ConfigError(f"The formula also needs {listed(further)}. Give a file with --data.")
    return {"x": x, stored.record.labels.x: x}


def _past_the_end(stored: StoredFit, steps: int) -> Iterator[Place]:
    if steps * len(stored.curves) > MAX_ROWS:
        raise ConfigError(f"That is more than {MAX_ROWS:,} rows. Ask for fewer --steps.")
    clock = stored.record.labels.clock
    for key in stored.curves:
        x = np.unique(stored.points[key].columns["x"])
        if len(x) < 2:
            raise DataError(f"{key} has one value of x, and so no step. Use --at.")
        yield key, _only_x(stored, _continued(x, steps, clock))


def _continued(x: Floats, steps: int, clock: Clock | None) -> Floats:
    """By x's own step, which may be a month or a working day, or else by its median gap."""
    axis = clock.dates(x) if clock else x
    if spacing := find_spacing(axis, np.array([0]), clock.timezone if clock else None):
        return as_numbers(spacing.step.after(axis, steps), clock)
    return x[-1] + np.median(np.diff(x)) * np.arange(1, steps + 1)


def _from_table(
    stored: StoredFit, table: Table, flags: Mapping[str, Any], monitor: Monitor
) -> Iterator[Place]:
    labels = stored.record.labels
    id_ = flags.get("id", labels.id if labels.id in table.names else None)
    id_name = None if id_ is None or labels.id is None else table.column(id_, "--id")
    further = {name: table.column(name, "the formula") for name in _further(stored)}
    x = _new_x(table, labels, flags.get("x"), [id_name, *further.values()])
    if labels.clock and x.dtype.kind != "M":
        raise DataError(f"The fit's x is dates, but {table.name} has numbers. Choose with --x.")
    columns = dict.fromkeys(("x", labels.x), as_numbers(x, labels.clock))
    columns |= {name: table.numbers(column) for name, column in further.items()}
    for note in table.notes:
        monitor.note(note)
    if id_name is None:
        yield from ((key, columns) for key in stored.curves)
        return
    ids = table.text(id_name)
    for key, rows in ids.groupby(ids, sort=False).indices.items():
        if key not in stored.curves:
            raise DataError(f"{table.name} has the id '{key}', which has no fit. Leave it out.")
        yield key, {name: column[rows] for name, column in columns.items()}


def _new_x(table: Table, labels: Labels, flag: str | None, taken: list[str | None]) -> Axis:
    spare = [name for name in table.names if name not in taken]
    if flag is not None:
        return table.axis(table.column(flag, "--x"))
    if labels.x in spare or len(spare) == 1:
        return table.axis(labels.x if labels.x in spare else spare[0])
    name = choose_columns(table, inputs=list(filter(None, taken))).x
    return np.arange(len(table), dtype=float) if name is None else table.axis(name)
