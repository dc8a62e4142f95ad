"""A fit, worded once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import Console

from curvefit.formula.results import Fit, FitRecord, Parameter, StoredFit
from curvefit.formula.results.rounding import plus_minus
from curvefit.formula.storage import load_fit
from curvefit.report.document import Block, Cell, Document, Facts, Heading, Paragraph, Tabular
from curvefit.report.fit import discovery, sentences
from curvefit.report.fit.estimates import estimates_frame, estimates_table, interval, interval_title
from curvefit.report.media.terminal import rendered
from curvefit.runs.folder import Run
from curvefit.text import counted, listed, number, some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from curvefit.formula.outcome import FitResult

# How many a terminal shows. A page has them all.
MOST_FAMILIES, MOST_CURVES = 10, 200
NUMBER = re.compile(r"(?<!\w)-?[0-9][0-9.,]*(e[-+]?[0-9]+)?")


def run_document(run: Run) -> Document:
    return fit_document(load_fit(run))


def result_document(result: "FitResult") -> Document:
    return fit_document(result._stored)


def result_text(result: "FitResult") -> str:
    console = Console(width=80, color_system=None, force_jupyter=False, highlight=False)
    with console.capture() as captured:
        console.print(rendered(result_document(result)))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def fit_document(stored: StoredFit) -> Document:
    def figure(ids: Sequence[str]) -> "Figure":
        from curvefit.report.fit.figure import fit_figure

        return fit_figure(stored, ids)

    record, first = stored.record, next(iter(stored.record.fits.values()))
    labels, lone = record.labels, record.labels.id is None
    curves = counted(len(record.fits) + len(record.failures), "curve")
    observed = [key.rpartition("/")[2] for key, one in stored.curves.items() if one.of_fit]
    xs = [labels.x, *stored.further(next(iter(stored.points)))]
    ys = listed([*dict.fromkeys(observed)]) or labels.y
    about = (
        f"{ys} against {listed(xs)} in {labels.dataset}",
        counted(first.points, "point") if lone else curves,
        sentences.time_origin(labels),
    )
    formula = sentences.formula_in_short(stored) if lone or record.formula else None
    verdict = record.discovery and record.discovery.verdict
    best = [Paragraph(f"The best that the search met is {formula}.")] if verdict else []
    return Document(
        title=verdict or formula or "The best formula for each",
        subtitle=", ".join(filter(None, about)),
        answer=[*best, *(_values(first, record) if lone else _many(record))],
        figure=figure,
        evidence=[_quality(first, record) if lone else _joint_quality(record)],
        warnings=first.warnings if lone else [*record.warnings, *_gathered_warnings(record)],
        details=lambda: _details(record),
        notes=record.notes,
        method=[
            *([discovery.method(record.discovery)] if record.discovery else ()),
            *map(Paragraph, sentences.method(record)),
        ],
        rows=lambda: estimates_frame(record),
        rows_title="Parameters",
    )


def _values(fit: Fit, record: FitRecord) -> Iterator[Block]:
    if fit.parameters:
        yield estimates_table("Parameter", fit.parameters, record, fit.extra_digits)
    if fit.derived:
        yield estimates_table("Derived", fit.derived, record)
    if fit.ranking:
        yield _ranking(fit, MOST_FAMILIES)
    if record.discovery:
        yield from discovery.short_list(record.discovery, record)


def _quality(fit: Fit, record: FitRecord) -> Facts:
    links = enumerate(sentences.correlations(fit))
    return Facts(
        [
            ("Fit", sentences.measures(fit)),
            ("", f"AIC {fit.aic:.1f}  ·  BIC {fit.bic:.1f}  ·  {fit.dof:,} degrees of freedom"),
            ("Rivals", sentences.about_rivals(fit)),
            ("Noise", sentences.about_noise(record, fit.dispersion)),
            ("Lack of fit", sentences.about_replicates(fit.lack_of_fit)),
            *(("" if at else "Correlations", line) for at, line in links),
            ("Status", _status(fit)),
        ]
    )


def _status(fit: Fit) -> Cell:
    return Cell("converged", tone="good") if fit.converged else Cell("not converged", tone="fault")


def _ranking(fit: Fit, most: int | None = None) -> Tabular:
    rows: list[list[str | Cell]] = [
        [
            one.name,
            Cell(f"{one.parameters:.3g}", one.parameters),
            Cell(number(one.rss), one.rss),
            *(Cell(f"{v:.1f}", v) for v in (one.aic, one.bic, one.bic - fit.ranking[0].bic)),
        ]
        for one in fit.ranking[:most]
    ]
    rest = len(fit.ranking) - len(rows)
    header = ("Family", "Parameters", "RSS", "AIC", "BIC", "Above best")
    return Tabular(header, rows, caption=f"{rest} more, in --json" * bool(rest), title="Families")


def _many(record: FitRecord) -> Iterator[Block]:
    if record.sharing:
        extra = max(fit.extra_digits for fit in record.fits.values())
        yield estimates_table("Shared", record.sharing.parameters, record, extra)
    yield _curves(record, MOST_CURVES)
    if record.derived:
        yield estimates_table("Derived", record.derived, record)


def _curves(record: FitRecord, most: int | None = None) -> Tabular:
    """A row for each curve, with what is its own."""
    fits, first = list(record.fits.items())[:most], next(iter(record.fits.values()))
    common = {**(record.sharing.parameters if record.sharing else {}), **record.derived}
    names = [n for _, fit in fits for n in (*fit.parameters, *fit.derived) if n not in common]
    names = ["Family", "Parameters"] if first.ranking else list(dict.fromkeys(names))
    mixed = not record.sharing and not all(fit.converged for fit in record.fits.values())
    dispersed = first.dispersion is not None and record.noise != "relative" and not record.sharing
    rows: list[list[str | Cell]] = [
        [
            key,
            *(_winner(fit) if fit.ranking else (_cell(fit, name, record) for name in names)),
            Cell(sentences.r2(fit), fit.r2),
            *[Cell(number(fit.dispersion, 3), fit.dispersion)] * dispersed,
            *[_status(fit)] * mixed,
        ]
        for key, fit in fits
    ]
    header = [str(record.labels.id), *names, "R²", *["Dispersion"] * dispersed]
    remarks = [f"In brackets, the {interval_title(record)}."] * record.profile
    if rest := len(record.fits) - len(rows):
        remarks.append(f"{rest:,} more: -o FILE writes them all.")
    words = ("Family", "Parameters", "Status")
    return Tabular(header + ["Status"] * mixed, rows, words, " ".join(remarks), "Curves")


def _cell(fit: Fit, name: str, record: FitRecord) -> Cell:
    one: Parameter | None = fit.parameters.get(name) or fit.derived.get(name)
    if one is None:
        return Cell("")
    text = plus_minus(one, fit.extra_digits * (name in fit.parameters))
    if record.profile and one.stderr:
        text = f"{text.partition(' ')[0]} ({interval(one)})"
    return Cell(text, one.value)


def _winner(fit: Fit) -> tuple[str, str]:
    digits = 4 + fit.extra_digits
    values = ", ".join(f"{name} {one.value:.{digits}g}" for name, one in fit.parameters.items())
    return fit.ranking[0].name, values


def _joint_quality(record: FitRecord) -> Facts:
    facts: list[tuple[str, str | Cell]] = []
    if sharing := record.sharing:
        rss = number(sum(fit.rss for fit in record.fits.values()), 6)
        total = f"{'RSS' if record.noise == 'normal' else 'deviance'} {rss}"
        facts = [
            ("Sharing", sentences.about_sharing(sharing)),
            ("Fit", f"{total}  ·  AIC {sharing.aic:.1f}  ·  {sharing.dof:,} degrees of freedom"),
            ("Noise", sentences.about_noise(record, sharing.dispersion)),
            ("Status", _status(next(iter(record.fits.values())))),
        ]
    elif record.converged:
        facts = [("Status", Cell("all converged", tone="good"))]
    failed = [
        ("Failed", Cell(f"{key}: {why}", tone="fault")) for key, why in record.failures.items()
    ]
    return Facts([*facts, *failed])


def _gathered_warnings(record: FitRecord) -> Iterator[str]:
    """Those that differ only in their numbers are told once."""
    kinds = defaultdict[str, dict[str, str]](dict)
    for key, fit in record.fits.items():
        for warning in fit.warnings:
            kinds[NUMBER.sub("", warning)][key] = warning
    for texts in kinds.values():
        ids, text = list(texts), next(iter(texts.values()))
        if len(set(texts.values())) > 1:
            yield f"{ids[0]}: {text} Likewise for {some(ids[1:])}."
        else:
            yield text if len(ids) == len(record.fits) > 1 else f"{some(ids)}: {text}"


def _details(record: FitRecord) -> Iterator[Block]:
    first = next(iter(record.fits.values()))
    if len(record.fits) > MOST_CURVES:
        yield from (Heading("Every curve"), _curves(record))
    elif record.labels.id is None and len(first.ranking) > MOST_FAMILIES:
        yield from (Heading("Every family"), _ranking(first))
