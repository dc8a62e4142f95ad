"""Continue a run's series, or new ones, past their end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats
from curvefit.data.ingest.future import future_inputs
from curvefit.data.ingest.notes import unknown_ids_note
from curvefit.data.ingest.opening import open_table
from curvefit.data.series import Dataset
from curvefit.data.splits import split_rows
from curvefit.data.windows import Panel
from curvefit.errors import ConfigError, DataError, ModelError, RunError
from curvefit.forecasting.continuation import BACKTEST_ORIGINS, backtest, extended, roll
from curvefit.forecasting.new_data import data_like, reading_like
from curvefit.forecasting.preparation import named, require_room, with_inputs
from curvefit.forecasting.results import CompareRecord, TrainRecord
from curvefit.forecasting.storage import REFIT, load_calibration, load_config
from curvefit.models.protocol import Predictor
from curvefit.models.registry import load_model
from curvefit.progress import Monitor
from curvefit.runs.catalogue import open_run
from curvefit.runs.datasets import SERIES, load_dataset
from curvefit.runs.folder import Run
from curvefit.scoring.intervals import Calibration, Movement, bounds
from curvefit.settings.merge import FILE_KEYS
from curvefit.settings.schema import Config
from curvefit.text import counted, listed

# A backtest costs a pass of the model for each horizon, so it stops after this many.
BACKTEST_HORIZONS = 100
# New data is unlike the run's when the intervals hold less than this share of what they should, of
# at least so many windows of its history.
UNLIKE_COVERAGE, UNLIKE_WINDOWS = 0.6, 20


@dataclass(frozen=True)
class Request:
    """What to predict. `flags` say how to read `data` and `future`."""

    data: object | None = None
    steps: int | None = None
    level: float | None = None
    future: object | None = None
    at: Sequence[Any] = ()
    flags: Mapping[str, Any] = field(default_factory=dict)


def predict(
    run: str | PathLike[str] | None = None,
    data: object | None = None,
    *,
    steps: int | None = None,
    level: float | None = None,
    future: object | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """The columns `x, prediction, lower, upper`, with `id` first where there are many series.

    `data` is continued in place of the run's own; for a formula, it holds the new x. `future`
    holds the inputs that are known ahead. `settings` say how to read both, such as `y="sales"`.
    """
    request = Request(data, steps, level, future, flags=settings)
    return predict_run(open_run(run), request, Monitor())


def predict_run(run: Run, request: Request, monitor: Monitor) -> pd.DataFrame:
    if request.steps is not None and (request.steps < 1 or not isinstance(request.steps, Integral)):
        raise ConfigError(f"--steps is a whole number from 1, not {request.steps}.")
    if request.level is not None and not 1 < request.level < 100:
        raise ConfigError(
            f"--level is a percentage between 1 and 100, such as 90, not {request.level}."
        )
    reads = request.data is not None or request.future is not None
    if stray := [name for name in request.flags if not (reads and name in FILE_KEYS)]:
        raise ConfigError(
            f"--{stray[0]} has no effect here. A run keeps its settings: predict takes --steps, "
            "--level, and the flags that say how to read --data or --future."
        )
    kind = run.manifest.kind
    if kind == "compare":
        example = run.path / run.record(CompareRecord).results[0].runs[0]
        raise RunError(f"{run.path} is a comparison. Name one of its trainings, such as {example}")
    if kind == "fit":
        from curvefit.formula.stored import predict_fit

        return predict_fit(
            run, request.data, request.at, request.steps, request.level, request.flags, monitor
        )
    if request.at:
        raise ConfigError("--at evaluates a formula. A trained model goes on by --steps instead.")
    return _forecast(run, request, monitor)


def require_not_input(output: Path, run: Run, *inputs: str | None) -> None:
    source = load_config(run).data.source if run.manifest.kind == "train" else None
    if output.resolve() in {Path(one).resolve() for one in (source, *inputs) if one}:
        raise ConfigError(f"-o {output} would overwrite the data. Name another file.")


def _forecast(run: Run, request: Request, monitor: Monitor) -> pd.DataFrame:
    record, config = run.record(TrainRecord), load_config(run)
    steps, level = request.steps or record.horizon, request.level or record.level
    if request.data is None:
        dataset = load_dataset(run)
    else:
        dataset = data_like(run, request.data, request.flags)
        _check_history(dataset, record.window, monitor)
    require_room(len(dataset.series), steps, "--steps")
    longer = extended(dataset, steps, _known(run, dataset, request, steps))

    model = load_model(run.path / REFIT if record.refit else run.path)
    ids = [one.id for one in dataset.series]
    if unknown := model.unknown_ids(ids):
        monitor.note(unknown_ids_note(unknown, len(ids)))
    forecast = roll(model, with_inputs(longer, config).series, steps)
    if not np.isfinite(forecast).all():
        step = int(np.argmin(np.isfinite(forecast).all(axis=0))) + 1
        raise ModelError(
            f"The forecast is not finite at step {step}. Ask for fewer --steps, or train with a "
            "longer --horizon; 'curvefit diagnose' checks the model."
        )

    panel = Panel(with_inputs(dataset, config).series)
    movement = Movement(panel, record.season, record.horizon)
    calibration = load_calibration(run)
    if request.data is not None and (own := _if_unlike(model, panel, movement, calibration, level)):
        calibration = own
        monitor.note(
            f"{dataset.name} is unlike the run's data: the model errs far more on its history, so "
            "the intervals are widened to those errors. Training on it may do better."
        )
    widths, warning = calibration.widths(level, steps), calibration.warning(level)
    if steps > record.horizon:
        held = f", and {listed(dataset.feature_names)} held" if dataset.feature_names else ""
        monitor.note(f"Past the horizon of {record.horizon}, forecasts are fed back in{held}.")
        if rolled := _rolled_calibration(run, record, config, steps):
            later = rolled.widths(level, steps)[record.horizon :]
            widths[record.horizon :] = np.maximum(later, widths[record.horizon - 1])
            warning = warning or rolled.warning(level)
    if warning:
        monitor.note(warning)
    lower, upper = bounds(panel, forecast, movement.before(panel.at(panel.lengths)) * widths)

    frame = pd.DataFrame(
        {
            "x": dataset.step.shown(np.concatenate([one.x[-steps:] for one in longer.series])),
            "prediction": forecast.ravel(),
            "lower": lower.ravel(),
            "upper": upper.ravel(),
        }
    )
    if dataset.id_name is not None:
        frame.insert(0, "id", np.repeat(ids, steps))
    return frame


def _check_history(dataset: Dataset, window: int, monitor: Monitor) -> None:
    for note in dataset.notes:
        monitor.note(note)
    short = np.array([len(one) < window for one in dataset.series])
    if short.any() and dataset.id_name is None:
        raise DataError(
            f"{dataset.name} has {len(dataset.series[0])} rows, but the run's window needs "
            f"{window}. Give a longer history, or train with a shorter --window."
        )
    if short.any():
        monitor.note(f"Shorter than the window of {window}, so padded: {named(dataset, short)}.")


def _known(run: Run, dataset: Dataset, request: Request, steps: int) -> list[Floats]:
    """The inputs that are known ahead, from `future` or else from the data file's last rows."""
    names, reading = dataset.known_names, reading_like(run, request.flags)
    if request.future is not None:
        if not names:
            raise ConfigError("This run has no --known inputs, so leave --future out.")
        return future_inputs(open_table(request.future, reading), dataset, names, steps)
    if not names:
        return []
    missing = (
        f"The run needs {listed(names)} for the next {counted(steps, 'step')}. "
        f"Give that with --future FILE, beside its {dataset.x_name}."
    )
    source = reading.source if request.data is None else request.data
    if isinstance(source, str) and (source == SERIES or not Path(source).is_file()):
        raise DataError(missing)
    try:
        return future_inputs(open_table(source, reading), dataset, names, steps)
    except DataError as error:
        raise DataError(f"{missing}\n{error}") from error


