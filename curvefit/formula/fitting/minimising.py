"""From a problem to its lowest minimum: search for a start, solve, and tidy."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.errors import FormulaError
from curvefit.formula.language.expression import evaluate
from curvefit.formula.solve.patterns import has_pattern
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.robust import Biweight, Cauchy
from curvefit.formula.solve.solver import Solution, solve
from curvefit.formula.starts.descent import project
from curvefit.formula.starts.natural import natural_form, natural_signs
from curvefit.formula.starts.search import MAX_ROUNDS, REAL_GAIN, search
from curvefit.formula.starts.twins import with_twin
from curvefit.text import listed, number

# A stand-in need only lead near the minimum. If it misses, the search is made again from there.
STAND_IN_ROUNDS = 3


def minimise(
    problem: Problem,
    start: Mapping[str, float],
    rounds: int = MAX_ROUNDS,
    guess: Floats | None = None,
) -> tuple[Solution, list[str]]:
    """The best fit, and what the user should know of how their `start` fared.

    With a `guess`, it is the nearest minimum to that.
    """
    remarks: list[str] = []
    met: list[Floats] = []
    if guess is not None:
        solution = solve(problem, guess)
        if (np.sign(solution.point) == -np.sign(guess))[~problem.linear].any():
            near = solution.problem.near(solution.point)
            solution = solve(solution.problem, natural_signs(near, solution.point))
    elif problem is problem.plain:
        solution, remarks = _least_squares(problem, start, rounds, met)
    else:
        solution = _through_stand_ins(problem, start, rounds, met)
    rivals = np.reshape(met, (len(met), len(problem.free)))
    if isinstance(loss := solution.problem.objective, Cauchy):
        solution = solve(replace(problem, objective=Biweight(loss.inner)), solution.point)
    solution, twins = with_twin(solution, rivals, start) if met else (solution, [])
    return solution, [*twins, *remarks]


def _through_stand_ins(
    problem: Problem, start: Mapping[str, float], rounds: int, met: list[Floats]
) -> Solution:
    stand_ins, brief = problem.objective.stand_ins(problem.plain), min(rounds, STAND_IN_ROUNDS)
    solutions = [
        solve(problem, _least_squares(one, start, brief, met)[0].point) for one in stand_ins
    ]
    robust = isinstance(problem.objective, Cauchy)
    best = min(solutions, key=_spread)
    if not robust and best.converged and not _is_patterned(best):
        return best
    # With the weights known, one more search finds whatever they hid.
    again = _least_squares(best.problem.near(best.point), start, rounds, met)[0]
    return min(solve(problem, again.point), best, key=lambda one: best.problem.rss(one.point))


def _spread(solution: Solution) -> float:
    loss = solution.problem.objective
    return loss.spread if isinstance(loss, Cauchy) else solution.rss


def _is_patterned(solution: Solution) -> bool:
    return has_pattern(solution.problem, solution.problem.residuals(solution.point))


def _least_squares(
    problem: Problem, start: Mapping[str, float], rounds: int, met: list[Floats]
) -> tuple[Solution, list[str]]:
    """The search's other good points are added to `met`."""
    searched = started = None
    if found := search(problem, rounds):
        searched = _settled(problem, found.point, start)
        met.extend([found.point, *found.rivals])
    held = replace(problem, fixed={**start, **problem.fixed})
    if start and (found := search(held, rounds)):
        values = {**start, **dict(zip(held.free, found.point, strict=True))}
        started = _settled(problem, np.array([values[n] for n in problem.free], float), start)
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
    if started.converged and not started.tangent.undetermined.any() and _is_patterned(searched):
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


def _settled(problem: Problem, point: Floats, start: Mapping[str, float]) -> Solution | None:
    """The minimum nearest to `point`, in its natural form."""
    if not np.isfinite(problem.rss(point)):
        return None
    solution = solve(problem, point)
    tidied = natural_form(problem, solution.point, start)
    if np.array_equal(tidied, solution.point):
        return solution
    tidied = project(problem, tidied[None])[0][0]
    same = problem.rss(tidied) <= solution.rss * (1 + REAL_GAIN) + problem.floor
    return solve(problem, tidied) if same else solution
