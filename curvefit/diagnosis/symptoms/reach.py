"""`clipped`: targets that the output layer's activation cannot reach, however it is trained.

The layer's output is forced to its limits, and the forecasts are read. That finds the range in
the data's units, whatever scaling follows the layer.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.function import OWN_CODE, UNBOUNDED, Tap
from curvefit.diagnosis.sample import ScoredSample, Taps, rms
from curvefit.text import number

# The odd record or a little noise beyond the range is harmless. A fault is this share of the
# targets, where the part out of reach is these shares of the model's error and of the variance.
LEAST_SHARE, LEAST_OF_ERROR, LEAST_OF_VARIANCE = 0.03, 0.1, 0.005
# On noisy data that part is lost in the error, so these shares of the targets and of the variance
# are a fault too.
MANY, MUCH = 0.05, 0.01
# In deviations of the data, a target this close to the range is within it.
MARGIN = 0.01
# So many examples are forced to each limit, and so many to levels between the two.
AT_LIMIT, BETWEEN = 8, 14
# Examples give the same forecast at a limit if they differ by less than this share of the range.
SAME_END = 1e-4
# Targets this far from zero need scaling, whatever the head.
RAW = 100.0
# These need their activation, so they want a head behind them.
RECURRENT = ("LSTM", "GRU", "SimpleRNN", "RNN", "Bidirectional")


def clipped(sample: ScoredSample) -> Diagnosis | None:
    if not sample.taps or not (bounded := _bounded_head(sample, sample.taps)):
        return None
    tap, low, high = bounded
    reachable = np.clip(sample.raw(sample.actual), low, high)
    reachable = (reachable - sample.centre) / sample.spread
    share = np.mean(np.abs(reachable - sample.actual)[~np.isnan(sample.actual)] > MARGIN)
    least_error = max(LEAST_OF_ERROR * sample.error(sample.predicted), LEAST_OF_VARIANCE)
    if share >= MANY:
        least_error = min(least_error, MUCH)
    if not share >= LEAST_SHARE or sample.error(reachable) < least_error:
        return None
    # How well it does within its range: a model that was trained on other units does not.
    within = np.nanmean((sample.predicted - reachable) ** 2) / np.nanvar(reachable)
    truth = sample.raw(sample.actual)[~np.isnan(sample.actual)]
    ends = [f"below {low.min():.4g}", f"above {high.max():.4g}"]
    bounds = " or ".join(end for end in ends if "inf" not in end)
    if tap.kind == OWN_CODE:
        head, cure = f"The {tap.activation} that call() ends with", f"that {tap.activation}"
    elif tap.activation == tap.kind.lower() or tap.kind == "Activation":
        head, cure = f"The {tap.kind} '{tap.name}'", f"the layer '{tap.name}'"
    else:
        head = f"The {tap.activation} of the {tap.kind} '{tap.name}'"
        cure = f"the {tap.activation} from '{tap.name}' (activation=None)"
    cure = f"Add a Dense layer after '{tap.name}'" if tap.kind in RECURRENT else f"Remove {cure}"
    remedy = (
        f"{cure}, so that the output is linear, and train again. Or scale the targets into its "
        "range."
    )
    if (size := rms(truth)) > RAW and np.isin([low, high], tap.limits()).all():
        remedy += f" Scale them in either case, as training crawls on targets of size {size:.0f}."
    return Diagnosis(
        "clipped",
        f"{head} lets no forecast go {bounds}. The targets run from "
        f"{number(truth.min())} to {number(truth.max())}, so {share:.0%} are out of "
        "reach, and the output is saturated there.",
        remedy,
        tap.name,
        {"out_of_reach": float(share), "error_within_reach": _finite(float(within))},
    )


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _bounded_head(sample: ScoredSample, taps: Taps) -> tuple[Tap, Floats, Floats] | None:
    """The layer that bounds the forecasts, and their least and greatest values: `(horizon,)`."""
    if not taps.forecast:
        return None
    limited = np.linspace(0, len(sample.actual) - 1, AT_LIMIT).astype(int)
    rows = np.concatenate([limited, limited, np.arange(BETWEEN) % len(sample.actual)])
    seen: list[Tap] = []
    taps.forecast(rows, seen.append)
    for tap in _candidates(seen, taps.output_size):
        forced = _forced_values(tap)
        forecasts = taps.forecast(rows, partial(_replaced, tap.name, forced))
        at_limits = forecasts[:-BETWEEN].reshape(2, AT_LIMIT, -1)
        ends = at_limits[:, 0]
        # A gate, or a change that is added to the window, leaves each example a range of its own.
        shared = np.all(np.ptp(at_limits, axis=1) <= SAME_END * np.ptp(ends, axis=0))
        units = forced[-BETWEEN:].reshape(BETWEEN, -1)
        if shared and _follows_one_unit(forecasts[-BETWEEN:], units):
            rise = np.sign(ends[1] - ends[0])
            ends = np.where(np.isinf(tap.limits())[:, None], np.outer(UNBOUNDED, rise), ends)
            return tap, ends.min(axis=0), ends.max(axis=0)
    return None


def _replaced(name: str, forced: Floats, tap: Tap) -> Floats | None:
    return forced if tap.name == name else None


def _candidates(taps: Sequence[Tap], output_size: int) -> Iterator[Tap]:
    """Bounded layers as wide as the output, last first. Weights behind one could widen it."""
    for place, tap in reversed([*enumerate(taps)]):
        fed = (one.inputs[0] for one in taps[place + 1 :] if one.has_weights)
        narrow = tap.output[0].size <= output_size and np.isfinite(tap.limits()).any()
        if narrow and not any(np.array_equal(one.ravel(), tap.output.ravel()) for one in fed):
            yield tap


def _forced_values(tap: Tap) -> Floats:
    """Rows at each limit, or 1 from the other where one is infinite, and then those between."""
    low, high = tap.limits()
    low, high = low if low > -np.inf else high - 1, high if high < np.inf else low + 1
    levels = np.r_[np.repeat([low, high], AT_LIMIT), np.linspace(low, high, BETWEEN + 2)[1:-1]]
    forced = np.repeat(levels[:, None], tap.output[0].size, 1)
    forced[-BETWEEN:] = np.random.default_rng(0).permuted(forced[-BETWEEN:], axis=0)
    return forced.reshape(tap.output.shape)


def _follows_one_unit(forecasts: Floats, units: Floats) -> bool:
    """Whether each step of the forecast rises, or falls, with one unit and nothing else."""
    orders = {tuple(order) for order in np.argsort(units, axis=0).T}
    return all(
        tuple(order) in orders or tuple(order[::-1]) in orders
        for order in np.argsort(forecasts, axis=0).T
    )
