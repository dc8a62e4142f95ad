"""Curves fitted together, with some parameters the same in all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from curvefit.data.arrays import Floats
from curvefit.errors import FormulaError
from curvefit.formula.fitting.posing import knows_noise, pose, require_enough
from curvefit.formula.fitting.single import FittedCurve, measured
from curvefit.formula.language.formula import Formula
from curvefit.formula.options import Options
from curvefit.formula.results import FTest, Points, Sharing
from curvefit.formula.sharing.start import in_natural_form, separate_minima, shared_start
from curvefit.formula.solve.intervals import Estimate
from curvefit.formula.solve.joint import Joint, descend_jointly
from curvefit.formula.solve.likelihoods import Counting
from curvefit.formula.solve.robust import Cauchy
from curvefit.formula.solve.significance import f_test, is_overdispersed
from curvefit.formula.solve.solver import OFFSET, Solution, rescaled, solve_at_scale, tangent
from curvefit.formula.solve.statistics import Misfit, unlikeliness
from curvefit.formula.starts.twins import about_joint_twin
from curvefit.progress import Monitor

SCALE_UPDATES = 10
# Curves are told to differ in their noise at this chance (Bartlett), and by this factor.
UNEQUAL_CHANCE, UNEQUAL_FACTOR = 1e-3, 3.0


@dataclass(frozen=True)
class SharedFit:
    curves: list[FittedCurve]
    estimate: Estimate
    sharing: Sharing
    """Without its parameters, whose intervals are still to be chosen."""
    warnings: tuple[str, ...]


@np.errstate(all="ignore")
def fit_shared(
    formula: Formula, groups: Sequence[Points], options: Options, monitor: Monitor
) -> SharedFit:
    problems = [pose(formula, points, options) for points in groups]
    shared = tuple(name for name in problems[0].free if name in options.share)
    size = len(shared) + len(groups) * (len(problems[0].free) - len(shared))
    require_enough(rows := sum(len(one.y) for one in problems), size)

    separate, remarked = separate_minima(problems, options.start, monitor)
    joint = Joint(tuple(one.problem for one in separate), shared)
    start = in_natural_form(joint, shared_start(joint, separate, monitor), options.start)
    joint, point = _minimum(joint, start)
    points, rss = point[joint.places], joint.rss(point)
    if not np.isfinite(rss):
        raise FormulaError("No shared values leave the formula defined on every curve.")

    known = knows_noise(groups[0], options)
    each = zip(joint.parts, points, strict=True)
    misfits = [Misfit.at(part, own, size / len(groups), known) for part, own in each]
    spread, dof = _pooled(misfits, rows - size)
    informative = replace(joint, parts=tuple(one.informative for one in misfits))
    root = informative.linearise(point, hold_bounds=False)(0.0)
    converged = _has_converged(joint, point, rss / max(rows - size, 1))
    curves = [
        measured(
            formula,
            replace(misfit, pooled=(spread, dof)),
            points[at],
            root.of_curve(at)[joint.order],
            root.undetermined[joint.places[at]],
            converged,
            options.level,
        )
        for at, misfit in enumerate(misfits)
    ]
    curvature = float(np.mean([one.curvature for one in misfits]))
    estimate = Estimate(joint, point, root, spread, dof, curvature)
    aic, bic = (unlikeliness(misfits, rss) + float(cost * size) for cost in (2, np.log(rows)))
    sharing = Sharing({}, rows - size, aic, bic, _against_separate(estimate, misfits, separate))
    if options.noise != "normal" and rows > size:
        sharing = replace(sharing, dispersion=sum(one.squares for one in misfits) / (rows - size))
    twins = about_joint_twin(joint, point) if remarked else ()
    return SharedFit(curves, estimate, sharing, (*twins, *_about_pooling(misfits)))


def _minimum(joint: Joint, point: Floats) -> tuple[Joint, Floats]:
    """Solve, and estimate the objectives' own scales again, until they settle."""
    point = descend_jointly(joint, point)[0]
    for _ in range(SCALE_UPDATES):
        parts = tuple(map(rescaled, joint.parts, point[joint.places]))
        if all(new is old for new, old in zip(parts, joint.parts, strict=True)):
            break
        joint = replace(joint, parts=parts)
        point = descend_jointly(joint, point)[0]
    return joint, point


def _has_converged(joint: Joint, point: Floats, variance: float) -> bool:
    pull = np.linalg.norm(joint.linearise(point)(0.0).pull)
    noise = np.sqrt(sum(part.floor for part in joint.parts))
    return bool(pull <= 10 * (OFFSET * np.sqrt(variance) + noise) or joint.parts[0].tree.kinked)


def _pooled(misfits: Sequence[Misfit], dof: int) -> tuple[float, int | None]:
    if misfits[0].known_noise:
        return 1.0, None
    dof = max(dof - sum(one.dropped for one in misfits), 0)
    return float(np.sqrt(sum(one.squares for one in misfits) / dof)) if dof else np.nan, dof


def _against_separate(
    estimate: Estimate, misfits: Sequence[Misfit], separate: Sequence[Solution]
) -> FTest | None:
    """By the extra sum of squares. Each separate fit is also tried from the shared values."""
    joint, apart, parameters = estimate.joint, [], 0
    for part, misfit, alone in zip(joint.parts, misfits, separate, strict=True):
        apart.append(
            (part, min(alone.point, solve_at_scale(part, misfit.point).point, key=part.rss))
        )
        # A curve may determine fewer values than it has: at one I, Km*(1 + I/Ki) is just one.
        parameters += tangent(misfit.informative, misfit.point, hold_bounds=False).root.shape[1]
    left = sum(part.rss(point) for part, point in apart)
    extra, df1 = estimate.rss - left, parameters - estimate.root.rank
    df2, objective = sum(len(part.y) for part in joint.parts) - parameters, joint.parts[0].objective
    if isinstance(objective, Cauchy):
        return f_test(extra, df1, estimate.spread**2 * estimate.curvature * df2, df2)
    if not isinstance(objective, Counting):
        exact = left <= sum(part.floor for part in joint.parts)
        return None if exact else f_test(extra, df1, left, df2)
    if not is_overdispersed(apart, parameters):
        return f_test(extra, df1, left, None)
    return f_test(extra, df1, sum(Misfit.at(*one, 0, True).squares for one in apart), df2)


def _about_pooling(misfits: Sequence[Misfit]) -> Iterator[str]:
    usable = [one for one in misfits if one.dof >= 3 and one.squares > one.problem.floor]
    if len(usable) < 2 or misfits[0].absolute:
        return
    dofs, squares = np.array([(one.dof, one.squares) for one in usable]).T
    variances = squares / dofs
    bartlett = dofs.sum() * np.log(squares.sum() / dofs.sum()) - dofs @ np.log(variances)
    chance = special.chdtrc(len(usable) - 1, bartlett / (1 + np.mean(1 / dofs) / 2))
    ratio = np.sqrt(variances.max() / variances.min())
    if chance < UNEQUAL_CHANCE and ratio > UNEQUAL_FACTOR:
        yield (
            f"One curve's residuals are {ratio:.3g} times another's, but the errors take the noise "
            "to be the same in all. Give --sigma, or try --noise relative."
        )
