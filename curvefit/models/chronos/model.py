"""Chronos-2 as a Forecaster. It learns nothing from the data, so a run holds only its name."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Series
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.errors import ModelError
from curvefit.models.chronos.weights import chosen_weights, open_encoder, weights_folder
from curvefit.models.distribution import LEVELS, MEDIAN, Distribution
from curvefit.models.pasts import intermittent
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

# The cost is that of the values read. The context shrinks so that a backtest reads about this many.
BUDGET_VALUES = 10_000
SHORTEST_CONTEXT = 1024
# Scoring may read this many, but has no fewer windows than the floor.
SCORED_VALUES, FEWEST_SCORED = 100_000, 40
# The user's columns that it reads: each costs as much as the curve.
MOST_COLUMNS = 16
# Its prior weight in a blend, by the rows of the usual series, and by those of a lone one.
PRIOR, LONE_PRIOR = {100: 1.2, 1000: 2.5}, {100: 1.2, 300: 1.5, 600: 5.0}


@dataclass(frozen=True)
class Chronos(Forecaster):
    """`weights` is a revision on the hub, or a folder. It reads up to `memory` rows.

    Of the feature columns it reads the first `features`, and the next `known` ahead too, as it
    does a series' drivers. `usual_rows` is the past that the training series have for it to read.
    """

    kind = "chronos"

    window: int
    horizon: int
    weights: str
    features: int
    known: int
    memory: int
    usual_rows: int

    @property
    def context(self) -> int:
        return self.memory

    @property
    def most_windows(self) -> int:
        values = (self.usual_rows + self.horizon + 32) * (1 + self.features + self.known)
        return max(SCORED_VALUES // values, FEWEST_SCORED)

    def forecast(self, windows: Windows) -> Floats:
        return self.distribution(windows).mean

    def distribution(self, windows: Windows) -> Distribution:
        """The forecast is the median, but for intermittent counts, whose median is mostly 0."""
        encoder = open_encoder(weights_folder(self.weights, Monitor()))
        quantiles, done = np.empty((len(windows), self.horizon, len(LEVELS))), 0
        sparse = np.empty(len(windows), dtype=bool)
        for chunk in windows.chunks(self.memory * (1 + self.features + self.known)):
            places = zip(chunk.which, chunk.origin, strict=True)
            groups = [self._group(chunk.panel.series[one], origin) for one, origin in places]
            for place, found in encoder.quantiles(groups, self.horizon):
                quantiles[done + place] = np.sort(found)
                sparse[done + place] = intermittent(groups[place][0, : -self.horizon])
            done += len(chunk)
        mean = quantiles[..., MEDIAN].copy()
        mean[sparse] = np.trapezoid(np.maximum(quantiles[sparse], 0), LEVELS) / np.ptp(LEVELS)
        return Distribution(mean, quantiles)

    def refit(self, task: Task, monitor: Monitor) -> "Chronos":
        return self._affording(task, len(task.panel.series), monitor)

    def _affording(self, task: Task, windows: int, monitor: Monitor) -> "Chronos":
        """With the longest context at which so many windows stay within the budget."""
        sizes = open_encoder(weights_folder(self.weights, monitor)).sizes
        if self.horizon > (most := sizes["max_output_patches"] * sizes["output_patch_size"]):
            raise ModelError(f"chronos forecasts at most {most:,} steps. Lower --horizon.")
        driven = (one.drivers for one in task.panel.series if one.drivers is not None)
        drivers = max((one.shape[1] for one in driven), default=0)
        affordable = BUDGET_VALUES // (windows * (1 + self.features + self.known + drivers))
        memory = min(max(affordable, SHORTEST_CONTEXT, 4 * self.horizon), sizes["context_length"])
        usual = min(int(task.panel.lengths.mean()), memory)
        return replace(self, memory=memory, usual_rows=usual)

    def _group(self, series: Series, origin: int) -> Floats:
        """`(1 + columns, past + horizon)`, from the first value that was observed."""
        start = min(max(origin - self.memory, 0), max(origin - 1, 0))
        seen = series.observed[start : max(origin, 1)]
        start += int(np.argmax(seen)) if seen.any() else len(seen) - 1
        past = max(origin, 1) - start
        rows = np.minimum(np.arange(start, start + past + self.horizon), len(series) - 1)
        y = np.where(series.observed[rows] | ~seen.any(), series.y[rows], np.nan)
        group = np.vstack([y, series.features[rows, : self.features + self.known].T])
        if series.drivers is not None:
            group = np.vstack([group, series.drivers[rows].T])[: 1 + MOST_COLUMNS]
        group[: 1 + self.features, past:] = np.nan
        return group


def fit_chronos(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    columns = task.panel.series[0].features.shape[1]
    features, known = columns - task.known, task.known - task.calendar
    if features + known > MOST_COLUMNS:
        raise ModelError(
            f"chronos reads at most {MOST_COLUMNS} other columns, and there are "
            f"{features + known}. Give fewer with --feature and --known."
        )
    blank = Chronos(task.window, task.horizon, chosen_weights(), features, known, 0, 0)
    windows = len(task.validation() if task.origins is None else task.origins)
    return Fitted(blank._affording(task, max(windows, 1), monitor), settings, training)


def _prior(task: Task) -> float:
    """It is one good model among several for a short series, and the best for a long one. Where
    that stands alone, a rival's lead at its few origins is mostly luck."""
    knots = LONE_PRIOR if len(task.train_rows) == 1 else PRIOR
    return float(np.interp(np.median(task.train_rows), list(knots), list(knots.values())))


SPEC = ModelSpec(
    "chronos",
    fit_chronos,
    Chronos,
    export="its weights are not part of the run",
    inputs=frozenset({"features", "known"}),
    fetch=lambda monitor: weights_folder(chosen_weights(), monitor),
    refits=True,
    prior=_prior,
)
