"""Ridge regression for a whole range of penalties, from one eigendecomposition."""

from collections.abc import Iterator

import numpy as np

from curvefit.data.arrays import Floats

# In units of the inputs' mean square: from "all weights zero" to "fit a noiseless curve exactly".
PENALTIES = (1e3, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6, 1e-9)


def ridge_path(inputs: Floats, targets: Floats) -> Iterator[tuple[float, Floats]]:
    """Each penalty, and the `(inputs, targets)` weights that minimise the penalised squares.

    A NaN target does not count: it stands at the previous penalty's prediction, which is a step
    of the EM algorithm.
    """
    gram = inputs.T @ inputs
    unit = np.trace(gram) / len(gram) or 1.0
    values, vectors = np.linalg.eigh(gram / unit)
    missing = np.isnan(targets)
    moments = inputs.T @ np.where(missing, 0, targets)
    partial = missing.any(axis=1)
    inputs, missing = inputs[partial], missing[partial]
    weights, rotated = np.zeros_like(moments), vectors.T @ moments
    for penalty in PENALTIES:
        imputed = vectors.T @ (inputs.T @ (inputs @ weights * missing)) if len(inputs) else 0
        weights = vectors @ ((rotated + imputed) / (unit * (np.abs(values) + penalty))[:, None])
        yield penalty, weights
