"""Rows at which a series is known to be closed: by the season, a holiday, an event or a switch."""

from collections.abc import Iterator, Sequence

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.stage import Stage, by_series, target_rows
from curvefit.models.distribution import Distribution


class Closing(Stage):
    """A stage whose closed rows are forecast as zero, with no interval."""

    def closed_rows(
        self, dataset: Dataset, series: Sequence[Series]
    ) -> Iterator[tuple[int, Bools]]:
        """For each of `series` that ever closes: its place, and `(rows,)`."""
        raise NotImplementedError

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        groups, shut = list(by_series(dataset, windows)), np.zeros_like(forecast.mean, dtype=bool)
        for place, closed in self.closed_rows(dataset, [one for one, _ in groups]):
            series, own = groups[place]
            shut[own] = closed[target_rows(series, windows.origin[own], shut.shape[1])]
        return forecast.map(lambda values: np.where(shut, 0.0, values))

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        return self.backward(forecast, dataset, windows)
