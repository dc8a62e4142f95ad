"""A forecast as a user asks for it: so many steps, an interval, some quantiles, and their rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats
from curvefit.data.series import Dataset
from curvefit.forecasting.outlook import Backtest, Outlook, first_steps, interval
from curvefit.settings.schema import Config


@dataclass(frozen=True)
class Asked:
    """`level` and `quantiles` are in percent."""

    steps: int
    level: float
    quantiles: Sequence[float] = ()

    @classmethod
    def of(cls, config: Config) -> "Asked":
        return cls(config.data.horizon, config.training.level, config.training.quantiles)


@dataclass(frozen=True)
class Prediction:
    """The arrays are `(series, steps)`, past the end of each series of `dataset`.

    `backtest` gives the method's errors, a path at a time. Its paths may be shorter or longer than
    `steps`, and those of a training given new data are of the training's own series.
    """

    dataset: Dataset
    level: float
    mean: Floats
    lower: Floats
    upper: Floats
    quantiles: Mapping[float, Floats]
    backtest: Callable[[], Backtest]

    @classmethod
    def of(cls, dataset: Dataset, outlook: Outlook, asked: Asked) -> "Prediction":
        future = first_steps(outlook.future, asked.steps)
        quantiles = {share: future.at([share / 100])[..., 0] for share in asked.quantiles}
        bounds = interval(future, asked.level)
        return cls(dataset, asked.level, future.mean, *bounds, quantiles, lambda: outlook.backtest)

    def frame(self) -> pd.DataFrame:
        """`id` for many series, `x`, `prediction`, `lower`, `upper`, then `q10` and its like.

        A series that could not be forecast has no rows.
        """
        dataset, steps = self.dataset, self.mean.shape[1]
        x = np.concatenate([dataset.step.after(one.x, steps) for one in dataset.series])
        figures = {"prediction": self.mean, "lower": self.lower, "upper": self.upper}
        figures |= {f"q{share:.10g}": self.quantiles[share] for share in sorted(self.quantiles)}
        columns = {name: values.ravel() for name, values in figures.items()}
        frame = pd.DataFrame({"x": dataset.step.shown(x)} | columns)
        if dataset.id_name is not None:
            frame.insert(0, "id", np.repeat([one.id for one in dataset.series], steps))
        return frame[~np.isnan(self.mean.ravel())].reset_index(drop=True)
