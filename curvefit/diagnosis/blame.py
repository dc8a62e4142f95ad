"""From a fault and the layer trace to the layer at fault, the cause and the remedy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.sample import Sample, rms
from curvefit.diagnosis.symptoms.collapse import DULL, EXPLODED
from curvefit.diagnosis.trace import Passage
from curvefit.text import number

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
# On inputs of this size, even a layer that cannot saturate is hard to train.
HUGE = 100.0
# A saturated layer passes on less than this share of a probe. One that has lost it, next to none.
# What is GONE is rounding.
SATURATED, LOST, GONE = 0.05, 1e-3, 1e-5
# A regularizer has silenced a layer whose output deviates by less than this share of its input.
SHRUNK = 0.1
# A layer of these kinds is linear unless it has an activation.
LINEAR = ("Dense", "Flatten", "Reshape", "Dropout", "Normalization", "Rescaling", "Concatenate")
# Evidence of these says that the cause is known, and lies in no layer's loss of the signal.
MEASURED = {"slope", "shift", "fed_back_steps"}

SCALE = (
    "Scale the inputs and the targets to a mean of 0 and a deviation of 1, as with a "
    "Normalization layer in front, and train again."
)


@dataclass(frozen=True)
class Culprit:
    """`lasting` says that no further training can cure it."""

    layer: str | None
    cause: str
    remedy: str | None = None
    lasting: bool = False

    def added_to(self, found: Diagnosis) -> Diagnosis:
        if not found.is_fault:
            found = replace(found, verdict="diverged", cause="Some inputs get no sound forecast.")
        cause, remedy = f"{found.cause} {self.cause}", self.remedy or found.remedy
        return replace(found, layer=self.layer, cause=cause, remedy=remedy)


UNTRAINED = Culprit(
    None,
    "No layer loses the signal: it has had too little training, or none on values like these.",
    "Train for longer, or with a higher learning rate. Where the curve leaves its training range, "
    "forecast changes from the last value. In curvefit, that is --set model.anchor=last.",
)
UNPAIRED = (
    "Train for longer, or with a higher learning rate. Check that each input kept its own target "
    "in training: X and y must be shuffled together."
)
Rule = Callable[[Passage], Culprit | None]


def culprit_of(found: Diagnosis, passages: Sequence[Passage], sample: Sample) -> Culprit | None:
    """`passages` start with the input."""
    layers, baseline = passages[1:], sample.best
    if found.verdict == "clipped" or "fed_back_steps" in found.evidence or not layers:
        return None
    if found.verdict == "diverged":
        return _blown_up(layers, passages[0].out.size)
    culprit = None
    if found.verdict == "flat":
        last = _from_cut(layers)
        culprit = (
            _first(last, _bad_ids, _cast, _dead, _saturated)
            or _unscaled(last)
            or _all_linear(layers, baseline)
            or _last_loss(last, LOST)
            or _first(last, _clips, _shrunk)
            or _dropped_output(layers)
            or _too_large(layers)
            or _large_targets(layers, sample)
            or (UNTRAINED if sample.window else replace(UNTRAINED, remedy=UNPAIRED))
        )
    elif found.verdict == "frozen-peaks":
        culprit = _first(layers, _bad_ids, _cast, _saturated) or _last_loss(layers, DULL)
    elif found.verdict == "poor":
        culprit = _dropped_output(layers) or _all_linear(layers, baseline)
        if not MEASURED & found.evidence.keys():
            broken = _first(layers, _bad_ids, _cast, _dead, _saturated, _shrunk)
            culprit = broken or culprit or _too_large(layers) or _large_targets(layers, sample)
    # Some other path may carry the signal, and yet be learnt.
    if culprit and (layers[-1].out.sensitivity > GONE or _may_revive(layers, culprit.layer)):
        culprit = replace(culprit, lasting=False)
    # Ids from a second input are not moved by any probe.
    if culprit and culprit.cause != UNTRAINED.cause:
        return culprit
    return next(filter(None, (_bad_ids(one, though_cast=True) for one in layers)), culprit)


def _may_revive(layers: Sequence[Passage], name: str | None) -> bool:
    """Until a BatchNormalization's averages settle, a relu behind it may be alive in training."""
    before = takewhile(lambda layer: layer.row.layer != name, layers)
    dead = any(_dead(layer) for layer in layers if layer.row.layer == name)
    return dead and any(layer.row.kind == "BatchNormalization" for layer in before)


