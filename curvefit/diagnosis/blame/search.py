"""Which causes each verdict may have, and the order in which they are tried."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from curvefit.diagnosis.blame import stack
from curvefit.diagnosis.blame.culprit import Culprit
from curvefit.diagnosis.blame.layer import FAINT, bad_ids, cast, clips, dead, saturated, shrunk
from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.sample import ScoredSample
from curvefit.diagnosis.symptoms.collapse import DULL
from curvefit.diagnosis.trace import Passage

# A sensitivity under this is rounding.
GONE = 1e-5
# Evidence of these says that the cause is known, and lies in no layer's loss of the signal.
MEASURED = {"slope", "shift", "fed_back_steps"}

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


def culprit_of(
    found: Diagnosis, passages: Sequence[Passage], sample: ScoredSample
) -> Culprit | None:
    """`passages` start with the input."""
    layers, baseline = passages[1:], sample.best
    if found.verdict == "clipped" or "fed_back_steps" in found.evidence or not layers:
        return None
    if found.verdict == "diverged":
        return stack.blown_up(layers, passages[0].out.size)
    culprit = None
    if found.verdict == "flat":
        last = _from_cut(layers)
        culprit = (
            _first(last, bad_ids, cast, dead, saturated)
            or stack.unscaled(last)
            or stack.all_linear(layers, baseline)
            or stack.last_loss(last, stack.LOST)
            or _first(last, clips, shrunk)
            or stack.dropped_output(layers)
            or stack.too_large(layers)
            or stack.large_targets(layers, sample)
            or (UNTRAINED if sample.window else replace(UNTRAINED, remedy=UNPAIRED))
        )
    elif found.verdict == "frozen-peaks":
        culprit = _first(layers, bad_ids, cast, saturated) or stack.last_loss(layers, DULL)
    elif found.verdict == "poor":
        culprit = stack.dropped_output(layers) or stack.all_linear(layers, baseline)
        if not MEASURED & found.evidence.keys():
            broken = _first(layers, bad_ids, cast, dead, saturated, shrunk)
            culprit = (
                broken or culprit or stack.too_large(layers) or stack.large_targets(layers, sample)
            )
    # Some other path may carry the signal, and yet be learnt.
    if culprit and (layers[-1].out.sensitivity > GONE or _may_revive(layers, culprit.layer)):
        culprit = replace(culprit, lasting=False)
    # Ids from a second input are not moved by any probe.
    if culprit and culprit.cause != UNTRAINED.cause:
        return culprit
    return next(filter(None, (bad_ids(one, though_cast=True) for one in layers)), culprit)


def _may_revive(layers: Sequence[Passage], name: str | None) -> bool:
    """Until a BatchNormalization's averages settle, a relu behind it may be alive in training."""
    before = takewhile(lambda layer: layer.row.layer != name, layers)
    is_dead = any(dead(layer) for layer in layers if layer.row.layer == name)
    return is_dead and any(layer.row.kind == "BatchNormalization" for layer in before)


def _from_cut(layers: Sequence[Passage]) -> Sequence[Passage]:
    """Where one layer gets a strong signal and none is left after it, those before are cleared."""
    lost = [*takewhile(lambda layer: layer.out.sensitivity == 0, reversed(layers))][::-1]
    strong = lost and lost[0].into.sensitivity >= DULL and lost[0].into.deviation >= FAINT
    return lost if strong else layers


def _first(layers: Sequence[Passage], *rules: Rule) -> Culprit | None:
    """The earliest layer that breaks a rule, of those that the window reaches."""
    reached = (layer for layer in layers if layer.into.sensitivity != 0)
    return next((found for layer in reached for rule in rules if (found := rule(layer))), None)
