"""Seasons and a window, chosen from the training rows.

A season of p rows is tested on what a moving average of p rows leaves. In that remainder a trend,
a random walk and noise are all uncorrelated with themselves p rows later, and a season is not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Series
from curvefit.data.steps import Step

# Seasons show plainly in a sample, so the search costs the same for any amount of data.
MOST_SERIES = 100
MOST_VALUES = 65_536

# Standard errors that a correlation must reach. A search of all lags needs the most, to make up
# for its many tries; the lengths that undated tables usually have need fewer; a calendar's least.
SEARCHED_SCORE, USUAL_SCORE, CALENDAR_SCORE = 3.8, 3.0, 2.0
USUAL_SEASONS = (4, 7, 12, 24, 52)
# With enough rows, correlations too weak to help a forecast would pass those tests.
# A searched lag must be clear; any other may be weak.
CLEAR, WEAK = 0.25, 0.1
# Fewer cycles than this can hardly confirm a calendar season.
FEW_CYCLES = 10
# A season's multiples repeat as well as it does, so twice the lag must correlate this much more.
DOUBLING = 0.08
# Long cycles, such as heartbeats, jitter by many rows, so a multiple may fit better by chance.
LONG_SEASON = 200
# A smaller share of the variance is rounding noise.
ROUNDING = 1e-12

SHORTEST_WINDOW, LONGEST_WINDOW = 24, 1024
# This many series give enough windows with few from each, so a window may fill more of one.
MANY_SERIES = 20


@dataclass(frozen=True)
class _Repeat:
    """How well curves repeat after `lag` rows, and the standard error of that `correlation`."""

    lag: int
    correlation: float = 0.0
    error: float = 1.0
    peak: bool = False

    def reaches(self, correlation: float, score: float) -> bool:
        fisher = np.arctanh(np.clip(self.correlation, 0, 0.999))
        return bool(self.peak and self.correlation > correlation and fisher > score * self.error)


def find_seasons(series: Sequence[Series], step: Step) -> tuple[int, ...]:
    """The main season, then any longer ones that are left once it is averaged out."""
    sample = series[:: -(-len(series) // MOST_SERIES)]
    curves = [one.y[-MOST_VALUES // len(sample) :] for one in sample]
    # Sums of the raw values could overflow.
    curves = [y / np.abs(y).max() for y in curves if len(y) and y.min() < y.max()]
    curves = [(y - y.mean()) / np.ptp(y) for y in curves if np.ptp(y)]
    if not curves:
        return ()
    calendar = step.calendar_seasons()
    usual = () if calendar else USUAL_SEASONS
    main = _calendar_season(curves, calendar)
    if not main and (searched := _searched_season(curves, usual)):
        main = _calendar_neighbour(curves, searched, calendar) or searched
    main = main or _presumed_season(curves, calendar)
    if main is None:
        return ()
    cycles = [y[len(y) % main :].reshape(-1, main).mean(axis=1) for y in curves]
    longer = [
        round(season)
        for season in calendar or [168] * (main == 24)
        if _repeat(cycles, round(season / main)).reaches(WEAK, CALENDAR_SCORE)
    ]
    return (main, *longer)


def choose_window(train_rows: Ints, horizon: int, seasons: tuple[int, ...]) -> int:
    """Two seasons or four horizons, but short enough to leave the median series many windows.

    A longer season counts if it is short or spans few horizons: a year says little of tomorrow.
    """
    main = seasons[0] if seasons else 1
    longest = max([main, *(season for season in seasons if season <= 7 * max(horizon, 24))])
    wanted = max(2 * longest, 4 * horizon, SHORTEST_WINDOW)
    room = int(np.median(train_rows)) - horizon
    share = 0.8 if len(train_rows) >= MANY_SERIES else 0.5
    window = min(wanted, max(LONGEST_WINDOW, horizon), int(share * room))
    return max(window, main if main < room else 1)


def _calendar_season(curves: list[Floats], calendar: tuple[float, ...]) -> int | None:
    repeats = (_repeat(curves, round(season)) for season in calendar)
    return next((one.lag for one in repeats if one.reaches(WEAK, CALENDAR_SCORE)), None)


def _calendar_neighbour(curves: list[Floats], lag: int, calendar: tuple[float, ...]) -> int | None:
    """A few cycles cannot tell 11 months from 12, so the calendar has the benefit of the doubt."""
    if np.median([len(y) for y in curves]) >= FEW_CYCLES * lag:
        return None
    best = _repeat(curves, lag)
    near = (round(season) for season in calendar if abs(season - lag) <= season / 11)
    floor = best.correlation - CALENDAR_SCORE * best.error
    return next((one for one in near if _repeat(curves, one).correlation > max(floor, WEAK)), None)


def _presumed_season(curves: list[Floats], calendar: tuple[float, ...]) -> int | None:
    """The calendar's shortest, where the rows are too few to confirm it and do not deny it."""
    if not calendar or (season := round(calendar[0])) > max(USUAL_SEASONS):
        return None
    cycles = np.median([len(y) for y in curves]) / season
    repeat = _repeat(curves, season)
    return season if 1 < cycles < FEW_CYCLES and repeat.correlation > -repeat.error else None


