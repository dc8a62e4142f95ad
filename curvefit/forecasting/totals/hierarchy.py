"""The totals that several id columns make: `north/*` over `north/3`, and `*/*` over all."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.alignment import continued_to, padded_to, rows_of
from curvefit.data.arrays import Axis, Bools, Floats
from curvefit.data.features.schedules import is_open
from curvefit.data.ingest.future import has_plan
from curvefit.data.series import ID_SEPARATOR, Dataset, Series
from curvefit.errors import ConfigError, DataError
from curvefit.forecasting.totals.closures import closed_rows
from curvefit.settings.schema import DataConfig
from curvefit.text import counted, some

ALL = "*"
# A series that ends no more than this before the others is late in reporting, and has not stopped.
LATE_ROWS = 3
# A total counts as observed while filled points make up no more than this share of it.
FILLED_SHARE = 0.1
# An item that never sold still gives its inputs to the rows that no other item has.
LEAST_WEIGHT = 1e-9


def with_totals(dataset: Dataset, config: DataConfig) -> Dataset:
    """The series, brought to one end, and after them a total for each id's leading cells."""
    _require_hierarchy(dataset, config)
    axis = _shared_axis(dataset)
    dataset = _to_one_end(dataset, axis)
    closed = {one.id: closed_rows(dataset, one) for one in dataset.series}
    members = defaultdict(list)
    for depth in range(len(dataset.id_columns) - 1, -1, -1):
        for one in dataset.series:
            members[total_over(dataset.parts(one.id), depth)].append(one)
    totals = [_total(ID_SEPARATOR.join(cells), own, axis, closed) for cells, own in members.items()]
    odd = {ID_SEPARATOR.join(cells): cells for cells in members if ID_SEPARATOR in "".join(cells)}
    return replace(dataset, series=(*dataset.series, *totals), id_parts=dataset.id_parts | odd)


def without_totals(dataset: Dataset) -> Dataset:
    """Of a dataset that `with_totals` made."""
    bottom = [one for one in dataset.series if ALL not in dataset.parts(one.id)]
    return replace(dataset, series=tuple(bottom))


def total_over(cells: Sequence[str], depth: int) -> tuple[str, ...]:
    """The cells of the total that keeps the first `depth` of `cells`."""
    return (*cells[:depth], *[ALL] * (len(cells) - depth))


def _require_hierarchy(dataset: Dataset, config: DataConfig) -> None:
    if dataset.id_name is None:
        raise ConfigError(
            f"--totals adds series up, and {dataset.name} has one. Name the columns that tell "
            "its series apart, the widest first, as in --id area --id item."
        )
    low, high = config.limits or (None, None)
    if low or high is not None:
        raise ConfigError(
            "--limits would bound the totals as it does each series. With --totals, "
            "only a lower limit of 0 can hold for both."
        )
    if starred := [one.id for one in dataset.series if ALL in dataset.parts(one.id)]:
        raise DataError(
            f"'{ALL}' stands for a total, and {dataset.name} has the id '{starred[0]}'. "
            "Remove its rows if they are totals already, or else rename it."
        )


def _shared_axis(dataset: Dataset) -> Axis:
    """Every step from the first row of any series to the last."""
    step, last = dataset.step, max(one.x[-1] for one in dataset.series)
    first = min(dataset.series, key=lambda one: (one.x[0], -len(one)))
    axis = continued_to(first.x, last, step)
    for one in dataset.series:
        rows = rows_of(one.x[[0, -1]], axis, step)
        if (rows < 0).any() or np.ptp(rows) != len(one) - 1:
            raise DataError(
                f"'{one.id}' and '{first.id}' do not share their values of {dataset.x_name}, so "
                "they cannot be added up. Put them on the same steps with --resample."
            )
    return axis


def _to_one_end(dataset: Dataset, axis: Axis) -> Dataset:
    """Forecasts add up only if they are of the same rows."""
    ended, late, stopped = [], list[str](), dict[str, int]()
    usual_plan = _mean_plan([one for one in dataset.series if has_plan(one)])
    for one in dataset.series:
        absent = axis[int(np.argmin(np.abs(axis - one.x[-1]))) + 1 :]
        if len(absent):
            due = np.count_nonzero(is_open(one, dataset.step, absent))
            one = padded_to(one, axis[-1], dataset.step, zeros=bool(due > LATE_ROWS))
            if due > LATE_ROWS:
                # A series that has stopped needs no plan of its own.
                stopped[one.id], one = len(absent), replace(one, future=usual_plan)
            elif due:
                late.append(one.id)
        elif one.id in dataset.stopped and one.future is None:
            one = replace(one, future=usual_plan)
        ended.append(one)
    notes = {
        f"Without a value in the last {counted(LATE_ROWS, 'row')} or fewer, so held at their last "
        f"one in the totals: {some(late)}.": late,
        "Stopped before the others, so counted as 0 since, and forecast as 0: "
        f"{some(list(stopped))}.": stopped,
    }
    return replace(
        dataset,
        series=tuple(ended),
        notes=(*dataset.notes, *(note for note, ids in notes.items() if ids)),
        stopped=dataset.stopped | stopped,
    )


def _total(id_: str, members: Sequence[Series], axis: Axis, closed: Mapping[str, Bools]) -> Series:
    """A member counts from its first row, but not where it is `closed`. Where all are, so is the
    total. The inputs are weighted means of the members'."""
    rows = max(map(len, members))
    y, held, size, filled, opened = np.zeros((5, rows))
    features, present = np.zeros((2, rows, members[0].features.shape[1]))
    for one, weights in zip(members, _weights(members), strict=True):
        own, values = slice(rows - len(one), None), np.where(closed[one.id], 0, one.y)
        y[own] += values
        held[own] += one.y
        size[own] += np.abs(values)
        filled[own] += np.abs(values) * ~one.observed
        features[own] += one.features * weights
        present[own] += weights
        opened[own] += ~closed[one.id]
    y, observed = np.where(opened, y, held), (opened > 0) & (filled <= FILLED_SHARE * size)
    return Series(id_, axis[-rows:], y, observed, features / present, _mean_plan(members))


def _mean_plan(members: Sequence[Series]) -> Floats | None:
    futures = enumerate(one.future for one in members)
    plans = {place: plan for place, plan in futures if plan is not None and len(plan)}
    if not (steps := min(map(len, plans.values()), default=0)):
        return None
    stacked = np.array([plan[:steps] for plan in plans.values()])
    # The known inputs are the last columns.
    weights = _weights(members)[list(plans), None, -stacked.shape[-1] :]
    return (stacked * weights).sum(axis=0) / weights.sum(axis=0)


def _weights(members: Sequence[Series]) -> Floats:
    """`(members, inputs)`. A promotion moves a total by its item's size.

    An input that is always positive, as a price is, moves it by its change as a share.
    """
    sizes = np.array([[np.abs(one.y).mean()] for one in members])
    positive = np.all([(one.features > 0).all(axis=0) for one in members], axis=0)
    means = np.where(positive, [one.features.mean(axis=0) for one in members], 1)
    return np.maximum(sizes / (sizes.max() or 1), LEAST_WEIGHT) / means
