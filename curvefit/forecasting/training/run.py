"""One training, from a prepared task to a finished run folder."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.output import csv_text
from curvefit.diagnosis.verdicts import diagnose
from curvefit.errors import DataError
from curvefit.forecasting import doubts, storage
from curvefit.forecasting.drawing import Drawing, Track
from curvefit.forecasting.preparation import Prepared
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.training import testing
from curvefit.forecasting.training.baselines import Baselines
from curvefit.forecasting.training.effects import TrainedEffects
from curvefit.forecasting.training.testing import Tested, score_on_test_rows
from curvefit.models.naive import SEASONAL
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import fit_model
from curvefit.progress import Monitor
from curvefit.runs.checkpoints import RunMonitor, discard_checkpoints
from curvefit.runs.files import atomic_folder
from curvefit.runs.folder import Run
from curvefit.scoring.intervals import Movement
from curvefit.scoring.peaks import peak_response
from curvefit.text import number


def train_into(
    run: Run,
    prepared: Prepared,
    baselines: Baselines,
    watcher: Monitor,
    most_windows: int | None = None,
) -> tuple[TrainRecord, Floats]:
    """Train, score, diagnose and store. Gives the record, and the error at each test origin.

    `most_windows` limits the test windows to those on which a slower rival is scored.
    """
    config, task, dataset, split = prepared.config, prepared.task, prepared.dataset, prepared.split
    monitor = RunMonitor(run, watcher)
    effects = TrainedEffects.learn(prepared, split.train_end)
    for note in (*prepared.notes, *(() if config.training.refit else effects.chain.notes)):
        monitor.note(note)
    seen = effects.through(prepared)
    fitted = fit_model(seen.task, config.model, config.training, monitor)

    tested = score_on_test_rows(fitted, effects, prepared, seen, monitor, most_windows)
    test, evaluation = tested.scorer.windows, tested.evaluation
    errors, peaks = evaluation.tally.overall(), testing.peaks(prepared, evaluation.track)
    if len(test) < len(prepared.test_windows()):
        baselines = baselines.scored(tested.scorer)
    probed = replace(test, panel=seen.panel) if errors else seen.whole_task().training()
    diagnosis = diagnose(fitted.model, probed, task.season, baselines.models)

    model = fitted.model
    _save_model(model, effects, run)
    if config.training.refit:
        effects = TrainedEffects.learn(prepared, prepared.panel.lengths)
        for note in effects.chain.notes:
            monitor.note(note)
        seen = effects.through(prepared)
        model = model.refit(seen.whole_task(), monitor)
        _save_model(model, effects, Run(run.path / storage.REFIT))
    future, doubted = _future(model, effects, prepared, seen, tested)

    ahead = future.prediction.reshape(len(dataset.series), -1)
    unlike = doubts.unlike_rows(seen.dataset.series, task.season, task.horizon)
    warnings = [
        *(one.warning for one in doubts.about_series(dataset, ahead, unlike)),
        doubts.baseline_did_better(errors, baselines.errors.get(SEASONAL.name), task.season),
        doubts.coverage_is_off(errors, config.training.level, tested.evidence),
        *doubted,
    ]
    each = evaluation.tally.each() if task.many else {}
    record = TrainRecord(
        model=config.model.name,
        dataset=dataset.name,
        window=task.window,
        horizon=task.horizon,
        season=task.season,
        level=config.training.level,
        test_windows=len(test),
        test=errors,
        baselines=baselines.errors,
        series={dataset.series[index].id: own for index, own in each.items()},
        peak_response=peak_response(*peaks),
        verdict=diagnosis.verdict,
        diagnosis=diagnosis,
        refit=bool(config.training.refit),
        choice=fitted.choice,
        notes=tuple(monitor.notes),
        warnings=tuple(filter(None, warnings)),
    )
    ends = (split.train_end, split.validation_end, split.test_end)
    run.write_text("predictions.csv", csv_text(testing.prediction_rows(prepared, tested.kept)))
    storage.save_history(run, fitted.history)
    storage.save_calibration(run, tested.calibration, tested.inflation)
    storage.save_drawing(run, Drawing(*ends, evaluation.track, future, *peaks))
    storage.save_config(
        run, config.model_copy(update={"model": fitted.settings, "training": fitted.training})
    )
    scored = f"MAE {number(errors.mae)}" if errors else "not scored"
    run.finish(record, headline=f"{scored}, {record.verdict}")
    discard_checkpoints(run)
    return record, evaluation.losses


def _save_model(model: Forecaster, effects: TrainedEffects, run: Run) -> None:
    with atomic_folder(run.path) as draft:
        model.save(draft)
        if effects.chain.stages:
            effects.chain.save(draft)


def _future(
    model: Forecaster, effects: TrainedEffects, prepared: Prepared, seen: Prepared, tested: Tested
) -> tuple[Track, list[str]]:
    """One horizon past the end, unless that needs known inputs that were not given."""
    panel, task, level = prepared.panel, prepared.task, prepared.config.training.level
    try:
        forecast, doubted = effects.continued(model, prepared.dataset, task.horizon)
    except DataError:
        forecast, doubted = np.empty((len(panel.series), 0)), []
    steps, inflation = forecast.shape[1], tested.inflation
    movement = Movement(seen.panel, task.season, task.horizon).before(seen.panel.at(panel.lengths))
    widths = tested.calibration.widths(level, task.horizon)
    width = (movement * widths * inflation.cells * inflation.levels)[:, :steps]
    which = np.repeat(np.arange(len(panel.series)), steps)
    rows = panel.lengths[:, None] + np.arange(steps)
    lower, upper = (
        effects.quantile(forecast, width, 50 + side * level / 2, prepared.dataset)
        for side in (-1, 1)
    )
    return Track(which, rows.ravel(), forecast.ravel(), lower.ravel(), upper.ravel()), doubted
