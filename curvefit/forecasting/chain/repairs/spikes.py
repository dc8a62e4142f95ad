"""Isolated spikes and typos, and last rows that could be either a spike or a shift."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from curvefit.data.arrays import Bools, Floats
from curvefit.data.series import Series
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.repairs.baseline import LEVEL_ROWS, Baseline, noise, running_median
from curvefit.forecasting.chain.repairs.repair import Repair, runs

# In standard deviations, for a long series. A short one knows its own less well, and needs more.
THRESHOLD, SHORT = 5.0, 15
# A tail can look heavy by chance. Whatever it looks like, a departure is far if it is this many
# times any other, and as large as a fall to this share of the usual value.
LEAD, GROSS = 2.0, 0.5
LONGEST_SPIKE = 3
# A value this many times any other is a typo, whatever the noise.
TYPO = 5
# The rows on each side by which a lively stretch is told from a calm one.
SURROUNDINGS = 12
# A peak has recurred where another is at least this share of its height.
ALIKE = 0.5
# Shares of a year by which a feast moves: Thanksgiving by a week, Easter by five.
NEAR, EASTER = 0.022, 0.1


def threshold(rows: int) -> float:
    return THRESHOLD * (1 + SHORT / rows)


def outlying(y: Floats, baseline: Baseline) -> Bools:
    """The rows of `(series, rows)` that lie far from their neighbours."""
    residuals = baseline.flat - baseline.level
    far = np.abs(residuals) > _bound(residuals, baseline)[:, None]
    largest = np.sort(y)[:, -10:]
    typo = (largest[:, 0] > 0) & (largest[:, -1] > TYPO * largest[:, -2])
    # Among zeros there is no usual level, and only a typo stands out.
    far[(y == 0).mean(axis=1) > 0.5] = False
    return far | (typo[:, None] & (y == largest[:, -1:]))


def leaping(baseline: Baseline) -> Bools:
    """`(series, LONGEST_SPIKE)`: whether the last 1, 2 or 3 rows all left the level before them."""
    flat = baseline.flat
    earlier = np.stack([flat[:, :-3], flat[:, 1:-2], flat[:, 2:-1]])
    levels = earlier.sum(axis=0) - earlier.min(axis=0) - earlier.max(axis=0)
    leaps = flat[:, 3:] - levels
    recent = np.median(np.abs(leaps[:, -2 * SURROUNDINGS :]), axis=1) * 1.48
    bound = np.maximum(_bound(leaps, baseline), threshold(flat.shape[1]) * recent)

    def left(count: int) -> Bools:
        # The three rows before may be a spike themselves, and the last ones only the way back.
        wider = np.median(flat[:, -count - LEVEL_ROWS : -count], axis=1)
        tails = flat[:, None, -count:] - np.column_stack([levels[:, -count], wider])[..., None]
        return np.maximum(tails.min(axis=(1, 2)), -tails.max(axis=(1, 2))) > bound

    return np.column_stack([left(count) for count in range(1, LONGEST_SPIKE + 1)])


def find_spikes(
    series: Series, baseline: Baseline, far: Bools, leaps: Bools, periods: Periods
) -> list[Repair]:
    """Of one series. `far` and `leaps` are its rows of `outlying` and `leaping`."""
    flat, level, rows = baseline.flat, baseline.level.copy(), len(series)
    tail = rows - int(np.max(np.flatnonzero(leaps) + 1, initial=far[-1] and _is_typo(series, -1)))
    if tail < rows:
        level[tail:] = np.median(flat[tail - 3 : tail])
    residuals = flat - level
    inside = runs((far & series.observed)[:tail])
    stretches = [one for one in inside if _isolated(series, flat, residuals, *one)]
    if tail < rows and series.observed[tail:].all():
        stretches.append(np.array([tail, rows]))
    peaks = [start + int(np.argmax(np.abs(residuals[start:stop]))) for start, stop in stretches]

    found, expected, log = [], baseline.restored(level), bool(baseline.log)
    for (start, stop), peak in zip(stretches, peaks, strict=True):
        typo = _is_typo(series, peak)
        if recurs(residuals, peak, periods) or _regular(peaks, peak):
            continue
        if _moved(residuals, baseline.pattern, peak, periods):
            continue
        if _unverifiable(peak, rows, periods) and not typo:
            continue
        if stop < rows:
            for row in range(start, stop):
                found.append(
                    Repair.of("spike", series.x[[row]], series.y[row], expected[row], log=log)
                )
            continue
        actual = series.y[start:].mean()
        lasts = actual and not typo and (stop - start == LONGEST_SPIKE or wanders(flat[:start]))
        found.append(
            Repair.of(
                "shift" if lasts else "spike",
                series.x[start:],
                actual,
                expected[start:].mean(),
                log=log,
                doubtful=True,
            )
        )
    return found


def wanders(flat: Floats) -> bool:
    """Whether changes last, as a random walk's do. Those of noise are undone by the next row."""
    return bool(np.median(np.abs(flat[2:] - flat[:-2])) > 1.3 * np.median(np.abs(np.diff(flat))))


