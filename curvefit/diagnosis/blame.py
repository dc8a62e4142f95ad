"""From a fault and the layer trace to the layer at fault, the cause and the remedy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.keras.trace import Passage
from curvefit.diagnosis.symptoms import DULL, EXPLODED

# A cast to this many whole numbers, or fewer, leaves no height to read.
FEW_INTEGERS = 4
# Half of a sound ReLU layer may be silent, so dead is nearly all of it.
DEAD_SHARE = 0.9
# Clipping the odd outlier is harmless. This much takes the top off the wave.
CLIPPED_SHARE = 0.15
BOUNDED = ("tanh", "sigmoid", "hard_sigmoid", "hardsigmoid", "hard_tanh", "softsign")
# Initial weights suit inputs of size 1. tanh is level beyond LARGE, and inputs that deviate by
# less than FAINT, of 1 or of their own size, drown in the biases.
LARGE, FAINT = 3.0, 0.02
# A saturated layer passes on less than this share of a probe. One that has lost it, next to none.
SATURATED, LOST = 0.05, 1e-3

SCALE = (
    "Scale the inputs and the targets to a mean of 0 and a deviation of 1, as with a "
    "Normalization layer in front, and train again."
)


@dataclass(frozen=True)
class Culprit:
    layer: str | None
    cause: str
    remedy: str | None = None


UNTRAINED = Culprit(
    None,
    "No layer loses the signal: it has had too little training, or none on values like these.",
    "Train for longer, or with a higher learning rate. Where the curve leaves its training range, "
    "forecast changes from the last value (--set model.anchor=last).",
)
Rule = Callable[[Passage], Culprit | None]


def blame(found: Diagnosis, passages: Sequence[Passage]) -> Diagnosis:
    """`found` with the trace's explanation added. `passages` start with the input."""
    layers = passages[1:]
    if found.verdict == "diverged":
        culprit = _blown_up(layers, passages[0].out.size)
    elif found.verdict == "flat":
        layers = _from_cut(layers)
        culprit = (
            _first(layers, _out_of_range, _cast, _dead, _saturated)
            or _unscaled(layers)
            or _last_loss(layers, LOST)
            or _first(layers, _clips)
            or UNTRAINED
        )
    elif found.verdict == "frozen-peaks":
        culprit = _first(layers, _out_of_range, _cast, _saturated) or _last_loss(layers, DULL)
    elif culprit := _first(layers, _out_of_range):
        found = replace(found, verdict="diverged", cause="Some windows get no sound forecast.")
    if culprit is None:
        return found
    cause, remedy = f"{found.cause} {culprit.cause}", culprit.remedy or found.remedy
    return replace(found, layer=culprit.layer, cause=cause, remedy=remedy)


def _from_cut(layers: Sequence[Passage]) -> Sequence[Passage]:
    """Where one layer gets a strong signal and none is left after it, those before are cleared."""
    lost = [*takewhile(lambda layer: layer.out.sensitivity == 0, reversed(layers))][::-1]
    strong = lost and lost[0].into.sensitivity >= DULL and lost[0].into.deviation >= FAINT
    return lost if strong else layers


def _first(layers: Sequence[Passage], *rules: Rule) -> Culprit | None:
    """The earliest layer that breaks a rule, of those that the window reaches."""
    reached = (layer for layer in layers if layer.into.sensitivity != 0)
    return next((found for layer in reached for rule in rules if (found := rule(layer))), None)


def _culprit(layer: Passage, cause: str, remedy: str | None = None) -> Culprit:
    return Culprit(layer.row.layer, f"The {layer.row.kind} '{layer.row.layer}' {cause}", remedy)


def _out_of_range(layer: Passage) -> Culprit | None:
    ids = layer.row.ids
    if not ids or not ids.out_of_range:
        return None
    return _culprit(
        layer,
        f"casts its input to integer ids and has rows for 0 to {ids.rows - 1}, but "
        f"{100 * ids.out_of_range:.3g}% of the ids are out of range. Keras raises on those or, "
        "once compiled, silently reads the last row.",
        f"Scale the values into 0 to {ids.rows - 1}, raise input_dim above the largest, or "
        "replace the Embedding with a layer that takes numbers.",
    )


def _cast(layer: Passage) -> Culprit | None:
    if layer.integers is None or layer.integers > FEW_INTEGERS:
        return None
    before, after = layer.into.distinct, layer.out.distinct
    merged = f": {before:,} distinct windows become {after:,}" if after < before else ""
    return _culprit(
        layer,
        f"casts the values to integers, which leaves only {layer.integers}{merged}.",
        "Feed the values to a layer that takes numbers, or scale them to span 64 or more ids "
        "before the cast. In curvefit those are --model lstm and --model binned.",
    )


