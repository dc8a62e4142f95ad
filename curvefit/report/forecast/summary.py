"""A forecast in one sentence, for a reader who goes no further."""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Dataset
from curvefit.forecasting.pipeline.plan import dataset_steps
from curvefit.text import number, percent

# A change of less than this share is called level.
LEVEL = 0.0005


def summary(dataset: Dataset, forecast: Floats, season: int, totals: bool) -> str:
    """The forecast's mean, beside that of the latest rows at the same place in the season.

    `forecast` is `(series, steps)`. Series that the user did not add up may differ in their
    units, so they are only counted, by whether they rise. The grand total stands last.
    """
    steps = forecast.shape[1]
    back = -(-steps // season) * season
    ahead = forecast.mean(axis=1)
    before = np.array(
        [one.y[-back:][:steps].mean() if len(one) >= back else np.nan for one in dataset.series]
    )
    when = f"the last {dataset_steps(dataset, steps)}"
    if back > steps:
        when = f"the same stretch {dataset_steps(dataset, back)} earlier"
    if len(dataset.series) > 1 and not totals:
        above, below = np.count_nonzero(ahead > before), np.count_nonzero(ahead < before)
        if not above + below:
            return f"{np.isfinite(ahead).sum():,} series are forecast."
        counts = f"higher for {above:,} series and lower for {below:,}"
        return f"Against {when}, the forecast is {counts}."
    subject = "The total" if totals else dataset.y_name
    expected = f"{subject} is forecast to average {number(ahead[-1])}"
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
