"""Whether a curve keeps to one level and swing, or wanders where it has not been."""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task

# A series drifts when the means of its quarters differ by this share of its spread, or their
# spreads by this factor.
DRIFT = 0.4
SWELL = 1.6
# A share of this many series speaks for the rest.
MOST_SERIES = 200


def drifts(task: Task) -> bool:
    """Whether the training rows of more than a quarter of the series do."""
    stride = -(-len(task.train_rows) // MOST_SERIES)
    sample = zip(task.panel.series[::stride], task.train_rows[::stride], strict=True)
    return bool(np.mean([_drifts(one.y[:rows]) for one, rows in sample]) > 0.25)


def _drifts(y: Floats) -> bool:
    if len(y) < 8 or y.min() == y.max():
        return True
    y = y / np.abs(y).max()
    means, spreads = np.array([(part.mean(), part.std()) for part in np.array_split(y, 4)]).T
    return bool(means.std() > DRIFT * y.std() or spreads[-1] > SWELL * spreads[0])
