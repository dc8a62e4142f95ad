"""Values written to the digits that their uncertainty supports."""

import math

from curvefit.formula.results import Parameter
from curvefit.text import UNDEFINED

MOST_DIGITS, DIGITS_WITHOUT_ERROR = 15, 6


def rounded(value: float | None, parameter: Parameter, extra: int = 0) -> str:
    """`value` in the parameter's notation: `extra` past the second digit of its standard error."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if not parameter.stderr:
        return f"{value:.{min(DIGITS_WITHOUT_ERROR + extra, MOST_DIGITS)}g}"
    size = exponent(max(abs(parameter.value), parameter.stderr))
    last = max(exponent(float(f"{parameter.stderr:.1e}")) - 1 - extra, size + 1 - MOST_DIGITS)
    if size >= -4 and last <= 3 and size < MOST_DIGITS:
        return f"{round(value, -last):z.{max(0, -last)}f}"
    return f"{value / 10.0**size:z.{max(0, size - last)}f}e{size}"


def rounded_error(parameter: Parameter, extra: int = 0) -> str:
    """The standard error, in the value's notation unless that would be a row of zeros."""
    stderr = parameter.stderr or 0.0
    if stderr <= 1e-5 * abs(parameter.value):
        return f"{stderr:.2g}"
    return rounded(stderr, Parameter(stderr, stderr) if extra else parameter)


def plus_minus(parameter: Parameter, extra: int = 0) -> str:
    value = rounded(parameter.value, parameter, extra)
    return value if parameter.stderr is None else f"{value} ± {rounded_error(parameter, extra)}"


def exponent(value: float) -> int:
    return int(f"{value:e}".partition("e")[2])
