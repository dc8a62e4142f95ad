"""With no formula given: fit the families and a spline, and rank them by BIC."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from curvefit.errors import CurvefitError, DataError
from curvefit.formula.fitting.posing import is_least_squares
from curvefit.formula.fitting.single import FittedCurve, fit_formula
from curvefit.formula.fitting.spline import fit_spline
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.families import FAMILIES, SPLINE
from curvefit.formula.language.parser import parse
from curvefit.formula.options import Options
from curvefit.formula.results import Points, RankedFamily
from curvefit.progress import Monitor

DEGREES = (2, 3, 4)
# One family is a small problem, which a short search settles.
ROUNDS = 2
# BIC favours any curve that nearly passes through every point.
MIN_DOF = 3


def fit_best_family(points: Points, options: Options, monitor: Monitor) -> FittedCurve:
    """The winner, which carries the ranking. A fit that fails or does not converge is left out."""
    fits = dict(_families(_names(rare=False), points, options, monitor))
    spline = _spline(points, options)
    if _leaves_room(fits, spline):
        fits |= dict(_families(_names(rare=True), points, options, monitor))
    if spline:
        fits[SPLINE] = spline
    if not fits:
        raise DataError(
            f"Too few points to choose among curves: there are {len(points.y)}. "
            "Name a formula, such as 'line'."
        )
    ranked = sorted(fits.items(), key=lambda pair: pair[1].fit.bic)
    ranking = tuple(
        RankedFamily(name, one.fit.formula, one.parameters, one.fit.rss, one.fit.aic, one.fit.bic)
        for name, one in ranked
    )
    name, best = ranked[0]
    warnings = best.fit.warnings
    if name == SPLINE:
        warnings += ("No single family fits as well as a spline. Try a sum of families.",)
    return replace(best, fit=replace(best.fit, ranking=ranking, warnings=warnings))


def _names(rare: bool) -> list[str]:
    names = [name for name, one in FAMILIES.items() if one.rare == rare]
    if "polynomial" in names:
        names.remove("polynomial")
        names += [f"polynomial({degree})" for degree in DEGREES]
    return names


def _families(
    names: list[str], points: Points, options: Options, monitor: Monitor
) -> Iterator[tuple[str, FittedCurve]]:
    bare = [name for name in names if name in FAMILIES and FAMILIES[name].offset]
    forms = [*((name, True) for name in names), *((name, False) for name in bare)]
    for done, (name, offset) in enumerate(forms):
        monitor.advance("ranking", done + 1, len(forms), name)
        formula = expand(parse(name), points.columns, points.y, offset)
        with suppress(CurvefitError):
            fitted = fit_formula(formula, points, options, ROUNDS)
            if fitted.fit.converged and fitted.fit.dof >= MIN_DOF:
                yield name if offset else f"{name}, no offset", fitted


def _leaves_room(families: dict[str, FittedCurve], spline: FittedCurve | None) -> bool:
    """Whether the best of `families` misses enough that a rarer one is worth its time."""
    best = min(families.values(), key=lambda one: one.fit.bic, default=None)
    return best is None or spline is None or spline.fit.aic < best.fit.aic


def _spline(points: Points, options: Options) -> FittedCurve | None:
    with suppress(DataError):
        if is_least_squares(points, options) and (one := fit_spline(points)).fit.dof >= MIN_DOF:
            return one
    return None
