"""What is said of a fit in words."""

import re
from collections.abc import Iterator
from itertools import combinations

from curvefit.formula.results import Fit, FitRecord, FTest, Labels, Sharing, StoredFit
from curvefit.formula.results.rounding import exponent
from curvefit.text import fixed, listed, number, some

MOST_CORRELATIONS, MOST_PEAKS = 8, 2
SIGNIFICANT = 0.05
# A gap in BIC below this is a Bayes factor under 20, which is no strong evidence.
CLEAR_BIC = 6
METHODS = {
    "normal": "The sum of squared residuals is minimised.",
    "poisson": "The Poisson likelihood of the counts is maximised.",
    "binomial": "The binomial likelihood is maximised, and y is shown as the share of its trials.",
    "relative": "The noise is in proportion to the curve, and its gamma likelihood is maximised.",
}


def formula_in_short(stored: StoredFit) -> str | None:
    """With a run of like peaks cut to its first. None where the curves' formulas differ."""
    formulas = {fit.formula for fit in stored.record.fits.values()}
    if len(formulas) > 1:
        return None
    parts = next(iter(stored.curves.values())).components
    text, peaks = formulas.pop(), [one for name, one in parts.items() if name != "baseline"]
    if len(peaks) > MOST_PEAKS and len({re.sub("[0-9]", "", one) for one in peaks}) == 1:
        return text.replace(" + ".join(peaks), f"{peaks[0]} + … ({len(peaks)} such peaks)")
    return text


def measures(fit: Fit) -> str:
    if fit.dispersion is not None:
        return f"R² {r2(fit)}  ·  deviance {number(fit.rss, 6)}"
    return f"R² {r2(fit)}  ·  reduced χ² {number(fit.reduced_chi2)}  ·  RSS {number(fit.rss, 6)}"


def r2(fit: Fit) -> str:
    """With enough decimals to see how far below 1 it is."""
    return fixed(fit.r2, min(10, max(4, 1 - exponent(1 - (fit.r2 or 0)))))


def time_origin(labels: Labels) -> str:
    if not (clock := labels.clock):
        return ""
    origin = clock.origin.replace("T", " ") + " UTC" * bool(clock.timezone)
    return f"x is {clock.unit} since {origin.removesuffix(' 00:00:00')}"


def about_noise(record: FitRecord, dispersion: float | None) -> str:
    if dispersion is None:
        return ""
    if record.noise == "relative":
        return f"relative: {number(100 * dispersion**0.5, 2)}% of the curve"
    return f"{record.noise}, with dispersion {number(dispersion, 3)} where 1 is expected"


def about_replicates(test: FTest | None) -> str:
    if test is None:
        return ""
    verdict = "found" if test.p < SIGNIFICANT else "none found"
    return f"{verdict}, against the replicates: {_statistic(test)}"


def about_sharing(sharing: Sharing) -> str:
    names = listed(list(sharing.parameters))
    if sharing.test is None:
        return f"Sharing {names} cannot be tested: separate fits leave nothing to judge it by."
    if sharing.test.p < SIGNIFICANT:
        return (
            f"Separate fits are significantly better, so the curves differ in {names}: "
            f"{_statistic(sharing.test)}."
        )
    return (
        f"Separate fits are not significantly better, so the data is consistent with sharing "
        f"{names}: {_statistic(sharing.test)}."
    )


def _statistic(test: FTest) -> str:
    chance = "p < 0.0001" if test.p < 1e-4 else f"p = {number(test.p, 3)}"
    if test.df2 is None:
        return f"χ²({test.df1}) = {number(test.f * test.df1)}, {chance}"
    return f"F({test.df1}, {test.df2}) = {number(test.f)}, {chance}"


def about_rivals(fit: Fit) -> str:
    """The families that the winner does not clearly beat."""
    close = [f"'{one.name}'" for one in fit.ranking[1:] if one.bic - fit.bic < CLEAR_BIC]
    return (
        f"No clear win over {some(close, 3)}. They agree on these points, and may part beyond them."
        if close
        else ""
    )


def correlations(fit: Fit) -> list[str]:
    pairs = [(fit.correlations[a][b], a, b) for a, b in combinations(fit.correlations, 2)]
    strongest = sorted(pairs, key=lambda pair: -abs(pair[0]))[:MOST_CORRELATIONS]
    parts = [f"{a}, {b}: {fixed(value, 3)}" for value, a, b in strongest]
    if len(pairs) > len(parts):
        parts.append(f"{len(pairs) - len(parts)} weaker, in --json")
    each = 3 if max(map(len, parts), default=0) < 19 else 2
    return ["  ·  ".join(parts[at : at + each]) for at in range(0, len(parts), each)]


def method(record: FitRecord) -> Iterator[str]:
    yield f"{METHODS[record.noise]} The start values were searched for in the data."
    if record.robust:
        yield "Points far from the curve were given less weight, by Tukey's biweight."
    if record.sharing:
        yield "All curves were fitted together, and their errors come from their pooled noise."
    if record.profile:
        yield (
            "An interval holds each value that the data does not reject once the other parameters "
            "are fitted again: the profile likelihood."
        )
    else:
        yield "Errors and intervals come from the formula's slopes at the fit: the delta method."
