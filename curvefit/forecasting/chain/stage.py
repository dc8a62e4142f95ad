"""One step between a series as it was recorded and the series that the models forecast."""

from typing import Protocol

from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.models.distribution import Distribution


class Stage(Protocol):
    """A value that was learned from the rows before an origin. Series are matched by id."""

    def forward(self, dataset: Dataset) -> Dataset:
        """`dataset` without what the stage explains: the same rows, finite, and in y's units.

        The series go on past the rows that the stage learned from, and a later row is changed by
        its own x and known inputs alone. To hide a row, fill it and mark it unobserved.
        """
        ...

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        """Put back what `forward` took out of the rows from each origin of `windows` on.

        `windows` index the series of `dataset`, which holds those rows' x and known inputs.
        """
        ...
