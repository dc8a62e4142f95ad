"""Baselines for plain examples. None is scored on an example that it has learnt from."""

import numpy as np
from scipy.spatial import KDTree

from curvefit.data.arrays import Floats, Ints
from curvefit.diagnosis.foreign.examples import ExampleSet, some_of
from curvefit.diagnosis.foreign.targets import TargetColumn
from curvefit.diagnosis.ridge import FOLDS, blocks, cross_validated_ridge
from curvefit.diagnosis.sample import centre_and_spread

MOST_LEARNT, MOST_FEATURES = 2000, 200
# In more dimensions than this, the nearest examples are not near.
NEIGHBOURS, MOST_DIMENSIONS = 5, 12
# Among this many distinct examples, equal ones are copies, as from `Dataset.repeat()`. Among fewer
# they are a short cycle or a few categories, which recur of themselves.
LEAST_DISTINCT = 40


def baseline_forecasts(examples: ExampleSet, target: TargetColumn, rows: Ints) -> dict[str, Floats]:
    """`(rows, horizon)` by name. They learn from the examples before, or else across folds."""
    before = some_of(examples.complete[examples.complete < examples.first_judged], MOST_LEARNT)
    every = np.concatenate([before, rows])
    y = target.of([one[every] for one in examples.targets])
    centre, spread = (one[0] for one in centre_and_spread(np.zeros(len(y), int), y))
    y, x = (y - centre) / spread, _features(examples, every)
    in_time = target.past is not None or any(one.ndim > 2 for one in examples.inputs)

    originals, own = _originals(x, y)

    found = {"mean": np.zeros_like(y[len(before) :]) + y[: len(before) or None].mean(axis=0)}
    if x.size and len(before) >= 2 * FOLDS:
        found["linear"] = cross_validated_ridge(x[: len(before)], y[: len(before)])[1](
            x[len(before) :]
        )
    elif x.size and len(x) >= 2 * FOLDS:
        # A sorted regression would have to extrapolate into a block.
        folds = blocks(len(originals))[own] if in_time else own % FOLDS
        found["linear"] = cross_validated_ridge(x, y, folds)[0][len(before) :]
    if not in_time and 0 < x.shape[1] <= MOST_DIMENSIONS and len(x) > 4 * NEIGHBOURS:
        found["neighbours"] = _neighbours(x[originals], y[originals])[own[len(before) :]]
    found = {name: centre + spread * forecast for name, forecast in found.items()}
    if target.past:
        last = examples.steps(target.past[0])[rows, -1:, target.past[1]]
        found["last"] = np.repeat(last.astype(float), y.shape[1], axis=1)
    return found


def _originals(x: Floats, y: Floats) -> tuple[Ints, Ints]:
    """The examples that are no copy of an earlier one, and each example's place among those."""
    first: dict[bytes, int] = {}
    sources = [first.setdefault(row.tobytes(), n) for n, row in enumerate(np.hstack([x, y]))]
    return np.unique(
        sources if len(first) >= LEAST_DISTINCT else range(len(x)), return_inverse=True
    )


def _features(examples: ExampleSet, rows: Ints) -> Floats:
    """The numbers among the inputs, of the latest steps, each column at a deviation of 1."""
    numeric = [n for n, one in enumerate(examples.inputs) if one.dtype.kind in "biuf"]
    parts = [np.empty((len(rows), 0))]
    for input in numeric:
        room, steps = MOST_FEATURES // len(numeric), examples.steps(input)
        latest = steps[rows, -max(room // steps.shape[2], 1) :, :room].astype(float)
        by_column = latest.reshape(-1, latest.shape[2]).T
        centre, spread = centre_and_spread(np.arange(len(by_column)), by_column)
        parts.append(((latest - centre.T) / spread.T).reshape(len(rows), -1))
    return np.hstack(parts)


def _neighbours(x: Floats, y: Floats) -> Floats:
    nearest = KDTree(x).query(x, NEIGHBOURS + 1)[1]
    # Among equal inputs, an example need not be its own nearest.
    others = nearest != np.arange(len(x))[:, None]
    return np.sum(y[nearest] * others[..., None], axis=1) / others.sum(axis=1, keepdims=True)
