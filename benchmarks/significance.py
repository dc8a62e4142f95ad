"""How often `compare` calls equal models different, and how often it finds a real lead.

Each simulated model's error at a step is a random walk from the forecast's origin. Half of the
walk's variance is common to all models, so forecasts overlap and models agree as real ones do.
"Slow noise" makes the walks' steps autocorrelated, "heavy tails" draws them from Student's t(3),
and with several seeds each seed's errors are scaled by its own luck (5%, log-normal).

A false alarm is any p-value below 0.05 among equal models. Power is the share of trials in which
a model with 20% smaller errors is best and leads every other one. The last column is a plain
paired t test of the best model against each other one, on the same trials.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from measure import print_table
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from scipy.stats import ttest_rel

from curvefit.scoring.significance import SIGNIFICANCE, lead_p_values

LEAD = 0.8
LUCK = 0.05


@dataclass(frozen=True)
class Case:
    origins: int
    horizon: int
    models: int = 2
    seeds: int = 1
    noise: str = "normal"


CASES = (
    *(Case(origins, 1) for origins in (20, 100, 400, 2000)),
    *(Case(origins, 12) for origins in (40, 100, 400, 2000)),
    *(Case(origins, 48) for origins in (400, 2000)),
    *(Case(400, horizon, models) for horizon in (1, 12) for models in (4, 8)),
    *(Case(400, horizon, 2, seeds) for horizon in (1, 12) for seeds in (3, 10)),
    Case(2000, 1, 4, 5),
    *(Case(origins, 1, noise="slow noise") for origins in (100, 400, 2000)),
    *(Case(400, horizon, noise="heavy tails") for horizon in (1, 12)),
)


def simulated_losses(case, rng):
    """`(models, seeds, origins)`: each origin's mean absolute error."""
    shape = (case.models * case.seeds + 1, case.origins + case.horizon - 1)
    steps = rng.standard_t(3, shape) if case.noise == "heavy tails" else rng.normal(size=shape)
    if case.noise == "slow noise":
        steps = lfilter([1], [1, -0.9], steps)
    walks = sliding_window_view(steps[0] + steps[1:], case.horizon, axis=1).cumsum(axis=2)
    losses = np.abs(walks).mean(axis=2).reshape(case.models, case.seeds, -1)
    if case.seeds > 1:
        losses *= rng.lognormal(0, LUCK, (case.models, case.seeds, 1))
    return losses


def trial(case, rng):
    """Whether there was a false alarm, a lead was found, and a t test gave a false alarm."""
    losses = simulated_losses(case, rng)
    equal = {str(model): loss for model, loss in enumerate(losses)}
    best, p_values = lead_p_values(equal, case.horizon)
    winner, lead = lead_p_values(equal | {"0": LEAD * losses[0]}, case.horizon)
    means = losses.mean(axis=1)
    plain = ttest_rel(np.delete(means, int(best), axis=0), means[[int(best)]], axis=1).pvalue
    return (
        min(p_values.values()) < SIGNIFICANCE,
        winner == "0" and max(lead.values()) < SIGNIFICANCE,
        plain.min() < SIGNIFICANCE,
    )


def measured(case, trials):
    rng = np.random.default_rng(0)
    shares = np.mean([trial(case, rng) for _ in range(trials)], axis=0)
    return (*vars(case).values(), *(f"{share:.1%}" for share in shares))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="50 trials a row instead of 2,000")
    trials = 50 if parser.parse_args().quick else 2000
    header = ("Origins", "Horizon", "Models", "Seeds", "Noise")
    header += ("False alarms", "Power", "False alarms of a t test")
    print_table(header, (measured(case, trials) for case in CASES))


if __name__ == "__main__":
    main()
