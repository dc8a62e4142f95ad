"""One training, from a prepared task to a finished run folder."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats
from curvefit.data.output import csv_text
from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.diagnosis.verdicts import diagnose
from curvefit.forecasting import storage as stored
from curvefit.forecasting.continuation import extended, roll
from curvefit.forecasting.drawing import Drawing, Track
from curvefit.forecasting.evaluation import Evaluation, Scorer
from curvefit.forecasting.preparation import Prepared, with_inputs
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.stored import StoredTraining
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.registry import baselines as baseline_names
from curvefit.models.registry import fit_model
from curvefit.progress import Monitor
from curvefit.runs.checkpoints import RunMonitor, discard_checkpoints
from curvefit.runs.files import atomic_folder
from curvefit.runs.folder import Run
from curvefit.scoring.intervals import Calibration, Movement, bounds
from curvefit.scoring.peaks import peak_pairs, peak_response
from curvefit.settings.schema import ModelConfig, TrainingConfig
from curvefit.text import number

# Errors that calibrate the intervals, from validation and again from the test rows.
CALIBRATION_VALUES = 250_000
# The peaks of this many series settle the slope.
PEAK_SERIES = 500


def train_into(
    run: Run, prepared: Prepared, watcher: Monitor, draw: bool = True
) -> tuple[TrainRecord, Floats]:
    """Train, score, diagnose and store. Gives the record, and the error at each test origin."""
    config, task, dataset = prepared.config, prepared.task, prepared.dataset
    level, monitor = config.training.level, RunMonitor(run, watcher)
    for note in prepared.notes:
        monitor.note(note)

    fitted = fit_model(task, config.model, config.training, monitor)
    model = fitted.model
    baselines = {
        name: fit_model(task, ModelConfig(name=name), TrainingConfig(), Monitor()).model
        for name in baseline_names()
    }

    movement = Movement(prepared.panel, task.season, task.horizon)
    calibration = _calibrate(fitted, baselines["seasonal"], prepared, movement, monitor)
    test = prepared.test_windows()
    scorer = Scorer(test, task.season)
    evaluation = scorer.evaluate(model, movement, calibration.widths(level, task.horizon))
    errors = evaluation.tally.overall()
    peaks = _peaks(prepared, evaluation.track)
    seen = test if errors else prepared.whole_task().training()
    diagnosis = diagnose(model, seen, task.season, baselines)

    _save_model(model, run)
    if config.training.refit:
        model = model.refit(prepared.whole_task(), monitor)
        _save_model(model, Run(run.path / stored.REFIT))
    # The test rows have been scored, so they may now sharpen the intervals past the end.
    calibration += _calibration(evaluation.kept, evaluation.forecasts, movement)
    if warning := calibration.warning(level):
        monitor.note(warning)
    if len(evaluation.kept) < len(test):
        monitor.note(
            f"predictions.csv holds a sample of {len(evaluation.kept):,} test windows, as it "
            f"would be huge. The scores cover all {len(test):,}."
        )

    each = {dataset.series[index].id: own for index, own in evaluation.tally.each().items()}
    record = TrainRecord(
        model=config.model.name,
        dataset=dataset.name,
        window=task.window,
        horizon=task.horizon,
        season=task.season,
        level=level,
        test_windows=len(test),
        test=errors,
        baselines={name: e for name, one in baselines.items() if (e := scorer.errors(one))},
        series=each if task.many else {},
        peak_response=peak_response(*peaks),
        verdict=diagnosis.verdict,
        diagnosis=diagnosis,
        refit=bool(config.training.refit),
        choice=fitted.choice,
        notes=tuple(monitor.notes),
    )
    future = _future(model, prepared, movement, calibration.widths(level, task.horizon))
    split = prepared.split
    drawing = Drawing(
        split.train_end, split.validation_end, split.test_end, evaluation.track, future, *peaks
    )
    run.write_text("predictions.csv", csv_text(_predictions(dataset, evaluation)))
    stored.save_history(run, fitted.history)
    stored.save_calibration(run, calibration)
    stored.save_drawing(run, drawing)
    if draw:
        from curvefit.report.figures.style import save_figure
        from curvefit.report.training.figure import training_figure

        figure = training_figure(StoredTraining(record, dataset, drawing, fitted.history))
        save_figure(figure, run.path / stored.PLOT)
    stored.save_config(
        run, config.model_copy(update={"model": fitted.settings, "training": fitted.training})
    )
    scored = f"MAE {number(errors.mae)}" if errors else "not scored"
    run.finish(record, headline=f"{scored}, {record.verdict}")
    discard_checkpoints(run)
    return record, evaluation.losses


def _calibrate(
    fitted: Fitted, seasonal: Forecaster, prepared: Prepared, movement: Movement, monitor: Monitor
) -> Calibration:
    task = prepared.task
    most = CALIBRATION_VALUES // task.horizon + 1
    if fitted.held_out and len(fitted.held_out[0]):
        windows, forecasts = fitted.held_out.windows, fitted.held_out.distribution.mean
    elif len(windows := task.validation().sample(most)):
        forecasts = fitted.model.forecast(windows)
    else:
        # A model's errors on its own training rows flatter it. Those of a baseline that
        # learns nothing do not.
        monitor.note(
            "With no validation rows, the intervals follow the seasonal baseline's errors."
        )
        first = np.minimum(task.season, task.window)
        windows = task.panel.windows(first, task.train_rows, task.horizon).sample(most)
        found = _calibration(
            replace(windows, panel=prepared.panel), seasonal.forecast(windows), movement
        )
        return replace(found, independent=0)
    return _calibration(replace(windows, panel=prepared.panel), forecasts, movement)


def _calibration(windows: Windows, forecasts: Floats, movement: Movement) -> Calibration:
    horizon = forecasts.shape[1]
    places = windows.sample_places(CALIBRATION_VALUES // horizon + 1)
    windows = windows[places]
    return Calibration.of(
        windows, forecasts[places] - windows.targets(horizon), movement.before(windows)
    )


def _save_model(model: Forecaster, run: Run) -> None:
    with atomic_folder(run.path) as draft:
        model.save(draft)


def _peaks(prepared: Prepared, track: Track) -> tuple[Floats, Floats]:
    """True and predicted peaks. Each of many series is measured from its own mean peak, in its own
    spread: otherwise their sizes alone would give any model a slope of 1."""
    cuts = np.searchsorted(track.which, np.arange(len(prepared.panel.series) + 1))
    scored = np.flatnonzero(np.diff(cuts))
    pairs: list[Floats] = [np.empty((2, 0))]
    for index in scored[:: len(scored) // PEAK_SERIES + 1]:
        one, part = prepared.panel.series[index], slice(cuts[index], cuts[index + 1])
        rows = track.row[part]
        actual = np.where(one.observed[rows], one.y[rows], np.nan)
        pair = np.array(peak_pairs(actual, track.prediction[part], prepared.task.season))
        if not prepared.task.many:
            pairs.append(pair)
        elif pair.size and (spread := np.nanstd(actual)):
            pairs.append((pair - pair[0].mean()) / spread)
    true, predicted = np.concatenate(pairs, axis=1)
    return true, predicted


def _future(model: Forecaster, prepared: Prepared, movement: Movement, widths: Floats) -> Track:
    """One horizon past the end, unless that needs inputs that only the user has."""
    dataset, panel = prepared.dataset, prepared.panel
    steps = 0 if dataset.known_names else model.horizon
    forecast: Floats = np.empty((len(panel.series), 0))
    if steps:
        forecast = roll(model, with_inputs(extended(dataset, steps), prepared.config).series, steps)
    width = movement.before(panel.at(panel.lengths)) * widths[:steps]
    which = np.repeat(np.arange(len(panel.series)), steps)
    rows = panel.lengths[:, None] + np.arange(steps)
    lower, upper = bounds(panel, forecast, width)
    return Track(which, rows.ravel(), forecast.ravel(), lower.ravel(), upper.ravel())


def _predictions(dataset: Dataset, evaluation: Evaluation) -> pd.DataFrame:
    windows, horizon = evaluation.kept, evaluation.forecasts.shape[1]
    actual = windows.targets(horizon).ravel()
    x = np.concatenate([one.x for one in dataset.series])[windows.positions(0, horizon).ravel()]
    frame = pd.DataFrame(
        {
            "x": dataset.step.shown(x),
            "step": np.tile(np.arange(1, horizon + 1), len(windows)),
            "actual": actual,
            "prediction": evaluation.forecasts.ravel(),
        }
    )
    if dataset.id_name is not None:
        ids = [one.id for one in dataset.series]
        frame.insert(0, "id", pd.Categorical.from_codes(np.repeat(windows.which, horizon), ids))
    return frame[~np.isnan(actual)]
