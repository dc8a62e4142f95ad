"""Shifts of level: steps that are abrupt, last, and stand out from all the series' other steps.

A step is the mean of some rows less that of as many before them. Judging it by the same series'
other steps makes no assumption about the noise, so a random walk is not taken to shift.
"""

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.data.series import Series
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.regression import background, regress
from curvefit.forecasting.chain.repairs.baseline import SEASON_CYCLES, Baseline, decomposed
from curvefit.forecasting.chain.repairs.repair import Repair
from curvefit.forecasting.chain.repairs.spikes import EASTER, alike_a_season_away, wanders

# Narrow means find a recent or a brief shift, and wide ones a small one.
WIDTHS = (4, 12)
# Each side of a step must hold this many widths, in all, for the others to give a scale.
FEWEST_WIDTHS = 6
# In root mean squares of the other steps, and as a multiple of the largest of them.
THRESHOLD, LEAD = 5.0, 1.7
# A series with more of them moves in steps by nature.
MOST_SHIFTS = 4
# The rows over which a new level must hold, where there are so many.
LASTING = 36
# With no more rows than this after it, a shift may yet prove to be a long spike.
DOUBTFUL = 5
# A shift's size is read from this many rows, or four seasons, on each side.
REACH = 200


def stepping(baseline: Baseline) -> Bools:
    """Which series of a batch have a step that is worth a closer look."""
    found = np.zeros(len(baseline.flat), dtype=bool)
    for width in _widths(baseline.flat):
        sizes = np.abs(steps_of(baseline.flat, width))[:, width : 1 - width]
        usual = np.maximum(1.48 * np.median(sizes, axis=1), baseline.least_noise)
        found |= sizes.max(axis=1) > THRESHOLD * usual
    return found


def find_shifts(series: Series, baseline: Baseline, flat: Floats, periods: Periods) -> list[Repair]:
    """`flat` is the baseline's, without its spikes."""
    found: dict[int, float] = {}
    flat, y = flat.copy(), baseline.restored(flat)
    for width in _widths(flat):
        steps = steps_of(flat, width)
        starts = [
            _start(flat, peak, width)
            for peak in _outstanding(steps, series.observed, width, float(baseline.least_noise))
            if not recurs_yearly(steps, peak, periods)
        ]
        starts = [one for one in starts if series.observed[one : one + WIDTHS[0]].any()]
        starts = sorted({one for one in starts if all(abs(one - row) > width for row in found)})
        starts = _apart(starts, steps)
        # Each shift bounds the levels beside it, so dropping one may unseat its neighbour.
        while (sizes := _sizes(flat, starts)) and not all(sizes):
            starts = [start for start, size in zip(starts, sizes, strict=True) if size]
        for start, size in zip(starts, sizes, strict=True):
            if not _echoes(start, size, found, baseline.pattern, periods.within(len(flat))):
                found[start] = size
                flat[:start] += size

    if not found:
        return []
    # A shift leaks into the slope and the season, so its size is read again with most of it gone.
    values = flat + baseline.pattern
    for start in found:
        more = _remaining_step(values, series.observed, start, periods)
        found[start] += more
        values[:start] += more
    baseline = decomposed(values[None], periods.within(len(flat)), bool(baseline.log))[0]
    shifts, after = [], baseline.flat
    for start, size in sorted(found.items(), reverse=True):
        rows = slice(start, start + max(periods.main, WIDTHS[0]))
        actual, expected = (baseline.restored(after - one)[rows].mean() for one in (0, size))
        after = after - size
        room = min(abs(start - other) for other in (0, *found, len(y)) if other != start)
        scaled = _scales_season(y[start - room : start + room], periods.main, actual, expected)
        log = bool(baseline.log) if scaled is None else scaled
        traits = {"log": log, "doubtful": len(flat) - start <= DOUBTFUL}
        x = series.x[start : start + DOUBTFUL]
        shifts.append(Repair.of("shift", x, actual, expected, **traits))
    return shifts


