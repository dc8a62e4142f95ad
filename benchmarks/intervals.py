"""How often each kind of 95% interval holds the truth, in simulations.

Every trial is a fit by `curvefit.fit`. The search for start values takes most of a fit's time and
has its own benchmark, so a nonlinear formula starts at the truth unless --search is given.
An interval that is missing counts as a miss, and an open end as endless. With 1,000 trials, a share
near 95% has a standard error of 0.7.
"""

import argparse
from collections import defaultdict
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from measure import print_table

from curvefit import fit
from curvefit.formula.fitting import minimising
from curvefit.formula.sharing import start as shared_start
from curvefit.formula.starts.search import SearchResult

DECAY = "a*exp(-x/tau)"
X = np.linspace(0, 10, 40)
CASES = {}


def case(**start):
    """A case makes and fits one data set, and yields (label, whether the truth was held)."""
    return lambda simulate: CASES.setdefault(simulate.__name__, (simulate, start))


def starting_at(start):
    """A context in which the search gives `start`."""

    def search(problem, rounds=0):
        point = np.array([start[name] for name in problem.free], dtype=float)
        return SearchResult(point, np.empty((0, len(point))))

    stack = ExitStack()
    for module in (minimising, shared_start) if start else ():
        stack.enter_context(patch.object(module, "search", search))
    return stack


def holds(estimate, truth):
    lower = -np.inf if estimate.lower is None else estimate.lower
    upper = np.inf if estimate.upper is None else estimate.upper
    return estimate.stderr is not None and lower <= truth <= upper


def each(label, result, **truths):
    found = result.parameters | result.derived
    return [(f"{label}: `{name}`", holds(found[name], truth)) for name, truth in truths.items()]


def between(limits, values):
    return np.mean((limits[0] <= values) & (values <= limits[1]))


@case(a=6, tau=3)
def shared(rng):
    x, ids = np.tile(X[::4], 3), np.repeat(["p", "q", "r"], 10)
    y = np.repeat([4, 6, 8], 10) * np.exp(-x / 3) + rng.normal(0, 0.3, 30)
    derive = ["half_life=log(2)*tau", "ratio=a[r]/a[p]"]
    result = fit(x, y, DECAY, id=ids, share="tau", derive=derive)
    yield from each("Three decays share tau", result, tau=3, half_life=3 * np.log(2), ratio=2)
    yield from each("Three decays share tau", result.fits["p"], a=4)
    yield "Three decays share tau: the F test passes", result.sharing.p > 0.05


@case()
def separate(rng):
    x, ids = np.r_[X[::4], X[::2]], np.repeat(["p", "q"], [10, 20])
    y = np.where(ids == "p", 2 * x + rng.normal(0, 2, 30), 3 * x + rng.normal(0, 0.5, 30))
    result = fit(x, y, "a*x + b", id=ids, derive="ratio=a[p]/a[q]")
    return each("Two lines apart, with unlike noise", result, ratio=2 / 3)


@case(V=10, K=2)
def profile(rng):
    x = np.linspace(0.2, 2, 10)
    y = 10 * x / (2 + x) + rng.normal(0, 0.4, 10)
    result = fit(x, y, "V*x/(K + x)", profile=True, derive="slope=V/K")
    yield from each("`--profile` on half a saturation curve", result, K=2, slope=5)
    plain = fit(x, y, "V*x/(K + x)")
    held = holds(plain.parameters["K"], 2)
    yield "The same without `--profile`: `K`", held
    yield "The same: held, or warned of", held or any("--profile" in w for w in plain.warnings)


@case(V=2, K=5)
def calibration(rng):
    x = np.repeat([0.5, 1, 2, 4, 8, 16], 2)
    result = fit(x, 2 * x / (5 + x) + rng.normal(0, 0.03, 12), "V*x/(K + x)")
    unknown = rng.uniform(1, 8, 5)
    found = result.inverse(2 * unknown / (5 + unknown) + rng.normal(0, 0.03, 5))
    yield "`--inverse` on a saturation curve", between((found.lower, found.upper), unknown)
    yield "The same: the lack-of-fit test passes", result.lack_of_fit.p > 0.05


