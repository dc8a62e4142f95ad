"""Rate equations, solved by LSODA, which changes to an implicit method where they are stiff.

Derivatives are central differences between copies of the system that are solved as one. The copies
take the same steps, so the integrator's own error cancels (Bock's internal differentiation).
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.closures import closure
from curvefit.formula.language.expression import Node, evaluate

# The relative step of a difference. Its error is about its square.
STEP = 1e-5
# A state is followed to its tolerance down to this part of its start, or if that is zero, of the
# largest start.
SMALL, SMALL_FROM_ZERO = 1e-3, 1e-6
# A step across a jump errs by its length times the jump, and x has only so many digits.
SMALL_AT_SWITCH = 1e-2
# A pulse may be stepped over while all is at rest, so with a switch there are this many steps.
MIN_STEPS = 200


@dataclass(frozen=True)
class System:
    """`d states / d variable = rates`, from the `initial` values at `origin`.

    A solution that blows up, or takes more than `max_evaluations` of the rates, is undefined.
    """

    variable: str
    states: tuple[str, ...]
    rates: tuple[Node, ...]
    initial: tuple[Node, ...]
    origin: float
    text: str = ""
    tolerance: float = 1e-10
    max_evaluations: int = 200_000

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """In order of first use. A column may be one, and is then a constant of each row's run."""
        names = dict.fromkeys(name for tree in self.rates + self.initial for name in tree.names)
        return tuple(name for name in names if name not in (self.variable, *self.states))

    @cached_property
    def switches(self) -> bool:
        return any(rate.kinked for rate in self.rates)

    @property
    def accuracy(self) -> float:
        """The errors of single steps add up."""
        return 30 * self.tolerance

    def solve(
        self, state: str, args: Sequence[Any], wanted: Sequence[bool]
    ) -> tuple[Any, list[Any]]:
        """One state, and its `wanted` derivatives by `args`, which are x and the parameters."""
        x, *parameters = args
        shape = np.broadcast_shapes(*map(np.shape, parameters))
        table = np.reshape(np.broadcast_arrays(0.0, *parameters)[1:], (-1, math.prod(shape))).T
        runs, run = np.unique(table, axis=0, return_inverse=True)
        times, time = np.unique(x, return_inverse=True)
        by = tuple(np.flatnonzero(wanted[1:]).tolist())
        solution = _solution(self, runs.tobytes(), len(runs), times.astype(float).tobytes(), by)
        picked = solution[:, :, run.reshape(shape), time.reshape(np.shape(x))]
        at = self.states.index(state)
        slopes = [picked[1 + by.index(n), at] if n in by else None for n in range(len(parameters))]
        names = (self.variable, *self.parameters, *self.states)
        values = dict(zip(names, (*args, *picked[0]), strict=True))
        return picked[0, at], [evaluate(self.rates[at], values) if wanted[0] else None, *slopes]


class _GaveUp(Exception):
    pass


@lru_cache(maxsize=2)
def _solution(system: System, runs: bytes, count: int, times: bytes, by: tuple[int, ...]) -> Floats:
    """`(1 + by, states, runs, times)`, kept since each state in a formula asks for the same."""
    table, x = np.frombuffer(runs).reshape(count, -1), np.frombuffer(times)
    if not by:  # One at a time, so that a wild guess spoils no other.
        return np.concatenate([_integrate(system, run[:, None], x) for run in table], axis=1)[None]
    solution = _with_slopes(system, table, x, by)
    if count > 1 and np.isnan(solution[..., np.isfinite(x)]).any():
        return np.concatenate([_with_slopes(system, run[None], x, by) for run in table], axis=2)
    return solution


def _with_slopes(system: System, runs: Floats, x: Floats, by: tuple[int, ...]) -> Floats:
    steps = STEP * np.where(runs == 0, STEP, abs(runs))
    moves = np.eye(runs.shape[1])[list(by), None] * steps
    copies = np.concatenate([runs[None], runs + moves, runs - moves])
    solved = _integrate(system, copies.reshape(-1, runs.shape[1]).T, x)
    solved = solved.reshape(-1, len(copies), len(runs), len(x)).swapaxes(0, 1)
    above, below = np.split(solved[1:], 2)
    return np.concatenate([solved[:1], (above - below) / (2 * steps.T[list(by), None, :, None])])


