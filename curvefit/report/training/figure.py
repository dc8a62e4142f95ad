"""The figure of one training."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curvefit.data.series import Dataset
from curvefit.errors import DataError, suggestion
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.storage import StoredTraining
from curvefit.report import scores
from curvefit.report.figures import measures
from curvefit.report.figures.axes import MOST_POINTS
from curvefit.report.figures.sheet import Sheet, caption
from curvefit.report.figures.style import PREDICTION, TRUTH, styled
from curvefit.report.series import ranked_name
from curvefit.report.training import curves
from curvefit.report.training.curves import SeriesView
from curvefit.scoring.metrics import Errors
from curvefit.text import counted, fixed, listed, number, percent, shortened

# Each takes a row of panels.
MOST_SERIES = 12


@styled()
def training_figure(stored: StoredTraining, ids: Sequence[str] = ()) -> Figure:
    """The series in `ids`, or else the best, median and worst, or the only one."""
    record = stored.record
    chosen = chosen_series(stored.dataset, scores.telling_series(record.series), ids)
    shown = [(SeriesView.of(stored, index), rank) for index, rank in chosen]
    title = f"{record.model} on {record.dataset}"
    alone = shown[0][0].series.id if len(shown) == 1 < len(stored.dataset.series) else None
    subtitle = _subtitle(record) if alone is None else _series_subtitle(record, alone)
    if len(stored.dataset.series) > 1 < len(shown):
        subtitle = f"all {len(stored.dataset.series):,} series: {subtitle}"
    if len(shown) == 1:
        sheet = Sheet(title, subtitle, [1.9, 2.2, 1.6])
        _draw_one(sheet, stored, shown[0][0])
    else:
        sheet = Sheet(title, subtitle, [1.45] * len(shown) + [1.6])
        _draw_many(sheet, stored, shown)
    sheet.legend(_keys(record, [curve for curve, _ in shown]))
    return sheet.figure


def chosen_series(
    dataset: Dataset, telling: Mapping[str, str], ids: Sequence[str]
) -> list[tuple[int, str]]:
    """The index of each series to draw, with its rank in a word: `ids`, or else `telling`."""
    index = {series.id: place for place, series in enumerate(dataset.series)}
    for id_ in ids:
        if id_ not in index:
            hint = suggestion(id_, index)
            if len(index) > MOST_SERIES and hint.startswith("Choose"):
                hint = f"Its {len(index):,} ids include {listed(list(index)[:5])}."
            raise DataError(f"This run has no series '{id_}'. {hint}")
    if len(set(ids)) > MOST_SERIES:
        raise DataError(
            f"A figure holds at most {MOST_SERIES} series, and {len(set(ids))} were asked for. "
            "Spread the ids over several figures."
        )
    chosen = dict.fromkeys(ids, "") or telling or dict.fromkeys(list(index)[:3], "")
    return [(index[id_], rank) for id_, rank in chosen.items()]


def _draw_one(sheet: Sheet, stored: StoredTraining, curve: SeriesView) -> None:
    record = stored.record
    (overview,) = sheet.row([1])
    name = curve.series.id if len(stored.dataset.series) > 1 else "The whole series"
    caption(overview, name, _rows(curve))
    curves.draw_overview(overview, curve)
    close_up, forecast = sheet.row([2.3, 1])
    _draw_details(close_up, forecast, record, curve, record.series.get(curve.series.id))
    residuals, last = sheet.row([2.3, 1])
    caption(residuals, "Residuals", "over all the test rows")
    curves.draw_residuals(residuals, curve)
    _draw_loss_or_errors(last, stored)


def _draw_many(
    sheet: Sheet, stored: StoredTraining, shown: Sequence[tuple[SeriesView, str]]
) -> None:
    record, widths = stored.record, [1.35, 1.35, 1]
    for curve, rank in shown:
        overview, close_up, forecast = sheet.row(widths)
        id_ = curve.series.id
        caption(overview, ranked_name(id_, rank), _rows(curve))
        curves.draw_overview(overview, curve)
        _draw_details(close_up, forecast, record, curve, record.series.get(id_))
    ranking, residuals, last = sheet.row(widths)
    measures.draw_ranking(ranking, record.series, [curve.series.id for curve, _ in shown])
    middle = shown[len(shown) // 2][0]
    caption(residuals, "Residuals", f"of {middle.series.id}")
    curves.draw_residuals(residuals, middle)
    _draw_loss_or_errors(last, stored)


def _draw_details(
    close_up: Axes, forecast: Axes, record: TrainRecord, curve: SeriesView, errors: Errors | None
) -> None:
    horizon, season = record.horizon, record.season
    # A few cycles and a few horizons, with some of what came before where the test part is short.
    wanted = max(100, 2 * horizon, min(5 * season, max(500, 2 * season)))
    rows = min(wanted, max(24, int(1.5 * len(curve.test.row))))
    note = f"{counted(horizon, 'step')} at a time"
    if errors:
        note = f"MAE {number(errors.mae, 3)}  ·  MASE {fixed(errors.mase)}  ·  {note}"
    caption(close_up, "Test predictions", note)
    curves.draw_close_up(close_up, curve, rows)
    refit = ", after a refit" if record.refit else ""
    caption(forecast, "Forecast", f"{counted(horizon, 'step')} past the end{refit}")
    curves.draw_forecast(forecast, curve, max(20, 2 * horizon, min(2 * season, 30 * horizon)))


def _draw_loss_or_errors(ax: Axes, stored: StoredTraining) -> None:
    record = stored.record
    if stored.history:
        measures.draw_loss(ax, stored.history)
        return
    whose = ", over all the series" if len(stored.dataset.series) > 1 else ""
    caption(ax, "Beside the baselines", f"shorter is better{whose}")
    bars = [measures.Bar(record.model, scores.mae(record.test), PREDICTION)]
    bars += [
        measures.Bar(name, scores.mae(errors), TRUTH)
        for name, errors in scores.other_baselines(record).items()
    ]
    measures.draw_bars(ax, bars)


def _rows(curve: SeriesView) -> str:
    missing = np.count_nonzero(~curve.series.observed)
    rows = counted(len(curve.series), "row") + (f", {missing:,} missing" if missing else "")
    return rows + (", as their local mean and range" if len(curve.series) > MOST_POINTS else "")


def _subtitle(record: TrainRecord) -> str:
    parts = [f"verdict: {record.verdict}"]
    if test := record.test:
        parts.append(f"test MAE {number(test.mae)}")
        others = scores.other_baselines(record)
        if best := scores.best_baseline(others):
            parts[-1] += f" ({best} baseline {number(others[best].mae)})"
        parts += _fit_and_coverage(test)
    else:
        parts.append("not scored")
    if record.peak_response is not None:
        parts.append(f"peak response {fixed(record.peak_response)}")
    return "  ·  ".join([*parts, f"window {record.window:,}"])


def _series_subtitle(record: TrainRecord, id_: str) -> str:
    """One series' own scores. The verdict and the baselines are of all the series together."""
    test = record.series.get(id_)
    parts = [f"test MAE {number(test.mae)}", *_fit_and_coverage(test)] if test else ["not scored"]
    whole = [f"the model's verdict: {record.verdict}", f"window {record.window:,}"]
    return f"{shortened(id_, 30)}: " + "  ·  ".join([*parts, *whole])


def _fit_and_coverage(test: Errors) -> Iterator[str]:
    if test.r2 is not None:
        yield f"R² {fixed(test.r2, 3)}"
    if test.coverage is not None:
        yield f"coverage {percent(test.coverage)}"


def _keys(record: TrainRecord, shown: Sequence[SeriesView]) -> list[Artist]:
    keys = [curves.line_key("actual", TRUTH)]
    if any(len(curve.test.row) for curve in shown):
        keys.append(curves.line_key("test prediction", PREDICTION))
    if any(len(curve.future.row) for curve in shown):
        keys.append(curves.line_key("forecast", curves.FORECAST))
    if any(np.isfinite(t.lower).any() for curve in shown for t in (curve.test, curve.future)):
        keys.append(curves.band_key(f"{record.level:g}% interval"))
    return keys
