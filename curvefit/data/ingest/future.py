"""The inputs that are known ahead, for the steps after the end of each series."""

from collections.abc import Sequence

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.data.ingest.columns import ROW_NUMBERS, Columns
from curvefit.data.ingest.grid import written
from curvefit.data.ingest.notes import quoted
from curvefit.data.ingest.points import points_of
from curvefit.data.ingest.spacing import STRAY
from curvefit.data.series import Dataset
from curvefit.data.steps import Step
from curvefit.data.tables import Table
from curvefit.errors import DataError


def future_inputs(table: Table, dataset: Dataset, names: Sequence[str], count: int) -> list[Floats]:
    """For each series, the columns `names` over the `count` steps after it: `(count, names)`.

    Rows are matched by x and id, and a table with no id column serves every series alike. Where
    the data had no x, the future is the rows after the table's last y.
    """
    inputs = tuple(table.column(name, "the inputs known ahead") for name in names)
    numbered = dataset.x_name == ROW_NUMBERS and not table.find(ROW_NUMBERS)
    x_name = None if numbered else table.column(dataset.x_name, "x")
    id_name = table.find(dataset.id_name) if dataset.id_name else None
    y_name = table.find(dataset.y_name)
    points = points_of(table, Columns(x_name, (), id_name), inputs)
    step, spans, values = dataset.step, points.spans(), np.column_stack(points.values)
    if (points.x.dtype.kind == "M") != (step.size is None):
        raise DataError(
            f"Column {quoted(x_name)} of {table.name} should hold "
            f"{'numbers' if step.size else 'dates'}, as it does in {dataset.name}."
        )
    x = points.x if points.timezone else step.utc(points.x)
    futures = []
    for one in dataset.series:
        span = (spans.get(one.id) or spans.get(one.id.rpartition("/")[0])) if id_name else spans[""]
        if span is None:
            raise DataError(f"{table.name} has no rows for the id {quoted(one.id)}. Add them.")
        wanted, given = step.after(one.x, count), x[span]
        if numbered:
            past = ~np.isnan(table.numbers(y_name)[points.rows[span]]) if y_name else False
            given = given + one.x[-1] - np.max(given, where=past, initial=-1)
        found = _at(wanted, given, values[span], step)
        if len(holes := np.argwhere(np.isnan(found))):
            row, column = holes[0]
            whose = f" of {quoted(one.id)}" if id_name else ""
            raise DataError(
                f"{table.name} has no {quoted(inputs[column])}{whose} for "
                f"{written(wanted[row:], step.timezone)}, step {row + 1} of {count}. "
                "Add it, or forecast fewer --steps."
            )
        futures.append(found)
    return futures


def _at(wanted: Axis, x: Axis, values: Floats, step: Step) -> Floats:
    """The values of the row nearest each `wanted` x. NaN where that is further than rounding."""
    if step.size is None:
        x, wanted = [(one - wanted[0]) / np.timedelta64(1, "s") for one in (x, wanted)]
    nearest = np.searchsorted((x[1:] + x[:-1]) / 2, wanted)
    close = np.abs(x[nearest] - wanted) <= STRAY * step.span
    return np.where(close[:, None], values[nearest], np.nan)