def _searched_season(curves: list[Floats], usual: tuple[int, ...]) -> int | None:
    repeats = [_repeat(curves, lag) for lag in _peaks(curves)]
    found = [
        one
        for one in repeats
        if one.reaches(CLEAR, USUAL_SCORE if one.lag in usual else SEARCHED_SCORE)
        or (one.lag in usual and one.reaches(WEAK, 2 * USUAL_SCORE))
    ]
    if not found:
        return None

    def merit(one: _Repeat) -> float:
        return one.correlation - one.error - DOUBLING * (np.log2(one.lag) - (one.lag in usual))

    best = max(found, key=merit).lag
    parts = (one.lag for one in repeats if one.lag > LONG_SEASON and one.reaches(WEAK, USUAL_SCORE))
    return next(
        (lag for lag in parts if abs(best - max(1, round(best / lag)) * lag) < lag / 20), best
    )


def _peaks(curves: list[Floats]) -> Iterator[int]:
    """The lag that repeats best in each band of lags, where it is a peak."""
    shortest = 2
    while 3 * shortest < max(map(len, curves)):
        lags = np.arange(shortest, shortest * 3 // 2)
        correlations, pairs = _correlations(curves, shortest, 5 * shortest)
        best = lags[np.argmax(correlations[lags])]
        if correlations[best] > max(0, correlations[best - 1], correlations[best + 1]):
            # A lag that is a row off is three rows off at its third multiple.
            near = lags[np.abs(lags - best) <= best // 12]
            support = (correlations * pairs)[np.outer([1, 2, 3], near)].sum(axis=0)
            yield int(near[np.argmax(support)])
        shortest += len(lags)


def _repeat(curves: list[Floats], lag: int) -> _Repeat:
    # A year of milliseconds is a lag too, and its correlations would not fit in memory.
    if not 2 <= lag < max(map(len, curves)):
        return _Repeat(lag)
    correlations, pairs = _correlations(curves, lag, lag + 2)
    if not pairs[lag + 1]:
        return _Repeat(lag)
    # Bartlett's error, were the first lobe of the correlations all the memory there is.
    lobe = correlations[1 : np.argmax(correlations <= 0)]
    error = np.sqrt((1 + 2 * lobe @ lobe) / pairs[lag])
    before, correlation, after = correlations[lag - 1 :]
    peak = correlation + error * max(1 - correlation**2, 0.1) >= max(before, after)
    return _Repeat(lag, correlation, error, peak and correlations[:lag].min() < 0)


def _correlations(curves: list[Floats], span: int, lags: int) -> tuple[Floats, Floats]:
    """By lag, over all curves less their moving average: the correlation, and its pairs of rows."""
    products, squares, pairs = np.zeros((3, lags))
    for y in curves:
        rows = len(y) - span + 1
        if rows <= span:
            continue
        sums = np.cumsum(np.append(0, y))
        rest = y[span // 2 :][:rows] - (sums[span:] - sums[:-span]) / span
        if rest.var() < ROUNDING:
            continue
        rest = (rest - rest.mean()) / rest.std()
        reach = min(lags, rows)
        size = 1 << int(rows + reach).bit_length()
        products[:reach] += np.fft.irfft(np.abs(np.fft.rfft(rest, size)) ** 2)[:reach]
        early, late = np.cumsum(rest**2)[::-1], np.cumsum(rest[::-1] ** 2)[::-1]
        squares[:reach] += np.sqrt(early * late)[:reach]
        pairs[:reach] += rows - np.arange(reach)
    return products / np.maximum(squares, ROUNDING), pairs
