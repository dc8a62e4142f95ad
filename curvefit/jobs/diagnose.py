"""Diagnose a run, a saved Keras model, or one in memory."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.diagnosis.storage import load_diagnosis, save_diagnosis
from curvefit.diagnosis.subjects import run_of
from curvefit.display import python_monitor
from curvefit.errors import ConfigError, RunError
from curvefit.forecasting.diagnosing import diagnose_keras_model, diagnose_training
from curvefit.forecasting.results import CompareRecord
from curvefit.progress import Monitor
from curvefit.report.saving import draw_run
from curvefit.runs.catalogue import new_run, open_run, require_place
from curvefit.runs.files import require_figure_suffix
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable

PathName = str | PathLike[str]
SETTLED = ("window", "horizon", "gap", "split")
NOT_DIAGNOSED = {
    "fit": "is a formula's fit, which has no layers and forecasts nothing. Name a training.",
    "forecast": "is a forecast, which carries its own warnings. 'curvefit explain' shows its "
    "parts, and 'curvefit train' makes a model to diagnose.",
}


def diagnose(
    model: object | None = None,
    data: object | None = None,
    *,
    scaler: Any = None,
    y_scaler: Any = None,
    gap: int | None = None,
    output: PathName | None = None,
    out: PathName | None = None,
    force: bool = False,
    **settings: Any,
) -> ScoredDiagnosis:
    """Judge a run (by default the latest), a `.keras` or `.h5` file or a Keras model.

    `data` is a series or a table in any form; for a Keras model also `(X, y)`, a `tf.data.Dataset`
    or an `.npz` file. A run needs none. `scaler` is what the values went through in training, and
    `y_scaler` the targets' own. `output` names a figure to draw, and `out` a folder to store the
    diagnosis in. `settings` are the config's `data` keys, such as `y="sales"` or `window=24`.
    `gap` is the rows skipped between a window and its targets. Of a comparison's trainings, the
    result is the first with a fault.
    """
    if isinstance(scaler, tuple) and len(scaler) == 2 and y_scaler is None:
        scaler, y_scaler = scaler[0], "none" if scaler[1] is None else scaler[1]
    scalers = scaler, y_scaler
    if gap is not None:
        settings["gap"] = gap
    return run_diagnosis(model, data, scalers, settings, output, out, force, python_monitor())


def run_diagnosis(
    subject: object | None,
    data: object | None,
    scalers: tuple[Any, Any],
    flags: Mapping[str, Any],
    output: PathName | None,
    out: PathName | None,
    force: bool,
    monitor: Monitor,
) -> ScoredDiagnosis:
    run = run_of(subject, monitor)
    reads = [
        one for one in (run or subject, data, *scalers) if isinstance(one, Run | str | PathLike)
    ]
    require_figure_suffix(output)
    require_writable(output, reads)
    require_place("diagnosis", None if out is None else Path(out), force, reads)
    if run is None:
        found = diagnose_keras_model(subject, data, scalers, flags, monitor)
    elif any(one is not None for one in scalers):
        raise ConfigError(f"The run {run.path} does its own scaling. Leave --scaler out.")
    else:
        found = _of_run(run, data, flags, monitor)
    for note in found.notes:
        monitor.note(note)

    if out is not None:
        title = f"{found.model} on {found.dataset}"
        with new_run("diagnosis", title, Path(out), force, reads=reads, monitor=monitor) as stored:
            save_diagnosis(stored, found)
        draw_run(stored, monitor)
        found = replace(found, run=stored.path)
    if output is not None:
        from curvefit.report.diagnosis.figure import diagnosis_figure
        from curvefit.report.figures.style import save_figure

        # The run that was just stored may be where it points.
        require_writable(output, Run(found.run) if found.run else None, redraw=True)
        save_figure(diagnosis_figure(found), Path(output))
    return found


def _of_run(
    run: Run, data: object | None, flags: Mapping[str, Any], monitor: Monitor
) -> ScoredDiagnosis:
    kind = run.manifest.kind
    if kind in NOT_DIAGNOSED:
        raise RunError(f"{run.path} {NOT_DIAGNOSED[kind]}")
    if stray := [key for key in flags if data is None or key in SETTLED]:
        raise ConfigError(f"--{stray[0]} is settled by the run {run.path}. Leave it out.")
    if kind == "diagnosis" and data is not None:
        raise RunError(f"{run.path} is a diagnosis, and holds no model. Name the model itself.")
    if kind != "compare":
        return load_diagnosis(run) if kind == "diagnosis" else diagnose_training(run, data, flags)
    folders = [folder for result in run.record(CompareRecord).results for folder in result.runs]
    results = []
    for done, folder in enumerate(folders):
        monitor.advance("diagnosing", done, len(folders))
        results.append(diagnose_training(open_run(run.path / folder), data, flags))
    first = next((one for one in results if one.is_fault), results[0])
    return replace(first, results=tuple(results)) if results[1:] else first
