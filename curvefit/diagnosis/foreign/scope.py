"""Models that the diagnosis is not for, each with a message that says so."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.foreign.examples import ExampleSet
from curvefit.diagnosis.foreign.targets import TargetColumn
from curvefit.diagnosis.function import Arrays, ModelFunction, Tap
from curvefit.errors import ModelError

# A file's loss may come with the names of its outputs, such as "acceleration".
CLASS_LOSSES = re.compile(r"crossentropy|hinge|\b[bc]ce\b")
POINT_LOSSES = ("mse", "mae", "mape", "msle", "squared", "absolute", "huber", "cosh", "poisson")
SCOPE = (
    "which is out of scope: diagnose is for regression and forecasting, whose targets are numbers."
)


def regression_outputs(
    function: ModelFunction, taps: Sequence[Tap], outputs: Arrays, targets: Arrays
) -> list[str]:
    """The outputs' names, with "" for each that gives classes."""
    names = [
        "" if _gives_classes(function, _head(taps, output), output, target) else name
        for name, output, target in zip(function.output_names, outputs, targets, strict=True)
    ]
    if not any(names):
        raise ModelError(f"The targets are labels, so the model is a classifier, {SCOPE}")
    return names


def require_point_forecasts(
    function: ModelFunction, output: np.ndarray, target: np.ndarray
) -> None:
    """Several outputs for each target are no slip of shape where the user's own loss reads them."""
    count, left = divmod(output[0].size, target[0].size)
    if _has_own_loss(function) and count > 1 and not left and output.shape[-1] % count == 0:
        raise ModelError(
            f"The model gives {count} numbers for each target, such as quantiles or a mean and a "
            "deviation, which is out of scope. Diagnose its central forecast: "
            "keras.Model(model.inputs, model.outputs[0][..., :1]), with the right column."
        )


def require_numbers(function: ModelFunction, taps: Sequence[Tap], shape: Sequence[int]) -> None:
    """For a series or a table, where no targets tell what the model is for."""
    if any("Conv2D" in tap.kind for tap in taps) and len(shape) > 2 and min(shape[:2]) > 1:
        raise ModelError(
            f"The model takes images, {(None, *shape)}, and a series is none. If it "
            "gives numbers, give (X, y) or an .npz file. A classifier is out of scope."
        )
    chooses = bool(taps) and taps[-1].activation == "softmax" and taps[-1].output.shape[-1] > 1
    if _has_class_loss(function) or (chooses and not function.loss):
        sign = "ends in a softmax" if chooses else "was compiled with a loss for classes"
        raise ModelError(
            f"The model {sign}, so it is a classifier, {SCOPE} If it was meant for those, give it "
            "a linear output and loss='mse'."
        )


def require_no_autoencoder(
    function: ModelFunction, examples: ExampleSet, targets: Sequence[TargetColumn]
) -> None:
    """A model that never looks ahead, and is asked for its own inputs, has unshifted targets."""
    inputs, wanted = examples.inputs[0][:50], examples.targets[0][:50]
    if inputs.size != wanted.size or inputs[0].size == 1 or targets[0].continues:
        return
    if not np.array_equal(inputs.ravel(), wanted.ravel()):
        return
    if inputs.ndim > 2:
        same = [one[:2] for one in examples.inputs]
        changed = [np.concatenate([same[0][:, :1], same[0][:, 1:] + 1], axis=1), *same[1:]]
        if np.allclose(function(same)[0][:, 0], function(changed)[0][:, 0], rtol=1e-5):
            return
    raise ModelError(
        "The targets are the inputs, so the model is an autoencoder, which is out of scope. If it "
        "was meant to forecast, make the targets start at the row after the window's end."
    )


def with_wrong_loss(found: Diagnosis, function: ModelFunction, targets: Floats) -> Diagnosis:
    """No other cure helps a regression that keeps a classifier's loss. Shares may have one."""
    shares = targets.min() >= 0 and targets.max() <= 1 and "categorical" not in function.loss
    if not found.is_fault or not _has_class_loss(function) or function.output_names[1:] or shares:
        return found
    return replace(
        found,
        cause=f"{found.cause} The model was compiled with a loss for classes, not for numbers.",
        remedy="Compile it with loss='mse', give its last layer no activation, and train again.",
    )


def _head(taps: Sequence[Tap], output: np.ndarray) -> str:
    giving = (tap for tap in taps if np.array_equal(tap.output.ravel(), output.ravel()))
    return " ".join(tap.activation for tap in giving)


def _has_class_loss(function: ModelFunction) -> bool:
    return bool(CLASS_LOSSES.search(function.loss))


def _has_own_loss(function: ModelFunction) -> bool:
    return bool(function.loss) and not any(word in function.loss for word in POINT_LOSSES)


def _gives_classes(
    function: ModelFunction, head: str, output: np.ndarray, target: np.ndarray
) -> bool:
    if target.dtype.kind not in "biuf":
        return True
    labels = np.unique(target[np.isfinite(target)])
    if np.any(labels % 1):
        return False
    two = len(labels) <= 2 and np.isin(labels, (-1, 0, 1)).all()
    indexes = (
        target[0].size < output[0].size and labels.min() >= 0 and labels.max() < output.shape[-1]
    )
    one_hot = two and target.shape[-1] > 1 < target.ndim and np.all(target.sum(axis=-1) == 1)
    squashed = "sigmoid" in head or "softmax" in head or _has_class_loss(function)
    return bool((squashed and (two or indexes)) or (not function.loss and (one_hot or indexes)))