def _integrate(system: System, parameters: Floats, x: Floats) -> Floats:
    """`(states, copies, x)` for `(parameters, copies)`. x is sorted, and may span the origin."""
    from scipy.integrate import ODEintWarning, odeint

    states, copies = len(system.states), parameters.shape[1]
    start = np.empty((copies, states))
    for at, tree in enumerate(system.initial):
        start[:, at] = evaluate(tree, dict(zip(system.parameters, parameters, strict=True)))
    result = np.full((len(x), copies, states), np.nan)
    result[x == system.origin] = start
    rows = np.flatnonzero(np.isfinite(x))
    for side in (rows[x[rows] > system.origin], rows[x[rows] < system.origin][::-1]):
        if not len(side) or not np.isfinite(start).all():
            continue
        rates, span = _rates(system, parameters), abs(x[side[-1]] - system.origin)
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            try:
                result[side] = odeint(
                    rates,
                    start.ravel(),
                    np.append(0.0, x[side] - system.origin),
                    rtol=system.tolerance,
                    atol=system.tolerance
                    * _smallest(system, parameters, start, x[side[-1]]).ravel(),
                    hmax=span / MIN_STEPS * system.switches,
                    mxstep=system.max_evaluations,
                    # The copies do not act on each other, so the Jacobian is a narrow band.
                    **({"ml": states - 1, "mu": states - 1} if copies > 1 else {}),
                )[1:].reshape(len(side), copies, states)
            except (_GaveUp, ZeroDivisionError, ODEintWarning):
                continue
    return result.T


def _smallest(system: System, parameters: Floats, start: Floats, end: float) -> Floats:
    """`(copies, states)`: the size below which a state's value no longer matters."""
    times = np.linspace(system.origin, end, MIN_STEPS if system.switches else 1)
    names = (system.variable, *system.parameters, *system.states)
    values = dict(zip(names, (times[:, None], *parameters, *start.T), strict=True))
    change = np.empty_like(start)
    for at, rate in enumerate(system.rates):
        speeds = np.atleast_2d(abs(evaluate(rate, values)))
        change[:, at] = np.fmax.reduce(speeds) * abs(end - system.origin)
    largest, fastest = (abs(one).max(axis=1, keepdims=True) for one in (start, change))
    scale = np.where(largest > 0, largest, np.where(fastest > 0, fastest, SMALL_FROM_ZERO))
    if system.switches:
        return SMALL_AT_SWITCH * np.maximum(np.where(start != 0, abs(start), scale), change)
    return np.where(start != 0, SMALL * abs(start), SMALL_FROM_ZERO * scale)


def _rates(system: System, parameters: Floats) -> Callable[[Floats, float], Any]:
    """What the integrator calls. A lone copy works on Python's floats, which is far quicker."""
    copies, origin = parameters.shape[1], system.origin
    constants = dict(zip(system.parameters, parameters, strict=True))
    trees = [closure(rate, [*system.states, system.variable], constants) for rate in system.rates]
    # Copies with different values need their short steps at different times.
    left = system.max_evaluations * (1 if copies == 1 else 4)

    def rates(states: Floats, elapsed: float) -> Any:
        nonlocal left
        left -= 1
        if copies == 1:
            values = states.tolist()
            values.append(origin + elapsed)
            found: Any = [tree(values) for tree in trees]
            total = sum(found)
        else:
            values = [*states.reshape(copies, -1).T, origin + elapsed]
            found = np.empty(len(states))
            for at, tree in enumerate(trees):
                found[at :: len(trees)] = tree(values)
            total = found.sum()
        if left < 0 or not math.isfinite(total):
            raise _GaveUp
        return found

    return rates
