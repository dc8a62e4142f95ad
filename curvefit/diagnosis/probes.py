"""Windows of changed height and shape, and how far a model's forecasts move with them.

Errors on the data cannot show what a model is blind to: on a sine of fixed height, one that sees
only the sign scores perfectly. Each probe changes one thing that a collapse throws away.
"""

from collections.abc import Callable

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.diagnosis.findings import Ladder, Probe
from curvefit.diagnosis.sample import ScoredSample, rms

# Probes go to the windows whose forecasts lie farthest out, the peaks and troughs.
# In fewer than LEAST_PROBED, chance may leave alone the few values that a model reads.
PROBED_SHARE, LEAST_PROBED, MOST_PROBED = 1 / 3, 8, 48
# Values between these quantiles stay put, so that a front which only tells high from low sees
# the very same window.
MIDDLE = (0.4, 0.6)
# Probes only shrink a wave: past its training range, a sound model may well stop following.
SHRINK = 0.5
# A probe that moves the values by less than this share of their deviation proves nothing.
LEAST_CHANGE = 0.05
RUNGS = 32
# Forecasts differ if they are this far apart, as a share of both the data's deviation and the
# largest step on the ladder. Less is rounding.
LEAST_STEP = 1e-3


def _lower_wave(values: Floats) -> Floats:
    """The same shape at half the height: lost on a model that normalises its window for good."""
    return SHRINK * values


def lower_crests(values: Floats, axis: int | None = None) -> Floats:
    """Peaks and troughs drawn in: lost on a model that casts, clips or saturates."""
    middle = np.clip(values, *np.quantile(values, MIDDLE, axis))
    return middle + SHRINK * (values - middle)


def _swap_crests(values: Floats) -> Floats:
    """The high values of each window in reverse order of size, and the low ones likewise.

    Its mean, deviation and extremes stay, so rescaling by them cannot pass for seeing the change.
    """
    order, outer = np.argsort(values, axis=1), int(MIDDLE[0] * values.shape[1])
    ranks = np.arange(values.shape[1])
    for part in (ranks[:outer], ranks[len(ranks) - outer :]):
        part[:] = part[::-1]
    swapped = np.empty_like(values)
    np.put_along_axis(swapped, order, np.take_along_axis(values, order[:, ranks], axis=1), axis=1)
    # Where most values tie, those that a sound model reads may all have stayed.
    return values if np.isclose(swapped, values).mean() > 0.5 else swapped


PROBES: dict[str, Callable[[Floats], Floats]] = {
    "height": _lower_wave,
    "crests": lower_crests,
    "shape": _swap_crests,
}


def run_probes(sample: ScoredSample) -> tuple[dict[str, Probe], Ladder | None]:
    """Every probe and the ladder, in one call of the model. Neither, where it has no window."""
    if sample.respond is None:
        return {}, None
    rows = probed_rows(sample)
    real = sample.values[rows]
    changed = {name: change(sample.values)[rows] for name, change in PROBES.items()}
    same_series = sample.series == sample.series[rows[0]]
    lowest, highest = np.quantile(sample.values[same_series], (0.01, 0.99))
    rungs = np.linspace(lowest, highest, RUNGS)
    level = np.repeat(rungs[:, None], sample.window, axis=1)

    every = np.concatenate([np.tile(rows, 1 + len(changed)), np.full(RUNGS, rows[0])])
    centre, spread = sample.centre[every], sample.spread[every]
    batch = centre + spread * np.concatenate([real, *changed.values(), level])
    forecasts = (sample.respond(every, batch) - centre) / spread
    before, *after = np.split(forecasts[:-RUNGS], 1 + len(changed))

    def raw(scaled: Floats) -> Floats:
        return centre[0] + spread[0] * scaled

    probes = {
        name: Probe(
            _response(real, values, before, moved),
            real=raw(np.concatenate([real[0], before[0]])),
            changed=raw(np.concatenate([values[0], moved[0]])),
        )
        for (name, values), moved in zip(changed.items(), after, strict=True)
    }
    answers = forecasts[-RUNGS:]
    return probes, Ladder(_levels(answers), raw(rungs), raw(answers[:, 0]))


def probed_rows(sample: ScoredSample) -> Ints:
    """Rows of the sample with the most outlying forecasts, the highest first.

    The best baseline has a say, since all the peaks of a frozen model look alike.
    """
    both = np.nan_to_num(sample.predicted) + sample.rival
    outlying = np.abs(both - both.mean()).max(axis=1)
    rows = np.argsort(-outlying)[: max(int(PROBED_SHARE * len(outlying)), LEAST_PROBED)]
    rows = rows[np.argsort(-both[rows].max(axis=1))]
    return rows[:: int(np.ceil(len(rows) / MOST_PROBED))]


def _response(real: Floats, changed: Floats, before: Floats, after: Floats) -> float | None:
    """The forecasts' relative change over the windows': about 1 if linear, 0 if blind."""
    change, moved = rms(changed - real), rms(after - before)
    if len(real) < LEAST_PROBED or change <= LEAST_CHANGE * rms(real) or not np.isfinite(moved):
        return None
    # Forecasts that hug the level have less to move by. Those that miss it have no more.
    size = np.clip(rms(before), LEAST_CHANGE, max(rms(real), LEAST_CHANGE))
    return float(moved / size / (change / rms(real)))


def _levels(answers: Floats) -> int | None:
    """How many rungs get an answer of their own."""
    steps = np.abs(np.diff(answers, axis=0)).max(axis=1)
    if not np.isfinite(steps).all():
        return None
    return 1 + int(np.sum(steps > LEAST_STEP * steps.max())) if steps.max() > LEAST_STEP else 1
