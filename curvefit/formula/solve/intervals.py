"""Intervals for any function of the parameters: by the delta method, or by profile likelihood."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import Node, differentiate
from curvefit.formula.results import Parameter
from curvefit.formula.solve.joint import Joint, Root, descend_jointly
from curvefit.formula.solve.statistics import multiplier, symmetric

PROFILE_STEPS, NEWTON_STEPS = 150, 30
# An end is found to this part of its distance, and each step is at most so many times the last.
PRECISION, STRIDE = 1e-4, 2.5
# A profile has no end if, this many symmetric intervals out, it has levelled off, or far beyond.
FAR, ENDLESS, LEVEL = 30, 1e7, 1e-4
# The symmetric interval is misleading where the profile at its end is this many times off.
LOPSIDED = 1.5


@dataclass(frozen=True)
class Quantity:
    """A function of a joint problem's point: each name in `tree` has a place there, or a value."""

    tree: Node
    places: Mapping[str, int]
    constants: Mapping[str, float]

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The value, and its gradient."""
        values = {name: np.float64(value) for name, value in self.constants.items()}
        values |= {name: point[place] for name, place in self.places.items()}
        value, slopes = differentiate(self.tree, values, self.places)
        gradient = np.zeros(len(point))
        for name, slope in slopes.items():
            gradient[self.places[name]] += slope
        return float(value), gradient


@dataclass(frozen=True)
class _Place:
    """On a profile: the best point at which the quantity is `value`, and its distance in errors."""

    value: float
    distance: float
    point: Floats


@dataclass(frozen=True)
class Estimate:
    """A minimum. `root` is for a `spread` of 1, and `dof` is None where the noise is known."""

    joint: Joint
    point: Floats
    root: Root
    spread: float
    dof: float | None
    curvature: float = 1.0

    @cached_property
    def rss(self) -> float:
        return self.joint.rss(self.point)

    def symmetric(self, quantity: Quantity, level: float) -> Parameter:
        value, gradient = quantity.at(self.point)
        if not quantity.places:
            return Parameter(value, fixed=True)
        # A Voigt's sigma of zero has no error, and no effect on those of its width and height.
        used = [at for at in quantity.places.values() if gradient[at] or self.point[at]]
        if not np.isfinite(value) or self.root.undetermined[used].any():
            return Parameter(value)
        error = np.hypot.reduce(self.root.transposed_times(gradient), initial=0)
        return symmetric(value, float(self.spread * error), level, self.dof)

    def profiled(self, quantity: Quantity, level: float) -> Parameter:
        """Every value that, with the other parameters fitted again, the data does not reject."""
        found = self.symmetric(quantity, level)
        if not self._has_profile(found):
            return found
        lower, upper = (self._end(quantity, found, level, side) for side in (-1, 1))
        return replace(found, lower=lower, upper=upper)

    @np.errstate(all="ignore")
    def is_lopsided(self, quantity: Quantity, level: float) -> bool:
        """Whether the profile plainly disagrees with the symmetric interval."""
        found, wanted = self.symmetric(quantity, level), multiplier(level, self.dof)
        if found.lower is None or found.upper is None or not self._has_profile(found):
            return False
        centre = _Place(found.value, 0.0, self.point)
        ends = (self._place(quantity, end, [centre], 0.01) for end in (found.lower, found.upper))
        return any(not 1 / LOPSIDED < end.distance / wanted < LOPSIDED for end in ends)

    def _has_profile(self, found: Parameter) -> bool:
        """Where the curve passes through every point, rounding is all that there is to follow."""
        exact = self.spread**2 <= 1e4 * sum(part.floor for part in self.joint.parts)
        return bool(found.stderr) and not (exact and not self.joint.scales)

    def _end(self, quantity: Quantity, found: Parameter, level: float, side: int) -> float | None:
        """Walks out by secant steps. A step too far is taken again shorter, and never built on."""
        wanted = multiplier(level, self.dof)
        step = reach = wanted * (found.stderr or 0.0)
        path = [_Place(found.value, 0.0, self.point)]
        for _ in range(PROFILE_STEPS):
            last = path[-1]
            place = self._place(quantity, last.value + side * step, path[-2:], PRECISION**1.5)
            rise, short = place.distance - last.distance, wanted - place.distance
            if abs(short) < PRECISION * wanted:
                return (
                    place.value + side * step * short / rise if rise > abs(short) else place.value
                )
            if short < 0:
                step *= max((wanted - last.distance) / rise, 0.1) if np.isfinite(rise) else 0.5
                if step < 1e-7 * min(reach, abs(found.value) or reach):
                    return self._edge(last, found)
                continue
            away = abs(place.value - found.value) / reach
            if away > ENDLESS or (away > FAR and rise < LEVEL and step > reach):
                return None
            path.append(place)
            step *= min(STRIDE, short / rise) if rise > 0 else STRIDE
        return None

    def _edge(self, last: _Place, found: Parameter) -> float:
        """Where the formula or a bound stops the walk."""
        return 0.0 if abs(last.value) < 1e-5 * abs(found.value) else last.value

    def _place(self, quantity: Quantity, value: float, path: list[_Place], slack: float) -> _Place:
        restrict = partial(self._restricted, quantity, value)
        still, last = np.zeros(len(self.point)), path[-1].point
        starts = [
            restrict(self.joint.clip(one), still, self.root) for one in _extrapolated(path, value)
        ]
        # A straight move may take a positive parameter below zero, where one by ratios cannot.
        by_ratios = last * np.exp(np.nan_to_num((starts[0] - last) / last).clip(-5, 5))
        starts.append(restrict(self.joint.clip(by_ratios), still, self.root))
        unit = self.spread**2 * self.curvature
        start = min(starts, key=self.joint.rss)
        point, rss = descend_jointly(self.joint, start, slack * unit, restrict)
        return _Place(value, float(np.sqrt(max(rss - self.rss, 0) / unit)), point)

    def _restricted(
        self, quantity: Quantity, value: float, point: Floats, step: Floats, root: Root
    ) -> Floats:
        """Near `point + step`, by the covariance, where the quantity is `value`. NaN if nowhere."""
        for _ in range(NEWTON_STEPS):
            now, gradient = quantity.at(point)
            if not step.any() and abs(now - value) <= 1e-12 * np.abs(gradient * point).sum():
                return point
            along = root.transposed_times(gradient)
            length = np.hypot.reduce(along, initial=0)
            back = root.times(along / length) * ((value - now - gradient @ step) / length)
            point, step = self.joint.clip(point + step + back), np.zeros(len(point))
            if not np.isfinite(point).all():
                break
        return np.full(len(point), np.nan)


def _extrapolated(path: list[_Place], value: float) -> Iterator[Floats]:
    """Starts for the next place: the last, and the path carried on straight and as a power law."""
    first, last = path[0], path[-1]
    yield last.point
    if first is not last:
        share = (value - last.value) / np.float64(last.value - first.value)
        straight = last.point + share * (last.point - first.point)
        yield straight
        power = np.log(np.divide(value, last.value)) / np.log(np.divide(last.value, first.value))
        curved = last.point * (last.point / first.point) ** power
        yield np.where(np.isfinite(curved), curved, straight)


@np.errstate(all="ignore")
def independent(estimates: Sequence[Estimate], wanted: Quantity | None = None) -> Estimate:
    """Separate fits as one. The degrees of freedom are Welch's, for the quantity `wanted`."""
    parts = tuple(one.joint.parts[0] for one in estimates)
    joint = Joint(parts, (), tuple(one.spread * np.sqrt(one.curvature) for one in estimates))
    own = np.zeros((len(parts), len(joint.own), len(joint.own)))
    for block, one in zip(own, estimates, strict=True):
        block[:, : one.root.shared.shape[1]] = one.spread * one.root.shared
    lost = np.concatenate([one.root.undetermined for one in estimates])
    root = Root(np.empty((0, 0)), own[..., :0], own, np.zeros(len(lost)), lost)
    point, dof = np.concatenate([one.point for one in estimates]), None
    if wanted and estimates[0].dof is not None:
        along = root.transposed_times(wanted.at(point)[1]).reshape(len(parts), -1)
        shares = np.sum(np.nan_to_num(along / abs(along).max(), nan=1) ** 2, axis=1)
        dof = float(shares.sum() ** 2 / np.sum(shares**2 / [one.dof for one in estimates]))
    return Estimate(joint, point, root, 1.0, dof)
