"""The chain around a stand-in for the models, so that a test sees the chain alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.data.windows import Panel
from curvefit.forecasting.chain import learn_chain
from curvefit.forecasting.continuation import extended
from curvefit.models.distribution import SCORES, Distribution
from curvefit.settings.schema import Config, DataConfig

WEEK = np.array([0.9, 0.9, 0.95, 1, 1.05, 1.25, 0.95])


@dataclass
class Through:
    """A history through its chain. The stand-in repeats the mean of the last four seasons."""

    frame: pd.DataFrame
    horizon: int
    season: int
    flags: dict

    def __post_init__(self):
        config = Config(data=DataConfig(x="date", y="y", horizon=self.horizon, **self.flags))
        self.history = open_data(self.frame, config.data)
        seasons = (self.season,) if self.season > 1 else ()
        self.chain = learn_chain(self.history, seasons, config, automatic=True)
        self.ahead = extended(self.history, self.horizon)
        self.windows = Panel(self.ahead.series).at(np.array([*map(len, self.history.series)]))
        self.seen = self.chain.forward(self.history).series[0]
        self.notes = " ".join(self.chain.notes)
        self.warnings = " ".join(self.chain.warnings(self.ahead, self.windows))

    def forecast(self, chain=None):
        chain = chain or self.chain
        pasts = [one.y[-4 * self.season :] for one in chain.forward(self.history).series]
        mean = np.array([np.resize(y.reshape(4, -1).mean(axis=0), self.horizon) for y in pasts])
        raw = Distribution(mean, mean[..., None] + 0.05 * np.abs(mean[..., None]) * SCORES)
        return chain.finish(chain.backward(raw, self.ahead, self.windows), self.ahead, self.windows)

    @property
    def mean(self):
        return self.forecast().mean[0]


@pytest.fixture
def through():
    """`y` may be shorter than the drivers, whose further rows are the plan."""

    def run(y, horizon=14, season=7, step="D", start="2021-01-04", drivers=None, **flags):
        if not isinstance(frame := y, pd.DataFrame):
            frame = pd.DataFrame({"y": pd.Series(y, dtype=float)} | {
                name: pd.Series(values) for name, values in (drivers or {}).items()
            })  # fmt: skip
            frame["date"] = pd.date_range(start, periods=len(frame), freq=step)
        return Through(frame, horizon, season, {"known": tuple(drivers or ())} | flags)

    return run


@pytest.fixture
def weekly():
    """A weekly shape without noise, and a function that adds some."""

    def make(rows, level=100.0, noise=0.03, seed=0):
        mean = level * WEEK[np.arange(rows) % 7]
        return mean, np.exp(noise * np.random.default_rng(seed).standard_normal(rows))

    return make
