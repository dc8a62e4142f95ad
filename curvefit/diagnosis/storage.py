"""A diagnosis as a run: its keys in `run.json`, and what its figure shows beside that."""

from dataclasses import replace

import numpy as np

from curvefit.diagnosis.findings import Exhibits, Ladder, Probe, ScoredDiagnosis
from curvefit.diagnosis.probes import PROBES
from curvefit.runs.folder import Run

EXHIBITS = "exhibits.npz"


def save_diagnosis(run: Run, found: ScoredDiagnosis) -> None:
    shown: Exhibits = found.exhibits
    arrays = {"actual": shown.actual, "predicted": shown.predicted}
    arrays |= {name: np.stack([one.real, one.changed]) for name, one in shown.probes.items()}
    if shown.ladder:
        arrays["ladder"] = np.stack([shown.ladder.heights, shown.ladder.forecasts])
    run.write_arrays(EXHIBITS, arrays)
    headline = found.verdict + (f" at {found.layer}" if found.layer else "")
    run.update(**found.json_keys(), headline=headline, status="done")


def load_diagnosis(run: Run) -> ScoredDiagnosis:
    found, arrays = run.record(ScoredDiagnosis), run.arrays(EXHIBITS)
    with run.reading(EXHIBITS):
        probes = {
            name: Probe(found.evidence[f"{name}_response"], *arrays[name])
            for name in PROBES
            if name in arrays
        }
        levels = int(found.evidence["levels"] or 0) or None
        ladder = Ladder(levels, *arrays["ladder"]) if "ladder" in arrays else None
        exhibits = Exhibits(arrays["actual"], arrays["predicted"], probes, ladder)
    return replace(found, run=run.path, exhibits=exhibits)
