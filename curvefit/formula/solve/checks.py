"""Reasons not to trust a fit's parameters, in plain words."""

from collections.abc import Iterator

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.results import Fit
from curvefit.formula.solve.problem import Problem, is_extreme
from curvefit.formula.starts.natural import phase_turns
from curvefit.text import listed

# Past this, and with errors as large as the values, only a combination of two is known.
TANGLED = 0.99


def about_parameters(
    problem: Problem, point: Floats, fit: Fit, lost: list[str], endless: list[str]
) -> Iterator[str]:
    """The data does not determine the `lost` parameters at all. The `endless` have run away."""
    if endless:
        yield (
            f"The fit did not converge: {listed(endless)} {'are' if endless[1:] else 'is'} heading "
            "for infinity, where the formula turns into a simpler one. Try another formula, or "
            "measure over a wider range of x."
        )
    elif not fit.converged:
        yield (
            "The fit did not converge: these values are not a minimum. A parameter may be heading "
            "for zero or infinity. Try --bound, --start or a simpler formula."
        )
    if (lost or not fit.converged) and any(map(is_extreme, problem.columns.values())):
        yield "x is too large or too small for this formula's derivatives. Use other units."
    powers = (node.args for node in problem.tree.walk() if node.op == "^")
    if "e" in problem.free and any(base.name == "e" and power.names for base, power in powers):
        yield "e is a parameter, like any other name. For Euler's number, write exp(...)."
    at_limit = _at_own_limit(problem, point)
    lost = [name for name in lost if name not in (*at_limit, *endless)]
    if len(lost) == 1:
        yield f"{lost[0]} has no slope here, so it has no standard error. Set it with --fix."
    elif lost:
        yield (
            f"{listed(lost)} cannot be told apart: other values give the same curve. "
            "Set one with --fix, or remove it."
            + " If one is a state, add its equation and start."
            * bool(problem.tree.solved)
        )
    if not endless:
        yield from _vague(problem, point, fit)
    if at_limit:
        yield (
            f"{listed(at_limit)} reached a pure Gaussian or Lorentzian, so the standard errors are "
            "only a rough guide. Try that shape."
        )
    for name, value, limits in zip(problem.free, point, problem.limits.T, strict=True):
        if value in limits and name not in at_limit:
            yield (
                f"{name} sits on its bound of {value:g}, so the standard errors are only a rough "
                "guide. Widen --bound, or use --fix."
            )


def _at_own_limit(problem: Problem, point: Floats) -> list[str]:
    """The parameters at a limit that their peak's profile sets, and not the user."""
    sigmas = (node.args[1].name for node in problem.tree.walk() if node.op == "voigt")
    own = {**dict.fromkeys(sigmas, (0.0,)), **problem.tree.limits}
    return [
        name for name, value in zip(problem.free, point, strict=True) if value in own.get(name, ())
    ]


def _vague(problem: Problem, point: Floats, fit: Fit) -> Iterator[str]:
    # Zero is an ordinary value for a centre, a phase or a coefficient, but not for a rate or width.
    turns = dict(zip(problem.free, phase_turns(problem, point), strict=True))
    loose = [
        name
        for name in problem.free
        if 2 * (fit.parameters[name].stderr or 0) > abs(fit.parameters[name].value)
        and name not in (*problem.locations, *problem.tree.limits)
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
