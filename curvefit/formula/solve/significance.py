"""Tests of a simpler model against a fuller one, such as a curve against its replicates' means."""

from dataclasses import replace

import numpy as np
from scipy import special

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.language.expression import Node
from curvefit.formula.results import FTest
from curvefit.formula.solve.likelihoods import Counting
from curvefit.formula.solve.problem import Problem

# Counts are overdispersed if noise of their own kind scatters so widely with less than this chance.
OVERDISPERSED = 0.01
# With fewer events than this at most places, a deviance is well above its degrees of freedom.
SPARSE = 5


def f_test(extra: float, df1: int, left: float, df2: int | None) -> FTest | None:
    """A simpler model leaves `extra` squares more than the `left` of the fuller one."""
    if df1 < 1 or (df2 is not None and (df2 < 1 or not left > 0)):
        return None
    f = max(extra, 0.0) / df1 / (1.0 if df2 is None else left / df2)
    p = special.chdtrc(df1, f * df1) if df2 is None else special.fdtrc(df1, df2, f)
    return FTest(f, float(p), df1, df2)


def is_overdispersed(fits: list[tuple[Problem, Floats]], parameters: float) -> bool:
    """Whether counts scatter too widely about these curves, which have so many in all."""
    squares, rows = np.sum([_farrington(problem, point) for problem, point in fits], axis=0)
    return bool(rows > parameters and special.chdtrc(rows - parameters, squares) < OVERDISPERSED)


def _farrington(problem: Problem, point: Floats) -> tuple[float, int]:
    """His form of Pearson's χ², which holds for low counts too, and the rows that it sums."""
    noise = problem.objective
    assert isinstance(noise, Counting)
    rows = ~noise.at_limit(problem, point)
    mean, y, trials = problem.curve(point)[rows], problem.y[rows], problem.weights[rows] ** 2
    terms = (trials * (y - mean) - noise.variance_slope(mean)) * (y - mean) / noise.variance(mean)
    return max(float(terms.sum()), 0.0), len(y)


def about_means(problem: Problem, groups: Ints | None) -> float:
    """The objective that is left by a constant for each of `groups`, or by one for all rows."""
    shares = (problem.weights / problem.weights.max()) ** 2
    means = shares @ problem.y / shares.sum() if groups is None else _means(problem, groups)[groups]
    level = replace(problem, tree=Node("name", name=""), columns={**problem.columns, "": means})
    return level.rss(np.empty(0))


def _means(problem: Problem, groups: Ints) -> Floats:
    shares = (problem.weights / problem.weights.max()) ** 2
    return np.bincount(groups, shares * problem.y) / np.bincount(groups, shares)


def lack_of_fit(problem: Problem, point: Floats, rss: float, parameters: float) -> FTest | None:
    """The curve, which leaves `rss`, against the means of the replicates, if there are any."""
    if np.diff(problem.x).all():
        return None
    places = np.array([*problem.columns.values()])
    _, firsts, groups = np.unique(places[0] if len(places) == 1 else places, True, True, axis=-1)
    if (pure := about_means(problem, groups)) <= problem.floor:
        return None
    df1, df2, noise = round(len(firsts) - parameters), len(groups) - len(firsts), problem.objective
    if not isinstance(noise, Counting) or (
        special.chdtrc(df2, pure) < OVERDISPERSED
        and is_overdispersed([(problem, point)], parameters)
    ):
        return f_test(rss - pure, df1, pure, df2)
    trials = np.bincount(groups, problem.weights**2)
    pooled = replace(problem.rows(firsts), y=_means(problem, groups), weights=np.sqrt(trials))
    if np.median(trials * noise.variance(pooled.curve(point))) >= SPARSE:
        return f_test(rss - pure, df1, pure, None)
    squares, rows = _farrington(pooled, point)
    return f_test(squares, round(rows - parameters), pure, None)
