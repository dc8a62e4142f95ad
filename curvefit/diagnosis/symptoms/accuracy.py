"""`poor`: no collapse, but far worse than a baseline. Where a simple repair works, it is named."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.sample import ScoredSample, deviation
from curvefit.text import number

# Far worse is so many times a baseline's RMSE, with at least so much of the data's variance missed.
# On a clean curve a baseline is all but exact, and a ratio alone would condemn every model.
FAR = ((2.0, 0.4), (3.0, 0.1))
# The same against repeating the last value or season, unless that is exact.
FAR_FROM_NAIVE, INEXACT = (7.0, 0.02), 1e-4
# The same where forecasts fit the truth of another step: nothing else does that.
FAR_IF_SHIFTED = (2.0, 0.01)
# Two forecasts are the same if their squared distance is under this share of the error.
SAME_FORECAST = 0.05
# With fewer examples, the best of three baselines may be far better by luck.
LEAST_EXAMPLES = 8
# A repair explains the error if it leaves at most these shares of it, and of the data's variance.
REPAIRED, UNEXPLAINED = 0.25, 0.7
# A slope between these is 1.
SAME_SIZE = (0.8, 1.25)
# A wrong sign leaves the size right to within this factor.
MIRRORED = 2.0
# Squared errors within this factor of each other are about as good.
AS_GOOD = 1.5

INVERT = (
    "Apply the inverse of the targets' scaling to the forecasts: end the model with "
    "Rescaling({slope:.6g}, {offset:.6g}), or give diagnose their scaler (y_scaler= or "
    "--y-scaler). If they were not scaled, scale them and train for longer."
)
RECENTRE = (
    "If the targets were centred for training, add their mean back: end the model with "
    "Rescaling(1, {offset:.6g}). If not, train for longer or, where the curve leaves its training "
    "range, forecast changes from the last value."
)


def poor(sample: ScoredSample) -> Diagnosis | None:
    if not sample.beats(sample.rival, sample.predicted) or len(sample.actual) < LEAST_EXAMPLES:
        return None
    shifted = _shifted(sample)
    if _repeats_the_season(sample) or not _is_far(sample, FAR_IF_SHIFTED if shifted else None):
        return None
    unknown = Diagnosis(
        "poor",
        "",
        "Train for longer, on values that are scaled to about 1 and like these. Check that the "
        "data is prepared here exactly as it was for training.",
    )
    found = _logarithms(sample) or _rescaled(sample)
    # On a wave, half a cycle's shift is a change of sign, which is the likelier slip.
    return _told(sample, found or shifted or _short_window(sample) or unknown)


def left_scaled(sample: ScoredSample) -> Diagnosis | None:
    """Good forecasts in other units, which would pass for flat or exploded."""
    forecasts, truth = _known(sample)
    if len(sample.actual) < LEAST_EXAMPLES or not _is_far(sample):
        return None
    found = _changes(sample)
    if not found and not _looks_scaled(truth):
        found = _logarithms(sample) or (_rescaled(sample) if _looks_scaled(forecasts) else None)
    return found and _told(sample, found)


def wrong_sign(sample: ScoredSample) -> Diagnosis | None:
    """On a wave, that would pass for a copy of the values half a cycle ago."""
    found = poor(sample)
    return (
        found
        if found and -SAME_SIZE[1] < (found.evidence.get("slope") or 0) < -SAME_SIZE[0]
        else None
    )


def both_errors(sample: ScoredSample) -> str:
    mine, theirs = sample.rmse(sample.predicted), sample.rmse(sample.rival)
    noun = "windows" if sample.window else "examples"
    return f"RMSE {number(mine, 3)} against {number(theirs, 3)} on {len(sample.actual)} {noun}"


def _told(sample: ScoredSample, found: Diagnosis) -> Diagnosis:
    far = f"The model is far worse than the '{sample.best}' baseline: {both_errors(sample)}."
    return replace(found, cause=f"{far} {found.cause}".strip())


def _is_far(sample: ScoredSample, further: tuple[float, float] | None = None) -> bool:
    error = sample.error(sample.predicted)
    tests = [(sample.error(sample.rival), *one) for one in (*FAR, further) if one]
    for naive in sample.last, sample.season_ago:
        if naive is not None and (theirs := sample.error(naive)) > INEXACT:
            tests.append((theirs, *FAR_FROM_NAIVE))
    return any(error > max(ratio**2 * theirs, least) for theirs, ratio, least in tests)


def _repeats_the_season(sample: ScoredSample) -> bool:
    """That is a simple baseline itself, however much better another one does."""
    if sample.season_ago is None:
        return False
    gap = np.mean((sample.predicted - sample.season_ago) ** 2)
    return bool(gap < SAME_FORECAST * sample.error(sample.predicted))


def _repairs(sample: ScoredSample, repaired: Floats) -> bool:
    """Whether these forecasts, in the data's units, are far better than the model's own."""
    left = sample.error((repaired - sample.centre) / sample.spread)
    truth = sample.variation(sample.actual) ** 2
    return left < min(REPAIRED * sample.error(sample.predicted), UNEXPLAINED * truth)


def _known(sample: ScoredSample) -> tuple[Floats, Floats]:
    """The forecasts and the truth in the data's units, where that was observed."""
    seen = ~np.isnan(sample.actual)
    return sample.raw(sample.predicted)[seen], sample.raw(sample.actual)[seen]