def _dead(layer: Passage) -> Culprit | None:
    if not layer.activation.startswith("relu") or layer.out.silent < DEAD_SHARE:
        return None
    return _culprit(
        layer,
        f"has dead units: {layer.out.silent:.0%} of them give 0 for every window, so they pass "
        "on no gradient either.",
        "Train again from new weights, on scaled values and with a lower learning rate, or with "
        "leaky_relu in place of relu. The output layer should have no activation.",
    )


def _saturated(layer: Passage) -> Culprit | None:
    if layer.activation not in BOUNDED:
        return None
    levelled = f"is saturated: its {layer.activation} units sit at their limits"
    if layer.into.size > LARGE:
        cause = f"{levelled}, driven by unscaled input of size {layer.into.size:.3g}."
        return _culprit(layer, cause, SCALE)
    if layer.into.size > FAINT and layer.out.sensitivity < SATURATED * layer.into.sensitivity:
        remedy = f"{SCALE} If they are scaled already, lower the learning rate."
        return _culprit(layer, f"{levelled}, driven by large weights.", remedy)
    return None


def _clips(layer: Passage) -> Culprit | None:
    if layer.clipped < CLIPPED_SHARE or layer.has_weights or layer.activation.startswith("relu"):
        return None
    return _culprit(
        layer,
        f"clips {layer.clipped:.0%} of the values, which lie outside the range that it passes.",
        "Where the curve leaves its training range, use a model that forecasts changes from the "
        "last value (--model lstm --set model.anchor=last). Otherwise widen the range.",
    )


def _unscaled(layers: Sequence[Passage]) -> Culprit | None:
    first = next((layer for layer in layers if layer.has_weights), None)
    if first is None or not first.into.sensitivity:
        return None
    if first.into.deviation >= FAINT * max(first.into.size, 1):
        return None
    return _culprit(
        first,
        f"is handed unscaled input, of size {first.into.size:.3g} and deviation "
        f"{first.into.deviation:.3g}: too faint a signal to learn from.",
        SCALE,
    )


def _last_loss(layers: Sequence[Passage], limit: float) -> Culprit | None:
    """Where sensitivity falls below `limit` for good. An earlier dip was made up for."""
    losses = [one for one in layers if one.out.sensitivity < limit <= one.into.sensitivity]
    # A signal that arrives faint was not learnt, whatever then drowns it.
    if not losses or (losses[-1].into.size < FAINT and limit == LOST):
        return None
    layer = losses[-1]
    fall = f"sensitivity falls from {layer.into.sensitivity:.2f} to {layer.out.sensitivity:.2f}."
    if layer.activation in BOUNDED and limit == DULL:
        remedy = f"{SCALE} The output layer should have no activation."
        return _culprit(layer, f"is saturated at the peaks: {fall}", remedy)
    if "Normalization" in layer.row.kind or layer.activation == "softmax":
        if not layer.out.deviation:
            cause = f"normalises over an axis of length 1, which gives a constant: {fall}"
            return _culprit(layer, cause, "Remove that normalisation.")
        remedy = "Remove it, or multiply the forecast by the scale that it divides out."
        return _culprit(layer, f"normalises the height away: {fall}", remedy)
    if clips := _clips(layer):
        return clips
    remedy = (
        "Check that its weights are trainable and not held at zero by an initializer or a "
        "regularizer, and train again."
        if layer.has_weights
        else "Remove it, or bring the values into the range that it lets through."
    )
    return _culprit(layer, f"loses the signal: {fall}", remedy)


def _blown_up(layers: Sequence[Passage], data_size: float) -> Culprit | None:
    for layer in layers:
        if not np.isfinite(layer.out.size):
            return _culprit(layer, "is the first to give NaN or infinity.")
    # A layer that restores the data's units grows its input too, so weights are suspected first.
    learnt = [
        one for one in layers if one.has_weights and one.out.size > EXPLODED * max(one.into.size, 1)
    ]
    fixed = [one for one in layers if one.out.size > EXPLODED * max(data_size, 1)]
    if not learnt and not fixed:
        return None
    layer = (learnt or fixed)[0]
    growth = f"from a size of {layer.into.size:.3g} to {layer.out.size:.3g}"
    return _culprit(layer, f"is the first to blow the values up, {growth}.")
