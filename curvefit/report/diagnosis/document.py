"""A diagnosis in words: the verdict, then the errors, the probes and the trace behind it."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from curvefit.diagnosis.findings import IdUse, ScoredDiagnosis
from curvefit.diagnosis.storage import load_diagnosis
from curvefit.report import scores
from curvefit.report.cells import count_cell, ratio_cell
from curvefit.report.document import Block, Cell, Document, Facts, Paragraph, Tabular, Tone
from curvefit.runs.folder import Run
from curvefit.text import UNDEFINED, counted, fixed, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

ERRORS = ("Model", "MAE", "RMSE", "R²")
TRACE = ("Layer", "Kind", "Shape", "Distinct\nwindows", "Sensitivity", "")
METHOD = (
    "The model was run on held-out examples beside simple baselines, and then on probes: the same "
    "windows with their height or shape changed. A model that scores well and does not respond to "
    "a probe only looks right."
)
TRACE_MEANINGS = [
    ("Distinct windows", "How many real inputs still differ after the layer."),
    ("Sensitivity", "How far a probe moves the layer's output, against 1 at the input."),
]


def run_document(run: Run) -> Document:
    return diagnosis_document(load_diagnosis(run))


def diagnosis_document(found: ScoredDiagnosis) -> Document:
    """Of a comparison, a line for each training comes first."""
    sizes = f"window {found.window:,}, horizon {found.horizon:,}" if found.window else "regression"
    noun = "test window" if found.window else "example"
    return Document(
        title=f"{Path(found.model).name if found.results else found.model} on {found.dataset}",
        subtitle=f"{sizes}, {counted(found.test_windows, noun)}",
        answer=list(_answer(found)),
        figure=lambda ids: _figure(found),
        evidence=list(_evidence(found)),
        notes=found.notes,
        method=[
            Paragraph(METHOD),
            Facts([*scores.meanings(ERRORS).items, *(TRACE_MEANINGS if found.trace else ())]),
        ],
        rows=lambda: _rows(found),
        rows_title="Diagnosis",
    )


def _answer(found: ScoredDiagnosis) -> Iterator[Block]:
    if found.results:
        rows = [
            (Path(one.model).name, scores.verdict_cell(one.verdict), one.layer or "")
            for one in found.results
        ]
        yield Tabular(
            ("Training", "Verdict", "Layer"), rows, {"Verdict", "Layer"}, title="Trainings"
        )
    verdict = scores.verdict_cell(found.verdict)
    if found.verdict == "unscaled":
        verdict = Cell(found.verdict, tone="warning")
    yield Facts(
        [
            ("Verdict", (verdict, f" at the layer {found.layer}" if found.layer else "")),
            ("Cause" if found.is_fault else "Finding", found.cause),
            ("Remedy", found.remedy),
        ]
    )


def _evidence(found: ScoredDiagnosis) -> Iterator[Block]:
    if found.test:
        own = scores.error_row("this model", found.test, "strong")
        yield scores.score_table([own, *scores.baseline_rows(found.baselines)], ERRORS)
    if found.trace:
        yield Tabular(TRACE, list(_trace_rows(found)), {"Kind", "Shape", ""}, title="Layer trace")
    facts = [("Ids", f"'{row.layer}' {_ids(row.ids)}") for row in found.trace if row.ids]
    if facts := facts + [("Probes", one) for one in _probes(found)]:
        yield Facts(facts)


def _trace_rows(found: ScoredDiagnosis) -> Iterator[list[Cell]]:
    for row in found.trace:
        tone: Tone = "fault" if row.layer == found.layer else "plain"
        words = [Cell(text, tone=tone) for text in (row.layer, row.kind, str(row.shape))]
        mark = Cell("← here" if row.layer == found.layer else "", tone=tone)
        yield [*words, count_cell(row.distinct), ratio_cell(row.sensitivity), mark]


def _ids(ids: IdUse) -> str:
    return (
        f"uses {ids.used:,} of its {counted(ids.rows, 'row')}. Its input is {ids.fractional:.1%} "
        f"fractional, {ids.negative:.1%} negative and {ids.out_of_range:.1%} out of range."
    )


def _probes(found: ScoredDiagnosis) -> Iterator[str]:
    responses = [
        f"{key.removesuffix('_response')} {shown}"
        for key, value in found.evidence.items()
        if key.endswith("_response") and (shown := fixed(value)) != UNDEFINED
    ]
    if responses:
        yield f"Response to {listed(responses)}: about 1 follows a change, 0 is blind to it."


def _rows(found: ScoredDiagnosis) -> "DataFrame":
    """The trace or, where there is none to tell the whole, a row for each verdict."""
    from pandas import DataFrame

    if found.trace and not found.results:
        frame = DataFrame(map(asdict, found.trace)).assign(
            shape=[str(r.shape) for r in found.trace]
        )
        return frame[["layer", "kind", "shape", "distinct", "sensitivity"]]
    columns = ("model", "verdict", "layer", "cause", "remedy")
    return DataFrame([{key: vars(one)[key] for key in columns} for one in found.results or [found]])


def _figure(found: ScoredDiagnosis) -> "Figure":
    from curvefit.report.diagnosis.figure import diagnosis_figure

    return diagnosis_figure(found)
