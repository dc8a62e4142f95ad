"""The seasons that the chain works with, found in a way that a spike or a shift cannot upset."""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.features.seasons import USUAL_SEASONS
from curvefit.data.series import Dataset

SAMPLE_SERIES, SAMPLE_ROWS = 16, 4096
# With fewer cycles, the median of a phase cannot tell its odd value from its usual one.
FEWEST_CYCLES = 3
# A longer period must leave changes this much smaller than a shorter one does.
GAIN = 0.95
# A year of more rows than this does not repeat row by row: its weekdays move.
LONGEST_YEAR = 53


@dataclass(frozen=True)
class Periods:
    """In rows. `main` is 1 where there is no season, and `year` 0 where x is no date.

    `seasons` are those to fit beside any effect. `others` are the further lengths after which a
    peak may recur.
    """

    main: int = 1
    others: tuple[int, ...] = ()
    year: float = 0.0
    seasons: tuple[int, ...] = ()

    def within(self, rows: int) -> int:
        """`main`, or 1 where so few rows hold too few of its cycles."""
        return self.main if rows >= FEWEST_CYCLES * self.main else 1


def find_periods(history: Dataset, seasons: tuple[int, ...]) -> Periods:
    """Of `seasons` and the calendar's, the one after which the changes repeat best."""
    calendar = history.step.calendar_seasons()
    year = max(calendar, default=0.0)
    known = sorted({*seasons, *map(round, calendar)} - {1})
    sample = history.series[:: -(-len(history.series) // SAMPLE_SERIES)]
    curves = [np.trim_zeros(one.y, "f")[-SAMPLE_ROWS:] for one in sample]
    changes = [np.diff(np.log(y) if (y > 0).all() else y) for y in curves]
    chance = 1.5 / np.sqrt(sum(map(len, changes)) + 1)
    main, least = 1, 1.0
    tried = known if history.step.frequency else sorted({*known, *USUAL_SEASONS})
    for period in (one for one in tried if FEWEST_CYCLES * one <= max(map(len, curves))):
        share = float(np.mean([_unrepeated(one, period) for one in changes]))
        # A season that was found before needs only not to be denied.
        bar = GAIN * least if main > 1 else 1 + chance if period in seasons else GAIN - chance
        if share < bar and not LONGEST_YEAR < period == round(year):
            main, least = period, min(share, 1)
    # A day and a week cost few columns, and a driver may well keep to them.
    fitted = {main, *seasons, *(round(one) for one in calendar if one < year)} - {1}
    return Periods(main, tuple(one for one in known if one != main), year, tuple(sorted(fitted)))


def _unrepeated(changes: Floats, period: int) -> float:
    """About 1 where `changes` do not repeat after `period` rows, and 0 where they do exactly."""
    if len(changes) + 1 < max(FEWEST_CYCLES * period, 8):
        return 1.0
    before = _typical(changes - np.median(changes))
    return _typical(changes[period:] - changes[:-period]) / (np.sqrt(2) * before) if before else 1.0


def _typical(values: Floats) -> float:
    """The mean size, with the few largest cut down to the next."""
    sizes = np.sort(np.abs(values))
    return float(
        np.minimum(sizes, sizes[-1 - min(max(4, len(sizes) // 20), len(sizes) // 3)]).mean()
    )
