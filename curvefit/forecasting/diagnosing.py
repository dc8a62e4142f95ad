"""A training or a Keras model, examined on held-out windows and scored beside the baselines."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.diagnosis.foreign.reading import DataReading
from curvefit.diagnosis.foreign.samples import CurveModel
from curvefit.diagnosis.foreign.scalers import checked_scaler
from curvefit.diagnosis.sample import ScoredSample
from curvefit.diagnosis.subjects import data_settings, keras_model_of
from curvefit.diagnosis.verdicts import examine
from curvefit.diagnosis.windows import forecaster_sample
from curvefit.errors import DataError
from curvefit.forecasting.evaluation import Scorer, latest_apart
from curvefit.forecasting.new_data import data_like
from curvefit.forecasting.preparation import Prepared, prepare
from curvefit.forecasting.storage import load_config
from curvefit.forecasting.training.baselines import Baselines
from curvefit.forecasting.training.effects import Chained, TrainedEffects
from curvefit.models.protocol import Predictor
from curvefit.models.registry import load_model
from curvefit.progress import Monitor
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.settings.merge import changed
from curvefit.settings.schema import Config, DataConfig


def diagnose_training(run: Run, data: object | None, flags: Mapping[str, Any]) -> ScoredDiagnosis:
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
    effects = TrainedEffects.load(run.path, config)
    seen = effects.through(prepared)

    def sample(windows: Windows) -> ScoredSample:
        own = replace(windows, panel=seen.panel)
        return forecaster_sample(model, own, seen.task.season, rivals, _every_window(seen, model))

    chained = Chained(model, effects, prepared.dataset, seen.panel)
    found = _scored(str(run.path), chained, prepared, held_out, baselines, sample)
    return found if data is None else replace(found, notes=prepared.dataset.notes)


def diagnose_keras_model(
    subject: object,
    data: object | None,
    scalers: tuple[Any, Any],
    flags: Mapping[str, Any],
    monitor: Monitor,
) -> ScoredDiagnosis:
    if data is None:
        raise DataError("A Keras model needs data to be judged on. Add --data FILE.")
    config, gap = data_settings(flags)
    scaler, y_scaler = map(checked_scaler, scalers, ("--scaler", "--y-scaler"))
    monitor.advance("opening the model", 0, 1)
    model, name = keras_model_of(subject)
    from curvefit.diagnosis.foreign.judging import examine_examples, judge
    from curvefit.diagnosis.keras.readings import readings_of

    readings, dataset = readings_of(model, data, config, gap)
    with_baselines = cache(lambda horizon: _with_baselines(dataset, config, horizon))

    def diagnosed(reading: DataReading) -> ScoredDiagnosis:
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
    name: str, reading: DataReading, prepared: Prepared, baselines: Baselines
) -> ScoredDiagnosis:
    model, test = CurveModel(reading, reading.window, reading.horizon), prepared.test_windows()

    def sample(windows: Windows) -> ScoredSample:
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
    sample: Callable[[Windows], ScoredSample],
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