def _from_cut(layers: Sequence[Passage]) -> Sequence[Passage]:
    """Where one layer gets a strong signal and none is left after it, those before are cleared."""
    lost = [*takewhile(lambda layer: layer.out.sensitivity == 0, reversed(layers))][::-1]
    strong = lost and lost[0].into.sensitivity >= DULL and lost[0].into.deviation >= FAINT
    return lost if strong else layers


def _first(layers: Sequence[Passage], *rules: Rule) -> Culprit | None:
    """The earliest layer that breaks a rule, of those that the window reaches."""
    reached = (layer for layer in layers if layer.into.sensitivity != 0)
    return next((found for layer in reached for rule in rules if (found := rule(layer))), None)


def _culprit(
    layer: Passage, cause: str, remedy: str | None = None, lasting: bool = False
) -> Culprit:
    name = layer.row.layer
    return Culprit(name, f"The {layer.row.kind} '{name}' {cause}", remedy, lasting)


def _bad_ids(layer: Passage, though_cast: bool = False) -> Culprit | None:
    """A cast to a few ids is the greater fault, where it shows."""
    if not (ids := layer.row.ids):
        return None
    if ids.out_of_range:
        share, what = ids.out_of_range, "out of range. Keras raises on those or, once compiled, "
        what += "silently reads the last row"
    elif layer.wrapped and (though_cast or not _cast(layer)):
        share, what = layer.wrapped, "negative. Keras silently counts those from the table's end"
    else:
        return None
    return _culprit(
        layer,
        f"casts its input to integer ids and has rows for 0 to {ids.rows - 1}, but "
        f"{100 * share:.3g}% of the ids are {what}.",
        f"Scale the values into 0 to {ids.rows - 1}, raise input_dim above the largest, or "
        "replace the Embedding with a layer that takes numbers.",
        lasting=True,
    )


def _cast(layer: Passage) -> Culprit | None:
    if layer.integers is None or layer.integers > FEW_INTEGERS:
        return None
    before, after = layer.into.distinct, layer.out.distinct
    merged = f", so {before:,} distinct windows become {after:,}" if after < before else ""
    return _culprit(
        layer,
        f"casts the values to integers, which leaves only {layer.integers} of them{merged}.",
        "Feed the values to a layer that takes numbers, with Reshape((steps, 1)) in place of any "
        "Embedding, or scale them to span 64 or more ids before the cast. In curvefit, those are "
        "--model lstm and --model binned.",
        lasting=True,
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
        lasting=layer.out.silent == 1,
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
        "last value. Otherwise widen the range. In curvefit, use --model lstm --set "
        "model.anchor=last.",
    )


def _shrunk(layer: Passage) -> Culprit | None:
    if not layer.regularized or layer.out.deviation >= SHRUNK * min(layer.into.deviation, 1):
        return None
    fall = f"from {layer.into.deviation:.3g} to {layer.out.deviation:.3g}"
    cause = f"has weights that are held near zero: the values' deviation falls {fall}."
    return _culprit(
        layer, cause, "Weaken its regularizer a hundredfold, or remove it, and train again."
    )


def _dropped_output(layers: Sequence[Passage]) -> Culprit | None:
    after_weights = takewhile(lambda layer: not layer.has_weights, reversed(layers))
    if not (layer := next((one for one in after_weights if one.row.kind == "Dropout"), None)):
        return None
    cause = "comes after the output layer, so training learns forecasts that are too small."
    return _culprit(layer, cause, "Remove that Dropout, or move it before the output layer.")


def _all_linear(layers: Sequence[Passage], baseline: str) -> Culprit | None:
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


def _too_large(layers: Sequence[Passage]) -> Culprit | None:
    first = next((layer for layer in layers if layer.has_weights), None)
    if first is None or first.row.ids or "Normalization" in first.row.kind:
        return None
    cause = f"is handed unscaled input of size {first.into.size:.3g}, on which training crawls."
    return _culprit(first, cause, SCALE) if first.into.size > HUGE else None


def _large_targets(layers: Sequence[Passage], sample: Sample) -> Culprit | None:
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
        if not layer.out.deviation and layer.has_weights and layer.activation == "softmax":
            cause = f"has a softmax over an axis of length 1, which is always 1: {fall}"
            remedy = "Remove the activation (activation=None), and train again."
            return _culprit(layer, cause, remedy, lasting=True)
        if not layer.out.deviation:
            cause = f"normalises over an axis of length 1, which gives a constant: {fall}"
            return _culprit(layer, cause, "Remove that normalisation.", lasting=True)
        remedy = "Remove it, or multiply the forecast by the scale that it divides out."
        return _culprit(layer, f"normalises the height away: {fall}", remedy, lasting=True)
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
