"""The verdict on a trained model: the first symptom that it shows, with the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.windows import Windows
from curvefit.diagnosis.blame.search import culprit_of
from curvefit.diagnosis.findings import Diagnosis, Exhibits, Ladder, Probe
from curvefit.diagnosis.probes import PROBES, probed_rows, run_probes
from curvefit.diagnosis.sample import EXACT, ROUNDING, ScoredSample
from curvefit.diagnosis.symptoms import accuracy, collapse
from curvefit.diagnosis.symptoms.feedback import fed_back
from curvefit.diagnosis.symptoms.reach import clipped
from curvefit.diagnosis.trace import follow
from curvefit.diagnosis.windows import forecaster_sample
from curvefit.models.protocol import Predictor

# On data without signal, a model is still to blame for this many times a baseline's squared error.
BLAMELESS = 2
SOUND = Diagnosis("healthy", "No collapse was found.")


@dataclass(frozen=True)
class Examination:
    """A diagnosis with what its figure needs. No more training can cure a `lasting` fault."""

    diagnosis: Diagnosis
    exhibits: Exhibits
    lasting: bool = False


def diagnose(
    model: Predictor, windows: Windows, season: int, baselines: Mapping[str, Predictor]
) -> Diagnosis:
    """Judge `model` on a sample of `windows`. Its layers are traced only if it has a fault."""
    with np.errstate(all="ignore"):
        return examine(forecaster_sample(model, windows, season, baselines)).diagnosis


@np.errstate(all="ignore")
def examine(sample: ScoredSample, thorough: bool = False, interim: bool = False) -> Examination:
    """A `thorough` one also traces a model that shows no fault, and feeds its forecasts back.

    An `interim` one does not trace a model that answers every probe and may only need training.
    """
    probes, ladder = run_probes(sample)
    found, lasting = _verdict(sample, probes, ladder), sample.leaks
    if thorough and found.verdict == "healthy":
        found = fed_back(sample, found)
    found = replace(found, evidence=_evidence(sample, probes, ladder) | found.evidence)

    lasting |= found.verdict == "clipped"
    responses = [one.response for one in probes.values() if one.response is not None]
    learning = interim and not lasting and min(responses, default=0) > collapse.BLIND
    if sample.taps and (thorough or (found.is_fault and not learning)):
        blind = collapse.blind_probe(sample, probes) if found.verdict == "frozen-peaks" else None
        rows = probed_rows(sample)
        changed = PROBES[blind or "crests"](sample.values) if sample.window else sample.values
        passages = follow(sample.taps.batch(rows, sample.raw(changed)[rows]))
        found = replace(found, trace=tuple(passage.row for passage in passages))
        if sample.taps.whole and (culprit := culprit_of(found, passages, sample)):
            found, lasting = culprit.added_to(found), lasting or culprit.lasting
    return Examination(found, _exhibits(sample, probes, ladder), lasting)


def _verdict(sample: ScoredSample, probes: dict[str, Probe], ladder: Ladder | None) -> Diagnosis:
    if plain := (
        collapse.not_finite(sample)
        or collapse.leaked(sample)
        or clipped(sample)
        or accuracy.left_scaled(sample)
        or collapse.exploded(sample)
        or collapse.constant(sample)
    ):
        return plain
    empty, error = collapse.no_signal(sample), sample.error(sample.predicted)
    constant = not np.ptp(sample.values if sample.window else sample.actual)
    if empty and (constant or error <= BLAMELESS * sample.error(sample.rival)):
        return empty
    frozen = collapse.frozen_peaks(sample, probes, ladder)
    # A blind model's wave may happen to trail the truth, but a copy is never blind.
    copy = None if empty or frozen else collapse.lagging(sample)
    fault = (
        accuracy.wrong_sign(sample)
        or copy
        or collapse.flat(sample, probes, ladder)
        or frozen
        or collapse.astray(sample)
        or accuracy.poor(sample)
    )
    sound = empty or SOUND
    if fault or error < EXACT or not sample.beats(sample.rival, sample.predicted):
        return fault or sound
    worse = f"The model is worse than the '{sample.best}' baseline, though"
    return replace(sound, cause=f"{sound.cause} {worse}: {accuracy.both_errors(sample)}.")


def _evidence(
    sample: ScoredSample, probes: dict[str, Probe], ladder: Ladder | None
) -> dict[str, float | None]:
    truth = sample.variation(sample.actual)
    numbers = {
        "windows": len(sample.actual),
        "variation": sample.variation(sample.predicted) / truth if truth > ROUNDING else None,
        "error": sample.error(sample.predicted),
        "baseline_error": sample.error(sample.rival),
        **{f"{name}_response": probes[name].response if probes else None for name in PROBES},
        "levels": ladder.levels if ladder else None,
    }
    return {k: v if v is not None and np.isfinite(v) else None for k, v in numbers.items()}


def _exhibits(sample: ScoredSample, probes: dict[str, Probe], ladder: Ladder | None) -> Exhibits:
    actual, predicted = (sample.raw(one)[:, 0] for one in (sample.actual, sample.predicted))
    return Exhibits(actual, predicted, probes, ladder)
