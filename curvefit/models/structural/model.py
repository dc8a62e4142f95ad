"""A Bayesian average of structural models, on a series' values and on their logs.

Fitting draws the candidates toward those that suit the training series, so that in a panel a
short series learns from the others. Each forecast then weighs them by its own past's likelihood.
"""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.distribution import LEVELS, MEDIAN, Distribution
from curvefit.models.pasts import PastScale, bridged, pasts_of
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.storage import save_parts
from curvefit.models.structural.components import DIMENSIONS, Filter, filter_of
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

# Candidates are drawn from the whole cube, and then again by their weights, stirred this much.
FIRST_DRAWS, CANDIDATES, STIRRING = 256, 64, 0.12
# That is repeated until the usual series spreads its weight over this many.
MOST_ROUNDS, ENOUGH_CANDIDATES = 4, 8
TEACHING_SERIES = 100
# A refit keeps the candidates until this share of the past that they were drawn by is new.
NEWS = 0.25
# No candidate is the truth, so likelihoods count to this power, which keeps the average broad.
TEMPERING = 0.4
# The past that is read: this many seasons, within these rows. The cost grows as its square.
CYCLES, SHORTEST_PAST, LONGEST_PAST = 8, 128, 256
# In the variance, each row's innovation counts this much against the next one's.
RECENCY = 0.95
# Errors follow Student's t with at most these degrees of freedom, scaled by this factor. That gives
# their 90% interval the width of a normal one.
MOST_FREEDOM, T_SCALE = 6, 0.85


@dataclass(frozen=True)
class Structural(Forecaster):
    """`candidates` is `(candidates, DIMENSIONS)`, and `logs` says which passes take logs.

    `taught` is the mean length of the series by which the candidates were drawn.
    """

    kind = "structural"

    window: int
    horizon: int
    seasons: list[int]
    memory: int
    logs: list[bool]
    candidates: Floats
    taught: float = 0.0

    @property
    def context(self) -> int:
        return self.memory

    @cached_property
    def filters(self) -> list[Filter]:
        rows = self.memory - 1
        return [filter_of(one, rows, self.horizon, self.seasons) for one in self.candidates]

    def forecast(self, windows: Windows) -> Floats:
        return self._quantiles(windows, LEVELS[[MEDIAN]])[..., 0]

    def distribution(self, windows: Windows) -> Distribution:
        quantiles = self._quantiles(windows, LEVELS)
        return Distribution(quantiles[..., MEDIAN], quantiles)

    def refit(self, task: Task, monitor: Monitor) -> "Structural":
        length = float(task.train_rows.mean())
        if 0 <= length - self.taught < NEWS * min(self.taught, self.memory):
            return self
        random = np.random.default_rng(0)
        windows = task.panel.at(task.train_rows).sample(TEACHING_SERIES)
        past = bridged(pasts_of(windows, self.memory), self.seasons)
        changes = [_Changes(PastScale(past, log)) for log in self.logs]
        draws = random.random((FIRST_DRAWS, DIMENSIONS))
        for _ in range(MOST_ROUNDS):
            filters = (filter_of(one, max(len(past) - 1, 1), 1, self.seasons) for one in draws)
            evidence = np.array([[own.evidence(one)[0] for own in changes] for one in filters])
            weights = _posterior(evidence).sum(axis=1)
            shares = np.cumsum(weights.mean(axis=1))
            chosen = np.searchsorted(shares, (np.arange(CANDIDATES) + 0.5) / CANDIDATES)
            # The first copy of each stays as it is, so that no good candidate is lost.
            copies = np.diff(chosen, prepend=-1)[:, None] == 0
            stirred = draws[chosen] + copies * random.normal(0, STIRRING, (CANDIDATES, DIMENSIONS))
            draws = 1 - np.abs(1 - np.abs(stirred))
            if np.median(1 / np.sum(weights**2, axis=0)) >= ENOUGH_CANDIDATES:
                break
        return replace(self, candidates=draws, taught=length)

    def save(self, folder: Path) -> None:
        save_parts(folder, self.kind, **asdict(self))

    def _quantiles(self, windows: Windows, levels: Floats) -> Floats:
        """`(windows, horizon, levels)`"""
        chunks = windows.chunks(self.memory + len(self.candidates) * self.horizon)
        pasts = (bridged(pasts_of(one, self.memory), self.seasons) for one in chunks)
        nothing = np.empty((0, self.horizon, len(levels)))
        return np.concatenate([nothing, *(self._averaged(past, levels).T for past in pasts)])

    def _averaged(self, past: Floats, levels: Floats) -> Floats:
        """The candidates' forecasts are mixed on each scale, and then the scales' quantiles."""
        from scipy.special import stdtrit

        scales = [PastScale(past, log) for log in self.logs]
        rows = np.sum(~np.isnan(past), axis=0) - 1
        recency = RECENCY ** np.arange(len(past) - 1)
        counted = np.maximum(np.append(0, recency.cumsum())[rows], 1)
        evidence = np.empty((len(self.filters), len(scales), len(rows)))
        steps, variances = np.empty((2, *evidence.shape[:2], self.horizon, len(rows)))
        changes = enumerate(map(_Changes, scales))
        for (index, own), (place, one) in product(changes, enumerate(self.filters)):
            evidence[place, index], innovations = own.evidence(one)
            steps[place, index] = one.weights[:, : len(innovations)] @ innovations
            variances[place, index] = one.variances[:, rows] * (recency @ innovations**2 / counted)

        weights = _posterior(evidence)[:, :, None]
        scores = T_SCALE * stdtrit(np.clip(rows, 2, MOST_FREEDOM), levels[:, None, None])
        quantiles = np.zeros((len(levels), self.horizon, len(rows)))
        for index, scale in enumerate(scales):
            share = weights[:, index].sum(axis=0)
            mix = weights[:, index] / np.maximum(share, np.finfo(float).tiny)
            step = np.sum(mix * steps[:, index], axis=0)
            spread = np.sqrt(np.sum(mix * (variances[:, index] + (steps[:, index] - step) ** 2), 0))
            quantiles += share * scale.restored(scale.past[-1] + step + scores * spread)
        return quantiles


