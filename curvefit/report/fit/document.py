"""What `fit` prints."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from rich.console import Group, RenderableType
from rich.text import Text

from curvefit.formula.results import Fit, FitRecord, Labels, Parameter
from curvefit.report.media.terminal import Figures, labelled
from curvefit.text import UNDEFINED, counted, fixed, listed, literal, number

MOST_CORRELATIONS, MOST_IDS_NAMED = 8, 5
MOST_DIGITS, DIGITS_WITHOUT_ERROR = 15, 6


def fit_report(record: FitRecord) -> RenderableType:
    first, *others = _many(record) if record.labels.id is not None else _one(record)
    return Group(first, *(part for block in others for part in ("", block)))


def rounded(value: float | None, parameter: Parameter) -> str:
    """`value` in the parameter's notation: down to the second digit of its standard error."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if not parameter.stderr:
        return f"{value:.{DIGITS_WITHOUT_ERROR}g}"
    size = _exponent(max(abs(parameter.value), parameter.stderr))
    last = max(_exponent(float(f"{parameter.stderr:.1e}")) - 1, size + 1 - MOST_DIGITS)
    if size >= -4 and last <= 3 and size < MOST_DIGITS:
        return f"{round(value, -last):z.{max(0, -last)}f}"
    return f"{value / 10.0**size:z.{max(0, size - last)}f}e{size}"


def _error(parameter: Parameter) -> str:
    """The standard error, in the value's notation unless that would be a row of zeros."""
    stderr = parameter.stderr or 0.0
    return rounded(stderr, parameter) if stderr > 1e-5 * abs(parameter.value) else f"{stderr:.2g}"


def _exponent(value: float) -> int:
    return int(f"{value:e}".partition("e")[2])


def plus_minus(parameter: Parameter) -> str:
    value = rounded(parameter.value, parameter)
    return value if parameter.stderr is None else f"{value} ± {_error(parameter)}"


def measures(fit: Fit) -> str:
    return f"R² {_r2(fit)}  ·  reduced χ² {number(fit.reduced_chi2)}  ·  RSS {number(fit.rss, 6)}"


def _r2(fit: Fit) -> str:
    """With enough decimals to see how far below 1 it is."""
    return fixed(fit.r2, min(10, max(4, 1 - _exponent(1 - (fit.r2 or 0)))))


def time_origin(labels: Labels) -> str:
    if not (clock := labels.clock):
        return ""
    origin = clock.origin.replace("T", " ") + " UTC" * bool(clock.timezone)
    return f"x is {clock.unit} since {origin.removesuffix(' 00:00:00')}"


def _heading(title: str, labels: Labels, size: str) -> Group:
    details = (f"{labels.y} against {labels.x} in {labels.dataset}", size, time_origin(labels))
    return Group(literal(title, "bold"), literal(", ".join(filter(None, details)), "dim"))


def _one(record: FitRecord) -> Iterator[RenderableType]:
    (fit,) = record.fits.values()
    if fit.ranking:
        yield _ranking(fit)
    yield _heading(fit.formula, record.labels, counted(fit.points, "point"))
    if fit.parameters:
        header = ("Parameter", "Value", "Std. error", f"{record.level:g}% interval")
        yield Figures(header, [_estimate(name, one) for name, one in fit.parameters.items()])
    criteria = f"AIC {fit.aic:.1f}  ·  BIC {fit.bic:.1f}  ·  {fit.dof:,} degrees of freedom"
    yield labelled(
        [
            ("Fit", measures(fit)),
            ("", criteria),
            *(("" if at else "Correlations", line) for at, line in enumerate(_correlations(fit))),
            ("Status", _status(fit)),
            *(("Warning", literal(warning, "yellow")) for warning in fit.warnings),
        ]
    )


def _estimate(name: str, one: Parameter) -> tuple[str, ...]:
    value = rounded(one.value, one)
    if one.stderr is None:
        return name, value, "fixed" if one.fixed else "unknown", ""
    interval = f"{rounded(one.lower, one)} to {rounded(one.upper, one)}"
    return name, value, _error(one), interval


def _status(fit: Fit) -> Text:
    return literal("converged", "green") if fit.converged else literal("not converged", "bold red")


def _correlations(fit: Fit) -> list[str]:
    pairs = [(fit.correlations[a][b], a, b) for a, b in combinations(fit.correlations, 2)]
    strongest = sorted(pairs, key=lambda pair: -abs(pair[0]))[:MOST_CORRELATIONS]
    parts = [f"{a}, {b}: {fixed(value, 3)}" for value, a, b in strongest]
    if len(pairs) > len(parts):
        parts.append(f"{len(pairs) - len(parts)} weaker, in --json")
    return ["  ·  ".join(parts[at : at + 3]) for at in range(0, len(parts), 3)]


def _ranking(fit: Fit) -> Figures:
    best = fit.ranking[0].bic
    rows = [
        (
            one.name,
            f"{one.parameters:.3g}",
            number(one.rss),
            f"{one.aic:.1f}",
            f"{one.bic:.1f}",
            f"{one.bic - best:.1f}",
        )
        for one in fit.ranking
    ]
    return Figures(("Family", "Parameters", "RSS", "AIC", "BIC", "Above best"), rows)


def _many(record: FitRecord) -> Iterator[RenderableType]:
    fits, labels = record.fits, record.labels
    first, size = next(iter(fits.values())), counted(len(fits) + len(record.failures), "curve")
    yield _heading("The best family for each" if first.ranking else first.formula, labels, size)
    names = ["Family", "Parameters"] if first.ranking else list(first.parameters)
    rows: list[list[str | Text]] = [
        [key, *_cells(fit), _r2(fit), _status(fit)] for key, fit in fits.items()
    ]
    yield Figures(
        [str(labels.id), *names, "R²", "Status"], rows, ("Family", "Parameters", "Status")
    )
    warned = defaultdict(list)
    for key, fit in fits.items():
        for warning in fit.warnings:
            warned[warning].append(key)
    remarks = [
        ("Warning", literal(f"{_some(keys)}: {text}", "yellow")) for text, keys in warned.items()
    ]
    remarks += [("Failed", literal(f"{key}: {why}", "red")) for key, why in record.failures.items()]
    if remarks:
        yield labelled(remarks)


def _cells(fit: Fit) -> list[str]:
    values = {name: plus_minus(one) for name, one in fit.parameters.items()}
    if not fit.ranking:
        return list(values.values())
    return [
        fit.ranking[0].name,
        ", ".join(f"{n} {one.value:.4g}" for n, one in fit.parameters.items()),
    ]


def _some(ids: list[str]) -> str:
    rest = len(ids) - MOST_IDS_NAMED
    return listed([*ids[:MOST_IDS_NAMED], f"{rest:,} more"] if rest > 0 else ids)
