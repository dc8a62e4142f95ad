"""The forecast of one part: some hundreds of series, so that a worker's memory stays flat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset
from curvefit.data.task import Task
from curvefit.data.windows import Panel, Windows
from curvefit.errors import ModelError
from curvefit.forecasting.chain import Chain
from curvefit.forecasting.continuation import extended
from curvefit.forecasting.doubts import unlike_rows
from curvefit.forecasting.outlook import Backtest, Outlook, first_steps, interval
from curvefit.forecasting.pipeline.calibration import (
    SHARES,
    conformity_scores,
    floored,
    inflated,
    never_negative,
    with_quantiles,
)
from curvefit.forecasting.pipeline.origins import (
    Fold,
    backtest_task,
    for_models,
    rolling_folds,
    whole_task,
)
from curvefit.forecasting.pipeline.plan import Plan
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.registry import fit_model
from curvefit.progress import Monitor
from curvefit.scoring.inflation import Inflation, learn_inflation

# From so many origins, the first serves only to weigh a blend's members, and is not scored.
SPARE_ORIGINS = 6


@dataclass(frozen=True)
class Issued:
    """What turns a plan for the known inputs into a forecast.

    `base` is the models' forecast, before the chain puts the known effects back. It depends on the
    plan only where a model reads the series' drivers.
    """

    chain: Chain
    base: Distribution
    inflation: Inflation

    def forecast(self, ahead: Dataset, steps: int) -> tuple[Distribution, list[str]]:
        """Of the last `steps` rows of `ahead`, which hold the plan. With the doubts about it."""
        panel = Panel(ahead.series)
        windows = panel.at(panel.lengths - steps)
        raw = self.chain.backward(first_steps(self.base, steps), ahead, windows)
        inflation = replace(self.inflation, cells=self.inflation.cells[:, :steps])
        forecast = _finished(raw, inflation, self.chain, ahead, windows)
        return forecast, self.chain.warnings(ahead, windows)


@dataclass(frozen=True)
class Learned:
    """What a backtest settles. An update keeps it."""

    model: Forecaster
    inflation: Inflation
    backtest: Backtest
    choice: str | None = None


@dataclass(frozen=True)
class PartForecast:
    """`unlike` has, for each series, the last rows that are unlike the rest."""

    learned: Learned
    issued: Issued
    outlook: Outlook
    warnings: Sequence[str]
    unlike: Ints


def forecast_part(
    dataset: Dataset, plan: Plan, monitor: Monitor, earlier: Learned | None = None
) -> PartForecast:
    """Given `earlier`, there is no backtest: its choices forecast from the new end."""
    lengths = np.array([len(one) for one in dataset.series])
    ahead = extended(dataset, plan.horizon)
    end = Fold.at(ahead, np.arange(len(lengths)), lengths, plan)
    for note in end.chain.notes:
        monitor.note(note)
    inputs = for_models(ahead, end.chain, plan)
    whole = whole_task(inputs, lengths, plan)

    level = plan.config.training.level
    learned = _carried(earlier, end, level) if earlier else _backtested(end, whole, plan, monitor)
    model = learned.model.refit(whole, monitor)
    issued = Issued(end.chain, base_forecast(model, inputs, plan), learned.inflation)
    forecast, warnings = issued.forecast(ahead, plan.horizon)
    if not np.isfinite(interval(forecast, level)).all():
        raise ModelError("The forecast is not finite. Try a shorter --horizon.")
    outlook = Outlook(forecast, learned.backtest)
    unlike = unlike_rows(whole.panel.series, plan.season, plan.horizon)
    return PartForecast(replace(learned, model=model), issued, outlook, warnings, unlike)


def base_forecast(model: Forecaster, inputs: Dataset, plan: Plan) -> Distribution:
    """Of the last horizon of `inputs`, which come from `for_models`."""
    panel = Panel(inputs.series)
    future = panel.at(panel.lengths - plan.horizon)
    return with_quantiles(model.distribution(future), future, plan.season)


def _backtested(end: Fold, whole: Task, plan: Plan, monitor: Monitor) -> Learned:
    """Each origin's interval is calibrated on the errors before it, and the end's on them all."""
    config, lengths = plan.config, end.windows.origin
    folds = rolling_folds(end.dataset, lengths, plan)
    which = np.concatenate([lengths[:0], *(fold.which for fold in folds)])
    origin = np.concatenate([lengths[:0], *(fold.windows.origin for fold in folds)])
    paths = Windows(end.windows.panel, which, origin)
    actual = paths.targets(plan.horizon)
    irregular = end.chain.irregular(end.dataset, paths, plan.horizon)

    task = backtest_task(whole, folds, irregular, plan)
    fitted = fit_model(task, config.model, config.training, monitor)
    raw = _at_origins(fitted, task, folds)
    if fitted.held_out and len(folds) >= SPARE_ORIGINS:
        # At its first origin a blend has no errors to weigh by, which is unlike its forecast.
        spare, folds, raw = len(folds[0].which), folds[1:], raw[1:]
        which, origin = which[spare:], origin[spare:]
        actual, irregular = actual[spare:], irregular[spare:]
    scores: Floats = np.empty((0, plan.horizon, len(SHARES)))
    if raw:
        # A series' first fall below zero was ruled out then, and that error cannot come again.
        unlike = irregular | (never_negative(Windows(paths.panel, which, origin)) & (actual < 0))
        scores = conformity_scores(Distribution.joined(raw), np.where(unlike, np.nan, actual))

    figures = [np.empty((3, 0, plan.horizon))]
    for fold, forecast in zip(folds, raw, strict=True):
        before = np.zeros_like(lengths)
        before[fold.which] = fold.windows.origin
        inflation = _of_series(learn_inflation(scores, SHARES, which, origin, before), fold.which)
        told = _finished(forecast, inflation, fold.chain, fold.dataset, fold.windows)
        figures.append(np.array([told.mean, *interval(told, config.training.level)]))
    prediction, lower, upper = np.concatenate(figures, axis=1)
    backtest = Backtest(which, origin, actual, prediction, lower, upper, irregular)
    inflation = learn_inflation(scores, SHARES, which, origin, lengths)
    return Learned(fitted.model, inflation, backtest, fitted.choice)


def _at_origins(fitted: Fitted, task: Task, folds: Sequence[Fold]) -> list[Distribution]:
    """For each fold, in y's own terms. A blend has made these already, to weigh its members."""
    if (origins := task.origins) is None:
        return []
    held_out = fitted.held_out
    made = held_out is not None and held_out.windows is origins
    forecast = held_out.distribution if held_out and made else fitted.model.distribution(origins)
    forecast = with_quantiles(forecast, origins, task.season)
    ends = np.cumsum([len(fold.which) for fold in folds])
    return [
        fold.backward(forecast[end - len(fold.which) : end])
        for fold, end in zip(folds, ends, strict=True)
    ]


