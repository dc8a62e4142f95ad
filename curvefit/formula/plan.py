"""What is to be fitted, with every mistake found that does not take a fit to find."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from curvefit.errors import ConfigError, DataError
from curvefit.formula.derived.definitions import Derivations, derivations, names_a_curve
from curvefit.formula.fitting.posing import is_least_squares
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.recognition import is_spline, with_families
from curvefit.formula.options import Options
from curvefit.formula.reading.points import Curves
from curvefit.formula.results import Points, stacked
from curvefit.text import counted, listed

DOSE_FAMILIES = {"hill", "dose_response", "dose_response5"}
LOGARITHM, CELSIUS = (
    re.compile(r"(?i)(?<![a-z])(log|ln(?![a-z]))"),
    re.compile(r"(?i)°C|℃|celsius|deg ?C|\(C\)"),
)
# Few rates are measured below this many kelvin, and many below as many degrees Celsius.
COLD = 150


@dataclass(frozen=True)
class FitPlan:
    """`formula` has its families written out. None asks for the best family.

    `derived` is None until the parameters are known, as they are not before peaks are counted.
    With a `guess` of every parameter, the fit is the minimum nearest to it.
    """

    formula: Formula | None
    options: Options
    derived: Derivations | None = None
    notes: tuple[str, ...] = ()
    guess: dict[str, float] | None = None


def planned(
    formula: Formula | None, curves: Curves, options: Options, parallel: bool = False
) -> FitPlan:
    """`parallel` says that several processes were asked for."""
    every = stacked(list(curves.points.values()))
    _check_noise(formula, every, options)
    notes = tuple(_without_effect(formula, curves, options, parallel))
    if formula is None or is_spline(formula):
        if formula and not is_least_squares(every, options):
            raise ConfigError(
                "A spline is fitted by least squares alone. Leave out --robust, --noise and "
                "--x-sigma, or give a formula."
            )
        if options.derive:
            raise ConfigError("--derive needs a formula with parameters. Give one.")
        options.check(None, ())
        return FitPlan(formula, options, notes=notes)
    doubts = tuple(_about_x(formula, every, curves.labels.title("x")))
    formula = expand(formula, every.columns, every.y)
    formula = replace(formula, notes=(*formula.notes, *doubts))
    if formula.has_peaks:
        if options.share:
            raise ConfigError("--share needs the same peaks in every curve. Write them out.")
        if any(map(names_a_curve, options.derive.values())):
            raise ConfigError(
                "--derive between curves needs the same peaks in every curve. Write them out."
            )
        return FitPlan(formula, options, notes=notes)
    options.check(formula, every.columns)
    ids = () if curves.labels.id is None else curves.points
    derived = derivations(formula, options.derive, every.columns, ids)
    share = tuple(name for name in options.share if name not in options.fix and len(ids) > 1)
    return FitPlan(formula, replace(options, share=share), derived, notes)


def _without_effect(
    formula: Formula | None, curves: Curves, options: Options, parallel: bool
) -> Iterator[str]:
    if parallel and (options.share or curves.labels.id is None):
        yield "--jobs and --scheduler have no effect: they are for curves fitted separately."
    if options.share and len(curves.points) == 1:
        yield "--share has no effect on one curve. Give --id, several --y or several files."
    named = {"--start": options.start, "--bound": options.bounds, "--share": options.share}
    for flag, names in named.items():
        if held := [name for name in names if name in options.fix]:
            yield f"{flag} has no effect on {listed(held)}, which --fix holds."
    if options.profile and formula and is_spline(formula):
        yield "--profile has no effect on a spline."


def _about_x(formula: Formula, points: Points, title: str) -> Iterator[str]:
    """Some families fit as well to an x of the wrong kind, and their values then mean nothing."""
    if formula.tree.solved:
        return
    x, nodes = points.columns["x"], with_families(formula.tree, points.columns).walk()
    families = {node.name for node in nodes if node.op == "family"}
    for name in families & DOSE_FAMILIES if x.min() < 0 or LOGARITHM.search(title) else ():
        sign = f"goes down to {x.min():g}" if x.min() < 0 else f"is called '{title}'"
        text = (
            f"{name} takes the dose itself, but x {sign}. For a logarithm of the dose, fit "
            "'bottom + (top - bottom)/(1 + 10^((logEC50 - x)*slope))'."
        )
        if name != "hill" and x.min() < 0:
            raise DataError(text)
        yield text
    if "arrhenius" in families and "(K)" not in title and (x.min() < COLD or CELSIUS.search(title)):
        yield (
            f"arrhenius takes x in kelvin, and '{title}' starts at {x.min():g}. For °C, fit "
            "'prefactor*exp(-energy/(8.314462618*(x + 273.15)))'."
        )


def _check_noise(formula: Formula | None, points: Points, options: Options) -> None:
    noise, y = options.noise, points.y
    if points.x_sigma is not None and points.sigma is None and options.robust:
        raise ConfigError("--robust with --x-sigma needs y's noise too. Give --sigma.")
    if noise == "normal":
        return
    if points.sigma is not None or points.x_sigma is not None:
        flag = "--x-sigma" if points.sigma is None else "--sigma"
        raise ConfigError(f"--noise {noise} sets the noise by itself. Leave out {flag}, or it.")
    if formula and formula.transform:
        raise ConfigError(f"--noise {noise} describes y itself, not {formula.transform}(y). Fit y.")
    if noise == "poisson" and y.min() < 0:
        raise DataError(
            f"A count cannot be negative, but y goes down to {y.min():g}. "
            "Fit the raw counts, or leave out --noise poisson."
        )
    if noise == "relative" and (odd := int(min(np.sum(y <= 0), np.sum(y >= 0)))):
        raise DataError(
            f"--noise relative needs y on one side of zero, but {counted(odd, 'row')} reach or "
            "cross it. Leave them out with --range, or give --sigma such as '0.1 + 0.05*abs(y)'."
        )
