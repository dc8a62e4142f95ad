"""Start values for curves that share parameters, from each curve's own minimum."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.fitting.minimising import minimise
from curvefit.formula.solve.joint import Joint, descend_jointly
from curvefit.formula.solve.patterns import has_pattern
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.solver import Solution
from curvefit.formula.starts.descent import descend
from curvefit.formula.starts.natural import natural_form
from curvefit.formula.starts.search import REAL_GAIN, search
from curvefit.progress import Monitor

# So many curves get a whole search. The others start from theirs, and are searched if that fails.
SEARCHED, ROUNDS = 5, 2
SEEDS, STEPS = 6, 25
# A start from another curve has failed if it leaves this many times the usual scatter.
WORSE = 1.7


def separate_minima(
    problems: Sequence[Problem], start: Mapping[str, float], monitor: Monitor
) -> tuple[list[Solution], bool]:
    """Also whether a search remarked on its minimum, as it does on one with a twin."""
    found: dict[int, Solution] = {}
    seeds: list[Solution] = []
    remarked = False
    # The curves with the most points make the best seeds.
    for at in sorted(range(len(problems)), key=lambda at: -len(problems[at].y)):
        if len(found) < SEARCHED:
            solution, remarks = minimise(problems[at], start)
            seeds.append(solution)
            remarked |= bool(remarks)
        elif not _is_like(solution := _from_seeds(problems[at], seeds[-SEEDS:]), seeds):
            seeds.append(minimise(problems[at], start, ROUNDS)[0])
            solution = min(solution, seeds[-1], key=_scatter)
        found[at] = solution
        monitor.advance("fitting", len(found), len(problems))
    return [found[at] for at in range(len(problems))], remarked


def _from_seeds(problem: Problem, seeds: Sequence[Solution]) -> Solution:
    stand_in = list(problem.objective.stand_ins(problem.plain))[-1]
    guess = descend(stand_in, np.array([one.point for one in seeds]), STEPS)[0][0]
    return minimise(problem, {}, guess=guess)[0]


def _scatter(solution: Solution) -> float:
    return float(np.sqrt(solution.rss / max(len(solution.problem.y) - len(solution.point), 1)))


def _is_like(solution: Solution, seeds: Sequence[Solution]) -> bool:
    """Whether it is as close as the searched fits, in y's units or beside the size of its y."""

    def scatters(one: Solution) -> tuple[float, float]:
        return _scatter(one), _scatter(one) / (one.problem.size or 1.0)

    usual = np.median([scatters(one) for one in seeds], axis=0)
    return bool((scatters(solution) <= WORSE * usual + np.sqrt(solution.problem.floor)).any())


def shared_start(joint: Joint, separate: Sequence[Solution], monitor: Monitor) -> Floats:
    """The best of a few guesses at the shared values, with each curve's own searched again."""
    alone = np.array([one.point for one in separate])
    sound = [one.converged and not one.tangent.undetermined.any() for one in separate]
    trusted = alone[sound] if any(sound) else alone
    guesses = [np.median(trusted, axis=0)]
    if len(alone) <= SEARCHED or np.mean(sound) < 0.5:
        guesses += [*trusted[:SEARCHED], *_of_all_rows(joint)]
    stand_ins = [one.problem.near(one.point) for one in separate]
    tried = (descend_jointly(joint, _given(joint, stand_ins, alone, one)) for one in guesses)
    point = min(tried, key=lambda found: found[1])[0]
    points = point[joint.places]
    for at, part in enumerate(joint.parts):
        patterned = has_pattern(part, part.residuals(points[at]))
        if joint.own and (len(alone) <= SEARCHED or patterned):
            points[at] = _searched_again(joint, at, stand_ins[at], points[at])
            monitor.advance("sharing", at + 1, len(alone))
    return joint.gathered(points)


def _of_all_rows(joint: Joint) -> list[Floats]:
    """One curve through every row, for what no curve determines by itself."""
    parts = [next(part.objective.stand_ins(part.plain)) for part in joint.parts]
    y, weights = (
        np.concatenate(each) for each in zip(*((p.y, p.weights) for p in parts), strict=True)
    )
    columns = {n: np.concatenate([part.columns[n] for part in parts]) for n in parts[0].columns}
    whole = replace(parts[0], columns=columns, y=y, weights=weights)
    found = search(whole.rows(np.argsort(whole.x, kind="stable")), ROUNDS)
    return [] if found is None else [found.point]


def _holding(joint: Joint, problem: Problem, point: Floats) -> Problem:
    values = dict(zip(problem.free, point.tolist(), strict=True))
    return replace(problem, fixed={**problem.fixed, **{n: values[n] for n in joint.shared}})


def _given(joint: Joint, stand_ins: Sequence[Problem], alone: Floats, guess: Floats) -> Floats:
    """A joint point with the shared values of `guess`, and each curve's best own values."""
    points, own = np.tile(guess, (len(alone), 1)), joint.order >= len(joint.shared)
    for at, problem in enumerate(stand_ins if own.any() else ()):
        seeds = np.array([alone[at, own], guess[own]])
        points[at, own] = descend(_holding(joint, problem, guess), seeds, STEPS)[0][0]
    return joint.gathered(points)


def _searched_again(joint: Joint, at: int, stand_in: Problem, point: Floats) -> Floats:
    rival, own = point.copy(), joint.order >= len(joint.shared)
    if (found := search(_holding(joint, stand_in, point), ROUNDS)) is not None:
        rival[own] = found.point
    part = joint.parts[at]
    return rival if part.rss(rival) + part.floor < part.rss(point) * (1 - REAL_GAIN) else point


def in_natural_form(joint: Joint, point: Floats, start: Mapping[str, float]) -> Floats:
    """The same curves with the signs that a lone fit would give, such as `top` above `bottom`."""
    points, own = point[joint.places], joint.order >= len(joint.shared)
    stand_ins = [part.near(one) for part, one in zip(joint.parts, points, strict=True)]
    limit = joint.rss(point) * (1 + REAL_GAIN) + sum(part.floor for part in joint.parts)
    forms = np.array([natural_form(*pair, start) for pair in zip(stand_ins, points, strict=True)])
    if joint.rss(whole := joint.gathered(forms)) <= limit:
        return whole
    # Like terms cannot change places where only one of them is shared.
    for at, problem in enumerate(stand_ins if own.any() else ()):
        points[at, own] = natural_form(_holding(joint, problem, points[at]), points[at, own], start)
    return each if joint.rss(each := joint.gathered(points)) <= limit else point
