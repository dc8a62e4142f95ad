"""What the stages' notes share."""

from curvefit.data.notes import quoted, written
from curvefit.data.series import Dataset, Series

# A note names this many things, and counts the rest.
NAMED = 3


def when(dataset: Dataset, series: Series, row: int) -> str:
    return written(series.x[row : row + 1], dataset.step.timezone)


def whose(dataset: Dataset, series: Series) -> str:
    """Nothing for a lone curve."""
    return f" in {quoted(series.id)}" if dataset.id_name else ""
