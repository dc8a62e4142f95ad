"""The verdict on a trained model: the first symptom that it shows, with the evidence."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from curvefit.data.windows import Windows
from curvefit.diagnosis import symptoms
from curvefit.diagnosis.blame import blame
from curvefit.diagnosis.findings import Diagnosis, Examination, Ladder, Probe
from curvefit.diagnosis.keras.trace import follow, networks_in
from curvefit.diagnosis.probes import run_probes
from curvefit.diagnosis.sample import Predictor, Sample, bounded, take_sample

# On data without signal, a model is still to blame for this many times a baseline's squared error.
BLAMELESS = 2
HAS_A_LAYER = ("flat", "frozen-peaks", "diverged")
MOST_TRACED = 2000


def diagnose(
    model: Predictor, windows: Windows, season: int, baselines: Mapping[str, Predictor]
) -> Diagnosis:
    """Judge `model` on a sample of `windows`. Its layers are traced only if it has a fault."""
    return examine(model, windows, season, baselines).diagnosis


@np.errstate(over="ignore", invalid="ignore")
def examine(
    model: Predictor,
    windows: Windows,
    season: int,
    baselines: Mapping[str, Predictor],
    traced: Windows | None = None,
) -> Examination[Diagnosis]:
    """A diagnosis with its probes. Given `traced`, the trace follows those, fault or no fault."""
    sample = take_sample(model, windows, baselines)
    probes, ladder = run_probes(model, sample)
    found = symptoms.diverged(sample) or _verdict(sample, probes, ladder, season)
    found = replace(found, evidence=_evidence(sample, probes, ladder) | found.evidence)
    networks = networks_in(model)
    if networks and (traced is not None or found.verdict in HAS_A_LAYER):
        probe = symptoms.blind_probe(sample, probes) if found.verdict == "frozen-peaks" else None
        followed = sample.windows if traced is None else bounded(traced, model, MOST_TRACED)
        passages = follow(networks[0], followed, sample, probe or "crests")
        found = replace(found, trace=tuple(passage.row for passage in passages))
        # One member's layers do not explain what a blend does.
        if networks[0] is model:
            found = blame(found, passages)
    return Examination(found, probes, ladder)


def _verdict(sample: Sample, probes: dict[str, Probe], ladder: Ladder, season: int) -> Diagnosis:
    empty = symptoms.no_signal(sample)
    least = sample.error(sample.baselines[sample.best])
    if empty and (sample.error(sample.predicted) <= BLAMELESS * least or not np.ptp(sample.values)):
        return empty
    frozen = symptoms.frozen_peaks(sample, probes, ladder)
    # A blind model's wave may happen to trail the truth, but a copy is never blind.
    copy = None if empty or frozen else symptoms.lagging(sample, season)
    fault = copy or symptoms.flat(sample, probes, ladder) or frozen or symptoms.astray(sample)
    sound = empty or Diagnosis("healthy", "No collapse was found.")
    return fault or replace(sound, cause=sound.cause + _standing(sample))


def _standing(sample: Sample) -> str:
    """A further sentence, where a baseline does better."""
    best = sample.baselines[sample.best]
    if sample.error(sample.predicted) < symptoms.EXACT or not sample.beats(best, sample.predicted):
        return ""
    mine, theirs = (
        np.nanmean((sample.spread * (one - sample.actual)) ** 2) ** 0.5
        for one in (sample.predicted, best)
    )
    return (
        f" The model is worse than the '{sample.best}' baseline, though: "
        f"RMSE {mine:.3g} against {theirs:.3g} on {len(best)} windows."
    )


def _evidence(sample: Sample, probes: dict[str, Probe], ladder: Ladder) -> dict[str, float | None]:
    truth = sample.variation(sample.actual)
    numbers = {
        "windows": len(sample.windows),
        "variation": sample.variation(sample.predicted) / truth
        if truth > symptoms.ROUNDING
        else None,
        "error": sample.error(sample.predicted),
        "baseline_error": sample.error(sample.baselines[sample.best]),
        **{f"{name}_response": probe.response for name, probe in probes.items()},
        "levels": ladder.levels,
    }
    return {k: v if v is not None and np.isfinite(v) else None for k, v in numbers.items()}