class _Changes:
    """A scale's pasts as every candidate reads them: from the last value, and newest first."""

    def __init__(self, scale: PastScale) -> None:
        changes = scale.past[-2::-1] - scale.past[-1]
        self._values, self._seen = np.nan_to_num(changes), 1.0 - np.isnan(changes)
        self._rows, self._log_unit = self._seen.sum(axis=0), np.log(scale.unit)

    def evidence(self, candidate: Filter) -> tuple[Floats, Floats]:
        """Each past's log likelihood, at its best variance, and its innovations `(rows, pasts)`."""
        from scipy.linalg.blas import dtrsm

        size = len(self._values)
        factor = candidate.factor[:size, :size]
        # The transposed system is in Fortran's order already, and solves in half the time.
        innovations = dtrsm(1.0, factor, self._values.T, side=1, lower=1, trans_a=1).T
        innovations *= self._seen
        squares = np.einsum("rp,rp->p", innovations, innovations) + np.finfo(float).eps ** 2
        determinant = np.log(np.diag(factor)) @ self._seen
        return -self._rows * (np.log(squares) / 2 + self._log_unit) - determinant, innovations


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


def _prior(task: Task) -> float:
    """Less where it would read only a small part of the past, and none far beyond that past."""
    if task.horizon > 4 * LONGEST_PAST:
        return 0.0
    return 1.0 if np.median(task.train_rows) <= 2 * LONGEST_PAST else 0.3


SPEC = ModelSpec(
    "structural",
    fit_structural,
    Structural,
    deferred("curvefit.export.structural:structural_forecast"),
    settings=frozenset({"log"}),
    prior=_prior,
)
