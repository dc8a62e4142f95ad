"""Where a series adds nothing to a sum: on its closing days, and once it has stopped."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from curvefit.data.arrays import Axis, Bools, Ints
from curvefit.data.features.schedules import is_open
from curvefit.data.series import Dataset, Series


def as_given(dataset: Dataset, series: Series) -> Series:
    """Without the zeros that continue it, if it has stopped."""
    zeros = dataset.stopped.get(series.id)
    return series.head(len(series) - zeros) if zeros else series


def closed_rows(dataset: Dataset, series: Series) -> Bools:
    """The rows that were filled in, but at which there was nothing to record."""
    return ~series.observed & ~is_open(as_given(dataset, series), dataset.step, series.x)


def open_ahead(dataset: Dataset, steps: int) -> tuple[Axis, Bools]:
    """The x of each series' next `steps`, and whether it is open then: both `(series, steps)`."""
    ahead = {index: x for which, x in next_steps(dataset, steps) for index in which}
    x = np.stack([ahead[index] for index in range(len(dataset.series))])
    pairs = zip(dataset.series, x, strict=True)
    return x, np.stack([is_open(one, dataset.step, own) for one, own in pairs])


def next_steps(dataset: Dataset, steps: int) -> Iterator[tuple[Ints, Axis]]:
    """Groups of series that end alike, each with its next `steps` values of x."""
    groups = defaultdict(list)
    for index, one in enumerate(dataset.series):
        groups[one.x[-3:].tobytes()].append(index)
    for which in groups.values():
        yield np.array(which), dataset.step.after(dataset.series[which[0]].x, steps)