def _carried(earlier: Learned, end: Fold, level: float) -> Learned:
    """The earlier backtest against today's rows. Those that are new to it adjust the intervals."""
    old, horizon = earlier.backtest, earlier.backtest.actual.shape[1]
    paths = Windows(end.windows.panel, old.which, old.origin)
    irregular = end.chain.irregular(end.dataset, paths, horizon)
    backtest = replace(old, actual=paths.targets(horizon), irregular=irregular)
    errors = np.where(np.isnan(old.actual), backtest.residuals, np.nan)
    scores = _at_latest_width(old, errors)[..., None]
    shares, lengths = np.array([level / 100]), end.windows.origin
    news = learn_inflation(scores, shares, old.which, old.origin, lengths)
    # The steps keep their parts: a far step's errors come too many updates late to steer it.
    by_series = news.cells[:, :1] / np.exp(np.log(news.cells[:, 0]).mean())
    inflation = earlier.inflation * Inflation(by_series, news.levels)
    return replace(earlier, inflation=inflation, backtest=backtest)


def _at_latest_width(paths: Backtest, errors: Floats) -> Floats:
    """Each error over its side of the interval, had that been as wide as its series' latest.

    Otherwise every update would widen again for an older interval that was too narrow. One that
    zero cuts short has no width to measure by.
    """
    widths = paths.spread.mean(axis=1, keepdims=True)
    latest = widths[np.searchsorted(paths.which, paths.which, side="right") - 1]
    side = np.where(errors > 0, paths.upper - paths.prediction, paths.prediction - paths.lower)
    side *= latest / np.where(widths > 0, widths, np.nan)
    return np.abs(errors) / np.where((side > 0) & (paths.lower != 0), side, np.nan)


def _of_series(inflation: Inflation, which: Ints) -> Inflation:
    return replace(inflation, cells=inflation.cells[which])


def _finished(
    raw: Distribution, inflation: Inflation, chain: Chain, dataset: Dataset, windows: Windows
) -> Distribution:
    return chain.finish(floored(inflated(raw, inflation), windows), dataset, windows)
