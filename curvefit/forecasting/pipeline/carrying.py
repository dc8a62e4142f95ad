"""What an update keeps of the run before it: each part's model, calibration and backtest."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.series import Dataset
from curvefit.forecasting.outlook import Backtest, interval
from curvefit.forecasting.pipeline.batches import Part, split_into_parts
from curvefit.forecasting.pipeline.part import Learned
from curvefit.forecasting.pipeline.plan import Plan
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.preparation import some_series
from curvefit.models.registry import load_model

# A run that is updated again and again keeps this many of each series' latest origins.
KEPT_ORIGINS = 20


def carried_parts(earlier: StoredForecast, dataset: Dataset, plan: Plan) -> list[Part]:
    """The earlier parts, over the series that are still there, and fresh parts for new ids."""
    now = {one.id: index for index, one in enumerate(dataset.series)}
    places = np.array([now.get(one.id, -1) for one in earlier.dataset.series])
    paths = _with_last_forecast(earlier)
    parts, fresh = [], np.ones(len(dataset.series), dtype=bool)
    for stored in earlier.parts:
        if not (kept := places[stored.series] >= 0).any():
            continue
        series = places[stored.series[kept]]
        own = some_series(dataset, series)
        backtest = _on_new_rows(paths, earlier.dataset, stored.series[kept], own)
        inflation = replace(stored.inflation, cells=stored.inflation.cells[kept])
        learned = Learned(load_model(stored.folder), inflation, backtest, earlier.record.choice)
        parts.append(Part(series, own, learned))
        fresh[series] = False
    return parts + split_into_parts(dataset, np.flatnonzero(fresh), plan)


def _with_last_forecast(earlier: StoredForecast) -> Backtest:
    """The forecast that the run issued is one more origin, whose actual values are yet to come."""
    future, lengths = earlier.outlook.future, [len(one) for one in earlier.dataset.series]
    issued = Backtest(
        np.arange(len(lengths)),
        np.array(lengths),
        np.full_like(future.mean, np.nan),
        future.mean,
        *interval(future, earlier.record.level),
        np.zeros(future.mean.shape, dtype=bool),
    )
    paths = Backtest.joined([earlier.outlook.backtest, issued])
    return paths[np.lexsort((paths.origin, paths.which))]


def _on_new_rows(paths: Backtest, old: Dataset, series: Ints, new: Dataset) -> Backtest:
    """The paths of `series`, found again by their x in `new`, which may start elsewhere."""
    starts, ends = (np.searchsorted(paths.which, series, side) for side in ("left", "right"))
    pieces = []
    for place, (index, one) in enumerate(zip(series, new.series, strict=True)):
        own = paths[max(starts[place], ends[place] - KEPT_ORIGINS) : ends[place]]
        last_seen = old.series[index].x[own.origin - 1]
        origin = np.searchsorted(one.x, last_seen, side="right")
        found = (origin < len(one)) & (one.x[origin - 1] == last_seen)
        pieces.append(replace(own, which=np.full(len(own), place), origin=origin)[found])
    return Backtest.joined(pieces)
