"""A finished training or comparison, opened for drawing."""

from collections.abc import Callable
from dataclasses import dataclass

from curvefit.data.series import Dataset
from curvefit.forecasting.drawing import Drawing
from curvefit.forecasting.results import CompareRecord, TrainRecord
from curvefit.progress import Epoch


@dataclass(frozen=True)
class StoredTraining:
    record: TrainRecord
    dataset: Dataset
    drawing: Drawing
    history: tuple[Epoch, ...]


@dataclass(frozen=True)
class StoredComparison:
    """`training` opens one of the folders named in a result's `runs`."""

    record: CompareRecord
    training: Callable[[str], StoredTraining]
