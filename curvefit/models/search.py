"""The models that `auto` tries, in order of cost, and what validation says of each."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.features.drift import drifts
from curvefit.data.task import Task
from curvefit.models.linear import fit_linear
from curvefit.models.naive import fit_last, fit_seasonal
from curvefit.models.protocol import Fitted
from curvefit.models.smoother import fit_smoother
from curvefit.models.validation import Validation
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

Fit = Callable[[Task, ModelConfig, TrainingConfig, Monitor], Fitted]

# Each model's fit, and the trust in it before validation. A model that learns its weights has to
# earn its trust: it gets a half from this many windows that do not overlap.
SIMPLE: dict[str, tuple[Fit, float | None]] = {
    "last": (fit_last, 0.02),
    "seasonal": (fit_seasonal, 0.02),
    "linear": (fit_linear, None),
    "smoother": (fit_smoother, 1.0),
}
HALF_TRUST_WINDOWS = 5
# With fewer, a network learns the training windows by heart and is not worth its start-up.
FEWEST_NETWORK_WINDOWS = 500
# From here on a training takes long, so one network is tried rather than several.
MANY_WINDOWS = 50_000
# An error below this share of `last`'s leaves a network nothing to add.
EXACT = 1e-3
# Seconds to start TensorFlow and compile a network, and to compile one more.
START_SECONDS, COMPILE_SECONDS = 10.0, 3.0


@dataclass(frozen=True)
class Trial:
    fitted: Fitted
    trust: float
    forecasts: Floats
    misses: Floats

    @property
    def error(self) -> float:
        return float(np.abs(self.misses).sum())


class Search:
    """Fits each candidate to the training rows.

    `yardsticks` are the naive models' errors, and `skipped` says why no network was tried.
    """

    def __init__(
        self, task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
    ) -> None:
        self.task, self.settings, self.training, self.monitor = task, settings, training, monitor
        self._deadline = time.monotonic() + (training.time_budget or math.inf)
        self._windows = len(task.training())
        self.validation = Validation(task)
        self.yardsticks = {name: self._simple_trial(name).error for name in ("last", "seasonal")}

        names = settings.members or self._usual_members()
        simple = [name for name in names if name in SIMPLE]
        networks = [name for name in names if name not in SIMPLE]
        self.trials = {name: self._simple_trial(name) for name in simple}
        self.skipped = self._reason_to_skip_networks() if simple and networks else None
        if networks and not self.skipped:
            self._try_networks(networks)

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _usual_members(self) -> tuple[str, ...]:
        if self.settings.vectors:
            # Vectors serve new ids, which validation never meets, and only networks read them.
            return ("dense",)
        seasonal = ("seasonal",) if 1 < self.task.season <= self.task.window else ()
        return ("last", *seasonal, "linear", "smoother", "dense")

    def _simple_trial(self, name: str) -> Trial:
        fit, trust = SIMPLE[name]
        fitted = fit(self.task, self.settings, self.training, self.monitor)
        return self._trial(fitted, trust or self._earned_trust())

    def _reason_to_skip_networks(self) -> str | None:
        if self.seconds_left() < START_SECONDS:
            return "the time budget is too short to start one"
        if self.settings.members:
            return None
        if not self.validation.evidence:
            return "there are no validation rows to judge one by"
        if min(one.error for one in self.trials.values()) <= EXACT * self.yardsticks["last"]:
            return "a simple model is already all but exact"
        if self._windows < FEWEST_NETWORK_WINDOWS:
            return f"the training windows are too few ({self._windows})"
        return None

    def _try_networks(self, names: list[str]) -> None:
        from curvefit.models.network import fit_network

        changes: dict[str, dict[str, str]] = {name: {"name": name} for name in names}
        if changes.pop("dense", None):
            changes |= {f"dense-{one}": {"name": "dense", "anchor": one} for one in self._anchors()}
        for done, (label, change) in enumerate(changes.items()):
            if done and self.seconds_left() < COMPILE_SECONDS:
                break
            share = max(self.seconds_left() - COMPILE_SECONDS, 1) / (len(changes) - done)
            budget = {"time_budget": share if self.training.time_budget else None}
            settings = self.settings.model_copy(update=change)
            training = self.training.model_copy(update=budget)
            fitted = fit_network(self.task, settings, training, self.monitor)
            self.trials[label] = self._trial(fitted, self._earned_trust() / math.sqrt(len(changes)))

    def _anchors(self) -> list[str]:
        """What each network corrects: a naive forecast, the window's mean, or nothing."""
        task, errors = self.task, self.yardsticks
        if self.settings.anchor or task.window == 1:
            return [self.settings.anchor or "none"]
        seasonal = 1 < task.season <= task.window / 1.5
        first = "season" if seasonal and errors["seasonal"] < errors["last"] else "last"
        if self._windows >= MANY_WINDOWS:
            return [first if drifts(task) or first == "season" else "none"]
        return [first, "mean"] if drifts(task) else [first, "mean", "none"]

    def _earned_trust(self) -> float:
        apart = max(self._windows, 1) / (self.task.window + self.task.horizon)
        return apart / (apart + HALF_TRUST_WINDOWS)

    def _trial(self, fitted: Fitted, trust: float) -> Trial:
        windows = self.validation.windows
        forecasts = fitted.model.forecast(windows) if len(windows) else np.empty((0, 1))
        return Trial(fitted, trust, forecasts, self.validation.misses(forecasts))
