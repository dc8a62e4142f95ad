"""The members that `auto` tries, the cheap ones first, each run once at every origin."""

import math
import time
from dataclasses import dataclass

import numpy as np

from curvefit.data.task import Task
from curvefit.errors import ModelError
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import Fitted
from curvefit.models.spec import ModelSpec
from curvefit.models.validation import backtest_windows
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

# With fewer, a network learns the training windows by heart and is not worth its start-up.
FEWEST_NETWORK_WINDOWS = 500
# A few rolling origins cannot show a small gain, so a network must be all but sure to bring one.
FEWEST_WINDOWS_AT_ORIGINS = 100_000
# A forecast of more series comes in parts, and each would pay for a network of its own.
MOST_SERIES_AT_ORIGINS = 500
# An error below this share of the targets' own spread leaves a network nothing to add.
EXACT = 1e-4
# Seconds to start TensorFlow and compile a network, and to compile one more.
START_SECONDS, COMPILE_SECONDS = 10.0, 3.0
# For a member that was asked for by name, and would not have been tried.
NAMED_PRIOR = 0.5
WITHOUT_PRETRAINED = "Going on without the pretrained model."


@dataclass(frozen=True)
class Trial:
    spec: ModelSpec
    fitted: Fitted
    prior: float
    forecast: Distribution


class Search:
    """Fits each of the `specs` to the training rows, and forecasts the backtest's `windows`.

    `skipped` says why no network was tried.
    """

    def __init__(
        self,
        specs: list[ModelSpec],
        task: Task,
        settings: ModelConfig,
        training: TrainingConfig,
        monitor: Monitor,
    ) -> None:
        self.task, self.settings, self.training, self.monitor = task, settings, training, monitor
        self._deadline = time.monotonic() + (training.time_budget or math.inf)
        self.trials: dict[str, Trial] = {}

        simple = [spec for spec in specs if not spec.tensorflow]
        fits = {spec: fitted for spec in simple if (fitted := self._fit(spec))}
        self.windows = backtest_windows(task, [one.model.most_windows for one in fits.values()])
        for done, (spec, fitted) in enumerate(fits.items()):
            monitor.advance("Trying models", done, len(fits), spec.name)
            self.trials[spec.name] = self._trial(spec, fitted)
        if fits:
            monitor.advance("Trying models", len(fits), len(fits))

        networks = [spec for spec in specs if spec.tensorflow]
        self.skipped = self._reason_to_skip_networks() if fits and networks else None
        if networks and not self.skipped:
            self._try_networks(networks)

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _fit(self, spec: ModelSpec) -> Fitted | None:
        """A blend goes on without a pretrained member that it cannot have."""
        try:
            return spec.fit(self.task, self.settings, self.training, self.monitor)
        except ModelError as error:
            if not spec.pretrained or self.settings.members == (spec.name,):
                raise
            self.monitor.note(f"{WITHOUT_PRETRAINED} {error}")
            return None

    def _reason_to_skip_networks(self) -> str | None:
        if self._seconds_left() < START_SECONDS:
            return "the time budget is too short to start one"
        if self.settings.members:
            return None
        if self.task.origins is not None:
            if any(one.spec.pretrained for one in self.trials.values()):
                return "the pretrained model takes its place"
            if len(self.task.panel.series) > MOST_SERIES_AT_ORIGINS:
                return "the series are too many"
        targets = self.windows.targets(self.task.horizon)
        if not (scored := ~np.isnan(targets)).any():
            return "there are no validation rows to judge one by"
        moves = np.abs(targets - self.windows.values(1))[scored]
        errors = (np.abs(one.forecast.mean - targets)[scored] for one in self.trials.values())
        if any(error.max() <= EXACT * moves.max() for error in errors):
            return "a simple model is already all but exact"
        fewest = FEWEST_NETWORK_WINDOWS if self.task.origins is None else FEWEST_WINDOWS_AT_ORIGINS
        if (windows := len(self.task.training())) < fewest:
            return f"the training windows are too few ({windows:,})"
        return None

    def _try_networks(self, specs: list[ModelSpec]) -> None:
        variants = [
            (spec, label, settings)
            for spec in specs
            for label, settings in spec.tried_as(self.task, self.settings).items()
        ]
        for done, (spec, label, settings) in enumerate(variants):
            if done and self._seconds_left() < COMPILE_SECONDS:
                break
            share = max(self._seconds_left() - COMPILE_SECONDS, 1) / (len(variants) - done)
            budget = {"time_budget": share if self.training.time_budget else None}
            training = self.training.model_copy(update=budget)
            fitted = spec.fit(self.task, settings, training, self.monitor)
            self.trials[label] = self._trial(spec, fitted, 1 / math.sqrt(len(variants)))

    def _trial(self, spec: ModelSpec, fitted: Fitted, share: float = 1.0) -> Trial:
        model, windows = fitted.model, self.windows
        if not len(windows):
            forecast = Distribution(np.empty((0, self.task.horizon)))
        elif self.task.origins is None:
            forecast = Distribution(model.forecast(windows))
        else:
            forecast = model.distribution(windows)
        return Trial(spec, fitted, share * (spec.prior(self.task) or NAMED_PRIOR), forecast)
