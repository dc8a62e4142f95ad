"""Everything that a formula can compute, each with its exact derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

Rule = Callable[..., Any]
ROOT_PI = np.sqrt(np.pi)


@dataclass(frozen=True)
class Function:
    """`slopes` has a derivative for each argument, called with the result and then the arguments.

    A `kinked` function has a corner or a jump, where a minimum need not have zero slope.
    """

    value: Rule
    slopes: tuple[Rule, ...]
    inverse: Rule | None = None
    kinked: bool = False


def _voigt(u: Any, sigma: Any, gamma: Any) -> Any:
    return special.voigt_profile(u, abs(sigma), abs(gamma))


def _voigt_slope(u: Any, sigma: Any, gamma: Any) -> Any:
    """The slope in u, minus i times that in |gamma|. Faddeeva's w has w' = 2i/√π - 2zw."""
    z = (u + 1j * abs(gamma)) / (abs(sigma) * np.sqrt(2))
    return (1j / ROOT_PI - z * special.wofz(z)) / (sigma**2 * ROOT_PI)


def _voigt_by_sigma(f: Any, u: Any, sigma: Any, gamma: Any) -> Any:
    return -(f + ((u + 1j * abs(gamma)) * _voigt_slope(u, sigma, gamma)).real) / sigma


def _logarithm(value: Rule, base: float) -> Function:
    return Function(value, (lambda f, u: 1 / (u * np.log(base)),), lambda f: base**f)


OPERATORS = {
    "+": Function(np.add, (lambda f, u, v: 1.0, lambda f, u, v: 1.0)),
    "*": Function(np.multiply, (lambda f, u, v: v, lambda f, u, v: u)),
    "1/": Function(np.reciprocal, (lambda f, u: -f * f,), np.reciprocal),
    "^": Function(np.power, (lambda f, u, v: v * u ** (v - 1), lambda f, u, v: f * np.log(u))),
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
    "voigt": Function(
        _voigt,
        (
            lambda f, *args: _voigt_slope(*args).real,
            _voigt_by_sigma,
            lambda f, *args: -_voigt_slope(*args).imag * np.sign(args[2]),
        ),
        kinked=True,
    ),
}
RULES = OPERATORS | FUNCTIONS
ALIASES = {"ln": "log", "pow": "^", "minimum": "min", "maximum": "max"} | {
    f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
}
PERIODIC = ("sin", "cos", "tan")
