"""The chain around a trained model. It is learned once, and has only what the flags ask for."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset
from curvefit.data.windows import Panel, Windows
from curvefit.forecasting.chain import Chain, learn_chain, load_chain
from curvefit.forecasting.chain.limits import ValueLimits
from curvefit.forecasting.continuation import extended, roll
from curvefit.forecasting.preparation import Prepared, first_rows, with_inputs, without_known
from curvefit.forecasting.totals.reconciliation import adding_up
from curvefit.models.distribution import SCORES, Distribution, normal_scores
from curvefit.models.protocol import Forecaster, Predictor
from curvefit.models.registry import model_spec
from curvefit.scoring.intervals import bounds
from curvefit.settings.schema import Config


@dataclass(frozen=True)
class TrainedEffects:
    chain: Chain
    config: Config

    @classmethod
    def learn(cls, prepared: Prepared, rows: Ints) -> "TrainedEffects":
        history = _for_chain(first_rows(prepared.dataset, rows), prepared.config)
        chain = learn_chain(history, prepared.seasons, prepared.config, automatic=False)
        return cls(chain, prepared.config)

    @classmethod
    def load(cls, folder: Path, config: Config) -> "TrainedEffects":
        return cls(load_chain(folder), config)

    def forward(self, dataset: Dataset) -> Dataset:
        """The model keeps every input, and may find more in them than the chain has."""
        if not self.chain.stages:
            return dataset
        moved = self.chain.forward(_for_chain(dataset, self.config))
        pairs = zip(dataset.series, moved.series, strict=True)
        series = (replace(one, y=new.y, observed=new.observed) for one, new in pairs)
        return replace(dataset, series=tuple(series))

    def through(self, prepared: Prepared) -> Prepared:
        """As the model sees it."""
        dataset = self.forward(prepared.dataset)
        return prepared if dataset is prepared.dataset else replace(prepared, dataset=dataset)

    def backward(self, forecast: Floats, dataset: Dataset, windows: Windows) -> Floats:
        if self.chain.stages:
            own = _for_chain(dataset, self.config)
            windows = replace(windows, panel=Panel(own.series))
            forecast = self.chain.backward(Distribution(forecast), own, windows).mean
        return self.limited(forecast)

    def limited(self, values: Floats) -> Floats:
        limits = self.config.data.limits
        return np.clip(values, *limits) if limits else values

    def reach(
        self, forecast: Floats, width: Floats, share: float, dataset: Dataset, windows: Windows
    ) -> Floats:
        """How far the quantile at `share` percent lies from the forecast, after the chain's last
        word on a calibrated `width`. Limits apply to the bound itself."""
        stages = tuple(one for one in self.chain.stages if not isinstance(one, ValueLimits))
        if not stages or share == 50:
            return width
        own, deviation = _for_chain(dataset, self.config), width / abs(normal_scores([share / 100]))
        normal = Distribution(forecast, forecast[..., None] + deviation[..., None] * SCORES)
        told = Chain(stages).finish(normal, own, replace(windows, panel=Panel(own.series)))
        return np.abs(told.at([share / 100])[..., 0] - forecast)

    def quantile(self, forecast: Floats, width: Floats, share: float, dataset: Dataset) -> Floats:
        """At `share` percent, of a `forecast` past the end of `dataset`."""
        panel = Panel(dataset.series)
        if self.chain.stages and forecast.size:
            ahead = extended(dataset, forecast.shape[1])
            width = self.reach(forecast, width, share, ahead, panel.at(panel.lengths))
        return self.limited(bounds(panel, forecast, width)[int(share > 50)])

    def continued(
        self, model: Forecaster, dataset: Dataset, steps: int
    ) -> tuple[Floats, list[str]]:
        """`(series, steps)` past the end, and the chain's doubts about them."""
        ahead = extended(dataset, steps)
        forecast = roll(model, with_inputs(self.forward(ahead), self.config).series, steps)
        own = _for_chain(ahead, self.config)
        windows = Panel(own.series).at(np.array([len(one) for one in dataset.series]))
        forecast = self.backward(forecast, ahead, windows)
        if self.config.data.totals:
            forecast = _adding_up(dataset, forecast)
        return forecast, self.chain.warnings(own, windows)


@dataclass(frozen=True)
class Chained:
    """A model of the `inputs` that the chain leaves of `dataset`, as a model of `dataset`."""

    model: Predictor
    effects: TrainedEffects
    dataset: Dataset
    inputs: Panel

    @property
    def window(self) -> int:
        return self.model.window

    @property
    def horizon(self) -> int:
        return self.model.horizon

    def forecast(self, windows: Windows) -> Floats:
        forecast = self.model.forecast(replace(windows, panel=self.inputs))
        return self.effects.backward(forecast, self.dataset, windows)


def _adding_up(dataset: Dataset, forecast: Floats) -> Floats:
    """A series that moves more takes more of the difference."""
    movement = np.array(
        [[np.abs(np.diff(one.y, prepend=one.y[0])).mean()] for one in dataset.series]
    )
    return adding_up(dataset, forecast, movement * np.ones_like(forecast))[0]


def _for_chain(dataset: Dataset, config: Config) -> Dataset:
    """Only a blend needs the chain to take its drivers, since some members cannot read them."""
    blend = "members" in model_spec(config.model.name).settings
    return dataset if blend else without_known(dataset)
