"""A training in words: its errors beside the baselines', its series, and its verdict."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from curvefit.data.labels import in_own_columns
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.storage import StoredTraining, load_training
from curvefit.forecasting.totals.closures import open_ahead
from curvefit.report import scores, series
from curvefit.report.cells import frame_table
from curvefit.report.document import Block, Document, Facts, Heading, Paragraph, Phrase
from curvefit.report.scores import PEAK_RESPONSE
from curvefit.runs.folder import Run
from curvefit.text import counted, fixed, interval_held, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ("MAE", "RMSE", "R²", "MASE", "sMAPE", "Coverage")
MOST_FORECAST_ROWS = 400


def run_document(run: Run) -> Document:
    return training_document(run.record(TrainRecord), cache(partial(load_training, run)))


def training_document(record: TrainRecord, stored: Callable[[], StoredTraining]) -> Document:
    shape = [f"window {record.window:,}", f"horizon {record.horizon:,}"]
    if record.season > 1:
        shape.append(f"season {record.season:,}")
    doubtful = series.doubts(record.series, record.level)
    evidence: list[Block] = [series.telling_table(record.series)] if record.series else []
    return Document(
        title=f"{record.model} on {record.dataset}",
        subtitle=", ".join([*shape, counted(record.test_windows, "test window")]),
        answer=list(_answer(record, doubtful)),
        figure=lambda ids: _figure(stored(), ids),
        evidence=[*evidence, Facts(list(_findings(record)))],
        warnings=record.warnings,
        details=lambda: _details(stored(), doubtful),
        notes=record.notes,
        method=list(_method(record)),
        rows=lambda: _forecast(stored()),
        rows_title="Forecast",
    )


def _answer(record: TrainRecord, doubtful: dict[str, str]) -> Iterator[Block]:
    if record.test is None:
        yield Paragraph("The error was not measured: no test rows were held back.")
        return
    others = scores.other_baselines(record)
    if record.test.mae is None:
        yield Paragraph("The forecasts of the test rows are not finite, so they have no error.")
    else:
        standing = scores.against_baselines(record.test, others)
        error = f"On rows that it had not seen, the mean error (MAE) is {number(record.test.mae)}"
        yield Paragraph(f"{error}, {standing}." if standing else f"{error}.")
    if doubtful:
        yield series.attention(doubtful, len(record.series))
    rows = [scores.error_row(record.model, record.test, "strong"), *scores.baseline_rows(others)]
    yield scores.score_table(rows, ("Model", *COLUMNS))


def _findings(record: TrainRecord) -> Iterator[tuple[str, Phrase | None]]:
    yield "Choice", record.choice
    if record.test and record.test.coverage is not None:
        held = interval_held(record.level, record.test.coverage, "the test values")
        yield "Interval", f"{held}."
    if record.peak_response is not None:
        scale = "1 follows the height of the peaks, 0 ignores it"
        yield "Peaks", f"Peak response {fixed(record.peak_response)}: {scale}."
    diagnosis, verdict = record.diagnosis, scores.verdict_cell(record.verdict)
    if diagnosis.is_fault:
        yield "Verdict", (verdict, f" at the layer {diagnosis.layer}" if diagnosis.layer else "")
        yield "Cause", diagnosis.cause
    else:
        yield "Verdict", (verdict, f". {diagnosis.cause}")
    yield "Remedy", diagnosis.remedy


def _details(stored: StoredTraining, doubtful: dict[str, str]) -> Iterator[Block]:
    future, dataset = stored.drawing.future, stored.dataset
    if len(dataset.series) > 1:
        tracks = (future.prediction, future.lower, future.upper)
        ahead = np.stack([track.reshape(len(dataset.series), -1) for track in tracks], axis=1)
        ahead = np.where(open_ahead(dataset, ahead.shape[2])[1][:, None], ahead, np.nan)
        sparklines = {
            one.id: series.sparkline(one, *own)
            for one, own in zip(dataset.series, ahead, strict=True)
        }
        yield from series.every_series(stored.record.series, sparklines, doubtful)
    if 0 < len(future.row) <= MOST_FORECAST_ROWS:
        yield Heading("Forecast", f"with its {stored.record.level:g}% interval")
        yield frame_table(_forecast(stored), title="Forecast")


def _method(record: TrainRecord) -> Iterator[Block]:
    refit = " It then learned from all the rows, for the forecast." if record.refit else ""
    yield Paragraph(
        f"The model reads {counted(record.window, 'row')} and forecasts the next "
        f"{record.horizon:,}. It learned from the early rows, and was scored on the last ones, "
        f"which it had not seen.{refit} Its intervals follow its errors on held-out rows."
    )
    yield scores.meanings([*COLUMNS, *[PEAK_RESPONSE] * (record.peak_response is not None)])


def _forecast(stored: StoredTraining) -> pd.DataFrame:
    """One horizon past the end. It has no rows where that needs inputs that only the user has."""
    future, dataset = stored.drawing.future, stored.dataset
    steps = len(future.row) // len(dataset.series)
    x, is_open = (one.ravel() for one in open_ahead(dataset, steps))
    ids = np.repeat([one.id for one in dataset.series], steps)
    values = {"prediction": future.prediction, "lower": future.lower, "upper": future.upper}
    rows = pd.DataFrame({"id": ids, "x": dataset.step.shown(x)} | values)
    return in_own_columns(rows[is_open], dataset)


def _figure(stored: StoredTraining, ids: Sequence[str]) -> "Figure":
    from curvefit.report.training.figure import training_figure

    return training_figure(stored, ids)
