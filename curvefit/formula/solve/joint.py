"""Several curves that share parameters, solved by their sparsity.

Each curve's rows depend only on its own parameters and the shared ones. Its own are eliminated
curve by curve, which leaves a small problem in the shared ones (the Schur complement). The work
then grows in line with the number of curves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.formula.solve.problem import Problem

MAX_STEPS = 120
LEAST_DAMPING, MOST_DAMPING = 1e-15, 1e8
Restrict = Callable[[Floats, Floats, "Root"], Floats]
"""Where a step from a point ends, if it must keep to a constraint."""


@dataclass(frozen=True)
class Root:
    """A matrix R with `R Rᵀ = (JᵀJ)⁻¹`, in blocks: `[[shared, 0], [coupling, own]]`.

    `pull` is the residuals along its columns, so `times(pull)` is the Gauss-Newton step.
    """

    shared: Floats
    coupling: Floats
    """`(curves, own, shared)`"""
    own: Floats
    """`(curves, own, own)`"""
    pull: Floats
    undetermined: Bools

    @classmethod
    def dense(cls, root: Floats, undetermined: Bools) -> "Root":
        width = root.shape[1]
        return cls(
            root, np.empty((1, 0, width)), np.empty((1, 0, 0)), np.zeros(width), undetermined
        )

    @property
    def rank(self) -> int:
        """How many independent values the data determines."""
        return int(self.shared.any(axis=0).sum() + self.own.any(axis=1).sum())

    def times(self, vector: Floats) -> Floats:
        common, own = np.split(vector, [self.shared.shape[1]])
        each = np.einsum("cij,cj->ci", self.own, own.reshape(self.own.shape[:2]))
        return np.append(self.shared @ common, self.coupling @ common + each)

    def transposed_times(self, vector: Floats) -> Floats:
        common, own = np.split(vector, [len(self.shared)])
        own = own.reshape(self.own.shape[:2])
        first = common @ self.shared + np.einsum("ci,cij->j", own, self.coupling)
        return np.append(first, np.einsum("ci,cij->cj", own, self.own))

    def of_curve(self, curve: int) -> Floats:
        """A root of the covariance of the shared parameters and then this curve's own."""
        gap = np.zeros((len(self.shared), self.own.shape[2]))
        return np.block([[self.shared, gap], [self.coupling[curve], self.own[curve]]])


@dataclass(frozen=True)
class Joint:
    """The `parts` have the same parameters. A point holds the `shared`, then each part's own.

    `scales`, if given, divide each part's residuals.
    """

    parts: tuple[Problem, ...]
    shared: tuple[str, ...]
    scales: tuple[float, ...] = ()

    @cached_property
    def own(self) -> tuple[str, ...]:
        return tuple(name for name in self.parts[0].free if name not in self.shared)

    @cached_property
    def order(self) -> Ints:
        """Where each of a part's parameters stands among the shared and then the own."""
        names = (*self.shared, *self.own)
        return np.array([names.index(name) for name in self.parts[0].free], dtype=int)

    @cached_property
    def places(self) -> Ints:
        """`(parts, free)`: where each part's parameters stand in a point."""
        offsets = np.arange(len(self.parts))[:, None] * len(self.own)
        return self.order + offsets * (self.order >= len(self.shared))

    @cached_property
    def limits(self) -> Floats:
        return np.array([self.gathered(limit) for limit in self.parts[0].limits])

    def gathered(self, points: Floats) -> Floats:
        """The point at which the parts have these `(parts, free)` values."""
        point = np.empty(len(self.shared) + len(self.parts) * len(self.own))
        point[self.places] = points
        return point

    def clip(self, point: Floats) -> Floats:
        return np.clip(point, *self.limits)

    def rss(self, point: Floats) -> float:
        each = [part.rss(own) for part, own in zip(self.parts, point[self.places], strict=True)]
        return float(np.sum(each / np.square(self.scales or 1.0)))

    def linearise(self, point: Floats, hold_bounds: bool = True) -> Callable[[float], Root]:
        """The root at `point`, as a function of the damping."""
        width = len(self.order)
        blocks = np.zeros((len(self.parts), width + 1, width + 1))
        for block, part, own in zip(blocks, self.parts, point[self.places], strict=True):
            residuals, jacobian = part.scoring(own)
            matrix = np.nan_to_num(np.vstack([jacobian, residuals]), copy=False)
            block[: min(len(residuals), width + 1)] = np.linalg.qr(matrix.T, "r")
        blocks /= np.reshape(self.scales or 1.0, (-1, 1, 1))
        jacobian, residuals = blocks[..., :-1], blocks[..., -1]
        if hold_bounds and self.parts[0].bounds:
            each = np.einsum("crp,cr->cp", jacobian, residuals)
            push, (lower, upper) = np.bincount(self.places.ravel(), each.ravel()), self.limits
            blocked = ((point <= lower) & (push <= 0)) | ((point >= upper) & (push >= 0))
            jacobian = jacobian * ~blocked[self.places][:, None]
        common, own = np.split(jacobian[..., np.argsort(self.order)], [len(self.shared)], axis=2)
        return partial(_eliminate, common, own, residuals, 10 * self.parts[0].singular)