def _looks_scaled(values: Floats) -> bool:
    """As a standard or a min-max scaler leaves a part of the data."""
    mean, spread = values.mean(), deviation(values)
    return bool(
        (0.25 < spread < 2.5 and abs(mean) < 2.5) or (0.03 < spread < 0.5 and 0 < mean < 1.2)
    )


def _rescaled(sample: ScoredSample) -> Diagnosis | None:
    forecasts, truth = _known(sample)
    if not (spread := deviation(forecasts)):
        return None
    slope = np.mean((forecasts - forecasts.mean()) / spread * (truth - truth.mean())) / spread
    offset = truth.mean() - slope * forecasts.mean()
    if not _repairs(sample, slope * sample.raw(sample.predicted) + offset):
        return None
    # Random weights run against the targets half of the time, but not at their size.
    if slope < 0 and not 1 / MIRRORED < -slope < MIRRORED:
        return None
    remedy = INVERT.format(slope=slope, offset=offset)
    if slope < 0:
        cause = "Its forecasts have the wrong sign: they fall when the targets rise."
        remedy = "Check the sign of the targets that it was trained on, and of any difference."
    elif SAME_SIZE[0] < slope < SAME_SIZE[1]:
        miss = forecasts.mean() - truth.mean()
        cause = f"Its forecasts follow the targets, at an offset of {number(miss)}."
        remedy = RECENTRE.format(offset=-miss)
    else:
        forgotten = _looks_scaled(forecasts) and not _looks_scaled(truth)
        why = ", as if the inverse scaling was forgotten" * forgotten
        cause = (
            f"Its forecasts follow the targets, but on another scale{why}: the targets are "
            f"{number(slope)} × forecast {'-' if offset < 0 else '+'} {number(abs(offset))}."
        )
    return Diagnosis("poor", cause, remedy, evidence={"slope": slope, "offset": offset})


def _logarithms(sample: ScoredSample) -> Diagnosis | None:
    forecasts = sample.raw(sample.predicted)
    if not any(_repairs(sample, inverse(forecasts)) for inverse in (np.exp, np.expm1)):
        return None
    if (line := _rescaled(sample)) and abs((line.evidence["slope"] or 0) - 1) < 0.1:
        return None
    cause = "Its forecasts are the logarithms of the targets."
    return Diagnosis("poor", cause, "Apply the inverse, exp or expm1, to the forecasts.")


def _changes(sample: ScoredSample) -> Diagnosis | None:
    if not sample.window:
        return None
    last, forecasts = sample.raw(sample.values[:, -1:]), sample.raw(sample.predicted)
    summed = last + np.cumsum(forecasts, axis=1)
    errors = [sample.error((one - sample.centre) / sample.spread) for one in (summed, last)]
    if errors[0] > UNEXPLAINED * errors[1] or not _repairs(sample, summed):
        return None
    changes = sample.raw(sample.actual[:, :1]) - last
    # A faint wave a quarter of a cycle on is like the changes too, but not of their size.
    if deviation(forecasts) > SAME_SIZE[1] * deviation(changes[np.isfinite(changes)]):
        return None
    cause = "It forecasts the change from the last value, not the value."
    return Diagnosis("poor", cause, "Undo the differencing: add the last value to the forecasts.")


def _short_window(sample: ScoredSample) -> Diagnosis | None:
    """A model that is about as good as the last value, where the baseline sees a whole season."""
    if sample.last is None or sample.window >= sample.season:
        return None
    if sample.error(sample.predicted) > AS_GOOD * sample.error(sample.last):
        return None
    return Diagnosis(
        "poor",
        f"Its window of {sample.window} is shorter than the data's season of {sample.season}.",
        f"Give the model a window of {sample.season + 1} or more, and train for longer.",
        evidence={"season": sample.season},
    )


def _shifted(sample: ScoredSample) -> Diagnosis | None:
    """The nearest step whose truth the forecasts fit far better than their own."""
    line = np.hstack([sample.values, sample.actual, sample.later])
    error = sample.error(sample.predicted)
    shifts = range(-min(sample.window, sample.later.shape[1]), sample.later.shape[1] + 1)
    truths = {shift: line[:, sample.window + shift :][:, : sample.horizon] for shift in shifts}
    errors = {}
    for shift, truth in truths.items():
        residuals = truth - sample.predicted
        if np.isfinite(residuals).mean() > 0.5:
            errors[shift] = np.nanmean(residuals**2)
    least = min(errors.values(), default=np.inf)
    if not least < min(REPAIRED * error, UNEXPLAINED):
        return None
    shift = min((one for one in errors if errors[one] <= 1.1 * least + 1e-9), key=abs)
    # What was trained to copy an earlier value does no better than that value.
    if shift < 0 and AS_GOOD * error < sample.error(truths[shift]):
        return None
    steps = f"{abs(shift)} step{'s' * (abs(shift) > 1)} {'later' if shift > 0 else 'earlier'}"
    return Diagnosis(
        "poor",
        f"Its forecasts fit the values {steps}, so its training targets were probably shifted.",
        "Make the targets start at the row just after the window's end, and train again.",
        evidence={"shift": shift},
    )
