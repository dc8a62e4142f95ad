"""Plans that part a driver from what it has always gone with, so that its own effect matters."""

import numpy as np

from curvefit.data.arrays import Floats

# A plan departs from the old pattern by this share of the column's range, and by this many times
# as much as any past row did.
DEPARTURE, OVER_PAST = 0.25, 2.0


def departs(columns: Floats, place: int, past: int, period: int) -> bool:
    """Whether, after the `past` rows, column `place` leaves what the others and the season say."""
    table = np.column_stack([columns, np.arange(len(columns)) / past])
    phases = np.arange(len(table)) % (period if past >= 2 * period else 1)
    sums = np.zeros((phases.max() + 1, table.shape[1]))
    np.add.at(sums, phases[:past], table[:past])
    table -= (sums / np.bincount(phases[:past])[:, None])[phases]
    own, others = table[:, place], np.delete(table, place, axis=1)
    rest = np.abs(own - others @ np.linalg.lstsq(others[:past], own[:past])[0])
    bar = max(DEPARTURE * np.ptp(columns[:past, place]), OVER_PAST * rest[:past].max())
    return bool(rest[past:].max(initial=0) > bar)
