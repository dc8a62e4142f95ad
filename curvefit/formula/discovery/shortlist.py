"""From all that the search met to a few formulas, one of them recommended."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.rounding import loosened, simplified
from curvefit.formula.discovery.search import Pool
from curvefit.formula.discovery.shapes import Shape
from curvefit.formula.discovery.writing import readable

# More rows than these slow the search and tell it little. The finalists see more.
SEARCH_ROWS, FINAL_ROWS = 300, 4000
# With fewer rows than this, none can be spared, and each is held out in turn from the constants.
LEAST_TO_HOLD_OUT, HELD_OUT_SHARE = 40, 0.2
FINALISTS, SIMPLIFIED_AGAIN, SIMPLER, LONGER = 40, 6, 4, 1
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
def finalists(pool: Pool, sample: Sample, rng: np.random.Generator) -> list[Candidate]:
    """The best shapes, and the best of each size, fitted again to `sample`, best first."""
    met = sorted(pool.found.values(), key=lambda one: (one.score, one.key))
    chosen = dict.fromkeys([*met[:FINALISTS], *_front(met)])
    refitted = [sample.with_best_noise(sample.fitted(one.shape, one.noise)) for one in chosen]
    refitted.sort(key=lambda one: one.score)
    # More rows may show that an exponent is a plain number after all, or that it is not.
    for one in refitted[:SIMPLIFIED_AGAIN]:
        freed = sample.fitted(loosened(one.shape, sample, spread=False), one.noise)
        refitted += [simplified(shape, one.noise, sample) for shape in (one.shape, freed.shape)]
    probes, distinct = between_rows(sample.x, rng), dict[str, Candidate]()
    for one in sorted(refitted, key=lambda one: one.score):
        if (
            one.key not in distinct
            and sample.admits(one)
            and is_smooth(readable(one.shape), probes)
        ):
            distinct[one.key] = one
    return list(distinct.values())


def _front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that fit better than every shorter one."""
    front: list[Candidate] = []
    for one in sorted(candidates, key=lambda one: (shapes.size(one.shape), one.misfit)):
        if not front or one.misfit < front[-1].misfit - 1:
            front.append(one)
    return front


def between_rows(x: Floats, rng: np.random.Generator) -> Floats:
    """The rows, then points on lines between them, where the columns' combinations are possible."""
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
    ranked: list[Candidate], sample: Sample, division: Division
) -> tuple[list[Entry], Entry]:
    """From simple to accurate, and the one that is recommended: the shortest description of the
    data, unless that does no better than a constant on the held-out rows."""
    front = [Entry(one, _held_out_error(one, sample, division)) for one in _front(ranked)]
    best = Entry(ranked[0], _held_out_error(ranked[0], sample, division))
    flat = front[0] if not front[0].candidate.shape[0].factors else None
    if flat and not best.error < flat.error:
        best = flat
    entries: list[Entry] = []
    for one in sorted(
        [best, *(one for one in front if one.size != best.size)], key=lambda e: e.size
    ):
        if one is best or one.error < min((kept.error for kept in entries), default=np.inf):
            entries.append(one)
    at = entries.index(best)
    simpler = np.unique(np.linspace(0, at - 1, min(at, SIMPLER)).round().astype(int))
    return [*(entries[one] for one in simpler), *entries[at : at + LONGER + 1]], best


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
