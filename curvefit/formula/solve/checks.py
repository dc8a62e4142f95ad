"""Reasons not to trust a fit, in plain words."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from curvefit.data.arrays import Floats
from curvefit.formula.language.expansion import is_far_from_zero, shifted
from curvefit.formula.language.printer import written
from curvefit.formula.results import Fit
from curvefit.formula.solve.patterns import has_pattern, robust_spread
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.statistics import Misfit
from curvefit.formula.starts.natural import DIFFERENT, phase_turns, twin
from curvefit.text import counted, listed, number

FEW_DOF = 3
# Past this, and with errors as large as the values, only a combination of two is known.
TANGLED = 0.99
# Normal noise goes this many standard deviations out once in 500 million points.
OUTLYING = 6
RARE = 1e-3
# Residuals this small, beside the variation of y, come from the digits that a file leaves out.
INVISIBLE = 3e-5


def about_parameters(problem: Problem, point: Floats, fit: Fit, lost: list[str]) -> Iterator[str]:
    """`lost` names the parameters that the data does not determine at all."""
    if not fit.converged:
        yield (
            "The fit did not converge: these values are not a minimum. A parameter may be heading "
            "for zero or infinity. Try --bound, --start or a simpler formula."
        )
    powers = (node.args for node in problem.tree.walk() if node.op == "^")
    if "e" in problem.free and any(base.name == "e" and power.names for base, power in powers):
        yield "e is a parameter, like any other name. For Euler's number, write exp(...)."
    if len(lost) == 1:
        yield f"{lost[0]} has no slope here, so it has no standard error. Set it with --fix."
    elif lost:
        yield (
            f"{listed(lost)} cannot be told apart: other values give the same curve. "
            "Set one with --fix, or remove it."
        )
    elif fit.converged:
        yield from _ambiguous(problem, point)
    yield from _vague(problem, point, fit)
    for name, value, limits in zip(problem.free, point, problem.limits.T, strict=True):
        if value in limits:
            yield (
                f"{name} sits on its bound of {value:g}, so the standard errors are only a rough "
                "guide. Widen --bound, or use --fix."
            )


def _ambiguous(problem: Problem, point: Floats) -> Iterator[str]:
    if (other := twin(problem, point)) is not None:
        moved = np.flatnonzero(abs(other - point) > DIFFERENT * abs(point))
        values = listed([f"{problem.free[at]} = {other[at]:.4g}" for at in moved])
        yield f"The same curve comes from {values}. The data cannot choose: use --bound to do so."


def _vague(problem: Problem, point: Floats, fit: Fit) -> Iterator[str]:
    # Zero is an ordinary value for a centre, a phase or a coefficient, but not for a rate or width.
    turns = dict(zip(problem.free, phase_turns(problem, point), strict=True))
    loose = [
        name
        for name in problem.free
        if 2 * (fit.parameters[name].stderr or 0) > abs(fit.parameters[name].value)
        and name not in problem.locations
        and np.isnan(turns[name])
        and fit.rss > problem.floor
    ]
    links = fit.correlations
    tangled = [a for a in loose if any(a != b and abs(links[a][b]) > TANGLED for b in loose)]
    if tangled:
        yield (
            f"{listed(tangled)} can hardly be told apart: their errors rival their values, and "
            "move together. Set one with --fix, simplify the formula, or widen the range of x."
        )
    elif searched := [name for name in loose if not problem.linear[problem.free.index(name)]]:
        yield f"The data says little about {listed(searched)}: the error rivals the value."


def about_residuals(misfit: Misfit, converged: bool) -> Iterator[str]:
    problem, residuals, dof = misfit.problem, misfit.effective, misfit.dof
    rows, squares = len(residuals), float(residuals @ residuals)
    if dof < FEW_DOF:
        cost = "the errors are rough" if dof else "the curve passes through them whatever is true"
        yield (
            f"Too few points: {rows} for {counted(round(misfit.parameters), 'parameter')}, so "
            f"{cost}. Add points, or use --fix."
        )
    visible = np.sqrt(misfit.variation / rows) * INVISIBLE < abs(residuals).max()
    patterned = visible and has_pattern(problem, residuals)
    if patterned:
        yield (
            "The residuals show a pattern: the formula misses part of the curve, or the noise is "
            "correlated. The standard errors are then too small. Look at the plot."
        )
    elif visible and dof >= FEW_DOF and squares > problem.floor:
        yield from _about_noise(misfit)
    if (patterned or not converged) and _needs_shift(problem):
        shift = written(shifted(problem.x))
        yield f"x is far from zero, which many formulas cannot handle. Try ({shift})."
    if misfit.absolute and dof and not RARE < special.chdtrc(dof, squares) < 1 - RARE:
        cause = "too small, or the formula is wrong" if squares > dof else "too large"
        yield (
            f"Reduced χ² is {number(squares / dof, 3)}, not near 1: sigma is {cause}. "
            "The standard errors take sigma as it is."
        )


def _about_noise(misfit: Misfit) -> Iterator[str]:
    residuals, rows = misfit.effective, len(misfit.effective)
    # The chance that noise alone gains as much is taken once for each row, since a search for a
    # peak or a frequency has about that many places to look.
    if misfit.parameters > 1:
        left = min(1.0, residuals @ residuals / misfit.variation)
        chance = special.betainc(misfit.dof / 2, (misfit.parameters - 1) / 2, left)
        if chance * (1 if misfit.problem.linear.all() else rows) > 0.05:
            yield "The curve fits little better than a constant would: it may describe only noise."
    far = int(np.sum(abs(residuals) > OUTLYING * robust_spread(residuals)))
    if far and misfit.dof > 20:
        yield (
            f"{far:,} of the points stand far off the curve. For outliers, try --robust; "
            "for noise of uneven size, --sigma."
        )


def _needs_shift(problem: Problem) -> bool:
    return "x" in problem.columns and is_far_from_zero(problem.x) and not problem.locations
