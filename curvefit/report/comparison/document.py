"""A comparison in words: what happened, a table for each dataset, why, and what is chance."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import pandas as pd

from curvefit.errors import ConfigError
from curvefit.forecasting.results import CompareRecord, Result
from curvefit.forecasting.storage import StoredComparison, load_comparison
from curvefit.report import scores
from curvefit.report.cells import number_cell, ratio_cell
from curvefit.report.comparison import sentences
from curvefit.report.document import Block, Document, Facts, Heading, Paragraph, Phrase
from curvefit.report.scores import METRICS, PEAK_RESPONSE, SPREAD, VERDICT, Row
from curvefit.runs.folder import Run
from curvefit.runs.ownership import PLOT

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEADING_COLUMNS = ("Model", "MAE", SPREAD, "R²", "MASE", PEAK_RESPONSE, VERDICT)
FURTHER_COLUMNS = ("Model", *(title for title in METRICS if title not in LEADING_COLUMNS))
P_VALUE = (
    "How often equally good models would show such a lead, allowing for overlapping forecasts, "
    "seeds and the number of models. Below 0.05, the lead is called real."
)


def run_document(run: Run) -> Document:
    return comparison_document(load_comparison(run))


def comparison_document(stored: StoredComparison) -> Document:
    record = stored.record
    repeats = sentences.repeats(record)
    return Document(
        title=sentences.title(record),
        subtitle=f"means of {repeats}" if repeats else "",
        answer=[Paragraph(sentence) for sentence in sentences.what_happened(record)],
        figure=lambda ids: _figure(stored, ids),
        evidence=[*_tables(record), Facts(list(_findings(record)))],
        details=lambda: _details(record),
        method=list(_method(repeats)),
        rows=lambda: _frame(record),
    )


def save_figure_and_page(stored: StoredComparison, run: Run) -> None:
    """The figure is drawn once for both, so that the page adds little to a comparison's time."""
    from curvefit.report.figures.style import save_figure
    from curvefit.report.media.page import PAGE, page

    figure = _figure(stored, ())
    save_figure(figure, run.path / PLOT)
    document = replace(comparison_document(stored), figure=lambda _: figure)
    run.write_text(PAGE, page(document, phone=False))


def _tables(record: CompareRecord) -> Iterator[Block]:
    for dataset, results in sentences.by_dataset(record).items():
        yield Heading(dataset)
        yield scores.score_table(_rows(record, results), LEADING_COLUMNS)


def _rows(record: CompareRecord, results: Sequence[Result]) -> list[Row]:
    own = [
        scores.error_row(result.label, result.test)
        | {
            SPREAD: number_cell(result.spread.mae if result.spread else None, 2),
            PEAK_RESPONSE: ratio_cell(result.peak_response),
            VERDICT: scores.verdict_cell(sentences.counted_verdict(result)),
        }
        for result in results
    ]
    baselines = sentences.dataset_baselines(record, results[0].dataset)
    return own + scores.baseline_rows(baselines, "muted")


def _findings(record: CompareRecord) -> Iterator[tuple[str, Phrase | None]]:
    faults = sentences.explained_faults(record)
    for remedy in dict.fromkeys(fault.remedy for fault in faults):
        yield from (("Cause", f"{f.label}: {f.cause}") for f in faults if f.remedy == remedy)
        yield "Remedy", remedy
    for later, lead in enumerate(lead for lead in record.leads if lead.p_values):
        yield "" if later else "Lead", sentences.is_lead_real(lead)
    for failure in record.failures:
        yield "Failed", f"{failure.run}: {failure.error}"


def _details(record: CompareRecord) -> Iterator[Block]:
    """The other scores, and the findings that a terminal leaves out."""
    told = sentences.explained_faults(record)
    for dataset, results in sentences.by_dataset(record).items():
        yield Heading(f"More on {dataset}")
        yield scores.score_table(_rows(record, results), FURTHER_COLUMNS)
        rest = [one for one in results if one not in told]
        yield Facts([(r.label, (scores.verdict_cell(r.verdict), f". {r.cause}")) for r in rest])


def _method(repeats: str | None) -> Iterator[Block]:
    yield Paragraph("Every score comes from test rows, which no model saw in training.")
    if repeats:
        yield Paragraph(
            "A verdict is the worst among a model's trainings, and ± sd is the standard deviation "
            "of their MAE."
        )
    yield Facts([*scores.meanings([*METRICS, PEAK_RESPONSE]).items, ("p", P_VALUE)])


def _frame(record: CompareRecord) -> pd.DataFrame:
    return pd.DataFrame(
        {"dataset": one.dataset, "model": one.label}
        | (asdict(one.test) if one.test else {})
        | {"peak_response": one.peak_response, "verdict": one.verdict}
        for one in record.results
    )


def _figure(stored: StoredComparison, ids: Sequence[str]) -> "Figure":
    from curvefit.report.comparison.figure import comparison_figure

    if ids:
        raise ConfigError("--id picks series of one training. Name one in the run's trainings/.")
    return comparison_figure(stored)
