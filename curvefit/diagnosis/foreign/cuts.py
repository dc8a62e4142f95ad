"""Which columns of a series or a table a model may take, and which it may forecast.

Shapes alone do not settle that: `(batch, 4)` is a window of one curve, or a regression's columns.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.ingest.opening import open_data, open_table
from curvefit.data.series import Dataset
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.runs.datasets import SERIES
from curvefit.settings.schema import DataConfig
from curvefit.text import listed

# A target that was not named is sought among so many columns.
MOST_CANDIDATES = 16


@dataclass(frozen=True)
class OpenedData:
    """Data as series and as a table, as far as it can be read as each. `problem` says why not."""

    config: DataConfig
    dataset: Dataset | None
    table: Table | None = None
    problem: DataError | None = None


@dataclass(frozen=True)
class Cut:
    """`inputs` and `targets` are `(rows, columns)`. A regression has a window of 0 `steps`.

    `pasts` gives each target's column among the inputs, and `series` each row's series.
    """

    name: str
    inputs: Floats
    targets: Floats
    target_names: Sequence[str]
    pasts: Sequence[int | None]
    series: Ints
    steps: int
    notes: tuple[str, ...]
    curve: bool = False
    unlikely: bool = False


def open_source(data: object, config: DataConfig) -> OpenedData:
    path = Path(data) if isinstance(data, str | PathLike) and data != "-" else None
    if path and (path.name == SERIES or not path.is_file() or path.suffix in (".yaml", ".yml")):
        return OpenedData(config, open_data(data, config))
    table = open_table(data, config)
    try:
        return OpenedData(config, dataset_from(table, config), table)
    except DataError as problem:
        return OpenedData(config, None, table, problem)


def cuts(source: OpenedData, shape: tuple[int, ...], outputs: int) -> Iterator[Cut]:
    """For an input of `shape` and so many output values, the likeliest first."""
    size, window = math.prod(shape), source.config.window
    one_axis = size in shape
    if source.dataset and (one_axis or shape[-1] == 1) and window in (None, size):
        yield _of_curve(source.dataset, size)
    if source.table is None:
        return
    if one_axis and window is None:
        yield from _regressions(source.table, source.config, size, outputs)
    steps = window or size // shape[-1]
    if size > steps and size % steps == 0 and (one_axis or size == steps * shape[-1]):
        yield from _windows(source.table, source.config, steps, size // steps)


def numeric_columns(table: Table, config: DataConfig) -> list[str]:
    ids = [table.column(one, "--id") for one in config.ids]
    return [name for name in table.names if table.kind(name) == "number" and name not in ids]


def _of_curve(dataset: Dataset, steps: int) -> Cut:
    values = np.concatenate([one.y for one in dataset.series])[:, None]
    series = np.repeat(np.arange(len(dataset.series)), [len(one) for one in dataset.series])
    return Cut(dataset.name, values, values, [""], [0], series, steps, dataset.notes, curve=True)


def _regressions(table: Table, config: DataConfig, width: int, outputs: int) -> Iterator[Cut]:
    numbers, x = numeric_columns(table, config), _named(table, config, "x")
    unnamed = [name for name in numbers if name not in (*x, *_named(table, config, "feature"))]
    targets = _named(table, config, "y") or unnamed[-outputs:]
    others = unnamed[:-1][:MOST_CANDIDATES] if outputs == 1 and not config.y else []
    for chosen in targets, *([name] for name in others):
        for inputs in _inputs(table, config, width, chosen, with_targets=False):
            cut = _of_columns(table, config, inputs, chosen, 0)
            yield replace(cut, unlikely=chosen is not targets)


def _windows(table: Table, config: DataConfig, steps: int, width: int) -> Iterator[Cut]:
    targets = _named(table, config, "y")
    for inputs in _inputs(table, config, width, targets, with_targets=True):
        singles = [[name] for name in inputs[::-1][:MOST_CANDIDATES]]
        for chosen in [targets] if targets else [inputs, *singles]:
            yield _of_columns(table, config, inputs, chosen, steps)


def _inputs(
    table: Table, config: DataConfig, width: int, targets: list[str], with_targets: bool
) -> list[list[str]]:
    """The first set of `width` columns that makes sense, in the table's order and as named."""
    numbers, features = numeric_columns(table, config), _named(table, config, "feature")
    counts = [name for name in numbers[:1] if np.all(np.diff(table.numbers(name)) > 0)]
    x = {*(_named(table, config, "x") or counts)}
    pool = {*features, *x, *targets} if features else {*numbers}
    options = [pool - x, pool] * with_targets + [pool - x - {*targets}, pool - {*targets}]
    if not with_targets and not features:
        options.append(x - {*targets})
    chosen = next((one for one in options if len(one) == width), ())
    in_table = [name for name in table.names if name in chosen]
    named = [name for name in dict.fromkeys(features) if name in chosen]
    rest = [name for name in in_table if name not in named]
    orders = (in_table, rest + named, named + rest) if rest else (named, in_table)
    return [order for n, order in enumerate(orders) if order and order not in orders[:n]]


def _named(table: Table, config: DataConfig, key: str) -> list[str]:
    given = getattr(config, key)
    selectors = given if isinstance(given, tuple) else () if given in (None, "none") else (given,)
    return [table.column(one, f"--{key}") for one in selectors]


def _of_columns(
    table: Table, config: DataConfig, inputs: list[str], targets: list[str], steps: int
) -> Cut:
    x, y = (np.column_stack([table.numbers(one) for one in names]) for names in (inputs, targets))
    ids = [table.text(table.column(one, "--id")).cat.codes for one in config.ids]
    series = (
        np.unique(ids, axis=1, return_inverse=True)[1].ravel() if ids else np.zeros(len(x), int)
    )
    order = np.argsort(series, kind="stable")
    taken, given = (listed([f"'{one}'" for one in names]) for names in (inputs, targets))
    ordered = ", in that order," * (len(inputs) > 1)
    note = f"Took {taken}{ordered} for the model's inputs, and {given} for its targets."
    pasts = [inputs.index(one) if steps and one in inputs else None for one in targets]
    names = [f"'{one}'" * (len(targets) > 1) for one in targets]
    notes = (f"{note} --feature and --y choose others.",)
    return Cut(table.name, x[order], y[order], names, pasts, series[order], steps, notes)
