"""One formula fitted to one curve: search, solve, tidy, and measure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.errors import DataError, FormulaError
from curvefit.formula.language.expression import evaluate
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.functions import FUNCTIONS
from curvefit.formula.options import Options
from curvefit.formula.results import Curve, Fit, Points
from curvefit.formula.solve import checks, robust
from curvefit.formula.solve.patterns import has_pattern
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.solver import Solution, solve, tangent
from curvefit.formula.solve.statistics import Misfit, correlations, estimates
from curvefit.formula.starts.descent import project
from curvefit.formula.starts.natural import natural_form
from curvefit.formula.starts.search import MAX_ROUNDS, REAL_GAIN, search
from curvefit.text import counted, listed, number

# Beyond this power of ten, either way, a sum of squares leaves the range of float64.
MAX_DECADES = 135


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    curve: Curve
    parameters: float
    """The number of free parameters or, for a spline, their effective number."""


@np.errstate(all="ignore")
def fit_formula(
    formula: Formula, points: Points, options: Options, rounds: int = MAX_ROUNDS
) -> Fitted:
    problem = pose(formula, points, options)
    minimise = _minimise_robustly if options.robust else _minimise
    solution, remarks = minimise(problem, options.start, rounds)
    point = solution.point
    residuals = problem.residuals(point)
    effective = robust.effective_residuals(problem, point) if options.robust else residuals
    misfit = Misfit(problem, residuals, effective, len(point), points.sigma is not None)
    local = tangent(problem, point, hold_bounds=False)
    lost = [name for name, gone in zip(problem.free, local.undetermined, strict=True) if gone]
    values = dict(zip(problem.free, point.tolist(), strict=True))
    curve = misfit.curve(formula.text, values, local.root)
    found = estimates(curve, lost, options.level)
    fit = replace(
        misfit.fit(formula.text, solution.converged),
        parameters={name: found[name] for name in formula.tree.names if name in found},
        correlations=correlations(curve, lost),
    )
    warnings = (
        *checks.about_parameters(problem, point, fit, lost),
        *checks.about_residuals(misfit, fit.converged),
        *remarks,
        *formula.notes,
    )
    return Fitted(replace(fit, warnings=warnings), curve, len(point))


def pose(formula: Formula, points: Points, options: Options) -> Problem:
    """Sort the rows, and apply the left side to y and to sigma."""
    used = [name for name in points.columns if name in formula.tree.names] or ["x"]
    # The spectrum is taken along the first column.
    used.sort(key=lambda name: not any(name in angle.names for angle in formula.tree.angles))
    points = points.rows(np.argsort(points.columns[used[0]], kind="stable"))
    y, sigma = left_side(formula.transform, points.y, points.sigma)
    if formula.transform and not np.isfinite(y + sigma).all():
        raise DataError(
            f"{formula.transform}(y) needs y above zero, but the lowest y is {points.y.min():g}. "
            "Fit y itself, or leave those rows out with --range."
        )
    if y.any() and abs(np.log10(abs(y / sigma).max())) > MAX_DECADES:
        raise DataError(f"y reaches {abs(y).max():g}, too extreme to square. Use other units.")
    columns = {name: points.columns[name] for name in used}
    problem = Problem(formula.tree, columns, y, 1 / sigma, options.fix, options.bounds)
    if len(y) < len(problem.free):
        raise DataError(
            f"Too few points: {counted(len(y), 'point')} cannot determine {len(problem.free)} "
            "parameters. Add points, simplify the formula, or use --fix."
        )
    return problem


def left_side(transform: str | None, y: Floats, sigma: Floats | None) -> tuple[Floats, Floats]:
    """y and its standard deviation, such as they are after `log(y) =`. No sigma is a sigma of 1."""
    if transform is None:
        return y, np.ones(len(y)) if sigma is None else sigma
    function = FUNCTIONS[transform]
    value = function.value(y)
    return value, np.ones(len(y)) if sigma is None else sigma * function.slopes[0](value, y)


def _minimise(
    problem: Problem, start: Mapping[str, float], rounds: int
) -> tuple[Solution, list[str]]:
    """The best fit, and what the user should know of how their `start` fared."""
    searched = _from_search(problem, {}, start, rounds)
    started = _from_search(problem, start, start, rounds) if start else None
    if started is None:
        if searched is None:
            raise FormulaError(
                f"The formula is undefined or infinite at {_undefined_place(problem)}, for every "
                "parameter value tried. "
                "Look for a log, root or division that meets zero or a negative number. "
                "--range leaves such rows out, and --start gives values that work."
            )
        return searched, ["The formula is undefined at --start, which was ignored."] * bool(start)
    if searched is None:
        return started, []
    if searched.rss + problem.floor > started.rss * (1 - REAL_GAIN):
        tied = searched.rss <= started.rss * (1 + REAL_GAIN) + problem.floor
        return (searched if tied and not started.converged else started), []
    # Where the formula covers only part of the data, such as one peak of two, the start picks it.
    sound = started.converged and not tangent(problem, started.point).undetermined.any()
    if sound and has_pattern(problem, problem.residuals(searched.point)):
        return started, [
            f"This is the minimum nearest to --start. Without --start the fit is closer: "
            f"RSS {number(searched.rss)} against {number(started.rss)}."
        ]
    return searched, [
        f"--start led to a worse fit (RSS {number(started.rss)}), so the best one found is shown. "
        "To stay near a value, use --bound."
    ]


def _undefined_place(problem: Problem) -> str:
    """The first row at which a part that has no parameter is undefined."""
    for part in problem.tree.walk():
        if part.uses(problem.columns) and all(name in problem.columns for name in part.names):
            for row in np.flatnonzero(~np.isfinite(evaluate(part, problem.columns)))[:1]:
                return listed([f"{name} = {problem.columns[name][row]:g}" for name in part.names])
    return "some x"


def _minimise_robustly(
    problem: Problem, start: Mapping[str, float], rounds: int
) -> tuple[Solution, list[str]]:
    views = [problem, *(robust.without_spikes(problem, width) for width in robust.WINDOWS)]
    starts = (_minimise(view, start, min(rounds, robust.ROUNDS))[0].point for view in views)
    solutions = (robust.solve_robustly(problem, point) for point in starts)
    best = min(solutions, key=lambda one: robust.loss_scale(problem, one.point))
    # With the outliers known, one more search finds whatever they hid.
    again = _minimise(robust.reweighted(problem, best.point), start, rounds)[0]
    rival, scale = (
        robust.solve_robustly(problem, again.point),
        robust.loss_scale(problem, best.point),
    )
    best = min(rival, best, key=lambda one: robust.loss(problem, one.point, scale))
    outliers = robust.count_outliers(problem, best.point)
    remark = f"--robust gave almost no weight to {outliers:,} of the {len(problem.y):,} points."
    return best, [remark] * bool(outliers)


def _from_search(
    problem: Problem, held: Mapping[str, float], start: Mapping[str, float], rounds: int
) -> Solution | None:
    """Search with the `held` values in place, then free them all and solve."""
    rest = replace(problem, fixed={**held, **problem.fixed})
    if (found := search(rest, rounds)) is None:
        return None
    values = {**held, **dict(zip(rest.free, found, strict=True))}
    point = np.array([values[name] for name in problem.free], dtype=float)
    if not np.isfinite(problem.rss(point)):
        return None
    solution = solve(problem, point)
    tidied = natural_form(problem, solution.point, start)
    if np.array_equal(tidied, solution.point):
        return solution
    tidied = project(problem, tidied[None])[0][0]
    same = problem.rss(tidied) <= solution.rss * (1 + REAL_GAIN) + problem.floor
    return solve(problem, tidied) if same else solution
