"""A smoothing spline: the yardstick for the families, since it assumes no shape.

Cubic B-splines with a penalty on their coefficients' second differences (Eilers and Marx).
"""

from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline

from curvefit.data.arrays import Floats
from curvefit.errors import DataError
from curvefit.formula.fitting.posing import pose
from curvefit.formula.fitting.single import FittedCurve
from curvefit.formula.language.families import SPLINE
from curvefit.formula.language.parser import parse
from curvefit.formula.options import Options
from curvefit.formula.results import Points
from curvefit.formula.solve.residual_checks import about_residuals
from curvefit.formula.solve.statistics import Misfit

MIN_POINTS, MAX_KNOTS = 8, 100
STIFFNESSES = np.logspace(-7, 7, 43)
# Counting each parameter as this many stops cross-validation from now and then following noise.
CAUTION = 1.4


@np.errstate(all="ignore")
def fit_spline(points: Points) -> FittedCurve:
    """The stiffness is chosen by generalised cross-validation."""
    problem = pose(parse("x"), points, Options())
    distinct = np.unique(problem.x)
    if len(distinct) < MIN_POINTS:
        raise DataError(f"A spline needs {MIN_POINTS} different values of x. Try a formula.")
    inner = np.quantile(distinct, np.linspace(0, 1, min(len(distinct) // 2, MAX_KNOTS)))
    knots = np.pad(inner, 3, mode="edge")
    # The weights themselves may be too extreme to square.
    heaviest = problem.weights.max()
    weights = problem.weights / heaviest
    design = BSpline.design_matrix(problem.x, knots, 3).multiply(weights[:, None]).tocsr()
    target = weights * problem.y
    gram, moments = (design.T @ design).toarray(), design.T @ target
    bends = _bends(knots)
    penalty = bends.T @ bends * np.trace(gram) / len(gram)

    def smooth(stiffness: float) -> tuple[Misfit, Floats, Floats]:
        strengths, directions = np.linalg.eigh(gram + stiffness * penalty)
        root = directions / np.sqrt(strengths.clip(1e-15 * strengths[-1]))
        coefficients = root @ (moments @ root)
        residuals = heaviest * (target - design @ coefficients)
        effective = float(np.sum(root * (gram @ root)))
        misfit = Misfit(problem, residuals, residuals, effective, points.sigma is not None)
        return misfit, coefficients, root / heaviest

    misfit, coefficients, root = min(map(smooth, STIFFNESSES), key=lambda one: _gcv(one[0]))
    # The stiffness was fitted too, which a fair ranking must count.
    misfit = replace(misfit, parameters=misfit.parameters + 1)
    values = {f"c{index}": value for index, value in enumerate(coefficients.tolist())}
    return FittedCurve(
        replace(misfit.fit(SPLINE, True), warnings=tuple(about_residuals(misfit, True))),
        replace(misfit.curve(SPLINE, values, root), knots=tuple(knots.tolist())),
        misfit.parameters,
    )


def _bends(knots: Floats) -> Floats:
    """Changes of slope between coefficients, each placed at the mean of its knots (Greville).

    They are zero for a straight line. With even knots they are plain second differences.
    """
    gaps = (knots[4:-1] - knots[1:-4]) / (knots[-1] - knots[0])
    slopes = np.diff(np.eye(len(gaps) + 1), axis=0) / gaps[:, None]
    return np.diff(slopes, axis=0) * (2 / (1 / gaps[1:] + 1 / gaps[:-1]))[:, None]


def _gcv(misfit: Misfit) -> float:
    room = max(len(misfit.residuals) - CAUTION * misfit.parameters, 1e-9)
    return float(misfit.residuals @ misfit.residuals + misfit.problem.floor) / room**2


def spline_basis(knots: Floats, x: Floats) -> Floats:
    """`(rows, coefficients)`. Past its ends the spline goes on as a straight line."""
    basis = BSpline(knots, np.eye(len(knots) - 4), 3)
    inside = x.clip(knots[0], knots[-1])
    return basis(inside) + (x - inside)[:, None] * basis(inside, nu=1)
