"""The warnings that a forecast or a training can earn. Each is a sentence, or None."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY, Step
from curvefit.forecasting.preparation import named
from curvefit.scoring.metrics import Errors
from curvefit.text import counted, interval_held, number, percent

# Coverage is far from its level when it is off by the first, or by the second where that is more
# than chance: this many standard errors.
FAR_OFF, OFF, STANDARD_ERRORS = 0.2, 0.05, 2.5
# The baseline did better when the MAE and the RMSE are both the first times its own, or the MAE the
# second, unless it is more biased by the third: an expected value has a larger MAE than a guess of
# zero, and is no worse for it.
BEATEN, CLEARLY_BEATEN, LOPSIDED = 1.02, 1.25, 0.1
# Squared errors below this share of the variation, and errors below it of a constant, are rounding.
EXACT = 1e-6
# A recent stretch is unlike the rest when it changes this many times as much as the usual
# stretch and as the liveliest one, or as little. It takes some stretches to know what is usual.
OVER_USUAL, OVER_LIVELIEST, FEWEST_STRETCHES = 3.0, 1.5, 5
# The rows of a stretch, and the stretches that count as recent.
SHORTEST_STRETCH, MOST_RECENT = 4, 4
# A forecast may pass the history's range by this many times that range, and by more the further
# it reaches: twice as fast as the history moved.
PLAUSIBLE, PLAUSIBLE_PACE = 1.0, 2.0
# Gaps look like steps with no sale where there are so many, and they take this share of the rows
# of counts that come down to 1 or 2, or the larger share of amounts whose deviation is a third of
# their mean.
FEWEST_GAPS, ABSENT_COUNTS, ABSENT_AMOUNTS = 4, 0.05, 0.1
SMALL_COUNT, LUMPY = 2, 0.35
# Returns can make a few rows zero or less even there: up to this share of the gaps' rows.
NETTED = 0.1


@dataclass(frozen=True)
class Doubt:
    """A warning about the `series` of a mask. `reason` says it in a table's cell."""

    warning: str
    series: Bools
    reason: str


def about_series(dataset: Dataset, forecast: Floats, unlike: Ints) -> list[Doubt]:
    """The gravest first. `unlike` comes from `unlike_rows`."""
    found = (
        implausible(dataset, forecast),
        zeros_left_out(dataset),
        recent_past_differs(dataset, unlike),
    )
    return [doubt for doubt in found if doubt]


def coverage_is_off(errors: Errors | None, level: float, evidence: float) -> str | None:
    """`evidence` is what the scored values are worth in independent errors."""
    if errors is None or errors.coverage is None or _is_exact(errors):
        return None
    share = level / 100
    chance = STANDARD_ERRORS * np.sqrt(share * (1 - share) / max(evidence, 1))
    if abs(errors.coverage - share) <= min(FAR_OFF, max(OFF, chance)):
        return None
    held = interval_held(level, errors.coverage, "the values it was tried on")
    if errors.coverage < share:
        return f"{held}, so expect more of the future outside it than its level says."
    return f"{held}, so it may be wider than it need be."


def baseline_did_better(errors: Errors | None, baseline: Errors | None, season: int) -> str | None:
    if not errors or not baseline or errors.mae is None or baseline.mae is None:
        return None
    squares_agree = (errors.rmse or 0) > BEATEN * (baseline.rmse or 0)
    if not squares_agree and abs(baseline.bias or 0) > abs(errors.bias or 0) + LOPSIDED:
        return None
    margin = BEATEN if squares_agree else CLEARLY_BEATEN
    if errors.mae <= margin * baseline.mae or _is_exact(errors):
        return None
    repeated = "season" if season > 1 else "value"
    return (
        f"The seasonal baseline, which repeats the last {repeated}, did better on the recent past: "
        f"its MAE was {number(baseline.mae)} against {number(errors.mae)}."
    )


