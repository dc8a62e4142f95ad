"""A forecast in a title, one sentence and a few series, for a reader who goes no further."""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.ingest.ledgers import TOTALS
from curvefit.data.series import Dataset
from curvefit.forecasting.pipeline.plan import dataset_steps
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.totals.hierarchy import without_totals
from curvefit.report import scores
from curvefit.settings.schema import DataConfig
from curvefit.text import number, percent

# A change of less than this share is called level.
LEVEL = 0.0005


def title(dataset: Dataset, horizon: int) -> str:
    return f"{dataset.y_name}: the next {_stretch(dataset, horizon)}"


def telling_series(stored: StoredForecast) -> dict[str, str]:
    """The ids of the grand total, and of the best, median and worst series, each with that word."""
    dataset, errors = stored.dataset, stored.record.series
    if not stored.config.data.totals:
        return scores.telling_series(errors)
    bottom = {one.id: errors[one.id] for one in without_totals(dataset).series if one.id in errors}
    return {dataset.series[-1].id: "total"} | scores.telling_series(bottom)


def summary(dataset: Dataset, forecast: Floats, season: int, config: DataConfig) -> str:
    """The forecast's mean, or a ledger's sum, beside that of the same part of the latest season.

    `forecast` is `(series, steps)`. Series that the user did not add up may differ in their
    units, so they are only counted, by whether they rise. The grand total stands last.
    """
    steps = forecast.shape[1]
    back = -(-steps // season) * season
    ahead = forecast.mean(axis=1)
    before = np.array(
        [one.y[-back:][:steps].mean() if len(one) >= back else np.nan for one in dataset.series]
    )
    when = f"the last {_stretch(dataset, steps)}"
    if back > steps:
        when = f"the same stretch {dataset_steps(dataset, back)} earlier"
    if len(dataset.series) > 1 and not config.totals:
        above, below = np.count_nonzero(ahead > before), np.count_nonzero(ahead < before)
        if not above + below:
            return f"{np.isfinite(ahead).sum():,} series are forecast."
        counts = f"higher for {above:,} series and lower for {below:,}"
        if len(ahead) in (above, below):
            counts = f"{'higher' if above else 'lower'} for all {len(ahead):,} series"
        return f"Against {when}, the forecast is {counts}."
    subject, verb = f"Total {dataset.y_name}" if config.totals else dataset.y_name, "average"
    if config.aggregate in TOTALS:
        verb, ahead, before = "add up to", ahead * steps, before * steps
    expected = f"{subject} is forecast to {verb if steps > 1 else 'be'} {number(ahead[-1])}"
    if not np.isfinite(before[-1]):
        return f"{expected}."
    if (
        min(ahead[-1], before[-1]) <= 0
        or dataset.series[-1].y.min() < 0
        or ahead[-1] > 3 * before[-1]
    ):
        return f"{expected}, against {number(before[-1])} in {when}."
    change = ahead[-1] / before[-1] - 1
    side = f"{percent(abs(change), 1)} {'above' if change > 0 else 'below'}"
    return f"{expected}, {side if abs(change) >= LEVEL else 'level with'} {when}."


def _stretch(dataset: Dataset, steps: int) -> str:
    """To follow "the next" or "the last": '12 months', or 'month'."""
    return dataset_steps(dataset, steps).removeprefix("1 ")
