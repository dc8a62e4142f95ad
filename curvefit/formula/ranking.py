"""With no formula given: fit every family and a spline, and rank them by BIC."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from curvefit.errors import CurvefitError, DataError
from curvefit.formula.fitting import Fitted, fit_formula
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.families import FAMILIES, SPLINE
from curvefit.formula.language.parser import parse
from curvefit.formula.options import Options
from curvefit.formula.results import Candidate, Points
from curvefit.formula.spline import fit_spline

DEGREES = (2, 3, 4)
# One family is a small problem, which a short search settles.
ROUNDS = 2
# BIC favours any curve that nearly passes through every point.
MIN_DOF = 3


def fit_best_family(points: Points, options: Options) -> Fitted:
    """The winner, which carries the ranking. A fit that fails or does not converge is left out."""
    fits = dict(_candidates(points, options))
    roomy = {name: one for name, one in fits.items() if one.fit.dof >= MIN_DOF}
    if not roomy:
        raise DataError(
            f"Too few points to choose among curves: there are {len(points.y)}. "
            "Name a formula, such as 'line'."
        )
    ranked = sorted(roomy.items(), key=lambda pair: pair[1].fit.bic)
    ranking = tuple(
        Candidate(name, one.fit.formula, one.parameters, one.fit.rss, one.fit.aic, one.fit.bic)
        for name, one in ranked
    )
    name, best = ranked[0]
    warnings = best.fit.warnings
    if name == SPLINE:
        warnings += ("No single family fits as well as a spline. Try a sum of families.",)
    return replace(best, fit=replace(best.fit, ranking=ranking, warnings=warnings))


def _candidates(points: Points, options: Options) -> Iterator[tuple[str, Fitted]]:
    names = [name for name in FAMILIES if name != "polynomial"]
    names += [f"polynomial({degree})" for degree in DEGREES]
    formulas = {name: expand(parse(name), points.columns, points.y) for name in names} | {
        f"{name}, no offset": expand(parse(name), points.columns, points.y, offset=False)
        for name, family in FAMILIES.items()
        if family.offset
    }
    for name, formula in formulas.items():
        with suppress(CurvefitError):
            fitted = fit_formula(formula, points, options, ROUNDS)
            if fitted.fit.converged:
                yield name, fitted
    if not options.robust:
        with suppress(DataError):
            yield SPLINE, fit_spline(points)