@case(a=6, tau=3)
def poisson(rng):
    mean = 6 * np.exp(-X / 3)
    counts = rng.poisson(mean)
    result = fit(X, counts, DECAY, noise="poisson")
    yield from each("Poisson, means of 0.2 to 6", result, a=6, tau=3)
    yield "The same: not called overdispersed", "overdisp" not in str(result.warnings)
    yield "The same: a new count", between(result.interval(X), rng.poisson(mean))
    weighted = fit(X, counts, DECAY, sigma=np.sqrt(counts.clip(1)))
    yield from each("The same by least squares with sigma √y", weighted, a=6)


@case(a=6, tau=3)
def poisson_profile(rng):
    result = fit(X, rng.poisson(6 * np.exp(-X / 3)), DECAY, noise="poisson", profile=True)
    return each("Poisson with `--profile`", result, a=6, tau=3)


@case(ld50=5, b=2)
def binomial(rng):
    x = np.geomspace(1, 25, 8)
    dead = rng.binomial(20, 1 / (1 + (5 / x) ** 2))
    result = fit(x, dead, "1/(1 + (ld50/x)^b)", noise="binomial", trials=20)
    return each("Binomial, 8 doses of 20", result, ld50=5, b=2)


@case(a=100, tau=2)
def relative(rng):
    x = X[::2]
    y, new = 100 * np.exp(-x / 2) * rng.normal(1, 0.15, (2, 20))
    result = fit(x, y, DECAY, noise="relative")
    yield from each("Relative noise of 15%", result, a=100, tau=2)
    yield "The same: a new point", between(result.interval(x), new)


@case()
def x_sigma(rng):
    true_x, errors = X[::2], rng.uniform(0.1, 0.5, (2, 20))
    x, y = rng.normal([true_x, 2 * true_x + 1], errors)
    result = fit(x, y, "a*x + b", x_sigma=errors[0], sigma=errors[1])
    return each("`--x-sigma` on a line", result, a=2, b=1)


@case(a=5, tau=3)
def x_sigma_curved(rng):
    x, y = rng.normal([X[::2], 5 * np.exp(-X[::2] / 3)], [[0.15], [0.08]])
    return each("`--x-sigma` on a decay", fit(x, y, DECAY, x_sigma=0.15, sigma=0.08), a=5, tau=3)


@case()
def sigma(rng):
    x = np.linspace(0, 10, 60)
    result = fit(x, rng.normal(2 * x + 1, 0.2 + 0.1 * x), "a*x + b", sigma="0.2 + 0.1*x")
    yield from each("`--sigma` as an expression in x", result, a=2, b=1)
    errors = np.where(np.arange(60) % 3, 0.5, 5)
    y, new = rng.normal(2 * x + 1, errors, (2, 60))
    result = fit(x, y, "a*x + b", sigma=errors)
    yield "Sigma 5 on every third row, else 0.5: a new point", between(result.interval(x), new)
    yield "The same, with its sigma not known", between(result.interval(x + 1e-9), new)


def _robust(rng, label, outliers, known):
    x = np.linspace(0, 10, 60)
    y = 2 * x + 1 + rng.normal(0, 0.5, 60)
    y[rng.choice(60, len(outliers), replace=False)] += outliers
    result = fit(x, y, "a*x + b", robust=True, sigma=0.5 if known else None)
    return each(label, result, a=2, b=1)


@case()
def robust_sigma(rng):
    return _robust(
        rng, "`--robust --sigma`, a fifth with 10 times the noise", rng.normal(0, 5, 12), True
    )


@case()
def robust_one_sided(rng):
    return _robust(rng, "`--robust`, a fifth 6 to 20 sigmas high", rng.uniform(3, 10, 12), False)


@case()
def robust_clean(rng):
    return _robust(rng, "`--robust` with no outlier", [], False)


def rows(names, trials, search):
    for simulate, start in map(CASES.get, names):
        held = defaultdict(list)
        with starting_at({} if search else start):
            for seed in range(trials):
                for label, share in simulate(np.random.default_rng(seed)):
                    held[label].append(share)
        yield from ((label, f"{np.mean(shares):.1%}") for label, shares in held.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--search", action="store_true", help="search for every start")
    arguments = parser.parse_args()
    found = rows(arguments.cases or CASES, arguments.trials, arguments.search)
    print_table(("Interval", "Holds the truth"), found)
