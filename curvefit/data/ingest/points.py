"""A table's rows as points: grouped by series, and in the order of x."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Bools, Floats, Ints
from curvefit.data.ingest.columns import Columns
from curvefit.data.notes import quoted
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.text import counted


@dataclass(frozen=True)
class Observations:
    """Point `i` is row `rows[i]` of the table, and belongs to the series `ids[which[i]]`.

    `taken` is None while the points are all the table's rows, in its order.
    """

    ids: tuple[str, ...]
    which: Ints
    taken: Ints | None
    x: Axis
    values: tuple[Floats, ...]
    timezone: str | None

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self.x), dtype=np.int32) if self.taken is None else self.taken

    @cached_property
    def follows(self) -> Bools:
        """For each point but the first, whether it is in the same series as the one before."""
        return self.which[1:] == self.which[:-1]

    @cached_property
    def starts(self) -> Ints:
        return np.append(0, np.flatnonzero(~self.follows) + 1)

    @cached_property
    def rising(self) -> bool:
        """Whether x rises from each point to the next of its series."""
        return not (self.follows & (self.x[1:] <= self.x[:-1])).any()

    @property
    def repeats(self) -> Bools:
        """Whether each point has the x of the one before."""
        return np.append(False, self.follows & (self.x[1:] == self.x[:-1]))

    def valued(self, ys: int) -> Bools:
        """Whether each point has a value in any of its first `ys` columns."""
        return ~reduce(np.logical_and, map(np.isnan, self.values[:ys]))

    def ids_at(self, index: Ints | Bools) -> list[str]:
        """The series that these points belong to."""
        return [self.ids[one] for one in np.unique(self.which[index])]

    def spans(self) -> dict[str, slice]:
        """Where each series lies, by id."""
        edges = pairwise([*self.starts.tolist(), len(self.x)])
        which = self.which[self.starts].tolist()
        return {self.ids[one]: slice(*ends) for one, ends in zip(which, edges, strict=True)}

    def __getitem__(self, index: Ints | Bools) -> "Observations":
        values = tuple(one[index] for one in self.values)
        return replace(
            self, which=self.which[index], taken=self.rows[index], x=self.x[index], values=values
        )


def points_of(table: Table, columns: Columns, values: Sequence[Floats]) -> Observations:
    """`values` are columns of the table. Rows with no x or no id are left out, with a note."""
    which, ids = np.zeros(len(table), np.int8), ("",)
    if columns.id:
        coded = table.text(columns.id).array
        which, ids = coded.codes, tuple(coded.categories.tolist())
    if columns.x:
        x, timezone = table.axis(columns.x), table.timezone(columns.x)
    elif columns.id:
        x, timezone = pd.Series(which).groupby(which).cumcount().to_numpy(float), None
    else:
        x, timezone = np.arange(len(table), dtype=float), None
    points = Observations(ids, which, None, x, tuple(values), timezone)
    points = without(points, np.isnan(x), table, f"with no {quoted(columns.x)}")
    if columns.id and "" in ids:
        nameless = points.which == ids.index("")
        points = without(points, nameless, table, f"with no {quoted(columns.id)}")
    return _ordered(points, table)


def without(points: Observations, dropped: Bools, table: Table, why: str) -> Observations:
    if not dropped.any():
        return points
    if dropped.all():
        raise DataError(f"{table.name} has only rows {why}. Choose other columns.")
    table.add_note(
        f"Left out {counted(int(dropped.sum()), 'row')} {why}. "
        f"The first is {table.places[points.rows[dropped].min()]}."
    )
    return points[~dropped]


def _ordered(points: Observations, table: Table) -> Observations:
    if (points.which[1:] < points.which[:-1]).any():
        points = points[np.argsort(points.which, kind="stable")]
    if points.rising or not (falls := points.follows & (points.x[1:] < points.x[:-1])).any():
        return points
    if (points.follows & (points.x[1:] > points.x[:-1])).any():
        table.add_note(
            f"Sorted the rows, as x goes back {counted(int(falls.sum()), 'time')}. "
            f"The first is on {table.places[points.rows[1:][falls].min()]}."
        )
    else:
        table.add_note("The rows run from the last x to the first, so they were reversed.")
    return points[np.lexsort((points.x, points.which))]
