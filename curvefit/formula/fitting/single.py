"""One formula fitted to one curve, and measured."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.fitting.minimising import minimise
from curvefit.formula.fitting.posing import knows_noise, pose, require_enough
from curvefit.formula.language.equations import observing
from curvefit.formula.language.formula import OBSERVED, Formula
from curvefit.formula.language.printer import written
from curvefit.formula.options import Options
from curvefit.formula.results import Curve, Fit, Parameter, Points
from curvefit.formula.results.rounding import MOST_DIGITS, rounded
from curvefit.formula.solve import checks
from curvefit.formula.solve.intervals import Estimate
from curvefit.formula.solve.joint import Joint, Root
from curvefit.formula.solve.local_noise import with_noise
from curvefit.formula.solve.residual_checks import about_residuals
from curvefit.formula.solve.runaways import FACTOR, runaways
from curvefit.formula.solve.solver import tangent
from curvefit.formula.solve.statistics import Misfit, correlations, estimates
from curvefit.formula.starts.search import MAX_ROUNDS

# The printed values may move the curve by this part of the noise, judged on about so many rows.
PRINTING_ERROR, PRINTING_ROWS = 0.25, 500


@dataclass(frozen=True)
class FittedCurve:
    """A spline has no `formula` and no `estimate`."""

    fit: Fit
    curve: Curve
    parameters: float
    """The number of free parameters or, for a spline, their effective number."""
    formula: Formula | None = None
    estimate: Estimate | None = None
    by_column: dict[str, Curve] = field(default_factory=dict)
    """The curve of each observed column, where equations have several."""

    def warned(self, warnings: Iterable[str]) -> "FittedCurve":
        return replace(self, fit=replace(self.fit, warnings=(*self.fit.warnings, *warnings)))


@np.errstate(all="ignore")
def fit_formula(
    formula: Formula,
    points: Points,
    options: Options,
    rounds: int = MAX_ROUNDS,
    guess: Mapping[str, float] | None = None,
) -> FittedCurve:
    """With a `guess` of every parameter there is no search."""
    problem = pose(formula, points, options)
    require_enough(len(problem.y), len(problem.free))
    first = None if guess is None else problem.clip(np.array([guess[n] for n in problem.free]))
    solution, remarks = minimise(problem, options.start, rounds, first)
    problem, point, local = solution.problem, solution.point, solution.tangent
    misfit = Misfit.at(problem, point, len(point), knows_noise(points, options))
    if problem is not problem.plain or problem.bounds:
        local = tangent(misfit.informative, point, hold_bounds=False)
    fitted = measured(
        formula, misfit, point, local.root, local.undetermined, solution.converged, options.level
    )
    joint, root = Joint((problem,), problem.free), Root.dense(local.root, local.undetermined)
    estimate = Estimate(joint, point, root, misfit.spread, misfit.noise_dof, misfit.curvature)
    return replace(fitted, estimate=estimate).warned(remarks)


def measured(
    formula: Formula,
    misfit: Misfit,
    point: Floats,
    unit_root: Floats,
    undetermined: Bools,
    converged: bool,
    level: float,
) -> FittedCurve:
    """The figures and warnings of a curve at `point`. `unit_root` is as for `Misfit.curve`."""
    problem = misfit.problem
    lost = [name for name, gone in zip(problem.free, undetermined, strict=True) if gone]
    values = dict(zip(problem.free, point.tolist(), strict=True))
    components = {label: written(tree) for label, tree in formula.components.items()}
    curve = replace(misfit.curve(formula.text, values, unit_root), components=components)
    found = estimates(curve, lost, level)
    loose = [name for name, one in found.items() if (one.stderr or 0) > FACTOR * abs(one.value)]
    endless = runaways(misfit.informative, point, [*lost, *loose]) if lost or loose else []
    converged = converged and not endless
    fit = replace(
        misfit.fit(formula.text, converged),
        parameters={name: found[name] for name in formula.tree.names if name in found},
        correlations=correlations(curve, lost),
        extra_digits=_extra_digits(misfit, point, [found[name] for name in problem.free]),
    )
    by_column = _by_column(formula, curve, misfit, point) if formula.observed else {}
    fitted = FittedCurve(fit, curve, len(point), formula, by_column=by_column)
    return fitted.warned(
        (
            *checks.about_parameters(problem, point, fit, lost, endless),
            *about_residuals(misfit, converged),
        )
    )


def _extra_digits(misfit: Misfit, point: Floats, parameters: list[Parameter]) -> int:
    """Values whose errors move together, as a line's do far from zero, need more digits."""
    rows = np.arange(0, len(misfit.residuals), max(1, len(misfit.residuals) // PRINTING_ROWS))
    problem = misfit.problem.near(point).rows(rows)
    exact = problem.residuals(point)
    allowed = PRINTING_ERROR * np.linalg.norm(exact) + 1e-9 * problem.size
    for extra in range(MOST_DIGITS if np.isfinite(allowed + point.sum()) else 0):
        printed = np.array([float(rounded(one.value, one, extra)) for one in parameters])
        if np.linalg.norm(problem.residuals(printed) - exact) <= allowed:
            return extra
    return 0


def _by_column(formula: Formula, curve: Curve, misfit: Misfit, point: Floats) -> dict[str, Curve]:
    x, noise, found = misfit.problem.x, misfit.noise(point), {}
    for index, column in enumerate(formula.observed):
        if (rows := misfit.problem.columns[OBSERVED] == index).any():
            own = replace(curve, formula=observing(formula, column).text)
            found[column] = with_noise(own, x[rows], noise[rows])
    return found
