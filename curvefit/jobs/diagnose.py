"""Diagnose a run, a saved Keras model, or one in memory."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.diagnosis.foreign.reading import Reading
from curvefit.diagnosis.foreign.samples import CurveModel
from curvefit.diagnosis.foreign.scalers import checked_scaler
from curvefit.diagnosis.sample import Sample
from curvefit.diagnosis.storage import load_diagnosis, save_diagnosis
from curvefit.diagnosis.subjects import keras_model_of, run_of
from curvefit.diagnosis.verdicts import examine
from curvefit.diagnosis.windows import forecaster_sample
from curvefit.display import python_monitor
from curvefit.errors import ConfigError, DataError, RunError
from curvefit.forecasting.evaluation import Scorer, latest_apart
from curvefit.forecasting.new_data import data_like
from curvefit.forecasting.preparation import Prepared, prepare
from curvefit.forecasting.results import CompareRecord
from curvefit.forecasting.storage import load_config
from curvefit.forecasting.training.baselines import Baselines
from curvefit.forecasting.training.effects import Chained, Effects
from curvefit.models.protocol import Predictor
from curvefit.models.registry import load_model
from curvefit.progress import Monitor
from curvefit.report.saving import draw_run
from curvefit.runs.catalogue import new_run, open_run, require_place
from curvefit.runs.datasets import load_dataset
from curvefit.runs.files import require_figure_suffix
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable
from curvefit.settings.merge import changed, resolve_config
from curvefit.settings.schema import Config, DataConfig

PathName = str | PathLike[str]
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
    output: PathName | None = None,
    out: PathName | None = None,
    force: bool = False,
    **settings: Any,
) -> ScoredDiagnosis:
    """Judge a run (by default the latest), a `.keras` or `.h5` file or a Keras model.

    `data` is a series or a table in any form; for a Keras model also `(X, y)`, a `tf.data.Dataset`
    or an `.npz` file. A run needs none. `scaler` is what the values went through in training, and
    `y_scaler` the targets' own. `output` names a figure to draw, and `out` a folder to store the
    diagnosis in. `settings` are the config's `data` keys, such as `y="sales"` or `window=24`. Of a
    comparison's trainings, the result is the first with a fault.
    """
    if isinstance(scaler, tuple) and len(scaler) == 2 and y_scaler is None:
        scaler, y_scaler = scaler[0], "none" if scaler[1] is None else scaler[1]
    scalers = scaler, y_scaler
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
        found = _of_keras_model(subject, data, scalers, flags, monitor)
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
    if stray := [key for key in flags if data is None or key in ("window", "horizon", "split")]:
        raise ConfigError(f"--{stray[0]} is settled by the run {run.path}. Leave it out.")
    if kind == "diagnosis" and data is not None:
        raise RunError(f"{run.path} is a diagnosis, and holds no model. Name the model itself.")
    if kind != "compare":
        return load_diagnosis(run) if kind == "diagnosis" else _of_training(run, data, flags)
    folders = [folder for result in run.record(CompareRecord).results for folder in result.runs]
    results = []
    for done, folder in enumerate(folders):
        monitor.advance("diagnosing", done, len(folders))
        results.append(_of_training(open_run(run.path / folder), data, flags))
    first = next((one for one in results if one.is_fault), results[0])
    return replace(first, results=tuple(results)) if results[1:] else first


def _of_training(run: Run, data: object | None, flags: Mapping[str, Any]) -> ScoredDiagnosis:
    config, model = load_config(run), load_model(run.path)
    prepared = prepare(load_dataset(run), config)
    baselines = Baselines.fit(prepared)
    rivals, held_out = dict(baselines.models), prepared.test_windows()
    if data is not None:
        whole = changed(config, data={"split": None, "fold": None})
        prepared = prepare(data_like(run, data, flags), whole)
        # Only a baseline that knows the new data can tell whether it holds a signal.
        rivals["refitted linear"] = Baselines.fit(prepared).models["linear"]
        held_out = _every_window(prepared, model)
    if model.most_windows and len(held_out) > model.most_windows:
        held_out = latest_apart(held_out, model.horizon, model.most_windows)
    effects = Effects.load(run.path, config)
    seen = effects.through(prepared)

    def sample(windows: Windows) -> Sample:
        own = replace(windows, panel=seen.panel)
        return forecaster_sample(model, own, seen.task.season, rivals, _every_window(seen, model))

    chained = Chained(model, effects, prepared.dataset, seen.panel)
    found = _scored(str(run.path), chained, prepared, held_out, baselines, sample)
    return found if data is None else replace(found, notes=prepared.dataset.notes)


def _of_keras_model(
    subject: object,
    data: object | None,
    scalers: tuple[Any, Any],
    flags: Mapping[str, Any],
    monitor: Monitor,
) -> ScoredDiagnosis:
    if data is None:
        raise DataError("A Keras model needs data to be judged on. Add --data FILE.")
    config = resolve_config(flags={f"data.{key}": value for key, value in flags.items()}).data
    scaler, y_scaler = map(checked_scaler, scalers, ("--scaler", "--y-scaler"))
    monitor.advance("opening the model", 0, 1)
    model, name = keras_model_of(subject)
    from curvefit.diagnosis.foreign.judging import examine_examples, judge
    from curvefit.diagnosis.keras.readings import readings_of

    readings, dataset = readings_of(model, data, config)
    with_baselines = cache(lambda horizon: _with_baselines(dataset, config, horizon))

    def diagnosed(reading: Reading) -> ScoredDiagnosis:
        if reading.curve:
            return _of_curve(name, reading, *with_baselines(reading.horizon))
        return examine_examples(reading, name)[0]

    return judge(readings, scaler, y_scaler, diagnosed, monitor)


def _with_baselines(
    dataset: Dataset, config: DataConfig, horizon: int
) -> tuple[Prepared, Baselines]:
    # The baselines choose a window of their own, as the model's may be what is wrong with it.
    keys = {"window": None, "horizon": horizon, "calendar": False}
    prepared = prepare(dataset, changed(Config(data=config), data=keys))
    return prepared, Baselines.fit(prepared)


def _of_curve(
    name: str, reading: Reading, prepared: Prepared, baselines: Baselines
) -> ScoredDiagnosis:
    model, test = CurveModel(reading, reading.window, reading.horizon), prepared.test_windows()

    def sample(windows: Windows) -> Sample:
        every = _every_window(prepared, model)
        return model.sample(windows, prepared.task.season, baselines.models, every)

    found = _scored(name, model, prepared, test[test.origin >= model.window], baselines, sample)
    return replace(found.without_flags(), notes=reading.notes)


def _every_window(prepared: Prepared, model: Predictor) -> Windows:
    return prepared.panel.windows(model.window, prepared.panel.lengths, model.horizon)


@np.errstate(all="ignore")
def _scored(
    name: str,
    model: Predictor,
    prepared: Prepared,
    held_out: Windows,
    baselines: Baselines,
    sample: Callable[[Windows], Sample],
) -> ScoredDiagnosis:
    """Where nothing could be held out, the verdict is from all the windows, with no score."""
    scorer = Scorer(held_out, prepared.task.season)
    test = scorer.errors(model)
    found = examine(sample(held_out if test else _every_window(prepared, model)), thorough=True)
    return ScoredDiagnosis(
        **vars(found.diagnosis),
        model=name,
        dataset=prepared.dataset.name,
        window=model.window,
        horizon=model.horizon,
        test_windows=len(held_out),
        test=test,
        baselines=baselines.scored(scorer).errors,
        exhibits=found.exhibits,
    )
