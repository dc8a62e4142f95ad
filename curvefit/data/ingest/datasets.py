"""From a table to evenly stepped series, whose holes are filled from the past alone."""

from collections.abc import Sequence

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.ingest.columns import ROW_NUMBERS, Columns, choose_columns
from curvefit.data.ingest.grid import on_grid
from curvefit.data.ingest.notes import counted, listed, quoted
from curvefit.data.ingest.points import Points, points_of
from curvefit.data.ingest.wide import as_long
from curvefit.data.series import Dataset, Series
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig


def dataset_from(table: Table, config: DataConfig) -> Dataset:
    """A series for each id and y column, from its first value to its last."""
    table = as_long(table, config)
    features = tuple(table.column(one, "--feature") for one in config.feature)
    known = tuple(table.column(one, "--known") for one in config.known)
    inputs = features + known
    columns = choose_columns(table, config.x, config.y, config.id, inputs)
    points, step = on_grid(points_of(table, columns, columns.y + inputs), table, config.resample)
    series = _series(points, columns, inputs, table)
    several = len(columns.y) > 1
    return Dataset(
        tuple(series),
        step,
        table.name,
        columns.x or ROW_NUMBERS,
        "value" if several else columns.y[0],
        columns.id or ("series" if several else None),
        features,
        known,
        table.notes,
    )


def _series(points: Points, columns: Columns, inputs: Sequence[str], table: Table) -> list[Series]:
    count = len(columns.y)
    features = np.empty((len(points.x), len(inputs)))
    for at, (name, values) in enumerate(zip(inputs, points.values[count:], strict=True)):
        features[:, at] = _input(values, points, name, table)
    series, empty, trimmed = [], [], []
    for name, values in zip(columns.y, points.values, strict=False):
        observed = ~np.isnan(values)
        y = _carried_forward(values)
        for own, span in points.spans().items():
            id = f"{own}/{name}" if own and count > 1 else own or name
            seen = observed[span]
            if not seen.any():
                empty.append(quoted(id))
                continue
            rows = slice(span.start + int(seen.argmax()), span.stop - int(seen[::-1].argmax()))
            trimmed += [points.rows[span.start : rows.start], points.rows[rows.stop : span.stop]]
            series.append(Series(id, points.x[rows], y[rows], observed[rows], features[rows]))
    if not series:
        raise DataError(f"{table.name} has no value of {listed(empty)}. Choose another --y.")
    if empty:
        table.add_note(f"Left out {counted(len(empty), 'series')} with no value: {listed(empty)}.")
    _note_holes(series, np.concatenate(trimmed), table)
    return series


def _note_holes(series: Sequence[Series], trimmed: np.ndarray, table: Table) -> None:
    if len(rows := trimmed[trimmed >= 0]):
        table.add_note(
            f"Left out {counted(len(rows), 'empty point')} before the first value of a series "
            f"or after its last. The first is on {table.places[rows.min()]}."
        )
    if holes := sum(len(one) - int(np.count_nonzero(one.observed)) for one in series):
        table.add_note(
            f"Filled {counted(holes, 'missing point')} with the value before. "
            "Filled points are neither learned nor scored."
        )


def _carried_forward(values: Floats) -> Floats:
    missing = np.isnan(values)
    if not missing.any():
        return values
    return values[np.maximum.accumulate(np.where(missing, 0, np.arange(len(values))))]


def _input(values: Floats, points: Points, name: str, table: Table) -> Floats:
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
