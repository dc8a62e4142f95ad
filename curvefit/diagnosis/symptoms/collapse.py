"""The collapses, and data without a signal: what forecasts and probes alone can show."""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.findings import Diagnosis, Ladder, Probe
from curvefit.diagnosis.sample import EXACT, ROUNDING, ScoredSample
from curvefit.diagnosis.symptoms.whiteness import is_white

# No sound forecast is this many times the size, or the range, of everything in the data.
EXPLODED = 10
# Flat forecasts vary by less than a share of what the best baseline's do: STILL however slight
# its lead, FLAT where that is clear, and WEAK where they have found under half of the signal.
STILL, FLAT, WEAK = 0.05, 0.3, 0.5
# Low, middle and high is no height, in a model or in data such as a square wave. From four levels
# on, a network reads the height from how long the curve stays in each.
FEW_LEVELS = 3
# A response under BLIND is rounding: the change cannot reach the output. One under DULL may have
# been learnt, rightly so where heights cannot be foretold, and counts only at a cost: an error
# above COSTLY that a baseline halves.
BLIND, DULL, COSTLY = 0.01, 0.25, 0.02
# A copy lies nearer to past values than to the truth: at most this share of its squared error.
# It is at fault if a baseline saves LEAST_GAIN of that error.
COPY, LEAST_GAIN = 0.25, 0.05
# On ENOUGH examples, a baseline with LEAD of the naive error is too good for data without signal.
ENOUGH, LEAD = 30, 0.7
# In fewer rows, the test for noise does not reach a lag of twelve with any power.
FEW_ROWS = 100
# Lags tried beyond the horizon, and steps of the horizon looked at.
SPARE_LAGS, MOST_STEPS = 4, 48

CHANGES = {
    "crests": "Lowering the peaks of its windows",
    "height": "Halving the height of its windows",
    "shape": "Changing the shape of its windows' peaks",
}

LOWER_RATE = (
    "Train again with a lower learning rate, on values that are scaled to about 1 and hold no "
    "NaN. In curvefit, the rate is training.learning_rate."
)


def not_finite(sample: ScoredSample) -> Diagnosis | None:
    if not (broken := float(np.mean(~np.isfinite(sample.raw(sample.predicted))))):
        return None
    cause = f"{broken:.1%} of the forecasts are NaN or infinite."
    return Diagnosis("diverged", cause, LOWER_RATE, evidence={"not_finite": broken})


def exploded(sample: ScoredSample) -> Diagnosis | None:
    seen = sample.values if sample.window else sample.actual
    forecasts, data = sample.raw(sample.predicted), sample.raw(seen)
    reach, size = np.abs(forecasts).max(), np.abs(data).max()
    # A network's biases alone are of order 1, however small the data.
    huge = reach > EXPLODED * max(size, 1)
    wild = sample.variation(sample.predicted) > EXPLODED * np.ptp(seen) > 0
    if not huge and not wild:
        return None
    cause = (
        f"The forecasts explode: they run from {forecasts.min():.4g} to {forecasts.max():.4g}, "
        f"where the data runs from {data.min():.4g} to {data.max():.4g}."
    )
    return Diagnosis("diverged", cause, LOWER_RATE, evidence={"largest_forecast": float(reach)})


def astray(sample: ScoredSample) -> Diagnosis | None:
    """Forecasts that move, but nowhere near the data: no matter of being worse than a baseline."""
    low, high = sample.extremes
    miss = np.nanmean(np.abs(sample.spread * (sample.predicted - sample.actual)))
    if not miss > EXPLODED * (high - low):
        return None
    return Diagnosis(
        "diverged",
        f"The forecasts miss by {miss:.4g} on average, where the data only runs from {low:.6g} "
        f"to {high:.6g}.",
        "Give the model values in the units that it was trained on, or put the scaling of its "
        "inputs and outputs inside it.",
        evidence={"mean_miss": float(miss)},
    )


def no_signal(sample: ScoredSample) -> Diagnosis | None:
    """White data, on which nothing beats the better of the level and the last value."""
    rivals, level = (sample.predicted, *sample.baselines.values()), np.zeros_like(sample.actual)
    naive = min(level, level + sample.values[:, -1:], key=sample.error) if sample.window else level
    beaten = any(sample.beats(one, naive, sample.horizon) for one in rivals)
    if len(level) >= ENOUGH and sample.error(sample.rival) < LEAD * sample.error(naive):
        beaten = True
    if sample.error(naive) < ROUNDING**2:
        cause = "The data is constant, so there is nothing to learn."
    elif beaten or not is_white(sample.stretches):
        return None
    elif not sample.window:
        cause = (
            "Neither the model nor a baseline beats the targets' mean: the inputs hold no signal, "
            "or none has been learnt."
        )
    elif naive is level:
        cause = "The data looks like noise: neither the model nor a baseline beats its mean."
    else:
        cause = (
            "The data looks like a random walk: neither the model nor a baseline beats repeating "
            "the last value."
        )
    if (
        sample.stretches
        and sample.error(naive) >= ROUNDING**2
        and max(map(len, sample.stretches)) < FEW_ROWS
    ):
        cause += " So few rows may hide a season, though."
    remedy = (
        "Try a longer window, or add columns that drive the curve. In curvefit, those are "
        "--window, --feature and --known."
    )
    if not sample.stretches and naive is level:
        remedy = "Check that each input still has its own target: shuffle X and y together."
    return Diagnosis("no-signal", cause, remedy)


