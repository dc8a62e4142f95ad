"""Diagnose a run, a `.keras` file or a Keras model."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.data.ingest.opening import open_data
from curvefit.data.windows import Windows
from curvefit.diagnosis.findings import Examination, ScoredDiagnosis
from curvefit.diagnosis.sample import Predictor
from curvefit.diagnosis.verdicts import examine
from curvefit.errors import ConfigError, DataError, RunError
from curvefit.forecasting.evaluation import Scorer
from curvefit.forecasting.new_data import data_like
from curvefit.forecasting.preparation import Prepared, prepare
from curvefit.forecasting.results import CompareRecord
from curvefit.forecasting.storage import load_config
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import baselines as baseline_names
from curvefit.models.registry import fit_model, load_model
from curvefit.progress import Monitor
from curvefit.runs.catalogue import open_run
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.settings.merge import changed, resolve_config
from curvefit.settings.schema import Config, ModelConfig, TrainingConfig

Finding = Examination[ScoredDiagnosis]


def diagnose(
    model: object | None = None, data: object | None = None, **settings: Any
) -> ScoredDiagnosis:
    """Judge a run (by default the latest), a `.keras` file or a Keras model, and trace its layers.

    `data` is a file, a generator's name, an array or a DataFrame; a run needs none. `settings` are
    the config's `data` keys, such as `y="sales"` or `window=24`. Of a comparison's trainings, the
    result is the first with a fault.
    """
    return first_fault(list(findings(model, data, settings, Monitor()))).diagnosis


def first_fault(found: Sequence[Finding]) -> Finding:
    return next((one for one in found if one.diagnosis.is_fault), found[0])


def findings(
    subject: object | None, data: object | None, flags: Mapping[str, Any], monitor: Monitor
) -> Iterator[Finding]:
    """One for a model or a training, and one for each training of a comparison."""
    path = Path(subject) if isinstance(subject, str | PathLike) else None
    if path and path.is_file() and path.suffix != ".keras":
        raise RunError(f"{path} is neither a run nor a .keras file. Data goes after --data.")
    if path.suffix == ".keras" if path else subject is not None:
        yield _of_foreign(path or subject, data, flags, monitor)
        return
    run = open_run(path)
    if subject is None:
        monitor.note(f"Using the latest run, {run.path}")
    trainings = _trainings(run)
    for done, training in enumerate(trainings):
        if len(trainings) > 1:
            monitor.advance("diagnosing", done, len(trainings))
        yield _of_run(training, data, flags, monitor)


def _trainings(run: Run) -> list[Run]:
    if run.manifest.kind == "fit":
        raise RunError(f"{run.path} is a formula's fit, which forecasts nothing. Name a training.")
    if run.manifest.kind == "train":
        return [run]
    results = run.record(CompareRecord).results
    return [open_run(run.path / folder) for result in results for folder in result.runs]


def _of_run(run: Run, data: object | None, flags: Mapping[str, Any], monitor: Monitor) -> Finding:
    config = load_config(run)
    if stray := [key for key in flags if data is None or key in ("window", "split")]:
        raise ConfigError(f"--{stray[0]} is settled by the run {run.path}. Leave it out.")
    own = prepare(load_dataset(run), config)
    model, baselines = load_model(run.path), _baselines(own)
    if data is None:
        return _examined(str(run.path), model, own, own.test_windows(), baselines)
    whole = changed(config, data={"split": None, "fold": None})
    new = prepare(data_like(run, data, flags), whole)
    for note in new.dataset.notes:
        monitor.note(note)
    # Only a baseline that knows the new data can tell whether it holds a signal.
    baselines["refitted linear"] = _baselines(new)["linear"]
    return _examined(str(run.path), model, new, _every_window(new, model), baselines)


def _of_foreign(
    subject: object, data: object | None, flags: Mapping[str, Any], monitor: Monitor
) -> Finding:
    if data is None:
        raise DataError("A Keras model needs data to be judged on. Add --data FILE.")
    config = resolve_config(flags={f"data.{key}": value for key, value in flags.items()})
    dataset = open_data(data, config.data)
    for note in dataset.notes:
        monitor.note(note)
    from curvefit.diagnosis.keras.foreign import ForeignModel, open_model, require_model

    keras_model = open_model(subject) if isinstance(subject, Path) else require_model(subject)
    model = ForeignModel(keras_model, config.data.window)
    if flags.get("horizon", model.horizon) != model.horizon:
        raise ConfigError(f"The model's shapes make the horizon {model.horizon}. Leave it out.")
    if (rows := max(map(len, dataset.series))) < model.window + model.horizon:
        raise DataError(
            f"{dataset.name} has {rows} rows, but one of the model's windows needs "
            f"{model.window + model.horizon} ({model.window} in, {model.horizon} out). "
            "Give a longer series."
        )
    # The baselines choose a window of their own, as the model's may be what is wrong with it.
    data_keys = {"window": None, "horizon": model.horizon, "calendar": False}
    prepared = prepare(dataset, changed(Config(data=config.data), data=data_keys))
    test = prepared.test_windows()
    name = str(subject) if isinstance(subject, Path) else keras_model.name
    return _examined(name, model, prepared, test[test.origin >= model.window], _baselines(prepared))


def _baselines(prepared: Prepared) -> dict[str, Forecaster]:
    return {
        name: fit_model(prepared.task, ModelConfig(name=name), TrainingConfig(), Monitor()).model
        for name in baseline_names()
    }


def _every_window(prepared: Prepared, model: Predictor) -> Windows:
    return prepared.panel.windows(model.window, prepared.panel.lengths, model.horizon)


def _examined(
    name: str,
    model: Predictor,
    prepared: Prepared,
    held_out: Windows,
    baselines: Mapping[str, Forecaster],
) -> Finding:
    """Where nothing could be held out, the verdict is from all the windows, with no score."""
    every, season = _every_window(prepared, model), prepared.task.season
    scorer = Scorer(held_out, season)
    test = scorer.errors(model)
    found = examine(model, held_out if test else every, season, baselines, traced=every)
    scored = ScoredDiagnosis(
        **vars(found.diagnosis),
        model=name,
        dataset=prepared.dataset.name,
        window=model.window,
        horizon=model.horizon,
        test_windows=len(held_out),
        test=test,
        baselines={one: e for one in baseline_names() if (e := scorer.errors(baselines[one]))},
    )
    return Examination(scored, found.probes, found.ladder)
