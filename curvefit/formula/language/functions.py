"""Everything that a formula can compute, each with its exact derivatives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from curvefit.formula.language import profiles

Rule = Callable[..., Any]
WithSlopes = Callable[[Sequence[Any], Sequence[bool]], tuple[Any, Sequence[Any]]]
"""From the arguments, and which derivatives are wanted, to the value and those derivatives."""
ROOT_PI = np.sqrt(np.pi)
FRACTION = (0.0, 1.0)


@dataclass(frozen=True)
class Function:
    """`slopes` has a derivative for each argument, called with the result and then the arguments.

    A `kinked` function has a corner or a jump, where a minimum need not have zero slope.
    """

    value: Rule
    slopes: tuple[Rule, ...]
    inverse: Rule | None = None
    kinked: bool = False

    @property
    def arity(self) -> int:
        return len(self.slopes)

    def with_slopes(self, args: Sequence[Any], wanted: Sequence[bool]) -> tuple[Any, Sequence[Any]]:
        result = self.value(*args)
        pairs = zip(self.slopes, wanted, strict=True)
        return result, [slope(result, *args) if needed else None for slope, needed in pairs]


@dataclass(frozen=True)
class Profile:
    """A function whose derivatives share their work: `gradient` gives the value and all of them.

    Its arguments have the units of x, but for a fraction, whose `limits` are FRACTION.
    """

    value: Rule
    gradient: Rule
    arity: int = 3
    kinked: bool = False
    limits: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    inverse: None = None

    def with_slopes(self, args: Sequence[Any], wanted: Sequence[bool]) -> tuple[Any, Sequence[Any]]:
        return self.gradient(*args) if any(wanted) else (self.value(*args), [None] * self.arity)


def _measure(value: Rule) -> Function:
    """A size of a peak with two widths, found numerically, and so differentiated numerically."""

    def slope(by_first: int, by_second: int) -> Rule:
        def difference(f: Any, u: Any, v: Any) -> Any:
            step = 1e-5 * np.hypot(u, v)
            low, high = (value(u + by_first * h, v + by_second * h) for h in (-step, step))
            return (high - low) / (2 * step)

        return difference

    return Function(value, (slope(1, 0), slope(0, 1)))


def _logarithm(value: Rule, base: float) -> Function:
    return Function(value, (lambda f, u: 1 / (u * np.log(base)),), lambda f: base**f)


OPERATORS = {
    "+": Function(np.add, (lambda f, u, v: 1.0, lambda f, u, v: 1.0)),
    "*": Function(np.multiply, (lambda f, u, v: v, lambda f, u, v: u)),
    "1/": Function(np.reciprocal, (lambda f, u: -f * f,), np.reciprocal),
    "^": Function(np.power, (lambda f, u, v: v * u ** (v - 1), lambda f, u, v: f * np.log(u))),
    "==": Function(lambda u, v: 1.0 * (u == v), (lambda f, u, v: 0.0, lambda f, u, v: 0.0)),
}
FUNCTIONS = {
    "exp": Function(np.exp, (lambda f, u: f,), np.log),
    "expm1": Function(np.expm1, (lambda f, u: f + 1,), np.log1p),
    "log": Function(np.log, (lambda f, u: 1 / u,), np.exp),
    "log10": _logarithm(np.log10, 10.0),
    "log2": _logarithm(np.log2, 2.0),
    "log1p": Function(np.log1p, (lambda f, u: 1 / (1 + u),), np.expm1),
    "sqrt": Function(np.sqrt, (lambda f, u: 0.5 / f,), np.square),
    "cbrt": Function(np.cbrt, (lambda f, u: 1 / (3 * f * f),), lambda f: f**3),
    "abs": Function(np.abs, (lambda f, u: np.sign(u),), np.abs, kinked=True),
    "sin": Function(np.sin, (lambda f, u: np.cos(u),)),
    "cos": Function(np.cos, (lambda f, u: -np.sin(u),)),
    "tan": Function(np.tan, (lambda f, u: 1 + f * f,)),
    "asin": Function(np.arcsin, (lambda f, u: 1 / np.sqrt(1 - u * u),), np.sin),
    "acos": Function(np.arccos, (lambda f, u: -1 / np.sqrt(1 - u * u),), np.cos),
    "atan": Function(np.arctan, (lambda f, u: 1 / (1 + u * u),), np.tan),
    "atan2": Function(
        np.arctan2, (lambda f, u, v: v / (u * u + v * v), lambda f, u, v: -u / (u * u + v * v))
    ),
    "sinh": Function(np.sinh, (lambda f, u: np.cosh(u),), np.arcsinh),
    "cosh": Function(np.cosh, (lambda f, u: np.sinh(u),), np.arccosh),
    "tanh": Function(np.tanh, (lambda f, u: 1 - f * f,), np.arctanh),
    "asinh": Function(np.arcsinh, (lambda f, u: 1 / np.hypot(1, u),), np.sinh),
    "acosh": Function(np.arccosh, (lambda f, u: 1 / np.sqrt(u * u - 1),), np.cosh),
    "atanh": Function(np.arctanh, (lambda f, u: 1 / (1 - u * u),), np.tanh),
    "erf": Function(special.erf, (lambda f, u: 2 / ROOT_PI * np.exp(-u * u),), special.erfinv),
    "erfc": Function(special.erfc, (lambda f, u: -2 / ROOT_PI * np.exp(-u * u),), special.erfcinv),
    "gamma": Function(special.gamma, (lambda f, u: f * special.digamma(u),)),
    "sign": Function(np.sign, (lambda f, u: 0.0,), kinked=True),
    "heaviside": Function(lambda u: np.heaviside(u, 1.0), (lambda f, u: 0.0,), kinked=True),
    "min": Function(
        np.minimum, (lambda f, u, v: 1.0 * (u <= v), lambda f, u, v: 1.0 * (u > v)), kinked=True
    ),
    "max": Function(
        np.maximum, (lambda f, u, v: 1.0 * (u >= v), lambda f, u, v: 1.0 * (u < v)), kinked=True
    ),
    "voigt_fwhm": _measure(profiles.voigt_fwhm),
    "exgauss_fwhm": _measure(profiles.exgauss_fwhm),
    "exgauss_mode": _measure(profiles.exgauss_mode),
}
PROFILES = {
    # A Gaussian peak has its best gamma in the corner at 0, which a solver settles into as a bound.
    "voigt": Profile(profiles.voigt, profiles.voigt_gradient, kinked=True, limits={2: (0, np.inf)}),
    "pseudo_voigt": Profile(
        profiles.pseudo_voigt, profiles.pseudo_voigt_gradient, limits={2: FRACTION}
    ),
    "exgauss": Profile(profiles.exgauss, profiles.exgauss_gradient),
}
RULES: dict[str, Function | Profile] = {**OPERATORS, **FUNCTIONS, **PROFILES}
ALIASES = {"ln": "log", "pow": "^", "minimum": "min", "maximum": "max"} | {
    f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
}
PERIODIC = ("sin", "cos", "tan")
