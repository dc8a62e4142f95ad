"""What a fit's residuals say against it, in plain words."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from curvefit.formula.language.expansion import is_far_from_zero, shifted
from curvefit.formula.language.printer import written
from curvefit.formula.solve.likelihoods import Counting, Likelihood
from curvefit.formula.solve.objectives import LEAST_SQUARES
from curvefit.formula.solve.patterns import growth, has_pattern, robust_spread
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.significance import is_overdispersed
from curvefit.formula.solve.statistics import Misfit
from curvefit.text import counted, number

# Above the second, the residuals' median size tells the noise well enough to find outliers by it.
FEW_DOF, MANY_DOF = 3, 20
# Normal noise goes this many standard deviations out once in 500 million points.
OUTLYING = 6
RARE, UNLIKELY = 1e-3, 0.01
# Noise grows as this power of the curve: a half for counts, and 1 where it is relative.
BETWEEN_NOISES = 0.75
GROWTH_ROWS = 20_000
# Residuals this small, beside the variation of y, come from the digits that a file leaves out.
INVISIBLE = 3e-5
# Rows at the limit of their noise pin a parameter if they give this part of what is known of it.
PINNED = 1e-3


def about_residuals(misfit: Misfit, converged: bool) -> Iterator[str]:
    problem, residuals, rows = misfit.problem, misfit.effective, len(misfit.effective)
    dof = misfit.dof if misfit.pooled is None else misfit.pooled[1]
    if dof is not None and dof < FEW_DOF:
        cost = "the errors are rough" if dof else "the curve passes through them whatever is true"
        yield (
            f"Too few points: {rows} for {counted(round(misfit.parameters), 'parameter')}, so "
            f"{cost}. Add points, or use --fix."
        )
    visible = np.sqrt(misfit.variation / rows) * INVISIBLE < abs(residuals).max()
    visible = visible and misfit.squares > problem.floor
    patterned = visible and has_pattern(problem, residuals)
    if patterned:
        yield (
            "The residuals show a pattern: the formula misses part of the curve, or the noise is "
            "correlated. The standard errors are then too small. Look at the plot."
        )
    elif visible and misfit.lack_of_fit and misfit.lack_of_fit.p < UNLIKELY:
        yield (
            "The curve misses the replicates' means by more than their scatter explains. "
            "Try another formula."
        )
    if visible and misfit.dof >= FEW_DOF:
        yield from _about_noise(misfit, patterned)
    if (patterned or not converged) and _needs_shift(problem):
        shift = written(shifted(problem.x))
        yield f"x is far from zero, which many formulas cannot handle. Try ({shift})."
    if isinstance(problem.objective, Counting) and problem.free:
        yield from _about_limit(misfit, problem.objective)
    if misfit.absolute:
        yield from _about_known_noise(misfit)
    if misfit.dropped:
        yield f"--robust gave no weight to {misfit.dropped:,} of the {rows:,} points."


def _about_noise(misfit: Misfit, patterned: bool) -> Iterator[str]:
    residuals, rows = misfit.effective, len(misfit.effective)
    # The chance that noise alone gains as much is taken once for each row, since a search for a
    # peak or a frequency has about that many places to look.
    if misfit.parameters > 1 and not patterned and not misfit.pooled:
        squares = misfit.squares if misfit.dropped else misfit.residuals @ misfit.residuals
        left = min(1.0, squares / misfit.variation)
        chance = special.betainc(misfit.dof / 2, (misfit.parameters - 1) / 2, left)
        if chance * (1 if misfit.problem.linear.all() else rows) > 0.05:
            yield "The curve fits little better than a constant would: it may describe only noise."
    if flag := _noise_flag(misfit, patterned):
        yield (
            "The residuals grow with the curve, so the errors are not to be trusted. "
            f"Fit with --noise {flag}, or give --sigma."
        )
    elif (
        not patterned
        and misfit.dof > MANY_DOF
        and not isinstance(misfit.problem.objective, Likelihood)
    ):
        far = int(np.sum(abs(residuals) > OUTLYING * robust_spread(residuals)))
        if far and misfit.kept is None:
            yield (
                f"{far:,} of the points stand far off the curve. For outliers, try --robust; "
                "for noise of uneven size, --sigma."
            )
    elif not patterned and (row := _lone_outlier(misfit)) is not None:
        yield (
            f"The point at x = {misfit.problem.x[row]:g} stands far off the curve that the others "
            "give. Check it, or try --robust; for noise of uneven size, --sigma."
        )


def _lone_outlier(misfit: Misfit) -> int | None:
    """Among few rows it drags the curve along, so each is studentised by a fit without it."""
    problem, dof = misfit.problem, misfit.dof
    alone = misfit.pooled is None and misfit.kept is None and len(misfit.point)
    if not alone or misfit.absolute or problem.objective is not LEAST_SQUARES:
        return None
    leverage = np.sum(np.linalg.qr(problem.scoring(misfit.point)[1].T)[0] ** 2, axis=1)
    shares = misfit.residuals**2 / (1 - leverage).clip(1e-9) / misfit.squares
    row = int(np.argmax(shares * (leverage < 1 - 1e-9)))
    chance = special.betainc((dof - 1) / 2, 0.5, max(1 - shares[row], 0))
    return row if chance * len(shares) < RARE else None


def _noise_flag(misfit: Misfit, patterned: bool) -> str | None:
    """The noise that residuals suggest by growing with the curve, where none was described."""
    problem, y = misfit.problem, misfit.problem.y
    if misfit.absolute or problem.objective is not LEAST_SQUARES:
        return None
    rows = slice(None, None, max(1, len(y) // GROWTH_ROWS))
    # Steps from row to row leave out what the formula misses.
    scatter = np.diff(misfit.effective, prepend=0) if patterned else misfit.effective
    power = growth((y - misfit.residuals / problem.weights)[rows], scatter[rows])
    if power is None:
        return None
    counts = y.min() >= 0 and not (y % 1).any()
    return "poisson" if counts and power < BETWEEN_NOISES else "relative"


def _about_known_noise(misfit: Misfit) -> Iterator[str]:
    dof, objective = misfit.dof - misfit.dropped, misfit.problem.objective
    if dof < 1:
        return
    ratio = misfit.squares / dof
    if isinstance(objective, Counting):
        wide = is_overdispersed([(misfit.problem, misfit.point)], misfit.parameters)
        if wide and ratio > 1 and misfit.known_noise:
            yield (
                f"The counts are overdispersed: their variance is {number(ratio, 2)} times what "
                f"{objective.name} noise gives, or the formula is wrong. Multiply the errors by "
                f"{number(np.sqrt(ratio), 2)}."
            )
    elif not RARE < special.chdtrc(dof, misfit.squares) < 1 - RARE:
        cause = "too small, or the formula is wrong" if ratio > 1 else "too large"
        errors = "take sigma as it is" if misfit.known_noise else "follow the scatter instead"
        yield (
            f"Reduced χ² is {number(ratio, 3)}, not near 1: sigma is {cause}. "
            f"The standard errors {errors}."
        )


def _about_limit(misfit: Misfit, noise: Counting) -> Iterator[str]:
    """A curve may reach the limit by its shape alone, as in a peak's tails. That is harmless."""
    rows = noise.at_limit(misfit.problem, misfit.point)
    information = misfit.informative.scoring(misfit.point)[1] ** 2
    shares = np.nan_to_num(information[:, rows].sum(axis=1) / information.sum(axis=1))
    if shares.max() > PINNED:
        limit = "0" if noise.name == "poisson" else "0 or 1"
        yield (
            f"The curve reaches {limit}, the limit of {noise.name} noise, so the error of "
            f"{misfit.problem.free[shares.argmax()]} is only a rough guide. Set it with --fix."
        )


def _needs_shift(problem: Problem) -> bool:
    placed = problem.locations or problem.tree.solved
    return "x" in problem.columns and is_far_from_zero(problem.x) and not placed
