"""What the stages' notes share."""

from collections.abc import Sequence

from curvefit.data.notes import quoted, written
from curvefit.data.series import Dataset, Series
from curvefit.text import listed

# A note names this many things, and counts the rest.
NAMED = 3


def when(dataset: Dataset, series: Series, row: int) -> str:
    return written(series.x[row : row + 1], dataset.step.timezone)


def whose(dataset: Dataset, series: Series) -> str:
    """Nothing for a lone curve."""
    return f" in {quoted(series.id)}" if dataset.id_name else ""


def some(phrases: Sequence[str], count: int | None = None) -> str:
    """The first few of `count` things."""
    rest = (count or len(phrases)) - NAMED
    return listed([*phrases[:NAMED], *[f"{rest:,} more"] * (rest > 0)])
