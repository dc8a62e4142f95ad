"""From a table to evenly stepped series, whose holes are filled from the past alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats, Ints
from curvefit.data.ingest.columns import ROW_NUMBERS, Columns, choose_columns
from curvefit.data.ingest.drivers import find_categories, read_drivers
from curvefit.data.ingest.faults import without_faulty
from curvefit.data.ingest.grid import on_grid
from curvefit.data.ingest.keys import flags_for
from curvefit.data.ingest.points import Observations, points_of
from curvefit.data.ingest.wide import as_long
from curvefit.data.notes import abridged, quoted
from curvefit.data.series import ID_SEPARATOR, Dataset, Series
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig
from curvefit.text import counted

SEVERAL_Y = "series"
"""What the id is called that tells several y columns apart."""
COUNT = "count"
"""What y is called where rows are counted."""


def dataset_from(
    table: Table, config: DataConfig, like: Dataset | None = None, lenient: bool = False
) -> Dataset:
    """A series for each id and y column, from its first value to its last.

    New data for a run keeps the categories and the schedule of the run's own, which is `like`.
    If `lenient`, a few series of many whose x cannot be used are `left_out`, and the rest go on.
    """
    table, config = as_long(table, config)
    columns, past, known = columns_of(table, config)
    categories = like.categories if like else find_categories(table, past + known)
    features, ahead = (read_drivers(table, names, categories) for names in (past, known))
    ys = targets(table, columns)
    points = points_of(table, columns, [*ys.values(), *features.values(), *ahead.values()])
    grid = partial(
        on_grid, table=table, config=config, ys=len(ys), like=like.step if like else None
    )
    (points, step), left_out = (
        without_faulty(grid, points, table) if lenient else (grid(points), {})
    )
    series = _series(points, list(ys), [*features, *ahead], len(ahead), table)
    planned = sum(len(one.future) for one in series if one.future is not None)
    if planned and planned == sum(np.isnan(values).sum() for values in ys.values()):
        for name in ys:
            table.expect_empty_cells(name)
    if not (known or like):
        _note_unused_plan(table, columns, past, points)
    id_names = table.joined.get(columns.id or "", ()) or ((columns.id,) if columns.id else ())
    dataset = Dataset(
        tuple(series),
        step,
        table.name,
        columns.x or ROW_NUMBERS,
        "value" if len(ys) > 1 else next(iter(ys)),
        columns.id or (SEVERAL_Y if len(ys) > 1 else None),
        tuple(features),
        tuple(ahead),
        table.notes,
        left_out=left_out,
        categories=categories,
        dtypes={name: table.dtype(name, as_id=True) for name in id_names}
        | ({columns.x: table.dtype(columns.x)} if columns.x else {}),
    )
    return _with_id_parts(dataset, id_names, table, list(ys))


def columns_of(table: Table, config: DataConfig) -> tuple[Columns, list[str], list[str]]:
    """x, y and the id, then the inputs known only up to now, then those known ahead."""
    past = [table.column(one, "--feature") for one in config.feature]
    known = [table.column(one, "--known") for one in config.known]
    counts = config.aggregate == COUNT
    columns = choose_columns(table, config.x, config.y, config.id, past + known, counts)
    if (config.resample or config.aggregate) and not config.ids and _names_orders(table, columns):
        table.add_note(f"Column {quoted(columns.id)} names no series. --id chooses one that does.")
        columns = replace(columns, id=None)
    return columns, past, known


def _note_unused_plan(
    table: Table, columns: Columns, past: list[str], points: Observations
) -> None:
    """Where columns go on past the last y, their author meant them to be used."""
    taken = {columns.x, columns.id, *columns.y, *past, *table.joined.get(columns.id or "", ())}
    spare = [name for name in table.names if name not in taken and table.kind(name) != "date"]
    if not spare or (valued := points.valued(len(columns.y) or 1)).all() or not valued.any():
        return
    rows = points.rows[(points.x > points.x[valued].max()) & (points.rows >= 0)]
    plan = [name for name in spare if len(rows) > 1 and _is_planned(table.text(name), rows)]
    if plan:
        table.add_note(
            f"Not used: {abridged([*map(quoted, plan)])}, with values past the last y. To follow "
            f"that plan, give {flags_for('--known', plan[:3])}."
        )


def _is_planned(cells: pd.Series, rows: Ints) -> bool:
    return cells.nunique() > 1 and bool((cells.iloc[rows] != "").all())


def _names_orders(table: Table, columns: Columns) -> bool:
    """Whether most ids have a single x, as the numbers of orders do in a ledger."""
    if not columns.id or not columns.x:
        return False
    moments = pd.Series(table.axis(columns.x)).groupby(table.text(columns.id))
    return bool((moments.min() == moments.max()).mean() > 0.5)


def targets(table: Table, columns: Columns) -> dict[str, Floats]:
    """The y columns by name or, where there is none, a 1 for each row."""
    return {name: table.numbers(name) for name in columns.y} or {COUNT: np.ones(len(table))}


def _with_id_parts(
    dataset: Dataset, names: tuple[str, ...], table: Table, ys: list[str]
) -> Dataset:
    """Where several columns make the ids, say which. One may be the name of the y column."""
    endings = [(y,) for y in ys] if len(ys) > 1 else [()]
    every = names + (SEVERAL_Y,) * (len(ys) > 1)
    if len(every) < 2:
        return dataset
    parts = (one + ending for one in table.distinct(names) for ending in endings)
    odd = {ID_SEPARATOR.join(one): one for one in parts if ID_SEPARATOR in "".join(one)}
    return replace(dataset, id_names=every, id_parts=odd)


def _series(
    points: Observations, ys: Sequence[str], inputs: Sequence[str], known: int, table: Table
) -> list[Series]:
    """The last `known` of the `inputs` are known ahead."""
    given = np.column_stack(points.values[len(ys) :]) if inputs else np.empty((len(points.x), 0))
    features = np.empty_like(given)
    for at, name in enumerate(inputs):
        features[:, at] = _filled_input(given[:, at], points, name, table)
    series, empty, trimmed, holes = [], [], [np.empty(0, int)], 0
    for name, values in zip(ys, points.values, strict=False):
        observed = ~np.isnan(values)
        whole = observed.all()
        y = values if whole else _carried_forward(values)
        for own, span in points.spans().items():
            id = f"{own}{ID_SEPARATOR}{name}" if own and len(ys) > 1 else own or name
            rows, future = span, None
            if not whole:
                if not len(seen := span.start + np.flatnonzero(observed[span])):
                    empty.append(quoted(id))
                    continue
                rows = slice(seen[0], seen[-1] + 1)
                holes += rows.stop - rows.start - len(seen)
                trimmed.append(points.rows[span.start : rows.start])
                if known and rows.stop < span.stop:
                    future = given[rows.stop : span.stop, -known:]
                else:
                    trimmed.append(points.rows[rows.stop : span.stop])
            x = points.x[rows]
            series.append(Series(id, x, y[rows], observed[rows], features[rows], future))
    if not series:
        raise DataError(f"{table.name} has no value of {abridged(empty)}. Choose another --y.")
    if empty:
        table.add_note(
            f"Left out {counted(len(empty), 'series')} with no value: {abridged(empty)}."
        )
    _note_holes(int(holes), np.concatenate(trimmed), table)
    return series


def _note_holes(holes: int, trimmed: np.ndarray, table: Table) -> None:
    if len(rows := trimmed[trimmed >= 0]):
        table.add_note(
            f"Left out {counted(len(rows), 'empty point')} before the first value of a series "
            f"or after its last. The first is on {table.places[rows.min()]}."
        )
    if holes:
        table.add_note(
            f"Filled {counted(holes, 'missing point')} with the value before. "
            "Filled points are neither learned nor scored."
        )


def _carried_forward(values: Floats) -> Floats:
    missing = np.isnan(values)
    if not missing.any():
        return values
    return values[np.maximum.accumulate(np.where(missing, 0, np.arange(len(values))))]


def _filled_input(values: Floats, points: Observations, name: str, table: Table) -> Floats:
    """Filled from the past of its own series. Before its first value it has none, and is 0."""
    if np.isnan(values).all():
        raise DataError(f"Column {quoted(name)} of {table.name} has no value. Leave it out.")
    values = values.copy()
    late = points.starts[np.isnan(values[points.starts])]
    if len(late):
        table.add_note(
            f"Column {quoted(name)} counts as 0 before its first value, in "
            f"{counted(len(late), 'series')}. The first begins on "
            f"{table.places[points.rows[late[0]]]}."
        )
    values[late] = 0
    return _carried_forward(values)
