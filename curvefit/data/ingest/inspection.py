"""How a table was read, and what is in it."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis
from curvefit.data.features.seasons import find_seasons
from curvefit.data.ingest.columns import ROW_NUMBERS, UnclearColumnsError
from curvefit.data.ingest.datasets import columns_of, dataset_from, targets
from curvefit.data.ingest.faults import UnevenError
from curvefit.data.ingest.wide import as_long
from curvefit.data.series import Dataset
from curvefit.data.steps import Step
from curvefit.data.tables import Table
from curvefit.display import Shown
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig

# Of a very wide table, only so many columns are read for their missing cells.
DESCRIBED_COLUMNS = 50


@dataclass(frozen=True)
class Extent:
    """The first and last values that are not missing. Dates are ISO text."""

    name: str
    first: float | str | None
    last: float | str | None
    missing: int


@dataclass(frozen=True)
class Detail:
    """`missing` is None where the column cannot be read without a flag."""

    name: str
    kind: str
    missing: int | None


@dataclass(frozen=True)
class Inspection(Shown):
    """What is None could not be told, and `hint` then says why. `filled` counts points of y."""

    name: str
    rows: int
    columns: tuple[str, ...]
    details: tuple[Detail, ...]
    x: Extent | None = None
    y: Extent | None = None
    id: str | None = None
    series: int | None = None
    step: str | None = None
    filled: int | None = None
    seasons: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    hint: str | None = None

    _worded_by = "curvefit.report.inspection:inspection_document"


def inspect_table(table: Table, config: DataConfig) -> Inspection:
    found = Inspection(table.name, len(table), table.names, ())
    long, config = as_long(table, config)
    try:
        found = _with_extents(found, long, config)
        dataset = dataset_from(long, config)
        found = _with_steps(_with_ends(found, dataset) if config.aggregate else found, dataset)
    except (UnclearColumnsError, UnevenError) as error:
        found = replace(found, hint=str(error))
    notes = long.notes
    details = tuple(_detail(table, name, found.id) for name in table.names[:DESCRIBED_COLUMNS])
    # Once columns are chosen, notes on the others would only distract.
    return replace(found, details=details, notes=notes if found.y else table.notes)


def inspect_dataset(dataset: Dataset) -> Inspection:
    """For data that never was a table, such as a generator's."""
    kinds = dict.fromkeys(dataset.id_columns, "text")
    kinds[dataset.x_name] = "number" if dataset.step.size else "date"
    kinds |= dict.fromkeys((dataset.y_name, *dataset.feature_names, *dataset.known_names), "number")
    details = tuple(Detail(name, kind, 0) for name, kind in kinds.items())
    rows = sum(map(len, dataset.series))
    found = Inspection(dataset.name, rows, tuple(kinds), details, notes=dataset.notes)
    return _with_steps(_with_ends(found, dataset), dataset)


def _with_ends(found: Inspection, dataset: Dataset) -> Inspection:
    """From the start of the first series to the end of the last."""
    first, last = dataset.series[0], dataset.series[-1]
    x = _extent(dataset.x_name, np.append(first.x[:1], last.x[-1:]), dataset.step.timezone)
    return replace(found, x=x, y=_extent(dataset.y_name, np.append(first.y[:1], last.y[-1:])))


def _with_extents(found: Inspection, table: Table, config: DataConfig) -> Inspection:
    """In the order of the file, except that dates run from the earliest."""
    columns, _, _ = columns_of(table, config)
    y_name, y = next(iter(targets(table, columns).items()))
    if columns.x is None:
        x = Extent(ROW_NUMBERS, 0, len(table) - 1, 0)
    else:
        axis = table.axis(columns.x)
        if axis.dtype.kind == "M" and (axis[1:] < axis[:-1]).any():
            order = np.argsort(axis, kind="stable")
            axis, y = axis[order], y[order]
        x = _extent(columns.x, axis, table.timezone(columns.x))
    return replace(found, x=x, y=_extent(y_name, y), id=columns.id)


def _with_steps(found: Inspection, dataset: Dataset) -> Inspection:
    return replace(
        found,
        id=dataset.id_name,
        series=len(dataset.series),
        step=str(dataset.step),
        filled=sum(len(one) - int(np.count_nonzero(one.observed)) for one in dataset.series),
        seasons=find_seasons(dataset.series, dataset.step),
    )


def _extent(name: str, values: Axis, timezone: str | None = None) -> Extent:
    present = ~np.isnan(values)
    missing = len(values) - int(np.count_nonzero(present))
    if missing == len(values):
        return Extent(name, None, None, missing)
    ends = values[[present.argmax(), -1 - present[::-1].argmax()]]
    if values.dtype.kind != "M":
        whole = (int(end) if end % 1 == 0 and abs(end) < 2**53 else float(end) for end in ends)
        return Extent(name, next(whole), next(whole), missing)
    dates = pd.DatetimeIndex(Step(timezone=timezone).shown(ends))
    days_only = not timezone and (values.astype("datetime64[D]") == values)[present].all()
    first, last = (
        date.isoformat().partition("T")[0] if days_only else date.isoformat() for date in dates
    )
    return Extent(name, first, last, missing)


def _detail(table: Table, name: str, id_name: str | None) -> Detail:
    kind = "text" if name in table.joined.get(id_name or "", [id_name]) else table.kind(name)
    if kind == "text":
        return Detail(name, kind, table.empty_cells(name))
    with suppress(DataError):
        values = table.axis(name) if kind == "date" else table.numbers(name)
        return Detail(name, kind, int(np.isnan(values).sum()))
    return Detail(name, kind, None)
