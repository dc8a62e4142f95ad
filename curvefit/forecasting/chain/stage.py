"""One step between a series as it was recorded and the series that the models forecast."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from curvefit.data.arrays import Axis, Bools, Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Panel, Windows
from curvefit.models.distribution import Distribution

Parts = dict[str, Floats]
"""Named arrays over the rows of a series, in y's units, that add up."""


class Stage:
    """A value that was learned from the rows before an origin. Series are matched by id.

    Each step changes nothing unless a stage overrides it. `windows` index the series of `dataset`,
    which holds the x and the known inputs of the rows from each origin on.
    """

    if TYPE_CHECKING:

        @property
        def kind(self) -> str:
            """A field of each stage: its name in a run's files, and its part's in `explain`."""

    def forward(self, dataset: Dataset) -> Dataset:
        """`dataset` without what the stage explains: the same rows, finite, and in y's units.

        The series go on past the rows that the stage learned from, and a later row is changed by
        its own x and known inputs alone. To hide a row, fill it and mark it unobserved.
        """
        return dataset

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        """Put back what `forward` took out of the rows from each origin on."""
        return forecast

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        """The last word on a calibrated forecast, such as its limits."""
        return forecast

    def irregular(self, dataset: Dataset, windows: Windows, horizon: int) -> Bools:
        """`(windows, horizon)`: targets of earlier origins that say nothing of the errors to come.

        They are scored, but they steer neither a blend's weights nor an interval's width.
        """
        return np.zeros((len(windows), horizon), dtype=bool)

    def explain(self, parts: Parts, dataset: Dataset) -> Parts:
        """`parts`, which sum to the lone series of `dataset` after `forward`, taken backward."""
        total, whole = np.sum([*parts.values()], axis=0), Panel(dataset.series).at(np.zeros(1, int))
        added = self.backward(Distribution(total[None]), dataset, whole).mean[0] - total
        return parts | {self.kind: added} if added.any() else parts

    def notes(self, dataset: Dataset) -> list[str]:
        """What the stage found and did."""
        return []

    def warnings(self, dataset: Dataset, windows: Windows) -> list[str]:
        """Doubts about the forecast of the rows from each origin on."""
        return []


def by_series(dataset: Dataset, windows: Windows) -> Iterator[tuple[Series, Ints]]:
    """Each series that has windows, and their places among `windows`."""
    order = np.argsort(windows.which, kind="stable")
    present, starts = np.unique(windows.which[order], return_index=True)
    for index, places in zip(present, np.split(order, starts[1:]), strict=False):
        yield dataset.series[index], places


def target_rows(series: Series, origins: Ints, horizon: int) -> Ints:
    """`(origins, horizon)`. A row past the end repeats the last."""
    return np.minimum(origins[:, None] + np.arange(horizon), len(series) - 1)


def positions(x: Axis) -> Floats:
    """x as plain numbers, which name a row in any file that holds it."""
    return (x.astype("datetime64[us]").astype(np.int64) if x.dtype.kind == "M" else x).astype(float)


def end_of(series: Series) -> float:
    """The position of the last row."""
    return float(positions(series.x[-1:])[0])


def rows_until(series: Series, end: float) -> int:
    """How many of the rows lie at or before the position `end`."""
    return int(np.searchsorted(positions(series.x), end, side="right"))


def from_first_observed(series: Series) -> Series:
    """Without the rows that stand in for those before a launch."""
    if series.observed[0]:
        return series
    rows = slice(int(np.argmax(series.observed)), None)
    return Series(
        series.id, series.x[rows], series.y[rows], series.observed[rows], series.features[rows]
    )


def hide(series: Series, rows: Bools, period: int, end: float) -> Series:
    """`series` with `rows` unobserved, each filled from the same phase of an earlier season.

    Where there is none, the next season serves, or else the median. Neither is read past `end`,
    where the rows that were learned from stop: the later ones may be the very targets.
    """
    if not rows.any() or rows.all():
        return series
    y, past = series.y.copy(), rows_until(series, end)
    usual = series.y[:past][~rows[:past]]
    for phase in np.unique(np.flatnonzero(rows) % period):
        own, hidden = y[phase::period], rows[phase::period]
        kept, wanted = np.flatnonzero(~hidden), np.flatnonzero(hidden)
        earlier = np.searchsorted(kept, wanted) - 1
        own[wanted[earlier >= 0]] = own[kept[earlier[earlier >= 0]]]
        if len(kept) and phase + period * kept[0] < past:
            own[: kept[0]] = own[kept[0]]
        elif len(usual):
            own[wanted[earlier < 0]] = np.median(usual)
    return replace(series, y=y, observed=series.observed & ~rows)


def shares_of_product(base: Floats, logs: Floats) -> Floats:
    """What the factors e^`logs` `(rows, factors)` add to `base`, shared in proportion to those."""
    total = logs.sum(axis=1)
    growth = np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0)
    return (base * growth)[:, None] * logs