def constant(sample: ScoredSample) -> Diagnosis | None:
    """No baseline may find a regression's signal, but no sound network is exactly constant."""
    still = sample.variation(sample.predicted) < ROUNDING < sample.variation(sample.actual)
    if sample.window or not still:
        return None
    cause = "The outputs stay the same whatever the inputs hold."
    return Diagnosis("flat", cause, "Train for longer, or with a higher learning rate.")


def flat(sample: ScoredSample, probes: dict[str, Probe], ladder: Ladder | None) -> Diagnosis | None:
    best = sample.rival
    if sample.error(best) >= sample.error(sample.predicted):
        return None
    share, about = _movement(sample, best)
    blind = all((probe.response or 0) < BLIND for probe in probes.values())
    deaf = ladder is not None and ladder.levels == 1 and blind
    if share < _flat_limit(sample, best):
        cause = (
            f"The forecasts hardly vary{about}: {share:.0%} as much as those of the "
            f"'{sample.best}' baseline, which does better."
        )
    elif deaf and np.isinf(share):
        cause = "The forecasts stay the same whatever the window holds."
    else:
        return None
    return Diagnosis("flat", cause, "Train for longer, or with a higher learning rate.")


def frozen_peaks(
    sample: ScoredSample, probes: dict[str, Probe], ladder: Ladder | None
) -> Diagnosis | None:
    if ladder is None or _movement(sample, sample.actual)[0] < STILL:
        return None
    if name := blind_probe(sample, probes):
        seen = f"{CHANGES[name]} gets a response of {probes[name].response:.2f}, where 1 is due."
    elif 1 < (ladder.levels or 0) <= FEW_LEVELS < len(np.unique(sample.values.round(6))):
        heights = len(ladder.heights)
        seen = f"Of {heights} heights across the data's range it tells only {ladder.levels} apart."
    else:
        return None
    return Diagnosis(
        "frozen-peaks",
        f"The model follows the wave but is blind to its height. {seen}",
        "Let the values reach the model as numbers, neither rounded, clipped nor normalised away.",
    )


def blind_probe(sample: ScoredSample, probes: dict[str, Probe]) -> str | None:
    """Of the probes that the model does not see, the one that it sees least."""
    error = sample.error(sample.predicted)
    # A model that does not follow the wave at all has another fault than a dull eye for its height.
    follows = sample.variation(sample.predicted - sample.actual) < sample.variation(sample.actual)
    costly = follows and error > max(COSTLY, 2 * sample.error(sample.rival))
    # Where other columns drive the curve, a sound model may not need its window at all.
    if sample.driven and not costly:
        return None
    unseen = {
        name: response
        for name in CHANGES
        if (response := probes[name].response) is not None
        # A sound model may average a window's shape away, but never its height.
        and response < (DULL if costly and name != "shape" else BLIND)
    }
    return min(unseen, key=unseen.__getitem__, default=None)


def leaked(sample: ScoredSample) -> Diagnosis | None:
    if not sample.leaks:
        return None
    return Diagnosis(
        "lagging",
        "The targets are values from inside their own windows, so a model only learns to copy.",
        "Make the targets start at the row just after the window's end, and train again. For a "
        "target at every step, that is y = series[1:] for X = series[:-1]. With "
        f"timeseries_dataset_from_array, the targets are series[{sample.window}:].",
    )


def lagging(sample: ScoredSample) -> Diagnosis | None:
    best, horizon, season = sample.rival, sample.horizon, sample.season
    error = sample.error(sample.predicted)
    if not sample.window or error < EXACT or sample.error(best) >= (1 - LEAST_GAIN) * error:
        return None
    steps = np.arange(0, horizon, -(-horizon // MOST_STEPS))
    recent = sample.values[:, ::-1][:, : horizon + SPARE_LAGS]
    # (steps, lags): the mean squared distance of each step's forecast from each recent value.
    gaps = np.array([np.mean((recent - sample.predicted[:, [s]]) ** 2, axis=0) for s in steps])
    lags = gaps.argmin(axis=1) + 1 + steps
    if season > 1 and np.mean(lags % season == 0) > 0.5:
        return None
    departure, gain = gaps.min(axis=1).mean() / error, 1 - sample.error(best) / error
    # Where little can be gained, a sound model is itself close to a copy.
    if departure > COPY * gain:
        return None
    return Diagnosis(
        "lagging",
        f"The forecasts only repeat recent values, at a lag of {lags[0]}, while the "
        f"'{sample.best}' baseline has {1 - gain:.0%} of their squared error.",
        "Check that the targets start after the window's end. Then give the model a window of a "
        "season or more, and train for longer. In curvefit, that is --window.",
        evidence={"lag": int(lags[0]), "distance_from_copy": float(departure)},
    )


def _flat_limit(sample: ScoredSample, best: Floats) -> float:
    if not sample.beats(best, sample.predicted):
        return STILL
    least, level = sample.error(best), sample.error(np.zeros_like(best))
    return WEAK if sample.error(sample.predicted) > max(level / 2, 2 * least) else FLAT


def _movement(sample: ScoredSample, other: Floats) -> tuple[float, str]:
    """The forecasts' variation as a share of `other`'s, infinite if that has none, and about what.

    A model that adds each window's mean back follows the level, however dead its network.
    """

    def share(centre: Floats | float) -> float:
        whole = sample.variation(other - centre)
        return sample.variation(sample.predicted - centre) / whole if whole > ROUNDING else np.inf

    plain = share(0)
    about_mean = share(sample.values.mean(axis=1, keepdims=True)) if sample.window else plain
    return (
        (about_mean, " about their window's mean") if about_mean < STILL <= plain else (plain, "")
    )
