"""A fitted model on the test rows: its scores, its intervals, its peaks and its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats
from curvefit.data.windows import Windows
from curvefit.forecasting.drawing import Track
from curvefit.forecasting.evaluation import Evaluation, Kept, Scorer, latest_apart
from curvefit.forecasting.preparation import Prepared
from curvefit.forecasting.training.effects import Chained, TrainedEffects
from curvefit.forecasting.training.intervals import RecentErrors, RollingWidths, validation_errors
from curvefit.models.protocol import Fitted
from curvefit.progress import Monitor
from curvefit.scoring.inflation import Inflation, independent_errors, pooled_errors
from curvefit.scoring.intervals import Calibration, Movement
from curvefit.scoring.metrics import unit_of
from curvefit.scoring.peaks import peak_pairs

# The peaks of this many series settle the slope.
PEAK_SERIES = 500


@dataclass(frozen=True)
class Tested:
    """`calibration` and `inflation` are for the forecasts past the end.

    `evidence` is what the scored values are worth in independent errors.
    """

    scorer: Scorer
    kept: Kept
    evaluation: Evaluation
    calibration: Calibration
    inflation: Inflation
    evidence: float


def score_on_test_rows(
    fitted: Fitted,
    effects: TrainedEffects,
    prepared: Prepared,
    seen: Prepared,
    monitor: Monitor,
    most_windows: int | None,
) -> Tested:
    """`seen` is `prepared` as the model sees it. The scores are against the untouched values."""
    task, level = prepared.task, prepared.config.training.level
    movement = Movement(seen.panel, task.season, task.horizon)
    calibration = validation_errors(fitted, seen, movement, monitor)

    most = min(filter(None, (most_windows, fitted.model.most_windows)), default=None)
    scorer = Scorer(_affordable(prepared, most, monitor), task.season)
    model = Chained(fitted.model, effects, prepared.dataset, seen.panel)
    kept = scorer.keep(model)
    recent = RecentErrors.of(kept, movement)
    widths = RollingWidths(scorer, recent, calibration.widths(level, task.horizon), level)

    def bounds(windows: Windows, forecast: Floats) -> tuple[Floats, Floats]:
        width = movement.before(windows) * widths.at(windows)
        below, above = (
            effects.reach(forecast, width, 50 + side * level / 2, prepared.dataset, windows)
            for side in (-1, 1)
        )
        return effects.limited(forecast - below), effects.limited(forecast + above)

    evaluation = scorer.evaluate(model, kept, bounds)
    # The test rows have been scored, so they may now sharpen the intervals past the end.
    calibration += recent.calibration
    lengths, sample = prepared.panel.lengths, recent.windows
    inflation = recent.inflation(calibration.widths(level, task.horizon), level, lengths)
    scored = ~np.isnan(sample.targets(task.horizon))
    evidence = pooled_errors(independent_errors(sample.which, sample.origin, scored, len(lengths)))
    if warning := calibration.warning(level):
        monitor.note(warning)
    if len(kept.windows) < len(scorer.windows):
        monitor.note(
            f"predictions.csv holds a sample of {len(kept.windows):,} test windows, as it "
            f"would be huge. The scores cover all {len(scorer.windows):,}."
        )
    return Tested(scorer, kept, evaluation, calibration, inflation, evidence)


def peaks(prepared: Prepared, track: Track) -> tuple[Floats, Floats]:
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
        elif pair.size:
            unit = unit_of(np.nanmax(np.abs(actual)))
            pairs.append((pair - pair[0].mean()) / unit / np.nanstd(actual / unit))
    true, predicted = np.concatenate(pairs, axis=1)
    return true, predicted


def prediction_rows(prepared: Prepared, kept: Kept) -> pd.DataFrame:
    dataset, windows, horizon = prepared.dataset, kept.windows, prepared.task.horizon
    actual = windows.targets(horizon).ravel()
    x = np.concatenate([one.x for one in dataset.series])[windows.positions(0, horizon).ravel()]
    frame = pd.DataFrame(
        {
            "x": dataset.step.shown(x),
            "step": np.tile(np.arange(1, horizon + 1), len(windows)),
            "actual": actual,
            "prediction": kept.forecasts.ravel(),
        }
    )
    if dataset.id_name is not None:
        ids = [one.id for one in dataset.series]
        frame.insert(0, "id", pd.Categorical.from_codes(np.repeat(windows.which, horizon), ids))
    return frame[~np.isnan(actual)]


def _affordable(prepared: Prepared, most: int | None, monitor: Monitor) -> Windows:
    every = prepared.test_windows()
    if most is None or len(every) <= most:
        return every
    windows = latest_apart(every, prepared.task.horizon, most)
    monitor.note(
        f"Scored on {len(windows):,} of the {len(every):,} test windows, the latest that do not "
        "overlap, as a pretrained model is too slow for all."
    )
    return windows