def alike_a_season_away(values: Floats, row: int, lag: float, reach: int) -> bool:
    """Whether `values` come near their height at `row` within `reach` rows of `lag` rows away."""
    shares = maximum_filter1d(values / values[row], 2 * reach + 1)
    others = [other for other in (row - round(lag), row + round(lag)) if 0 <= other < len(values)]
    return bool(lag > reach + LONGEST_SPIKE and (shares[others] >= ALIKE).any())


def _bound(departures: Floats, baseline: Baseline) -> Floats:
    """For each series. `departures` are those of its last rows."""
    sizes, bar = np.abs(departures), threshold(departures.shape[1])
    runner_up, largest = np.partition(sizes, -2)[:, -2], sizes.argmax(axis=1) - sizes.shape[1]
    expected = (baseline.level + baseline.pattern)[np.arange(len(sizes)), largest]
    gross = np.where(baseline.log, -np.log(GROSS), GROSS * np.abs(expected))
    alone = np.maximum(LEAD * runner_up * bar / THRESHOLD, gross)
    return np.maximum(np.minimum(bar * noise(departures), alone), bar * baseline.least_noise)


def _is_typo(series: Series, row: int) -> bool:
    sizes = np.abs(series.y)
    return bool(sizes[row] > TYPO * np.quantile(sizes, 0.9))


def _isolated(series: Series, flat: Floats, residuals: Floats, start: int, stop: int) -> bool:
    """A spike comes or goes at once, both sides lie well away, and its surroundings are calm."""
    peak = start + int(np.argmax(np.abs(residuals[start:stop])))
    if stop - start > LONGEST_SPIKE or stop == len(flat):
        return False
    if start == 0:
        return _is_typo(series, peak)
    beside = np.clip([[start - 1, stop], [start - 2, stop + 1]], 0, len(flat) - 1)
    falls = (flat[peak] - flat[beside]) / residuals[peak]
    around = np.abs(residuals[max(start - SURROUNDINGS, 0) : stop + SURROUNDINGS])
    calm = abs(residuals[peak]) > THRESHOLD * np.quantile(around, 0.75)
    return bool(calm and falls[0].max() > ALIKE and falls.max(axis=0).min() > ALIKE)


def recurs(residuals: Floats, peak: int, periods: Periods) -> bool:
    """Whether a like peak comes a season before or after, or on a feast of another year."""
    year = periods.year
    if any(alike_a_season_away(residuals, peak, lag, 0) for lag in (periods.main, *periods.others)):
        return True
    if not year:
        return False
    # Easter moves by whole weeks, and so by whole rows where a row is a week or longer.
    week, reach = year / 52.18, round(EASTER * year)
    feasts = [round(week) * weeks for weeks in range(50, 56)] if week > 1.5 else []
    near = round(NEAR * year) if feasts else reach
    lags = [(year, near), *((lag, 0) for lag in feasts)]
    return any(alike_a_season_away(residuals, peak, *lag) for lag in lags)


def _moved(residuals: Floats, pattern: Floats, peak: int, periods: Periods) -> bool:
    """Whether a yearly peak came early or late, as Christmas week and Easter do.

    Its usual row then lacks what the season has there, and a row nearby has it.
    """
    if periods.main != round(periods.year):
        return False
    reach = round(EASTER * periods.year)
    near = np.arange(max(peak - reach, 0), min(peak + reach + 1, len(residuals)))
    other = near[np.argmin(residuals[near] / residuals[peak])]
    pair, season = [peak, other], pattern - running_median(pattern, LEVEL_ROWS)
    offsets = residuals[other] / residuals[peak] <= -ALIKE
    return bool(offsets and (season[pair] / residuals[pair] <= -ALIKE).any())


def _regular(peaks: list[int], peak: int) -> bool:
    """Whether `peak` is one of four or more that follow each other at even distances."""
    gaps, place = np.diff(peaks), peaks.index(peak)
    fours = (gaps[first : first + 3] for first in range(max(place - 3, 0), place + 1))
    return any(len(three) == 3 and np.ptp(three) <= 0.08 * three.mean() for three in fours)


def _unverifiable(peak: int, rows: int, periods: Periods) -> bool:
    """A month or quarter that has come only once may peak every year."""
    return 0 < periods.year <= 12 and peak < periods.year and peak + periods.year >= rows
