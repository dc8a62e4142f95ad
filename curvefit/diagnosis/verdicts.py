"""The verdict on a trained model: the first symptom that it shows, with the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.windows import Windows
from curvefit.diagnosis import symptoms
from curvefit.diagnosis.probes import run_probes
from curvefit.diagnosis.sample import Predictor, Sample, take_sample
from curvefit.runs.findings import Diagnosis, Ladder, Probe

# On data without signal, a model is still to blame for this many times a baseline's squared error.
BLAMELESS = 2


@dataclass(frozen=True)
class Examination:
    diagnosis: Diagnosis
    probes: dict[str, Probe]
    ladder: Ladder


def diagnose(
    model: Predictor, windows: Windows, season: int, baselines: Mapping[str, Predictor]
) -> Diagnosis:
    """Judge `model` on a sample of `windows`. Its layers are traced only if it has a fault."""
    return examine(model, windows, season, baselines).diagnosis


@np.errstate(over="ignore", invalid="ignore")
def examine(
    model: Predictor, windows: Windows, season: int, baselines: Mapping[str, Predictor]
) -> Examination:
    sample = take_sample(model, windows, baselines)
    probes, ladder = run_probes(model, sample)
    found = symptoms.diverged(sample) or _verdict(sample, probes, ladder, season)
    found = replace(found, evidence=_evidence(sample, probes, ladder) | found.evidence)
    return Examination(found, probes, ladder)


def _verdict(sample: Sample, probes: dict[str, Probe], ladder: Ladder, season: int) -> Diagnosis:
    best = sample.baselines[sample.best]
    empty = symptoms.no_signal(sample)
    error = sample.error(sample.predicted)
    if empty and (error <= BLAMELESS * sample.error(best) or not np.ptp(sample.values)):
        return empty
    if collapse := symptoms.flat(sample, probes, ladder) or symptoms.frozen_peaks(
        sample, probes, ladder
    ):
        return collapse
    if empty:
        return replace(empty, cause=f"{empty.cause} {_standing(sample)}".strip())
    return symptoms.lagging(sample, season) or Diagnosis(
        "healthy", f"No collapse was found. {_standing(sample)}".strip()
    )


def _standing(sample: Sample) -> str:
    """Says so where a baseline does better."""
    best = sample.baselines[sample.best]
    if not sample.beats(best, sample.predicted):
        return ""
    mine, theirs = (
        np.nanmean((sample.spread * (one - sample.actual)) ** 2) ** 0.5
        for one in (sample.predicted, best)
    )
    return (
        f"The model is worse than the '{sample.best}' baseline, though: "
        f"RMSE {mine:.3g} against {theirs:.3g} on {len(best)} windows."
    )


def _evidence(sample: Sample, probes: dict[str, Probe], ladder: Ladder) -> dict[str, float | None]:
    truth = sample.variation(sample.actual)
    numbers = {
        "windows": len(sample.windows),
        "variation": sample.variation(sample.predicted) / truth if truth else None,
        "error": sample.error(sample.predicted),
        "baseline_error": sample.error(sample.baselines[sample.best]),
        **{f"{name}_response": probe.response for name, probe in probes.items()},
        "levels": ladder.levels,
    }
    return {k: v if v is not None and np.isfinite(v) else None for k, v in numbers.items()}