def _if_unlike(
    model: Predictor, panel: Panel, movement: Movement, stored: Calibration, level: float
) -> Calibration | None:
    """The errors on the history of new data, where the stored ones clearly do not describe it."""
    windows = panel.windows(model.window, panel.lengths, model.horizon).sample(BACKTEST_ORIGINS)
    if len(windows) < UNLIKE_WINDOWS:
        return None
    misses = model.forecast(windows) - windows.targets(model.horizon)
    own = Calibration.of(windows, misses, movement.before(windows))
    covered = np.sum(own.errors <= stored.widths(level, model.horizon))
    expected = np.sum(~np.isnan(own.errors)) * level / 100
    return own if covered < UNLIKE_COVERAGE * expected else None


def _rolled_calibration(
    run: Run, record: TrainRecord, config: Config, steps: int
) -> Calibration | None:
    """The errors of the scored model, rolled over the test rows. None where those are too few."""
    dataset = with_inputs(load_dataset(run), config)
    panel, split = Panel(dataset.series), split_rows(dataset, config.data)
    held_out = int((panel.lengths - split.validation_end).max())
    steps = min(steps, held_out // 2, BACKTEST_HORIZONS * record.horizon)
    if steps <= record.horizon:
        return None
    windows = panel.windows(split.validation_end, panel.lengths, steps)
    starts, misses = backtest(load_model(run.path), windows, steps, len(dataset.known_names))
    movement = Movement(panel, record.season, record.horizon).before(starts)
    return Calibration.of(starts, misses, movement)
