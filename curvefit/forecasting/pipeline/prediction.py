"""A stored forecast asked again: at another level, under another plan, or of other data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats
from curvefit.data.ingest.future import without_discontinued
from curvefit.data.series import Dataset
from curvefit.errors import ModelError
from curvefit.forecasting.continuation import extended
from curvefit.forecasting.outlook import Outlook, first_steps
from curvefit.forecasting.pipeline.batches import forecast_parts, split_into_parts
from curvefit.forecasting.pipeline.origins import driver_columns, for_models
from curvefit.forecasting.pipeline.part import base_forecast
from curvefit.forecasting.pipeline.plan import Plan, plan_forecast
from curvefit.forecasting.pipeline.stored import StoredForecast, StoredPart
from curvefit.forecasting.prediction import Asked, Prediction
from curvefit.forecasting.preparation import some_series
from curvefit.forecasting.totals.reconciliation import reconciled_forecast
from curvefit.models.distribution import Distribution
from curvefit.models.registry import load_model, pretrained_specs
from curvefit.progress import Monitor
from curvefit.settings.merge import changed
from curvefit.text import some


def predict_stored(
    stored: StoredForecast, dataset: Dataset, is_new: bool, asked: Asked, monitor: Monitor
) -> Prediction:
    """`dataset` is the run's own, perhaps with another plan, unless it `is_new`."""
    if is_new and not stored.config.data.totals:
        unread, dataset = dataset.left_out, without_discontinued(dataset)
        if ended := [id_ for id_ in dataset.left_out if id_ not in unread]:
            monitor.note(f"Left out, as they ended early and have no plan: {some(ended)}.")
    if is_new:
        return Prediction.of(dataset, _anew(stored, dataset, is_new, asked, monitor), asked)
    outlook, steps = stored.outlook, min(asked.steps, stored.record.horizon)
    if dataset is not stored.dataset:
        outlook = _scenario(stored, dataset, steps, monitor)
    if asked.steps > steps:
        outlook = _continued(outlook.future, _anew(stored, dataset, is_new, asked, monitor))
    return Prediction.of(dataset, outlook, asked)


def _continued(issued: Distribution, longer: Outlook) -> Outlook:
    """What the run has forecast stays, so that asking for more steps changes no earlier one."""
    assert issued.quantiles is not None and longer.future.quantiles is not None
    steps = issued.mean.shape[1]
    mean = np.hstack([issued.mean, longer.future.mean[:, steps:]])
    quantiles = np.hstack([issued.quantiles, longer.future.quantiles[:, steps:]])
    return replace(longer, future=Distribution(mean, quantiles))


def _scenario(stored: StoredForecast, dataset: Dataset, steps: int, monitor: Monitor) -> Outlook:
    """Nothing is fitted: the chain puts the plan's effects onto what the models forecast."""
    old = first_steps(stored.outlook.future, steps)
    assert old.quantiles is not None
    mean, quantiles = old.mean.copy(), old.quantiles.copy()
    for part in stored.parts:
        own, issued = some_series(dataset, part.series), part.issued
        ahead = extended(own, steps)
        if pretrained_specs(stored.config.model) and driver_columns(own, part.chain):
            try:
                issued = replace(issued, base=_base_under_plan(stored, part, own))
            except ModelError as error:
                monitor.note(f"The pretrained model's part is that of the run's own plan. {error}")
        forecast, warnings = issued.forecast(ahead, steps)
        mean[part.series], quantiles[part.series] = forecast.mean, forecast.quantiles
        for warning in warnings:
            monitor.note(warning)
    future = Distribution(mean, quantiles)
    totals = stored.config.data.totals
    return replace(
        stored.outlook, future=reconciled_forecast(dataset, future) if totals else future
    )


def _base_under_plan(stored: StoredForecast, part: StoredPart, own: Dataset) -> Distribution:
    """A pretrained model reads the drivers too, and always for a whole horizon."""
    plan = Plan(stored.config, (stored.record.season,), ())
    series = tuple(replace(one, future=_held(one.future, plan.horizon)) for one in own.series)
    ahead = extended(replace(own, series=series), plan.horizon)
    return base_forecast(load_model(part.folder), for_models(ahead, part.chain, plan), plan)


def _held(future: Floats | None, steps: int) -> Floats:
    """For at least so many `steps`. Where a value is missing, the one before it stays."""
    rows = pd.DataFrame(future)
    return rows.reindex(range(max(steps, len(rows)))).ffill().to_numpy()


def _anew(
    stored: StoredForecast, dataset: Dataset, is_new: bool, asked: Asked, monitor: Monitor
) -> Outlook:
    """An interval is worth only the backtest behind it, so that is made again too."""
    config = changed(stored.config, data={"horizon": asked.steps}, training={"level": asked.level})
    plan = plan_forecast(dataset, config, "--steps", monitor)
    subject = dataset.name if is_new else f"past the horizon of {stored.record.horizon}"
    for note in (
        *(dataset.notes if is_new else ()),
        f"Forecasting {subject} takes a new backtest.",
    ):
        monitor.note(note)
    parts = split_into_parts(dataset, np.arange(len(dataset.series)), plan)
    gathered = forecast_parts(dataset, parts, plan, None, monitor)
    for warning in (*gathered.warnings, *(f"{id_}: {e}" for id_, e in gathered.failures.items())):
        monitor.note(warning)
    return gathered.outlook
