"""What `diagnose` prints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from curvefit.diagnosis.findings import IdUse, ScoredDiagnosis
from curvefit.report import scores
from curvefit.report.media.terminal import Figures, labelled
from curvefit.text import UNDEFINED, counted, fixed, listed, literal

ERRORS = ("Model", "MAE", "RMSE", "R²")
TRACE = ("Layer", "Kind", "Shape", "Distinct\nwindows", "Sensitivity", "")


def diagnoses_report(every: Sequence[ScoredDiagnosis], chosen: ScoredDiagnosis) -> RenderableType:
    """`chosen` in full, after a line for each where there are several."""
    blocks = list(_blocks(chosen))
    if len(every) > 1:
        rows = [
            (literal(Path(one.model).name), verdict_text(one.verdict), literal(one.layer or ""))
            for one in every
        ]
        blocks.insert(0, Figures(("Training", "Verdict", "Layer"), rows, {"Verdict", "Layer"}))
    return Group(*[part for block in blocks for part in ("", block)][1:])


def verdict_text(verdict: str) -> Text:
    return literal(verdict, "bold red" if scores.is_fault(verdict) else "green")


def _blocks(found: ScoredDiagnosis) -> Iterator[RenderableType]:
    sizes = f"window {found.window:,}, horizon {found.horizon:,}"
    yield Group(
        literal(f"{found.model} on {found.dataset}", "bold"),
        literal(f"{sizes}, {counted(found.test_windows, 'test window')}", "dim"),
    )
    if found.test:
        rows = [scores.error_row("this model", found.test), *scores.baseline_rows(found.baselines)]
        yield Figures(ERRORS, [[row[title].text for title in ERRORS] for row in rows])
    if found.trace:
        yield Figures(TRACE, list(_trace_rows(found)), words={"Kind", "Shape", ""})
    place = f" at the layer {found.layer}" if found.layer else ""
    yield labelled(
        [
            *(("Ids", f"'{row.layer}' {_ids(row.ids)}") for row in found.trace if row.ids),
            ("Probes", _probes(found)),
            ("Verdict", Text.assemble(verdict_text(found.verdict), literal(place))),
            ("Cause" if found.is_fault else "Finding", found.cause),
            ("Remedy", found.remedy),
        ]
    )


def _trace_rows(found: ScoredDiagnosis) -> Iterator[list[Text]]:
    for row in found.trace:
        blamed = row.layer == found.layer
        numbers = f"{row.distinct:,}", fixed(row.sensitivity)
        cells = row.layer, row.kind, row.shape, *numbers, "← here" if blamed else ""
        yield [literal(cell, "bold red" if blamed else "") for cell in cells]


def _ids(ids: IdUse) -> str:
    return (
        f"uses {ids.used:,} of its {counted(ids.rows, 'row')}. Its input is {ids.fractional:.1%} "
        f"fractional, {ids.negative:.1%} negative and {ids.out_of_range:.1%} out of range."
    )


def _probes(found: ScoredDiagnosis) -> str | None:
    responses = [
        f"{key.removesuffix('_response')} {shown}"
        for key, value in found.evidence.items()
        if key.endswith("_response") and (shown := fixed(value)) != UNDEFINED
    ]
    scale = "about 1 follows a change, 0 is blind to it"
    return f"Response to {listed(responses)}: {scale}." if responses else None
