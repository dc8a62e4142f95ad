"""What the user may ask of a fit, checked against the formula before any work starts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import get_args

from curvefit.errors import ConfigError, FormulaError, suggestion
from curvefit.formula.language.formula import Formula
from curvefit.formula.results import Noise
from curvefit.text import listed

MAX_PARAMETERS = 220


@dataclass(frozen=True)
class Options:
    start: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    fix: Mapping[str, float] = field(default_factory=dict)
    robust: bool = False
    level: float = 95.0
    noise: Noise = "normal"
    share: tuple[str, ...] = ()
    derive: Mapping[str, str] = field(default_factory=dict)
    profile: bool = False

    def __post_init__(self) -> None:
        require_level(self.level)
        if self.noise not in get_args(Noise):
            raise ConfigError(
                f"There is no noise '{self.noise}'. {suggestion(str(self.noise), get_args(Noise))}"
            )
        for flag, values in (("--start", self.start), ("--fix", self.fix)):
            for name, value in values.items():
                lower, upper = self.bounds.get(name, (-math.inf, math.inf))
                if not math.isfinite(value):
                    raise ConfigError(f"{flag} {name} must be a finite number, not {value}.")
                if lower < upper and not lower <= value <= upper:
                    raise ConfigError(
                        f"{flag} {name}={value:g} lies outside --bound {name}={lower:g}:{upper:g}. "
                        "Change one of them."
                    )
        for name, (lower, upper) in self.bounds.items():
            if not lower < upper:
                raise ConfigError(
                    f"--bound {name}={lower:g}:{upper:g} must go from a lower number to a higher. "
                    "To hold a value, use --fix."
                )

    def check(self, formula: Formula | None, columns: Collection[str]) -> None:
        """Raise unless these options suit `formula`, which is None for a spline or a ranking."""
        named = {"--start": self.start, "--bound": self.bounds, "--fix": self.fix}
        parameters = _parameters(formula, columns) if formula else []
        for flag, names in {**named, "--share": self.share}.items():
            for name in (name for name in names if name not in parameters):
                if formula is None or not parameters:
                    raise ConfigError(
                        f"{flag} needs a formula with a parameter '{name}'. Give one."
                    )
                raise ConfigError(
                    f"{flag} names '{name}', which is not a parameter of {formula.text}. "
                    f"{suggestion(name, parameters)}"
                )


def require_level(level: float) -> None:
    if not 1 <= level < 100:
        raise ConfigError(
            f"--level is a percentage from 1 to below 100, such as 95, not {level:g}."
        )


def _parameters(formula: Formula, columns: Collection[str]) -> list[str]:
    names = [name for name in formula.tree.names if name not in columns]
    if (formula.response or "y") in names:
        raise FormulaError(
            f"'{formula.response or 'y'}' is what the formula computes, so it cannot stand on the "
            "right side. Use another name."
        )
    if len(names) > MAX_PARAMETERS:
        raise FormulaError(
            f"The formula has {len(names)} parameters, and the limit is {MAX_PARAMETERS}. "
            "Write numbers for some of them."
        )
    # A lone letter is a constant, to be fitted as a weighted mean. A lone word is a slip.
    constant = formula.tree.op == "name" and (len(formula.tree.name) < 3 or names == ["offset"])
    if not formula.tree.uses(columns) and not constant:
        parameters = f" ({listed(names)} would be fitted)" if names else ""
        raise FormulaError(
            f"The formula uses neither x nor another column{parameters}. Write it in x, as in "
            "a*exp(-x/tau), or name a family, such as gaussian. 'curvefit fit --help' lists them."
        )
    return names
