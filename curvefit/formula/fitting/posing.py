"""From a formula, its points and what is known of their noise, to the problem that is solved."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.errors import DataError
from curvefit.formula.language.formula import OBSERVED, Formula
from curvefit.formula.language.functions import FUNCTIONS
from curvefit.formula.options import Options
from curvefit.formula.results import Points
from curvefit.formula.solve.likelihoods import LIKELIHOODS
from curvefit.formula.solve.objectives import LEAST_SQUARES, Objective, SeparateNoise
from curvefit.formula.solve.orthogonal import ErrorsInX
from curvefit.formula.solve.problem import Problem, is_extreme
from curvefit.formula.solve.robust import Cauchy
from curvefit.text import counted


def pose(formula: Formula, points: Points, options: Options) -> Problem:
    """Sort the rows, apply the left side to y and to sigma, and choose the objective."""
    used = [name for name in points.columns if name in formula.tree.names] or ["x"]
    # The spectrum is taken along the first column.
    used.sort(key=lambda name: not any(name in angle.names for angle in formula.tree.angles))
    if (np.diff(first := points.columns[used[0]]) < 0).any():
        points = points.rows(np.argsort(first, kind="stable"))
    y, sigma = left_side(formula.transform, points.y, points.sigma)
    if formula.transform and not np.isfinite(y + sigma).all():
        raise DataError(
            f"{formula.transform}(y) needs y above zero, but the lowest y is {points.y.min():g}. "
            "Fit y itself, or leave those rows out with --range."
        )
    unit = 1.0 if formula.transform else points.unit
    weights = 1 / (sigma * unit) if points.trials is None else np.sqrt(points.trials)
    if options.noise != "relative" and is_extreme(y * weights):
        raise DataError(f"y reaches {abs(y).max():g}, too extreme to square. Use other units.")
    columns = {name: points.columns[name] for name in used}
    bounds = {**formula.tree.limits, **options.bounds}
    problem = Problem(formula.tree, columns, y, weights, options.fix, bounds)
    objective = _objective(problem, points, options)
    return replace(problem, objective=Cauchy(objective) if options.robust else objective)


def require_enough(rows: int, parameters: int) -> None:
    if not rows:
        raise DataError("No row has every value that the fit needs.")
    if rows < parameters:
        raise DataError(
            f"Too few points: {counted(rows, 'point')} cannot determine {parameters} "
            "parameters. Add points, simplify the formula, or use --fix."
        )


def left_side(transform: str | None, y: Floats, sigma: Floats | None) -> tuple[Floats, Floats]:
    """y and its standard deviation, such as they are after `log(y) =`. No sigma is a sigma of 1."""
    if transform is None:
        return y, np.ones(len(y)) if sigma is None else sigma
    function = FUNCTIONS[transform]
    value = function.value(y)
    return value, np.ones(len(y)) if sigma is None else sigma * function.slopes[0](value, y)


def is_least_squares(points: Points, options: Options) -> bool:
    return options.noise == "normal" and not options.robust and points.x_sigma is None


def knows_noise(points: Points, options: Options) -> bool:
    """Whether the noise has a known size, and need not be estimated from the residuals."""
    return points.sigma is not None or options.noise in ("poisson", "binomial")


def _objective(problem: Problem, points: Points, options: Options) -> Objective:
    if options.noise != "normal":
        return LIKELIHOODS[options.noise]
    if points.x_sigma is not None:
        x = points.columns["x"]
        names = tuple(name for name, one in problem.columns.items() if np.array_equal(one, x))
        unknown = float(np.std(problem.y * problem.weights)) or 1.0
        return ErrorsInX(names, points.x_sigma, unknown if points.sigma is None else None)
    if OBSERVED in problem.columns and points.sigma is None:
        groups = np.unique(problem.columns[OBSERVED], return_inverse=True)[1]
        return SeparateNoise.guessed(groups, problem.y)
    return LEAST_SQUARES
