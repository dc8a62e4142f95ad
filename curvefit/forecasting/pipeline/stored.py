"""The files of a forecast's run: the outlook, and a folder for each part's models and chain."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from curvefit.data.arrays import Ints
from curvefit.data.labels import in_own_columns
from curvefit.data.series import Dataset
from curvefit.forecasting.chain import Chain, load_chain
from curvefit.forecasting.outlook import Backtest, Outlook
from curvefit.forecasting.pipeline.part import Issued, PartForecast
from curvefit.forecasting.prediction import Asked, Prediction
from curvefit.forecasting.results import ForecastRecord
from curvefit.forecasting.storage import load_config
from curvefit.models.distribution import Distribution
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.scoring.inflation import Inflation
from curvefit.settings.schema import Config

OUTLOOK = "outlook.npz"
PART = "part.npz"
PARTS = "parts"


@dataclass(frozen=True)
class StoredPart:
    """`series` index the run's dataset. `load_model(folder)` opens the part's model."""

    folder: Path
    series: Ints
    chain: Chain
    base: Distribution
    inflation: Inflation

    @property
    def issued(self) -> Issued:
        return Issued(self.chain, self.base, self.inflation)


@dataclass(frozen=True)
class StoredForecast:
    """A finished run, of which each file is read when it is first needed.

    A series that failed is in no part, and its forecast is NaN.
    """

    run: Run

    @cached_property
    def record(self) -> ForecastRecord:
        return self.run.record(ForecastRecord)

    @cached_property
    def config(self) -> Config:
        return load_config(self.run)

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.run)

    @cached_property
    def outlook(self) -> Outlook:
        arrays = self.run.arrays(OUTLOOK)
        with self.run.reading(OUTLOOK):
            backtest = Backtest(*(arrays[f"backtest.{one.name}"] for one in fields(Backtest)))
            return Outlook(Distribution(arrays["mean"], arrays["quantiles"]), backtest)

    @cached_property
    def parts(self) -> list[StoredPart]:
        with self.run.reading(OUTLOOK) as file, np.load(file) as arrays:
            firsts = arrays["parts"]
        return [self._part(part_folder(first)) for first in firsts]

    @cached_property
    def prediction(self) -> Prediction:
        return Prediction.of(self.dataset, self.outlook, Asked.of(self.config))

    def rows(self) -> pd.DataFrame:
        """Under the data's own names and types for id and x."""
        return in_own_columns(self.prediction.frame(), self.dataset)

    def _part(self, folder: str) -> StoredPart:
        arrays = self.run.arrays(f"{folder}/{PART}")
        with self.run.reading(f"{folder}/{PART}"):
            base = Distribution(arrays["mean"], arrays["quantiles"])
            inflation = Inflation(arrays["cells"], arrays["levels"])
            path = self.run.path / folder
            return StoredPart(path, arrays["series"], load_chain(path), base, inflation)


def part_folder(first: int) -> str:
    """Named for the number of the part's first series."""
    return f"{PARTS}/{first + 1}"


def save_part(folder: Path, series: Ints, part: PartForecast) -> None:
    part.learned.model.save(folder)
    part.issued.chain.save(folder)
    arrays = vars(part.issued.base) | vars(part.issued.inflation)
    np.savez(folder / PART, allow_pickle=False, series=series, **arrays)


def save_outlook(run: Run, outlook: Outlook, firsts: Ints) -> None:
    """`firsts` are the first series of each part."""
    backtest = {f"backtest.{name}": array for name, array in vars(outlook.backtest).items()}
    run.write_arrays(OUTLOOK, vars(outlook.future) | backtest | {"parts": firsts})
