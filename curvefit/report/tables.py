"""What `train` and `compare` print."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from curvefit.forecasting.results import CompareRecord, TrainRecord
from curvefit.report import scores
from curvefit.report.comparison import sentences
from curvefit.report.media.terminal import Figures, labelled
from curvefit.report.scores import METRICS, PEAK_RESPONSE, SPREAD, VERDICT, Row
from curvefit.text import counted, fixed, literal, percent

COMPARED = ("Model", "MAE", SPREAD, "R²", "MASE", PEAK_RESPONSE, VERDICT)
MOST_SERIES_LISTED = 8


def training_report(record: TrainRecord) -> RenderableType:
    """The errors beside the baselines', a view of the series, and the verdict."""
    shape = [f"window {record.window:,}", f"horizon {record.horizon:,}"]
    if record.season > 1:
        shape.append(f"season {record.season:,}")
    shape.append(counted(record.test_windows, "test window"))
    heading = Group(
        literal(f"{record.model} on {record.dataset}", "bold"), literal(", ".join(shape), "dim")
    )
    blocks: list[RenderableType] = [heading]
    if record.test:
        own = scores.error_row(record.model, record.test)
        others = scores.baseline_rows(scores.other_baselines(record))
        blocks.append(_table([(own, "bold"), *((row, "") for row in others)], ("Model", *METRICS)))
    if record.series:
        blocks.append(_series_table(record))
    return _spaced([*blocks, labelled(_findings(record))])


def comparison_report(record: CompareRecord) -> RenderableType:
    """A table for each dataset, what happened, why, and whether the lead is real."""
    blocks: list[RenderableType] = []
    repeats = sentences.repeats(record)
    for board in scores.scoreboards(record):
        heading = literal(board.dataset, "bold")
        if repeats:
            heading.append(f"  means of {repeats}", "not bold dim")
        rows = [(row, "") for _, row in board.results] + [(row, "dim") for row in board.baselines]
        blocks.append(Group(heading, _table(rows, COMPARED)))
    blocks.append(Group(*map(literal, sentences.what_happened(record))))

    details: list[tuple[str, str | None]] = []
    faults = sentences.explained_faults(record)
    for remedy in dict.fromkeys(fault.remedy for fault in faults):
        details += [("Cause", f"{f.label}: {f.cause}") for f in faults if f.remedy == remedy]
        details.append(("Remedy", remedy))
    leads = [sentences.is_lead_real(lead) for lead in record.leads if lead.p_values]
    details += [("" if later else "Lead", text) for later, text in enumerate(leads)]
    details += [("Failed", f"{failure.run}: {failure.error}") for failure in record.failures]
    return _spaced([*blocks, labelled(details)] if details else blocks)


def verdict_text(verdict: str) -> Text:
    """Red for a fault. `verdict` may be followed by a count."""
    return literal(verdict, "bold red" if scores.is_fault(verdict.split()[0]) else "green")


def _findings(record: TrainRecord) -> Iterator[tuple[str, str | Text | None]]:
    yield "Choice", record.choice
    if record.test is None:
        yield "Error", "Not measured: no test rows were held back."
    else:
        standing = sentences.against_baselines(record.test, scores.other_baselines(record))
        yield "Error", standing and f"The MAE is {standing}."
        if record.test.coverage is not None:
            held = percent(record.test.coverage)
            yield "Interval", f"The {record.level:g}% interval held {held} of the test values."
    if record.peak_response is not None:
        scale = "1 follows the height of the peaks, 0 ignores it"
        yield "Peaks", f"Peak response {fixed(record.peak_response)}: {scale}."
    diagnosis = record.diagnosis
    if diagnosis.is_fault:
        place = f" at the layer {diagnosis.layer}" if diagnosis.layer else ""
        yield "Verdict", Text.assemble(verdict_text(record.verdict), literal(place))
        yield "Cause", diagnosis.cause
    else:
        yield (
            "Verdict",
            Text.assemble(verdict_text(record.verdict), literal(f". {diagnosis.cause}")),
        )
    yield "Remedy", diagnosis.remedy


def _series_table(record: TrainRecord) -> RenderableType:
    few = len(record.series) <= MOST_SERIES_LISTED
    shown = dict.fromkeys(record.series, "") if few else scores.telling_series(record.series)
    rows = [
        (scores.error_row(id_, record.series[id_]) | {"Series": f"{id_} ({r})" if r else id_}, "")
        for id_, r in shown.items()
    ]
    table = _table(rows, ("Series", "MAE", "R²", "MASE", "sMAPE", "Coverage"))
    if few:
        return table
    measure = scores.ranked_series(record.series)[0]
    note = f"{len(record.series):,} series, ranked by {measure}. --json lists them all."
    return Group(table, literal(note, "dim"))


def _table(rows: Sequence[tuple[Row, str]], wanted: Sequence[str]) -> Figures:
    """Each row comes with its style."""
    columns = [wanted[0], *scores.filled_columns([row for row, _ in rows], wanted[1:])]
    cells = [
        [
            verdict_text(row[one])
            if one == VERDICT and one in row
            else literal(row.get(one, ""), style)
            for one in columns
        ]
        for row, style in rows
    ]
    return Figures(columns, cells, words={VERDICT})


def _spaced(blocks: Iterable[RenderableType]) -> Group:
    return Group(*[part for block in blocks for part in ("", block)][1:])
