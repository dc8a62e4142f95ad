"""A trained run's series, or new ones, continued past their end."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.notes import unknown_ids_note
from curvefit.data.series import Dataset
from curvefit.data.splits import split_rows
from curvefit.data.windows import Panel, Windows
from curvefit.errors import DataError, ModelError
from curvefit.forecasting.continuation import BACKTEST_ORIGINS, backtest
from curvefit.forecasting.prediction import Asked, Prediction
from curvefit.forecasting.preparation import named, require_room, with_inputs
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.storage import REFIT, load_calibration
from curvefit.forecasting.totals.dependence import ErrorPaths
from curvefit.forecasting.training.effects import TrainedEffects
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import load_model
from curvefit.progress import Monitor
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.scoring.intervals import Calibration, Movement
from curvefit.settings.schema import Config
from curvefit.text import listed

# A backtest costs a pass of the model for each horizon, so it stops after this many.
BACKTEST_HORIZONS = 100
# New data is unlike the run's when the intervals hold less than this share of what they should, of
# at least so many windows of its history.
UNLIKE_COVERAGE, UNLIKE_WINDOWS = 0.6, 20


def predict_trained(
    run: Run, config: Config, dataset: Dataset, is_new: bool, asked: Asked, monitor: Monitor
) -> Prediction:
    """`dataset` is the run's own, perhaps with another plan, unless it `is_new`."""
    record = run.record(TrainRecord)
    steps, folder = asked.steps, run.path / REFIT if record.refit else run.path
    if is_new:
        _check_history(dataset, record.window, monitor)
    require_room(len(dataset.series), steps, "--steps")
    model, effects = load_model(folder), TrainedEffects.load(folder, config)
    ids = [one.id for one in dataset.series]
    if unknown := model.unknown_ids(ids):
        monitor.note(unknown_ids_note(unknown, len(ids)))
    forecast, doubted = effects.continued(model, dataset, steps)
    _require_finite(forecast)

    seen = Panel(with_inputs(effects.forward(dataset), config).series)
    movement = Movement(seen, record.season, record.horizon)
    calibration, inflation = load_calibration(run)
    # The parts by series and step belong to the run's own series.
    factors = inflation.levels * (np.ones((1, 1)) if is_new else inflation.cells)
    if is_new and (own := _if_unlike(model, seen, movement, calibration, asked.level)):
        calibration, factors = own, np.ones((1, 1))
        monitor.note(
            f"{dataset.name} is unlike the run's data: the model errs far more on its history, so "
            "the intervals are widened to those errors. Training on it may do better."
        )
    test, rolled = _TestRows(run, record, config, steps), None
    if steps > record.horizon:
        held = f", and {listed(dataset.feature_names)} held" if dataset.feature_names else ""
        monitor.note(f"Past the horizon of {record.horizon}, forecasts are fed back in{held}.")
        rolled = test.calibration() if test.reach > record.horizon else None
    for note in (*doubted, calibration.warning(asked.level) or _warning(rolled, asked.level)):
        if note:
            monitor.note(note)

    scale = movement.before(seen.at(seen.lengths))
    scale = scale * factors[:, np.minimum(np.arange(steps), factors.shape[1] - 1)]

    def quantile(share: float) -> Floats:
        level = abs(2 * share - 100)
        widths = calibration.widths(level, steps) if level else np.zeros(steps)
        if rolled and level:
            later = rolled.widths(level, steps)[record.horizon :]
            widths[record.horizon :] = np.maximum(later, widths[record.horizon - 1])
        return effects.quantile(forecast, scale * widths, share, dataset)

    def errors() -> ErrorPaths:
        paths = test.paths(calibration.widths(asked.level, steps))
        # New series learn from the run's errors as from one other series'.
        return replace(paths, which=np.zeros_like(paths.which)) if is_new else paths

    return Prediction(dataset, asked, forecast, quantile, errors)


@dataclass(frozen=True)
class _TestRows:
    """The scored model, rolled over the run's own test rows for up to `steps`."""

    run: Run
    record: TrainRecord
    config: Config
    steps: int

    @cached_property
    def _dataset(self) -> Dataset:
        seen = TrainedEffects.load(self.run.path, self.config).forward(load_dataset(self.run))
        return with_inputs(seen, self.config)

    @cached_property
    def _windows(self) -> tuple[Windows, int]:
        panel, horizon = Panel(self._dataset.series), self.record.horizon
        first = split_rows(self._dataset, self.config.data).validation_end
        held_out = int((panel.lengths - first).max())
        reach = min(self.steps, max(held_out // 2, horizon), BACKTEST_HORIZONS * horizon)
        return panel.windows(first, panel.lengths, reach), reach

    @property
    def reach(self) -> int:
        return self._windows[1]

    @cached_property
    def _rolled(self) -> tuple[Windows, Floats, Floats]:
        """The origins, their errors and their movement."""
        known = len(self._dataset.known_names)
        starts, errors = backtest(load_model(self.run.path), *self._windows, known)
        movement = Movement(starts.panel, self.record.season, self.record.horizon)
        return starts, errors, movement.before(starts)

    def calibration(self) -> Calibration:
        return Calibration.of(*self._rolled)

    def paths(self, widths: Floats) -> ErrorPaths:
        if not len(windows := self._windows[0]):
            return ErrorPaths(windows.which, windows.origin, np.empty((0, self.reach)))
        starts, errors, movement = self._rolled
        spread = movement * widths[: self.reach]
        return ErrorPaths(
            starts.which, starts.origin, -errors / np.where(spread > 0, spread, np.nan)
        )


def _warning(calibration: Calibration | None, level: float) -> str | None:
    return calibration.warning(level) if calibration else None


def _require_finite(forecast: Floats) -> None:
    if not np.isfinite(forecast).all():
        step = int(np.argmin(np.isfinite(forecast).all(axis=0))) + 1
        raise ModelError(
            f"The forecast is not finite at step {step}. Ask for fewer --steps, or train with a "
            "longer --horizon; 'curvefit diagnose' checks the model."
        )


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


def _if_unlike(
    model: Forecaster, panel: Panel, movement: Movement, stored: Calibration, level: float
) -> Calibration | None:
    """The errors on the history of new data, where the stored ones clearly do not describe it."""
    most = min(BACKTEST_ORIGINS, model.most_windows or BACKTEST_ORIGINS)
    windows = panel.windows(model.window, panel.lengths, model.horizon).sample(most)
    if len(windows) < UNLIKE_WINDOWS:
        return None
    errors = model.forecast(windows) - windows.targets(model.horizon)
    own = Calibration.of(windows, errors, movement.before(windows))
    covered = np.sum(own.errors <= stored.widths(level, model.horizon))
    expected = np.sum(~np.isnan(own.errors)) * level / 100
    return own if covered < UNLIKE_COVERAGE * expected else None
