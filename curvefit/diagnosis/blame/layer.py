"""What one layer can do wrong, seen from its own input and output."""

from curvefit.diagnosis.blame.culprit import Culprit, blamed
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
# A saturated layer passes on less than this share of a probe.
SATURATED = 0.05
# A regularizer has silenced a layer whose output deviates by less than this share of its input.
SHRUNK = 0.1

SCALE = (
    "Scale the inputs and the targets to a mean of 0 and a deviation of 1, as with a "
    "Normalization layer in front, and train again."
)


def bad_ids(layer: Passage, though_cast: bool = False) -> Culprit | None:
    """A cast to a few ids is the greater fault, where it shows."""
    if not (ids := layer.row.ids):
        return None
    if ids.out_of_range:
        share, what = ids.out_of_range, "out of range. Keras raises on those or, once compiled, "
        what += "silently reads the last row"
    elif layer.wrapped and (though_cast or not cast(layer)):
        share, what = layer.wrapped, "negative. Keras silently counts those from the table's end"
    else:
        return None
    return blamed(
        layer,
        f"casts its input to integer ids and has rows for 0 to {ids.rows - 1}, but "
        f"{100 * share:.3g}% of the ids are {what}.",
        f"Scale the values into 0 to {ids.rows - 1}, raise input_dim above the largest, or "
        "replace the Embedding with a layer that takes numbers.",
        lasting=True,
    )


def cast(layer: Passage) -> Culprit | None:
    if layer.integers is None or layer.integers > FEW_INTEGERS:
        return None
    before, after = layer.into.distinct, layer.out.distinct
    merged = f", so {before:,} distinct windows become {after:,}" if after < before else ""
    return blamed(
        layer,
        f"casts the values to integers, which leaves only {layer.integers} of them{merged}.",
        "Feed the values to a layer that takes numbers, with Reshape((steps, 1)) in place of any "
        "Embedding, or scale them to span 64 or more ids before the cast. In curvefit, those are "
        "--model lstm and --model binned.",
        lasting=True,
    )


def dead(layer: Passage) -> Culprit | None:
    if not layer.activation.startswith("relu") or layer.out.silent < DEAD_SHARE:
        return None
    return blamed(
        layer,
        f"has dead units: {layer.out.silent:.0%} of them give 0 for every window, so they pass "
        "on no gradient either.",
        "Train again from new weights, on scaled values and with a lower learning rate, or with "
        "leaky_relu in place of relu. The output layer should have no activation.",
        lasting=layer.out.silent == 1,
    )


def saturated(layer: Passage) -> Culprit | None:
    # Units that all give 0 have weights of 0, and sit at no limit.
    if layer.activation not in BOUNDED or (layer.out.silent == 1 and "tanh" in layer.activation):
        return None
    levelled = f"is saturated: its {layer.activation} units sit at their limits"
    if layer.into.size > LARGE:
        cause = f"{levelled}, driven by unscaled input of size {number(layer.into.size, 3)}."
        return blamed(layer, cause, SCALE)
    if layer.into.size > FAINT and layer.out.sensitivity < SATURATED * layer.into.sensitivity:
        remedy = f"{SCALE} If they are scaled already, lower the learning rate."
        return blamed(layer, f"{levelled}, driven by large weights.", remedy)
    return None


def clips(layer: Passage) -> Culprit | None:
    if layer.clipped < CLIPPED_SHARE or layer.has_weights or layer.activation.startswith("relu"):
        return None
    return blamed(
        layer,
        f"clips {layer.clipped:.0%} of the values, which lie outside the range that it passes.",
        "Where the curve leaves its training range, use a model that forecasts changes from the "
        "last value. Otherwise widen the range. In curvefit, use --model lstm --set "
        "model.anchor=last.",
    )


def shrunk(layer: Passage) -> Culprit | None:
    if not layer.regularized or layer.out.deviation >= SHRUNK * min(layer.into.deviation, 1):
        return None
    fall = f"from {layer.into.deviation:.3g} to {layer.out.deviation:.3g}"
    cause = f"has weights that are held near zero: the values' deviation falls {fall}."
    return blamed(
        layer, cause, "Weaken its regularizer a hundredfold, or remove it, and train again."
    )
