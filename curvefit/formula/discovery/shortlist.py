"""From all that the search met to a few formulas, one of them recommended."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import Candidate, Sample, front
from curvefit.formula.discovery.rounding import loosened, simplified
from curvefit.formula.discovery.search import Pool
from curvefit.formula.discovery.shapes import Shape
from curvefit.formula.discovery.writing import readable

# More rows than these slow the search and tell it little. The finalists see more.
SEARCH_ROWS, FINAL_ROWS = 300, 4000
# With fewer rows than this, none can be spared, and each is held out in turn from the constants.
LEAST_TO_HOLD_OUT, HELD_OUT_SHARE = 40, 0.2
FINALISTS, SIMPLIFIED_AGAIN, SIMPLER = 40, 6, 4
# A longer formula is listed if it has at most this share of the error. One that is longer than
# the recommended must also describe the data within this many nats of it.
GAIN, PLAUSIBLE = 0.98, 10.0
# Points on lines between the rows, at which a formula must be defined.
PROBES = 4000


@dataclass(frozen=True)
class Division:
    """Row numbers. `held_out` is empty where the rows are too few."""

    searched: Ints
    held_out: Ints

    @property
    def every(self) -> Ints:
        return np.concatenate([self.searched, self.held_out])

    def without(self, rows: Ints) -> "Division":
        return Division(*(one[~np.isin(one, rows)] for one in (self.searched, self.held_out)))


@dataclass(frozen=True)
class Entry:
    """`error` is the root mean square on rows that its constants were not fitted to."""

    candidate: Candidate
    error: float

    @property
    def shape(self) -> Shape:
        return readable(self.candidate.shape)

    @property
    def size(self) -> int:
        return shapes.size(self.candidate.shape)


def divide(sample: Sample, rng: np.random.Generator) -> Division:
    """The search keeps each column's two ends, so that it sees the whole of every range."""
    rows = len(sample.y)
    ends = np.unique([sample.x.argmin(axis=1), sample.x.argmax(axis=1)])
    order = rng.choice(rows, min(rows, FINAL_ROWS), replace=False)
    order = np.concatenate([ends, order[~np.isin(order, ends)]])
    kept = min(round(rows * (1 - HELD_OUT_SHARE)), SEARCH_ROWS)
    kept = rows if rows < LEAST_TO_HOLD_OUT else kept
    return Division(order[:kept], order[kept:])


@np.errstate(all="ignore")
def finalists(pool: Pool, sample: Sample) -> list[Candidate]:
    """The best shapes, and the best of each size, fitted again to `sample`, best first."""
    met = sorted(pool.found.values(), key=lambda one: (one.score, one.key))
    chosen = dict.fromkeys([*met[:FINALISTS], *front(met)])
    refitted = [sample.with_best_noise(sample.fitted(one.shape, one.noise)) for one in chosen]
    refitted.sort(key=lambda one: one.score)
    # More rows may show that an exponent is a plain number after all, or that it is not.
    for one in refitted[:SIMPLIFIED_AGAIN]:
        freed = sample.fitted(loosened(one.shape, sample, spread=False), one.noise)
        refitted += [simplified(shape, one.noise, sample) for shape in (one.shape, freed.shape)]
    return presentable(refitted, sample)


def presentable(candidates: Iterable[Candidate], sample: Sample) -> list[Candidate]:
    """Those within the user's limits and without a pole, each formula once, best first."""
    probes, distinct = between_rows(sample.x), dict[str, Candidate]()
    for one in sorted(candidates, key=lambda one: one.score):
        name = shapes.key(shape := readable(one.shape))
        if name not in distinct and sample.admits(one) and is_smooth(shape, probes):
            distinct[name] = one
    return list(distinct.values())


def between_rows(x: Floats) -> Floats:
    """The rows, then points on lines between them, where the columns' combinations are possible."""
    rng = np.random.default_rng(0)
    one, other = x[:, rng.integers(x.shape[1], size=(2, PROBES))].transpose(1, 0, 2)
    return np.hstack([x, one + rng.random(PROBES) * (other - one)])


def is_smooth(shape: Shape, probes: Floats) -> bool:
    """Whether it has neither a pole nor a hole there. A near miss of a pole shows as a spike."""
    curve = shapes.values(shape, probes)
    rows = curve[:-PROBES]
    spike = np.abs(curve - rows.mean()).max() > 5 * np.ptp(rows) + 1e-9 * np.abs(rows).max()
    return bool(np.isfinite(curve).all()) and not spike and not shapes.has_pole(shape, probes)


@np.errstate(all="ignore")
def shortlist(
    ranked: list[Candidate], choice: Candidate, sample: Sample, division: Division
) -> tuple[list[Entry], Entry]:
    """From simple to accurate, and the one that is recommended: `choice`, unless that does no
    better than a constant on the held-out rows."""
    # Errors compare only under one model of the noise. A constant is the plain mean.
    every = sample.rows(division.every)
    alike = (
        every.fitted(one.shape, choice.noise if one.shape[-1].factors else 0) for one in ranked
    )
    listed = front(presentable(alike, every))
    others = [Entry(one, _held_out_error(one, sample, division)) for one in listed]
    best = Entry(choice, _held_out_error(choice, sample, division))
    if not others[0].candidate.shape[-1].factors and not best.error < others[0].error:
        best = others[0]
    simpler: list[Entry] = []
    for one in others:
        if one.size < best.size and (not simpler or one.error < GAIN * simpler[-1].error):
            simpler.append(one)
    shown = np.linspace(0, len(simpler) - 1, min(len(simpler), SIMPLER)).round().astype(int)
    longer = [
        one
        for one in sorted(others, key=lambda one: one.candidate.score)
        if one.size > best.size
        and one.error < GAIN * best.error
        and one.candidate.score < best.candidate.score + PLAUSIBLE
    ]
    return [*(simpler[at] for at in shown), best, *longer[:1]], best


def _held_out_error(candidate: Candidate, sample: Sample, division: Division) -> float:
    rows = division.searched
    folds = [(rows, division.held_out)]
    if not len(division.held_out):
        folds = [(np.delete(rows, at), rows[[at]]) for at in range(len(rows))]
    errors = []
    for seen, unseen in folds:
        shape = sample.rows(seen).fitted(readable(candidate.shape), candidate.noise).shape
        errors.append(sample.y[unseen] - shapes.values(shape, sample.columns[:, unseen]))
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
