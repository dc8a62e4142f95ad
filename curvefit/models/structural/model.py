"""A Bayesian average of structural models, on a series' values and on their logs.

Fitting draws the candidates toward those that suit the training series, so that in a panel a
short series learns from the others. Each forecast then weighs them by its own past's likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.distribution import LEVELS, Distribution
from curvefit.models.pasts import Scale, bridged, pasts_of
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.structural.components import DIMENSIONS, Filter, filter_of
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

FIRST_DRAWS, CANDIDATES, ROUNDS, STEP = 256, 64, 1, 0.08
TEACHING_SERIES = 100
TEMPERING = 0.4
SHORTEST_PAST, LONGEST_PAST, CYCLES = 128, 256, 8
RECENT = 0.95
MOST_FREEDOM = 6


@dataclass(frozen=True)
class Structural(Forecaster):
    """`candidates` is `(candidates, DIMENSIONS)`, and `logs` says which passes take logs."""

    kind = "structural"

    window: int
    horizon: int
    seasons: list[int]
    memory: int
    logs: list[bool]
    candidates: Floats

    @property
    def context(self) -> int:
        return self.memory

    @cached_property
    def filters(self) -> list[Filter]:
        rows = self.memory - 1
        return [filter_of(one, rows, self.horizon, self.seasons) for one in self.candidates]

    def forecast(self, windows: Windows) -> Floats:
        return self.distribution(windows).mean

    def distribution(self, windows: Windows) -> Distribution:
        width = self.memory + len(self.candidates) * self.horizon
        return Distribution.joined([self._distribution(one) for one in windows.chunks(width)])

    def refit(self, task: Task, monitor: Monitor) -> "Structural":
        """Population Monte Carlo: draw the candidates again by their weights, and stir them."""
        random = np.random.default_rng(0)
        windows = task.panel.at(task.train_rows).sample(TEACHING_SERIES)
        past = bridged(pasts_of(windows, self.memory), self.seasons)
        scales = [Scale(past, log) for log in self.logs]
        candidates = random.random((FIRST_DRAWS, DIMENSIONS))
        for _ in range(ROUNDS):
            filters = (filter_of(one, max(len(past) - 1, 1), 1, self.seasons) for one in candidates)
            evidence = [[_evidence(one, scale)[0] for scale in scales] for one in filters]
            shares = np.cumsum(_posterior(np.array(evidence)).sum(axis=1).mean(axis=1))
            chosen = np.searchsorted(shares, (np.arange(CANDIDATES) + 0.5) / CANDIDATES)
            stirred = candidates[chosen] + STEP * random.standard_normal((CANDIDATES, DIMENSIONS))
            candidates = 1 - np.abs(1 - np.abs(stirred))
        return replace(self, candidates=candidates)

    def _distribution(self, windows: Windows) -> Distribution:
        from scipy.special import stdtrit

        past = bridged(pasts_of(windows, self.memory), self.seasons)
        scales, rows = [Scale(past, log) for log in self.logs], np.sum(~np.isnan(past), axis=0) - 1
        recency = RECENT ** np.arange(len(past) - 1)
        shape = (len(self.filters), len(scales), self.horizon, len(windows))
        evidence, (steps, variances) = np.empty((*shape[:2], shape[3])), np.empty((2, *shape))
        for place, one in enumerate(self.filters):
            for index, scale in enumerate(scales):
                evidence[place, index], innovations = _evidence(one, scale)
                steps[place, index] = one.weights[:, : len(innovations)] @ innovations
                variance = recency @ innovations**2 / np.maximum(np.append(0, recency.cumsum())[rows], 1)
                variances[place, index] = one.variances[:, rows] * variance
        weights = _posterior(evidence)[:, :, None]
        scores = stdtrit(np.clip(rows, 2, MOST_FREEDOM), LEVELS[:, None, None])
        scores *= 0.9
        quantiles = np.zeros((len(LEVELS), *shape[2:]))
        for index, scale in enumerate(scales):
            share = weights[:, index].sum(axis=0)
            own = weights[:, index] / np.maximum(share, np.finfo(float).tiny)
            step = np.sum(own * steps[:, index], axis=0)
            spread = np.sqrt(np.sum(own * (variances[:, index] + (steps[:, index] - step) ** 2), 0))
            quantiles += share * scale.restored(scale.past[-1] + step + scores * spread)
        return Distribution(quantiles[len(LEVELS) // 2].T, quantiles.T)


def _evidence(candidate: Filter, scale: Scale) -> tuple[Floats, Floats]:
    """Each past's log likelihood, at its best variance, and its innovations `(rows, pasts)`."""
    from scipy.linalg import solve_triangular

    changes = scale.past[-2::-1] - scale.past[-1]
    seen, size = ~np.isnan(changes), len(changes)
    factor, rows = candidate.factor[:size, :size], seen.sum(axis=0)
    changes[~seen] = 0
    innovations = seen * solve_triangular(factor, changes, lower=True, check_finite=False)
    squares = np.sum(innovations**2, axis=0) + np.finfo(float).eps ** 2
    determinant = np.log(np.diag(factor)) @ seen
    return -rows * (np.log(squares) / 2 + np.log(scale.unit)) - determinant, innovations


def _posterior(evidence: Floats) -> Floats:
    """`(candidates, logs, pasts)`"""
    weights = np.exp(TEMPERING * (evidence - evidence.max(axis=(0, 1))))
    return weights / weights.sum(axis=(0, 1))


def fit_structural(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    seasons = [season for season in task.seasons if 2 * season <= LONGEST_PAST]
    memory = int(np.clip(CYCLES * max(seasons, default=1), SHORTEST_PAST, LONGEST_PAST))
    logs = [False, True] if settings.log is None else [settings.log]
    blank = Structural(task.window, task.horizon, seasons, memory, logs, np.empty(0))
    return Fitted(blank.refit(task, monitor), settings, training)


SPEC = ModelSpec(
    "structural",
    fit_structural,
    Structural,
    deferred("curvefit.export.structural:structural_forecast"),
    settings=frozenset({"log"}),
    prior=lambda task: 1.0,
)
