"""The diagnosis of someone's model, on the reading and the scaling that suit it best."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.blame.layer import FAINT, LARGE
from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.diagnosis.foreign.baselines import baseline_forecasts
from curvefit.diagnosis.foreign.causes import with_cause
from curvefit.diagnosis.foreign.reading import MOST_TRIED, DataReading
from curvefit.diagnosis.foreign.samples import example_sample
from curvefit.diagnosis.foreign.scalers import KINDS, OuterScaling
from curvefit.diagnosis.foreign.scalings import scalings
from curvefit.diagnosis.foreign.scope import with_wrong_loss
from curvefit.diagnosis.foreign.targets import MOST_COLUMNS
from curvefit.diagnosis.sample import rms
from curvefit.diagnosis.symptoms.accuracy import SAME_SIZE
from curvefit.diagnosis.verdicts import SOUND, examine
from curvefit.progress import Monitor
from curvefit.scoring.metrics import Errors, Tally
from curvefit.text import number

MOST_SCORED = 5000
# Under this error, where the mean scores 1, a model has learnt something of these targets.
SKILL = 0.9
# A likelier reading stands unless another leaves less than this share of its error. A guessed
# scaler must leave less than CLEARLY, and is tried at all only above NEARLY_EXACT.
BETTER, CLEARLY, NEARLY_EXACT = 0.8, 0.4, 0.01
# A flat model's error is under NEAR in the units of its training, and FAR_OFF times that in others.
NEAR, FAR_OFF = 3.0, 10.0
# These faults are seen as well under a scaler that is only nearly right.
ROBUST = ("clipped", "lagging", "frozen-peaks")

NO_SCALER = "If its values were scaled outside it, give diagnose that scaler (scaler= or --scaler)."


def with_scalers(
    readings: Sequence[DataReading], scaler: Any, y_scaler: Any, guessed: bool = False
) -> list[DataReading]:
    if scaler is None and y_scaler is None:
        return list(readings)
    found = []
    for one in readings:
        ways = [
            replace(one, scaling=way)
            for way in scalings(one.examples, one.targets, scaler, y_scaler)
        ]
        both = [way for way in ways if way.scaling.outputs]
        # Where a curve's past is scaled, so are its next values, unless that plainly fails.
        if both and one.targets[0].past:
            if min(way.error for way in both) < SKILL:
                ways = both
            elif guessed:
                ways = [way for way in ways if way.scaling.outputs or way.error < CLEARLY]
        note = "The model's outputs are taken as unscaled. --y-scaler says otherwise."
        found += [way if way.scaling.outputs or y_scaler else way.noted(note) for way in ways]
    return found


def likeliest(readings: Sequence[DataReading], monitor: Monitor | None = None) -> DataReading:
    """The first, unless the model does clearly better on another."""
    best = readings[0]
    for done, reading in enumerate(readings[1:], 1):
        if best.error < NEARLY_EXACT / 10:
            break
        if monitor and len(readings) > 10:
            monitor.advance("fitting the data to the model", done, len(readings) - 1)
        if reading.error < min(BETTER * best.error, SKILL) or _in_right_units(reading, best):
            best = reading
    return best


def _in_right_units(reading: DataReading, other: DataReading) -> bool:
    """Whether a model without skill is at least near the targets here, and nowhere near there."""
    return not reading.unlikely and reading.error < min(NEAR, other.error / FAR_OFF)


def judge(
    readings: Sequence[DataReading],
    scaler: Any,
    y_scaler: Any,
    diagnosed: Callable[[DataReading], ScoredDiagnosis],
    monitor: Monitor,
) -> ScoredDiagnosis:
    """With no scaler given, a model is tried on scaled values before it is blamed."""

    def explained(reading: DataReading) -> ScoredDiagnosis:
        return with_cause(diagnosed(reading), reading)

    reading = likeliest(with_scalers(readings, scaler, y_scaler), monitor)
    if scaler is not None or y_scaler is not None:
        bare = replace(reading, scaling=OuterScaling({}, {}))
        if y_scaler is None and _is_scaled_already(bare, reading):
            reading = bare.noted("The data is scaled already, so --scaler was not applied.")
        return explained(reading)
    found = explained(reading)
    if reading.error < NEARLY_EXACT or not _may_be_unscaled(found) or _is_prepared(reading, found):
        return found
    guesses = {
        kind: likeliest(with_scalers(readings, kind, None, guessed=True), monitor) for kind in KINDS
    }
    kind = min(guesses, key=lambda one: guesses[one].error)
    guess, raw = guesses[kind], _is_raw(reading)
    # Raw values are a sign in themselves, so less is asked of a guess.
    gain = BETTER if raw and found.is_fault else CLEARLY
    skilled = guess.error < min(gain * reading.error, SKILL)
    if skilled or (raw and _in_right_units(guess, reading)):
        note = f"The scores and the trace are those under --scaler {kind}, which is a guess."
        scaled = explained(guess.noted(note))
        if scaled.verdict in ROBUST or "shift" in scaled.evidence:
            return scaled
        far_better = raw and guess.error < min(SKILL, reading.error / FAR_OFF)
        if not scaled.is_fault or "fed_back_steps" in scaled.evidence or far_better:
            return _unscaled(found, scaled, kind)
    if raw and found.is_fault and found.verdict != "lagging" and "not_finite" not in found.evidence:
        return replace(found, remedy=f"{found.remedy} {NO_SCALER}")
    return found


def _is_raw(reading: DataReading) -> bool:
    """Whether an input is of a size that no usual scaler leaves."""
    inputs = reading.inputs(reading.examples.judged(MOST_TRIED))
    return any(not FAINT < rms(one) < LARGE for one in inputs if one.dtype.kind in "iuf")


def _is_prepared(reading: DataReading, found: ScoredDiagnosis) -> bool:
    """Whether inputs that came cut, and of a scaled size, are followed as they are.

    A scaler fitted to such windows alone would magnify them, and so shrink any bias of the
    model's. Where only the targets are raw, it is the inverse scaling that is missing.
    """
    if reading.examples.first_judged or _is_raw(reading):
        return False
    slope, target = found.evidence.get("slope") or 0, reading.targets[0]
    if target.past:
        return SAME_SIZE[0] < slope < SAME_SIZE[1] or reading.error < SKILL
    return slope > 0 and rms(target.of(reading.truth(reading.examples.complete))) > LARGE


def _is_scaled_already(bare: DataReading, scaled: DataReading) -> bool:
    # A flat model does as well on any inputs, and it is rare to scale only a curve's past.
    by_half = bool(scaled.targets[0].past) and not scaled.scaling.outputs
    no_worse = by_half and bare.error * BETTER < scaled.error > SKILL
    return scaled.error > SKILL > bare.error or _in_right_units(bare, scaled) or no_worse


def _may_be_unscaled(found: ScoredDiagnosis) -> bool:
    # A model that fits the targets within its reach was trained on these very units.
    if (within := found.evidence.get("error_within_reach")) is not None and within < CLEARLY:
        return False
    mine, theirs = (found.evidence[key] for key in ("error", "baseline_error"))
    return found.is_fault or (mine or 0) * CLEARLY > (theirs or 0)


def _unscaled(found: ScoredDiagnosis, scaled: ScoredDiagnosis, kind: str) -> ScoredDiagnosis:
    before, after = (one.test.rmse if one.test else None for one in (found, scaled))
    errors = (
        f": its RMSE falls from {number(before, 3)} to {number(after, 3)}"
        if before and after
        else ""
    )
    return replace(
        scaled,
        verdict="unscaled",
        layer=None,
        cause=(
            "The data looks unscaled for this model, which is not to blame. It does better once "
            f"its values go through a {kind} scaler{errors}."
        ),
        remedy=(
            "For a sure verdict, give diagnose the scaler that was used in training: scaler= from "
            f"Python, or --scaler {kind} to fit one here. Apply it wherever you use the model. "
            "If the data is scaled already, it has left the range that the model was trained on."
        ),
    )


def examine_examples(
    reading: DataReading, model: str, thorough: bool = True, interim: bool = False
) -> tuple[ScoredDiagnosis, bool]:
    """Of several targets, the first with a fault. Also, whether no training can cure that."""
    rows = reading.examples.judged(MOST_SCORED if thorough else 128)
    targets = reading.targets[:MOST_COLUMNS]
    outputs, truth = reading.outputs(rows), reading.truth(rows)
    baselines = [baseline_forecasts(reading.examples, one, rows) for one in targets]
    examined = []
    for target, rivals in zip(targets, baselines, strict=True):
        with np.errstate(all="ignore"):
            sample = example_sample(reading, target, rows, target.of(outputs), rivals)
        examined.append((target, found := examine(sample, thorough, interim)))
        if found.diagnosis.is_fault:
            break
    else:
        # What there is to say of a target with a signal comes first.
        target, found = min(
            examined,
            key=lambda one: (one[1].diagnosis.verdict, one[1].diagnosis.cause == SOUND.cause),
        )
    diagnosis = with_wrong_loss(found.diagnosis.without_flags(), reading.function, target.of(truth))
    if target.name and diagnosis.cause != SOUND.cause:
        diagnosis = replace(diagnosis, cause=f"For {target.name}: {diagnosis.cause}")

    actual = [one.of(truth) for one in targets]
    names = [name for name in baselines[0] if all(name in one for one in baselines)]
    scores = {name: _errors(actual, [one[name] for one in baselines]) for name in names}
    notes = reading.notes
    if reading.targets[MOST_COLUMNS:]:
        notes += (f"Of {len(reading.targets)} targets, the first {MOST_COLUMNS} are judged.",)
    scored = ScoredDiagnosis(
        **vars(diagnosis),
        model=model,
        dataset=reading.name,
        window=reading.window,
        horizon=reading.horizon,
        test_windows=len(rows),
        test=_errors(actual, [one.of(outputs) for one in targets]),
        baselines={name: errors for name, errors in scores.items() if errors},
        notes=notes,
        exhibits=found.exhibits,
    )
    return scored, found.lasting


def _errors(actual: Sequence[Floats], forecasts: Sequence[Floats]) -> Errors | None:
    centres = np.array([one.flat[np.abs(one).argmax()] for one in actual])
    tally = Tally(np.full(len(actual), np.nan), centres)
    for index, (truth, forecast) in enumerate(zip(actual, forecasts, strict=True)):
        tally.add(np.full(len(truth), index), truth, forecast)
    return tally.overall()
