"""The inputs that are known ahead, for the steps after the end of each series."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.data.ingest.columns import ROW_NUMBERS, Columns, joined_ids
from curvefit.data.ingest.drivers import read_drivers
from curvefit.data.ingest.points import Observations, points_of
from curvefit.data.ingest.resampling import aggregated
from curvefit.data.ingest.spacing import STRAY
from curvefit.data.notes import abridged, in_file, quoted, written
from curvefit.data.series import ID_SEPARATOR, Dataset, Series
from curvefit.data.steps import Step
from curvefit.data.tables import Table
from curvefit.errors import ConfigError, DataError
from curvefit.text import counted


def known_ahead(dataset: Dataset, steps: int, flag: str = "--steps") -> list[Floats]:
    """For each series, its known inputs over the next `steps`: `(steps, known inputs)`.

    `flag` asks for fewer steps, and is empty where none does.
    """
    futures = []
    for one in dataset.series:
        values = np.full((steps, len(dataset.known_names)), np.nan)
        if one.future is not None:
            values[: len(one.future)] = one.future[:steps]
        if len(holes := np.argwhere(np.isnan(values))):
            row, column = holes[0]
            whose = f" of {quoted(one.id)}" if dataset.id_name else ""
            when = written(dataset.step.after(one.x, row + 1)[row:], dataset.step.timezone)
            raise DataError(
                f"The forecast needs {abridged(_known_columns(dataset))} for the next "
                f"{counted(steps, 'step')}, but has no "
                f"{quoted(dataset.column_of(dataset.known_names[column]))}{whose} for {when}, step "
                f"{row + 1} of {steps}. Give it with --future FILE, beside its {dataset.x_name}, "
                f"or in rows with no {dataset.y_name} at the end of the data"
                f"{f', or try {flag} {row}' if row and flag else ''}."
            )
        futures.append(values)
    return futures


def planned_steps(dataset: Dataset) -> int:
    """How far the plan reaches for every series."""
    return min(0 if one.future is None else len(one.future) for one in dataset.series)


def without_discontinued(dataset: Dataset) -> Dataset:
    """A series with no plan for its next step is `left_out`, if it ended before most with one."""
    ends = sorted(one.x[-1] for one in dataset.series if has_plan(one))
    if not ends:
        return dataset
    usual_end, zone = ends[(len(ends) - 1) // 2], dataset.step.timezone
    reasons = {
        one.id: f"Its rows end at {written(one.x[-1:], zone)}, before the others', and it has no "
        f"plan for {abridged(_known_columns(dataset))} after that."
        for one in dataset.series
        if one.x[-1] < usual_end and not has_plan(one)
    }
    series = tuple(one for one in dataset.series if one.id not in reasons)
    return replace(dataset, series=series, left_out=dataset.left_out | reasons)


def has_plan(series: Series) -> bool:
    """Whether any known input of its next step is given."""
    return series.future is not None and not np.isnan(series.future[:1]).all()


def with_future(dataset: Dataset, table: Table, resampled: bool = False) -> Dataset:
    """`dataset` with the future that `table` plans, in place of any that it had.

    Rows are matched by x and id. A table with only some id columns, or none, serves every series
    that agrees with it. Where the data had no x, the future is the rows after the table's last y.
    Only a series that ended before the others may be absent, and then has no plan.
    """
    if not dataset.known_names:
        raise ConfigError("There are no --known inputs, so leave --future out.")
    numbered = dataset.x_name == ROW_NUMBERS and not table.find(ROW_NUMBERS)
    x_name = None if numbered else table.column(dataset.x_name, "x")
    found = {at: name for at, one in enumerate(dataset.id_columns) if (name := table.find(one))}
    drivers = read_drivers(table, _known_columns(dataset), dataset.categories)
    columns = Columns(x_name, (), joined_ids(table, list(found.values())))
    points = _on_clock(points_of(table, columns, list(drivers.values())), table, dataset, x_name)
    if resampled:
        points = aggregated(points, dataset.step, ["mean"] * len(drivers))
    spans, values = points.spans(), np.column_stack(points.values)
    _note_second_plans(points, values, dataset, table)
    y_name, end = table.find(dataset.y_name), max(one.x[-1] for one in dataset.series)

    def planned(one: Series) -> Series:
        key = ID_SEPARATOR.join(dataset.parts(one.id)[at] for at in found)
        if (span := spans.get(key)) is None:
            if one.x[-1] < end or one.id in dataset.stopped:
                return replace(one, future=None)
            raise DataError(f"{table.name} has no rows for the id {quoted(one.id)}. Add them.")
        x = points.x[span]
        if numbered:
            past = ~np.isnan(table.numbers(y_name)[points.rows[span]]) if y_name else False
            x = x + one.x[-1] - np.max(x, where=past, initial=-1)
        wanted = dataset.step.after(one.x, int((x > one.x[-1]).sum()))
        future = _nearest(wanted, x, values[span], dataset.step) if len(wanted) else None
        return replace(one, future=future)

    series = tuple(map(planned, dataset.series))
    # A plan at the end of the data has had its notes.
    notes = in_file(table.name, (one for one in table.notes if one not in dataset.notes))
    return replace(dataset, series=series, notes=(*dataset.notes, *notes))


def _note_second_plans(
    points: Observations, values: Floats, dataset: Dataset, table: Table
) -> None:
    again = np.flatnonzero(points.repeats & (points.x > min(one.x[-1] for one in dataset.series)))
    same = np.isclose(values[again], values[again - 1], rtol=0, atol=0, equal_nan=True).all(axis=1)
    if len(other := again[~same]):
        table.add_note(
            f"Not used: {counted(len(other), 'row')} with other values for an x that is planned "
            f"already. The first is {table.places[points.rows[other].min()]}."
        )


def _known_columns(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(map(dataset.column_of, dataset.known_names)))


def _on_clock(
    points: Observations, table: Table, dataset: Dataset, x_name: str | None
) -> Observations:
    """Dates with no time zone are in that of the data."""
    step = dataset.step
    if (points.x.dtype.kind == "M") != (step.size is None):
        raise DataError(
            f"Column {quoted(x_name)} of {table.name} should hold "
            f"{'numbers' if step.size else 'dates'}, as it does in {dataset.name}."
        )
    return points if points.timezone else replace(points, x=step.utc(points.x))


def _nearest(wanted: Axis, x: Axis, values: Floats, step: Step) -> Floats:
    """The values of the row nearest each `wanted` x. NaN where that is further than rounding."""
    if step.size is None:
        x, wanted = [(one - wanted[0]) / np.timedelta64(1, "s") for one in (x, wanted)]
    nearest = np.searchsorted((x[1:] + x[:-1]) / 2, wanted)
    close = np.abs(x[nearest] - wanted) <= STRAY * step.span
    return np.where(close[:, None], values[nearest], np.nan)
