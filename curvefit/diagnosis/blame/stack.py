"""Faults that show only along the stack of layers."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from curvefit.diagnosis.blame.culprit import Culprit, blamed
from curvefit.diagnosis.blame.layer import BOUNDED, FAINT, SCALE, clips
from curvefit.diagnosis.sample import ScoredSample, rms
from curvefit.diagnosis.symptoms.collapse import DULL, EXPLODED
from curvefit.diagnosis.trace import Passage
from curvefit.text import number

# On inputs of this size, even a layer that cannot saturate is hard to train.
HUGE = 100.0
# A layer that has lost the signal passes on less than this share of a probe.
LOST = 1e-3
# A layer of these kinds is linear unless it has an activation.
LINEAR = ("Dense", "Flatten", "Reshape", "Dropout", "Normalization", "Rescaling", "Concatenate")


def dropped_output(layers: Sequence[Passage]) -> Culprit | None:
    after_weights = takewhile(lambda layer: not layer.has_weights, reversed(layers))
    if not (layer := next((one for one in after_weights if one.row.kind == "Dropout"), None)):
        return None
    cause = "comes after the output layer, so training learns forecasts that are too small."
    return blamed(layer, cause, "Remove that Dropout, or move it before the output layer.")


def all_linear(layers: Sequence[Passage], baseline: str) -> Culprit | None:
    bends = (
        one.row.kind not in LINEAR or one.activation not in ("linear", one.row.kind.lower())
        for one in layers
    )
    if baseline != "neighbours" or any(bends):
        return None
    return Culprit(
        None,
        "No layer has an activation, so the model can only be a straight line, and the data bends.",
        "Give the hidden layers an activation, such as relu or tanh, and train again.",
    )


def unscaled(layers: Sequence[Passage]) -> Culprit | None:
    first = next((layer for layer in layers if layer.has_weights), None)
    if first is None or not first.into.sensitivity:
        return None
    if first.into.deviation >= FAINT * max(first.into.size, 1):
        return None
    return blamed(
        first,
        f"is handed unscaled input, of size {first.into.size:.3g} and deviation "
        f"{first.into.deviation:.3g}: too faint a signal to learn from.",
        SCALE,
    )


def too_large(layers: Sequence[Passage]) -> Culprit | None:
    first = next((layer for layer in layers if layer.has_weights), None)
    if first is None or first.row.ids or "Normalization" in first.row.kind:
        return None
    cause = f"is handed unscaled input of size {first.into.size:.3g}, on which training crawls."
    return blamed(first, cause, SCALE) if first.into.size > HUGE else None


def large_targets(layers: Sequence[Passage], sample: ScoredSample) -> Culprit | None:
    """Each step of training moves a weight by little, so outputs take very long to grow."""
    forecasts, truth = (
        rms(sample.raw(np.nan_to_num(one))) for one in (sample.predicted, sample.actual)
    )
    own_units = forecasts < 2 * layers[-1].out.size
    if not own_units or truth < max(HUGE, 2 * forecasts):
        return None
    return Culprit(
        None,
        f"Its outputs, of size {number(forecasts, 3)}, have not grown to that of the targets, "
        f"{number(truth, 3)}.",
        "Scale the inputs and the targets to a mean of 0 and a deviation of 1, and train again.",
    )


def last_loss(layers: Sequence[Passage], limit: float) -> Culprit | None:
    """Where sensitivity falls below `limit` for good. An earlier dip was made up for."""
    losses = [one for one in layers if one.out.sensitivity < limit <= one.into.sensitivity]
    # A signal that arrives faint was not learnt, whatever then drowns it.
    if not losses or (losses[-1].into.size < FAINT and limit == LOST):
        return None
    layer = losses[-1]
    fall = f"sensitivity falls from {layer.into.sensitivity:.2f} to {layer.out.sensitivity:.2f}."
    if layer.activation in BOUNDED and limit == DULL:
        remedy = f"{SCALE} The output layer should have no activation."
        return blamed(layer, f"is saturated at the peaks: {fall}", remedy)
    if "Normalization" in layer.row.kind or layer.activation == "softmax":
        if not layer.out.deviation and layer.has_weights and layer.activation == "softmax":
            cause = f"has a softmax over an axis of length 1, which is always 1: {fall}"
            remedy = "Remove the activation (activation=None), and train again."
            return blamed(layer, cause, remedy, lasting=True)
        if not layer.out.deviation:
            cause = f"normalises over an axis of length 1, which gives a constant: {fall}"
            return blamed(layer, cause, "Remove that normalisation.", lasting=True)
        remedy = "Remove it, or multiply the forecast by the scale that it divides out."
        return blamed(layer, f"normalises the height away: {fall}", remedy, lasting=True)
    if clipping := clips(layer):
        return clipping
    remedy = (
        "Check that its weights are trainable and not held at zero by an initializer or a "
        "regularizer, and train again."
        if layer.has_weights
        else "Remove it, or bring the values into the range that it lets through."
    )
    return blamed(layer, f"loses the signal: {fall}", remedy)


def blown_up(layers: Sequence[Passage], data_size: float) -> Culprit | None:
    for layer in layers:
        if not np.isfinite(layer.out.size):
            return blamed(layer, "is the first to give NaN or infinity.")
    # A layer that restores the data's units grows its input too, so weights are suspected first.
    learnt = [
        one for one in layers if one.has_weights and one.out.size > EXPLODED * max(one.into.size, 1)
    ]
    fixed = [one for one in layers if one.out.size > EXPLODED * max(data_size, 1)]
    if not learnt and not fixed:
        return None
    layer = (learnt or fixed)[0]
    growth = f"from a size of {layer.into.size:.3g} to {layer.out.size:.3g}"
    return blamed(layer, f"is the first to blow the values up, {growth}.")