def _scales_season(y: Floats, period: int, actual: float, expected: float) -> bool | None:
    """Whether the swings change by a shift's factor in the middle of `y`. None with no whole cycle.

    The baseline's own form follows the noise, which may add where the season multiplies.
    """
    middle = len(y) // 2
    rows = min(middle // period, SEASON_CYCLES) * period
    if period == 1 or rows < WIDTHS[-1] or min(actual, expected) <= 0:
        return None
    sides = y[middle - rows : middle + rows].reshape(2, rows).T
    line = np.vander(np.arange(rows), 2)
    before, after = np.std(sides - line @ np.linalg.lstsq(line, sides)[0], axis=0)
    # Past halfway, in logs, from no change to the whole factor.
    return bool((after - before * np.sqrt(actual / expected)) * (actual - expected) > 0)


def _remaining_step(values: Floats, observed: Bools, start: int, periods: Periods) -> float:
    """By regression, which leans on many rows of a steady series and on few of one that wanders."""
    reach = max(REACH, 4 * periods.main)
    rows = np.arange(max(start - reach, 0), min(start + reach, len(values)))
    if observed[rows].mean() < 0.5 or not (scale := np.ptp(values[rows])):
        return 0.0
    nuisance = np.hstack([*background(len(rows), periods).values()])
    step = (rows >= start)[:, None] * 1.0
    fit = regress(values[rows] / scale, observed[rows], nuisance, step, robust=False)
    return float(fit.coefficients[-1] * scale)


def _widths(flat: Floats) -> list[int]:
    return [width for width in WIDTHS if flat.shape[-1] >= FEWEST_WIDTHS * width]


def steps_of(flat: Floats, width: int) -> Floats:
    """At each row, along the last axis. Zero where a side is too short."""
    sums = np.cumsum(np.insert(flat - flat[..., :1], 0, 0, axis=-1), axis=-1)
    means = (sums[..., width:] - sums[..., :-width]) / width
    steps = np.zeros_like(flat)
    steps[..., width : 1 - width] = means[..., width:] - means[..., :-width]
    return steps


def _outstanding(steps: Floats, observed: Bools, width: int, least: float) -> list[int]:
    """The rows of the most steps that all stand out from the rest."""
    sizes, rows = np.abs(steps), np.arange(len(steps))
    rest = (rows >= width) & (rows <= len(rows) - width)
    peaks: list[int] = []
    count = 0
    for _ in range(MOST_SHIFTS):
        peaks.append(peak := int(np.argmax(sizes * rest)))
        rest &= np.abs(rows - peak) >= width
        # Rows that were filled in do not move, and would make any real step stand out.
        others = sizes[rest & observed]
        if len(others) < 2 * width:
            break
        bar = THRESHOLD * (1 + 2 * width / len(others)) * np.sqrt(np.mean(others**2))
        if sizes[peak] > max(bar, LEAD * sizes[rest].max(), THRESHOLD * least):
            count = len(peaks)
    return peaks[:count]


def _start(flat: Floats, peak: int, width: int) -> int:
    """The row near `peak` at which two levels fit best."""
    near = flat[peak - width : peak + width]
    before = np.arange(1, len(near))
    drops = np.cumsum(near - near.mean())[:-1] ** 2 / (before * before[::-1])
    return int(np.clip(peak - width + 1 + np.argmax(drops), WIDTHS[0], len(flat) - 2))


def _apart(starts: list[int], steps: Floats) -> list[int]:
    """Of starts with too few rows between them to be a level, that of the largest step."""
    kept: list[int] = []
    for start in sorted(starts, key=lambda row: -abs(steps[row])):
        if all(abs(start - other) >= WIDTHS[0] for other in kept):
            kept.append(start)
    return sorted(kept)


def _sizes(flat: Floats, starts: list[int]) -> list[float]:
    """Zero for a step that is gradual, or does not last."""
    width = 2 if wanders(flat) else WIDTHS[-1]
    edges, sizes = [0, *starts, len(flat)], []
    for previous, start, following in zip(edges, starts, edges[2:], strict=False):
        before, after = flat[previous:start][::-1], flat[start:following]
        size = after[:width].mean() - before[:width].mean()
        at_once = after[:2].mean() - before[:2].mean()
        later = np.median(after[:LASTING]) - np.median(before[:LASTING])
        holds = min(at_once * np.sign(size), later * np.sign(size)) > 0.6 * abs(size)
        # A dip that has only just ended has no second step yet.
        if following == len(flat) and len(after) <= LASTING:
            holds &= (after[-2:].mean() - before[:width].mean()) * np.sign(size) > 0.3 * abs(size)
        sizes.append(float(size if holds else 0))
    return sizes


def _echoes(start: int, size: float, found: dict[int, float], pattern: Floats, period: int) -> bool:
    """A shift may change the season's swing, and the old swing then shows as smaller steps."""
    follows = any(0 < start - row <= period and abs(size) < abs(found[row]) / 2 for row in found)
    return bool(follows and abs(size) < np.ptp(pattern[max(start - period, 0) : start]))


def recurs_yearly(steps: Floats, peak: int, periods: Periods) -> bool:
    """School holidays start and end at about the same time each year."""
    lags: list[tuple[float, int]] = [(lag, 1) for lag in periods.others if lag > WIDTHS[-1]]
    lags += [(periods.year, round(EASTER * periods.year / 2))] if periods.year > 4 else []
    return any(alike_a_season_away(steps, peak, *lag) for lag in lags)