def unlike_rows(series: Sequence[Series], season: int, horizon: int) -> Ints:
    """For each series, the last rows within which it is unlike the rest, or 0.

    They are as the models see them: what a repair or a known effect explains is no cause for doubt.
    """

    def rows(one: Series) -> int:
        longest = len(one) // (2 * FEWEST_STRETCHES)
        stretch = max(min(max(horizon, season), longest), SHORTEST_STRETCH)
        return min(MOST_RECENT * stretch, len(one) // 3) * _ends_differently(one, season, stretch)

    return np.array([rows(one) for one in series])


def recent_past_differs(dataset: Dataset, unlike: Ints) -> Doubt | None:
    if not (differs := unlike > 0).any():
        return None
    recent = counted(int(unlike.max()), "row")
    warning = (
        f"The recent past{_whose(dataset, differs)} is unlike the rest: within the last {recent} "
        "it changes far more, or far less, than it ever did. Check those rows, since the earlier "
        "ones may say little of what comes next."
    )
    return Doubt(warning, differs, "recent change")


def implausible(dataset: Dataset, forecast: Floats) -> Doubt | None:
    """`forecast` is `(series, steps)`. A row of NaN is a series that was not forecast."""
    if not forecast.size:
        return None
    low, high, rows = np.array([(s.y.min(), s.y.max(), len(s)) for s in dataset.series]).T
    span = np.maximum(high - low, 0.01 * np.maximum(np.abs(low), np.abs(high)))
    room = span * (PLAUSIBLE + PLAUSIBLE_PACE * forecast.shape[1] / rows)
    over = np.maximum(forecast - high[:, None], low[:, None] - forecast)
    wild = (over > np.where(span > 0, room, EXACT)[:, None]).any(axis=1)
    if not wild.any():
        return None
    first = int(np.argmax(wild))
    reached = forecast[first, np.nanargmax(over[first])]
    subject = dataset.series[first].id if dataset.id_name else "it"
    warning = (
        f"The forecast{_whose(dataset, wild)} leaves any plausible range: {subject} reaches "
        f"{number(reached)}, where the history lies between {number(low[first])} and "
        f"{number(high[first])}. Try a shorter --horizon, or --limits."
    )
    return Doubt(warning, wild, "implausible forecast")


def zeros_left_out(dataset: Dataset) -> Doubt | None:
    """An export of sales often has no row for a step with none, and a gap is not taken for 0."""
    step = dataset.step
    if step.frequency is None or step.span < DAY:
        return None
    if not (sparse := np.array([*map(_lacks_zeros, dataset.series)])).any():
        return None
    absent = np.concatenate([~dataset.series[index].observed for index in np.flatnonzero(sparse)])
    if sum((one.y[one.observed] <= 0).sum() for one in dataset.series) > NETTED * absent.sum():
        return None
    warning = (
        f"{dataset.y_name} is hardly ever 0, but {percent(absent.mean())} of the steps"
        f"{_whose(dataset, sparse)} have no value. If those had no sales, the forecast is too "
        f"high: count them as 0 with --resample {_as_flag(step)} --aggregate sum."
    )
    return Doubt(warning, sparse, "gaps may be zeros")


def _lacks_zeros(series: Series) -> bool:
    seen, y = series.observed, series.y[series.observed]
    if np.count_nonzero(seen[:-1] & ~seen[1:]) < FEWEST_GAPS:
        return False
    if y.min() <= SMALL_COUNT and not (y % 1).any():
        return bool(1 - seen.mean() >= ABSENT_COUNTS)
    return bool(1 - seen.mean() >= ABSENT_AMOUNTS and y.std() > LUMPY * y.mean())


def _as_flag(step: Step) -> str:
    return "D" if step.span == DAY else "auto"


def _is_exact(errors: Errors) -> bool:
    if errors.r2 is not None:
        return errors.r2 > 1 - EXACT
    return errors.mae == 0 or (errors.wape is not None and errors.wape < EXACT)


def _whose(dataset: Dataset, chosen: Bools) -> str:
    return f" of series {named(dataset, chosen, 3)}" if dataset.id_name else ""


def _ends_differently(series: Series, season: int, stretch: int) -> bool:
    """By the mean change over a season in each stretch. What only grows with the level is alike."""
    y, seen = series.y[series.observed], series.observed
    # A row that was filled in has not changed, so only pairs of observed rows count.
    pairs = seen[season:] & seen[:-season]
    if season > 1 and pairs.sum() >= (FEWEST_STRETCHES + 2) * stretch:
        earlier, later = series.y[:-season][pairs], series.y[season:][pairs]
    else:
        earlier, later = y[:-1], y[1:]
    count = len(later) // stretch
    if count < FEWEST_STRETCHES + 2:
        return False
    rows = count * stretch
    changes = np.abs(later - earlier)[-rows:].reshape(count, stretch).mean(axis=1)
    levels = np.abs(earlier)[-rows:].reshape(count, stretch).mean(axis=1)
    changes[changes <= EXACT * EXACT * levels] = 0
    measures = [changes, changes / levels] if y.min() > 0 else [changes]
    return all(map(_stands_out, measures))


def _stands_out(changes: Floats) -> bool:
    earlier, recent = np.split(changes, [-np.clip(len(changes) // 5, 2, MOST_RECENT)])
    usual = np.median(earlier)
    livelier = recent.max() > max(OVER_USUAL * usual, OVER_LIVELIEST * earlier.max())
    calmer = recent[-1] * OVER_USUAL**2 < usual and recent[-1] * OVER_USUAL < earlier.min()
    return bool(livelier or calmer)
