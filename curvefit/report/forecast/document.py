"""A forecast in words: what comes next, then how well the same method did on the recent past."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.labels import in_own_columns
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.prediction import Asked, Prediction
from curvefit.forecasting.preparation import some_series
from curvefit.forecasting.totals.hierarchy import ALL
from curvefit.forecasting.updating.review import load_review
from curvefit.models.naive import SEASONAL
from curvefit.report import scores, series
from curvefit.report.cells import frame_table, number_cell
from curvefit.report.document import Block, Document, Facts, Heading, Paragraph, Tabular
from curvefit.report.forecast.summary import summary, telling_series, title
from curvefit.report.forecast.update import with_review
from curvefit.runs.folder import Run
from curvefit.text import counted, interval_held, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS = "Forecast"
COLUMNS = ("WAPE", "Bias", "MAE", "MASE", "Coverage")
# The answer shows the first rows of a few series. A page lists more below.
MOST_ROWS_SHOWN, MOST_SERIES_SHOWN, MOST_ROWS_LISTED = 14, 4, 400
# A forecast this many times its interval's width needs more digits, until the width is rounding.
DIGITS, SHARP, EXACT = 4, 1e3, 1e7


def run_document(run: Run) -> Document:
    stored = StoredForecast(run)
    document, review = forecast_document(stored), load_review(run)
    return with_review(document, review, bool(stored.dataset.id_name)) if review else document


def forecast_document(stored: StoredForecast) -> Document:
    record, dataset = stored.record, stored.dataset
    many = f", {counted(len(dataset.series), 'series')}" if dataset.id_name else ""
    season = f"season {record.season:,}" if record.season > 1 else "no season"
    doubtful = {id_: "no forecast" for id_ in record.failures if id_ not in dataset.left_out}
    for id_, reason in (
        *record.flagged.items(),
        *series.doubts(record.series, record.level).items(),
    ):
        doubtful.setdefault(id_, reason)
    return Document(
        title=title(dataset, record.horizon),
        subtitle=f"{dataset.name}{many}, {season}, with the {record.level:g}% interval",
        answer=list(_answer(stored, doubtful)),
        figure=lambda ids: _figure(stored, ids),
        evidence=list(_evidence(stored)),
        warnings=record.warnings,
        details=lambda: _details(stored, doubtful),
        notes=record.notes,
        method=list(_method(stored)),
        rows=stored.rows,
        rows_title=ROWS,
    )


def _answer(stored: StoredForecast, doubtful: dict[str, str]) -> Iterator[Block]:
    dataset, mean = stored.dataset, stored.outlook.future.mean
    yield Paragraph(summary(dataset, mean, stored.record.season, stored.config.data))
    if doubtful:
        yield series.attention(doubtful, len(dataset.series))
    yield _first_rows(stored)


def _first_rows(stored: StoredForecast) -> Tabular:
    dataset, outlook = stored.dataset, stored.outlook
    count, horizon = outlook.future.mean.shape
    which = _foremost(stored)
    steps = min(horizon, MOST_ROWS_SHOWN // len(which))
    shown = Prediction.of(
        some_series(dataset, which),
        replace(outlook, future=outlook.future[which]),
        replace(Asked.of(stored.config), steps=steps),
    )
    table = _table(shown)
    if (len(which), steps) == (count, horizon):
        return table
    whose = (
        f" of the {len(which)} largest series" if len(which) < count else " of each" * (count > 1)
    )
    caption = f"The first {counted(steps, 'step')}{whose}."
    return replace(table, caption=caption, hint="-o FILE writes them all.")


def _foremost(stored: StoredForecast) -> Ints:
    """The series that a reader looks for first: the widest totals, and then the largest."""
    dataset, size = stored.dataset, np.abs(stored.outlook.future.mean).mean(axis=1)
    which = np.flatnonzero(~np.isnan(size))
    if stored.config.data.totals:
        width = np.array([dataset.parts(dataset.series[index].id).count(ALL) for index in which])
        which = which[np.lexsort((-size[which], -width))]
    elif len(which) > MOST_SERIES_SHOWN:
        # The forecast of a series that ended long ago is of dates that have passed.
        ends = np.array([dataset.series[index].x[-1] for index in which])
        passed = dataset.step.advance(ends, np.full(len(ends), stored.record.horizon)) <= ends.max()
        which = which[np.lexsort((-size[which], passed & (passed.mean() < 0.5)))]
    return which[:MOST_SERIES_SHOWN]


def _table(prediction: Prediction) -> Tabular:
    """With the digits that tell a forecast from its bounds, however large the level beside them."""
    frame = prediction.frame()
    table, figures = frame_table(in_own_columns(frame, prediction.dataset)), len(prediction.columns)
    sharpness = (frame["prediction"].abs() / (frame["upper"] - frame["lower"])).median()
    digits = int(np.log10(sharpness)) + 2 if SHARP < sharpness < EXACT else DIGITS
    values = frame.to_numpy()[:, -figures:]
    rows = [
        [*row[:-figures], *(number_cell(value, digits) for value in own)]
        for row, own in zip(table.rows, values, strict=True)
    ]
    return replace(table, rows=rows, title=ROWS)


def _evidence(stored: StoredForecast) -> Iterator[Block]:
    record = stored.record
    if record.test is None:
        yield Paragraph("The history is too short for a backtest, so the error is unknown.")
        return
    seasonal = {name: one for name, one in record.baselines.items() if name == SEASONAL.name}
    origins = int(np.bincount(stored.outlook.backtest.which).max())
    tried = f"forecast in the same way from {counted(origins, 'origin')}"
    yield Heading("On the recent past", tried + ", totals apart" * bool(stored.config.data.totals))
    rows = [
        scores.error_row("this forecast", record.test, "strong"),
        *scores.baseline_rows(seasonal),
    ]
    yield scores.score_table(rows, ("Model", *COLUMNS))
    if len(record.series) > 1:
        yield series.telling_table(record.series, COLUMNS, telling_series(stored))
    chosen = record.choice and record.choice.partition(". ")[0].rstrip(".") + "."
    error = _error(stored, scores.against_baselines(record.test, seasonal))
    yield Facts([("Accuracy", error), ("Models", chosen)])


def _error(stored: StoredForecast, standing: str | None) -> str:
    test, level = stored.record.test, stored.record.level
    assert test is not None
    size = "" if test.wape is None else f" was {percent(test.wape, 1)} of the actual values"
    error = ", ".join(filter(None, (size, standing))) if size else f" was {standing}"
    held = f"{interval_held(level, test.coverage)}."
    return f"The error{error}. {held}" if size or standing else held


def _details(stored: StoredForecast, doubtful: dict[str, str]) -> Iterator[Block]:
    dataset, prediction = stored.dataset, stored.prediction
    if len(dataset.series) > 1:
        sparklines = {
            one.id: series.sparkline(one, *own)
            for one, own in zip(dataset.series, prediction.band, strict=True)
        }
        yield from series.every_series(stored.record.series, sparklines, doubtful, COLUMNS)
    if MOST_ROWS_SHOWN < prediction.mean.size <= MOST_ROWS_LISTED:
        yield Heading("The whole forecast", f"with its {stored.record.level:g}% interval")
        yield _table(prediction)


def _method(stored: StoredForecast) -> Iterator[Block]:
    how = "Several models forecast each series, and their forecasts are blended."
    if not stored.record.choice:
        how = f"The model '{stored.record.model}' forecasts each series."
    yield Paragraph(
        f"{how} To see what that is "
        "worth, the same was done from earlier dates, each time with only the rows before that "
        "date, and compared with what then happened. The seasonal baseline repeats the last "
        f"{'season' if stored.record.season > 1 else 'value'}. The interval is widened or "
        "narrowed, for each step and series, to hold those recent errors."
    )
    if stored.record.choice:
        yield Paragraph(stored.record.choice)
    yield scores.meanings(COLUMNS)


def _figure(stored: StoredForecast, ids: Sequence[str]) -> "Figure":
    from curvefit.report.forecast.figure import forecast_figure

    return forecast_figure(stored, ids)