def _eliminate(
    common: Floats, own: Floats, residuals: Floats, weakest: float, damping: float
) -> Root:
    basis, own_root, own_lost = _factor(own, own, weakest, damping)
    padding = ((0, 0), (0, own.shape[2]), (0, 0))
    others = np.pad(np.concatenate([common, residuals[..., None]], axis=2), padding)
    along = basis.swapaxes(1, 2) @ others
    rest = (others - basis @ along).reshape(1, -1, others.shape[2])
    whole = common.reshape(1, common.shape[0] * common.shape[1], common.shape[2])
    basis, root, lost = (one[0] for one in _factor(rest[..., :-1], whole, weakest, damping))
    coupling = -own_root @ along[..., :-1]
    # An own parameter that would follow an undetermined shared one is undetermined too.
    follows = abs(coupling) * lost > 1e-4 * _lengths(whole) / _lengths(own).swapaxes(1, 2)
    pull = np.append(rest[0, :, -1] @ basis[: rest.shape[1]], along[..., -1])
    return Root(root, coupling @ root, own_root, pull, np.append(lost, own_lost | follows.any(2)))


def _lengths(columns: Floats) -> Floats:
    lengths = np.hypot.reduce(columns, axis=1, keepdims=True)
    return np.where(lengths > np.finfo(float).tiny, lengths, np.inf)


def _factor(
    columns: Floats, scaled_as: Floats, weakest: float, damping: float
) -> tuple[Floats, Floats, Bools]:
    """For a stack of damped matrices: a basis, the root, and which columns are undetermined."""
    count, _, width = columns.shape
    lengths, ridge = _lengths(scaled_as), np.sqrt(damping) * np.eye(width)
    matrix = np.concatenate([columns / lengths, np.broadcast_to(ridge, (count, width, width))], 1)
    basis, singular, right = np.linalg.svd(matrix, full_matrices=False)
    strong = singular > weakest
    root = right / np.where(strong, singular, np.inf)[..., None] / lengths
    lost = np.linalg.norm(right * ~strong[..., None], axis=1) > 1e-4
    return basis * strong[:, None], root.swapaxes(1, 2), lost


def descend_jointly(
    joint: Joint, point: Floats, tolerance: float = 0.0, restrict: Restrict | None = None
) -> tuple[Floats, float]:
    """Levenberg-Marquardt, until a full step gains less than `tolerance`. Also gives the RSS."""
    rss, damping = joint.rss(point), LEAST_DAMPING
    for _ in range(MAX_STEPS if np.isfinite(rss) else 0):
        damped = joint.linearise(point)
        while True:
            root = damped(damping)
            step = root.times(root.pull)
            trial = joint.clip(point + step) if restrict is None else restrict(point, step, root)
            gain, enough = rss - joint.rss(trial), max(tolerance, 1e-14 * rss)
            if gain > 0:
                break
            if (
                -gain <= enough
                or (damping := damping * (1000 if damping < 1e-7 else 10)) > MOST_DAMPING
            ):
                return point, rss
        point, rss = trial, rss - gain
        if gain <= enough and damping < 1e-9:
            break
        damping = max(damping / 10, LEAST_DAMPING)
    return point, joint.rss(point)
