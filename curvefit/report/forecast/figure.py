"""The figure of a forecast: what comes next, over the backtest and the whole history."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curvefit.forecasting.drawing import Track
from curvefit.forecasting.pipeline.plan import dataset_steps
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.prediction import BAND
from curvefit.forecasting.results import ForecastRecord
from curvefit.models.naive import SEASONAL
from curvefit.report.figures.sheet import Sheet, caption, leave_empty
from curvefit.report.figures.style import PREDICTION, TRUTH, styled
from curvefit.report.forecast.summary import telling_series, title
from curvefit.report.series import ranked_name
from curvefit.report.training import curves
from curvefit.report.training.curves import SeriesView
from curvefit.report.training.figure import chosen_series
from curvefit.scoring.metrics import Errors
from curvefit.text import counted, number, percent


@styled()
def forecast_figure(stored: StoredForecast, ids: Sequence[str] = ()) -> Figure:
    """The series in `ids`, or else those that tell the story."""
    record, dataset = stored.record, stored.dataset
    shown = chosen_series(dataset, telling_series(stored), ids)
    heading = title(dataset, record.horizon)
    if len(shown) == 1:
        curve = _curve(stored, shown[0][0])
        errors = record.series.get(curve.series.id) if dataset.id_name else record.test
        sheet = Sheet(heading, _subtitle(stored, curve.series.id), [3.0, 1.7])
        (ahead,), (backtest, whole) = sheet.row([1]), sheet.row([1.4, 1])
        _draw_series(ahead, backtest, record, curve, errors, "Forecast")
        caption(whole, "The whole history", counted(len(curve.series), "row"))
        curves.draw_overview(whole, curve)
    else:
        sheet = Sheet(heading, _subtitle(stored), [1.7] * len(shown))
        for index, rank in shown:
            curve = _curve(stored, index)
            name = ranked_name(curve.series.id, rank)
            ahead, backtest = sheet.row([1.4, 1])
            _draw_series(ahead, backtest, record, curve, record.series.get(curve.series.id), name)
    lines = (("actual", TRUTH), ("forecast", curves.FORECAST), ("backtest", PREDICTION))
    keys = [curves.line_key(*line) for line in lines]
    sheet.legend([*keys, curves.band_key(f"{record.level:g}% interval")])
    return sheet.figure


def _draw_series(
    ahead: Axes,
    backtest: Axes,
    record: ForecastRecord,
    curve: SeriesView,
    errors: Errors | None,
    name: str,
) -> None:
    horizon = record.horizon
    caption(ahead, name, f"{dataset_steps(curve.dataset, horizon)} past the end")
    if curve.series.id in record.failures:
        leave_empty(ahead, "No forecast could be made")
    else:
        curves.draw_forecast(
            ahead, curve, max(24, 3 * horizon, min(2 * record.season, 10 * horizon))
        )
    caption(backtest, "The same method on the recent past", _scores(errors))
    curves.draw_close_up(backtest, curve, min(len(curve.test.row), 6 * max(horizon, 10)) + horizon)


def _curve(stored: StoredForecast, index: int) -> SeriesView:
    series, prediction = stored.dataset.series[index], stored.prediction
    paths = stored.outlook.backtest[stored.outlook.backtest.which == index]
    steps = np.arange(stored.record.horizon)
    # Where paths overlap, a row shows the oldest origin's forecast, so that all steps are seen.
    rows, first = np.unique(paths.origin[:, None] + steps, return_index=True)
    rows, first = rows[rows < len(series)], first[rows < len(series)]
    past = (one.ravel()[first] for one in (paths.prediction, paths.lower, paths.upper))
    ahead = (prediction.columns[name][index] for name in BAND)
    test = Track(np.full(len(rows), index), rows, *past)
    future = Track(np.full(len(steps), index), len(series) + steps, *ahead)
    return SeriesView(stored.dataset, series, (0, 0, 0), test, future)


def _subtitle(stored: StoredForecast, alone: str | None = None) -> str:
    """The scores of the whole run stand only over a figure of the whole run."""
    record, dataset = stored.record, stored.dataset
    if alone is not None and len(dataset.series) > 1:
        return f"{dataset.name}  ·  {alone}, one of {len(dataset.series):,} series"
    parts = [dataset.name + (f", all {len(dataset.series):,} series" if alone is None else "")]
    if record.test and (seasonal := record.baselines.get(SEASONAL.name)):
        parts.append(f"recent {_error(record.test)} (seasonal baseline {_error(seasonal)})")
    if record.warnings:
        parts.append(counted(len(record.warnings), "warning"))
    return "  ·  ".join(parts)


def _scores(errors: Errors | None) -> str:
    return f"{_error(errors)}  ·  the interval held {percent(errors.coverage)}" if errors else ""


def _error(errors: Errors) -> str:
    return (
        f"MAE {number(errors.mae, 3)}" if errors.wape is None else f"WAPE {percent(errors.wape, 1)}"
    )
