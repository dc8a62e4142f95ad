"""Causes of a `flat` or `poor` model that no trace shows, found by running it in another way."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.blame.culprit import Culprit
from curvefit.diagnosis.blame.search import UNTRAINED
from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.diagnosis.foreign.examples import some_of
from curvefit.diagnosis.foreign.reading import MOST_TRIED, DataReading
from curvefit.diagnosis.function import Tap
from curvefit.diagnosis.sample import deviation, rms
from curvefit.diagnosis.symptoms.accuracy import REPAIRED, UNEXPLAINED
from curvefit.text import number

# A record or two is usual. With this share of the targets beyond it, a curve has left its range.
OUTSIDE = 0.2
# Forecasts that move by less than this share of their deviation have only been rounded.
UNMOVED = 0.01


def with_cause(found: ScoredDiagnosis, reading: DataReading) -> ScoredDiagnosis:
    if found.verdict not in ("flat", "poor") or {"fed_back_steps", "season"} & {*found.evidence}:
        return found
    culprit = _unsettled(reading) or _out_of_range(found, reading) or _order_lost(found, reading)
    if culprit:
        return culprit.added_to(
            replace(found, cause=found.cause.replace(f" {UNTRAINED.cause}", ""))
        )
    # That is the remedy only where nothing better is known.
    unexplained = (found.remedy or "").startswith("Train for longer")
    if unexplained and reading.function.untrained:
        return replace(
            found,
            cause=f"{found.cause} Every bias still has its initial value.",
            remedy=f"Check that it was trained at all, that its layers are trainable, and that its "
            f"weights were loaded. {found.remedy}",
        )
    shift = int(found.evidence.get("shift") or 0)
    if reading.gap is not None and (shift or (unexplained and found.verdict == "poor")):
        how = f"with --gap {reading.gap + shift}" if shift > 0 else "with --gap"
        skips = f"If its targets are meant to skip rows after the window, say so {how}."
        return replace(found, remedy=f"{found.remedy} {skips}")
    return found


def _repairs(reading: DataReading, error: float) -> bool:
    return error < min(REPAIRED * reading.error, UNEXPLAINED)


def _unsettled(reading: DataReading) -> Culprit | None:
    """A BatchNormalization trains on each batch's statistics, and predicts on their averages."""
    gaps: dict[str, float] = {}

    def by_batch(tap: Tap) -> Floats | None:
        if tap.in_training is None:
            return None
        gaps[tap.name] = rms((output := tap.in_training()) - tap.output)
        return output

    error = reading.error_on(reading.examples.judged(MOST_TRIED), by_batch)
    if not gaps or not _repairs(reading, error):
        return None
    return Culprit(
        name := max(gaps, key=gaps.__getitem__),
        f"The moving averages of the BatchNormalization '{name}' do not suit these examples. On "
        f"their own statistics, as in training, {error / reading.error:.0%} of the squared error "
        "is left.",
        "Let the averages settle: give it momentum=0.9, or train for more steps. Check that the "
        "data is prepared here exactly as it was for training.",
    )


def _out_of_range(found: ScoredDiagnosis, reading: DataReading) -> Culprit | None:
    """A network seldom follows a trend past the values that it was trained on."""
    examples, (target, *others) = reading.examples, reading.targets
    earlier = examples.complete[examples.complete < examples.first_judged]
    if others or not len(earlier):
        return None
    known, judged = (
        target.of(reading.truth(one)) for one in (earlier, examples.judged(MOST_TRIED))
    )
    share = np.mean((judged < known.min()) | (judged > known.max()))
    # The rows just before the judged ones may have been held out too.
    first = some_of(earlier[: len(earlier) * 3 // 4 + 1], MOST_TRIED)
    if share < OUTSIDE or not _repairs(reading, reading.error_on(first)):
        return None
    return Culprit(
        found.layer,
        f"The curve has left its range: {share:.0%} of these targets lie outside the earlier "
        f"{number(known.min())} to {number(known.max())}, where the model does far better.",
        "Train it on changes from the last value, such as np.diff(series), and add the last value "
        "back to its forecasts.",
    )


def _order_lost(found: ScoredDiagnosis, reading: DataReading) -> Culprit | None:
    """Dense layers and attention treat all steps alike, so pooling them leaves no order."""
    pools = [row for row in found.trace if row.kind.startswith("Global")]
    if not pools or not (past := reading.targets[0].past) or reading.window < 2:
        return None
    rows = reading.examples.judged(MOST_TRIED)
    inputs, steps = reading.inputs(rows), reading.examples.steps(past[0])[rows]
    shuffled = np.random.default_rng(0).permutation(steps, axis=1)
    inputs[past[0]] = shuffled.reshape(inputs[past[0]].shape)
    before, after = (reading.targets[0].of(reading.outputs(rows, one)) for one in (None, inputs))
    if not rms(after - before) < UNMOVED * deviation(before[:, 0]):
        return None
    return Culprit(
        pools[-1].layer,
        f"The {pools[-1].kind} '{pools[-1].layer}' loses the order of the steps: a shuffled window "
        "gets the same forecast.",
        "Put Flatten() in its place, or add a positional encoding before it, and train again.",
    )
