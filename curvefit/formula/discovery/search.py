"""The search: vary the shapes that are best for their length, until no better one turns up."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice, product

import numpy as np

from curvefit.errors import FormulaError
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.beginnings import OUTER_POWERS, beginnings
from curvefit.formula.discovery.blocks import Blocks
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.moves import growths, variations
from curvefit.formula.discovery.outliers import outliers
from curvefit.formula.discovery.program import Program
from curvefit.formula.discovery.rounding import loosened, simplified
from curvefit.formula.discovery.shapes import Shape, Term, free
from curvefit.formula.discovery.tidying import tidy
from curvefit.parallel import Executor, TaskFailure

# Of a parent's children, this many get a few steps, fewer a whole fit, and fewest are simplified.
TRIED, FITTED, SIMPLIFIED = 110, 24, 7
# Parents in a round, unless there are more cores.
ROUND = 8
# The search ends when this many parents for each nat of the best shape's length bring no gain.
PATIENCE, LEAST_PATIENCE, MOST_PATIENCE = 2.5, 24, 72
# Data that follows no formula can be mimicked ever more closely, so there is an end.
MOST_PARENTS = 200
# A parent's place in the queue is the number of shapes that beat it at no greater length. It goes
# back by this many for each turn that it has had, and for each nat that it is longer than the best.
TURN_PENALTY, LENGTH_PENALTY = 5.0, 0.4
# Outliers are looked for once this many shapes have been grown, before time is spent on them.
FIRST_LOOK = 14
BY_ITSELF, AT_OUTLIERS = "by itself", "at outliers"

Task = tuple[int, float] | tuple[Candidate, int]
"""A model of the noise and an outer power to begin from, or a parent and its earlier turns."""
Runner = tuple[Program, float]
"""A shape that is being fitted, and its description length."""


@dataclass
class Pool:
    """The best fit of every shape that was met."""

    found: dict[str, Candidate] = field(default_factory=dict)
    turns: Counter[str] = field(default_factory=Counter)
    ended: str = BY_ITSELF

    def add(self, candidates: Iterable[Candidate]) -> None:
        for one in candidates:
            known = self.found.get(one.key)
            if known is None or one.score < known.score - 0.01:
                self.found[one.key] = one
            if known and one.score < known.score - 5:
                del self.turns[one.key]

    @property
    def best(self) -> Candidate:
        return min(self.found.values(), key=lambda one: (one.score, one.key))

    def parents(self, count: int) -> list[Task]:
        pool, best = list(self.found.values()), self.best
        lengths, misfits = np.array([(one.length, one.misfit) for one in pool]).T
        beaten = ((lengths <= lengths[:, None] + 1) & (misfits < misfits[:, None])).sum(axis=1)
        turns = np.array([self.turns[one.key] for one in pool])
        queue = (
            beaten + TURN_PENALTY * turns + LENGTH_PENALTY * np.maximum(lengths - best.length, 0)
        )
        chosen = [pool[at] for at in np.lexsort((misfits, queue))[:count]]
        tasks: list[Task] = [(one, self.turns[one.key]) for one in chosen]
        self.turns.update(one.key for one in chosen)
        return tasks


def search(
    sample: Sample,
    executor: Executor,
    cores: int = 1,
    deadline: float = np.inf,
    show: Callable[[Candidate, int, int], None] = lambda *_: None,
    known: Iterable[Candidate] = (),
    wary: bool = False,
) -> Pool:
    """`deadline` is on the monotonic clock. `show` is told the best so far, the parents tried, and
    how many there will be at least. `known` are from an earlier search. A `wary` one ends
    early if there are outliers."""
    pool = Pool()
    pool.add([sample.fitted((Term(free(sample.y.mean())),), 0)])
    pool.add(filter(sample.admits, (sample.fitted(one.shape, one.noise) for one in known)))
    tasks: list[Task] = list(product(range(len(sample.weights)), OUTER_POWERS))
    done, gained, record = 0, 0, np.inf
    try:
        while tasks:
            _run_round(tasks, pool, sample, executor, deadline)
            done, best = done + len(tasks), pool.best
            if best.score < record - 1:
                gained, record = done, best.score
            if wary and done >= FIRST_LOOK:
                if len(outliers(pool.found.values(), sample)):
                    return replace(pool, ended=AT_OUTLIERS)
                wary = False
            patience = 0 if best.exact else min(int(PATIENCE * best.length), MOST_PATIENCE)
            end = min(gained + max(patience, LEAST_PATIENCE), MOST_PARENTS)
            show(best, min(done, end), end)
            tasks = pool.parents(max(ROUND, cores)) if done < end else []
    except TimeoutError:
        pool.ended = "at the time budget"
    except KeyboardInterrupt:
        pool.ended = "at Ctrl-C"
    finally:
        _blocks.clear()
    return pool


def _run_round(
    tasks: list[Task], pool: Pool, sample: Sample, executor: Executor, deadline: float
) -> None:
    """Results join the pool in the order of the tasks, so that no timing can change the search."""
    outcomes = {}
    try:
        for index, outcome in executor.map(children, sample, tasks):
            if isinstance(outcome, TaskFailure):
                raise FormulaError(f"The search failed. {outcome.error}")
            outcomes[index] = outcome
            if time.monotonic() > deadline:
                raise TimeoutError
    finally:
        pool.add(chain.from_iterable(outcomes[index] for index in sorted(outcomes)))


_blocks: dict[bytes, Blocks] = {}
"""Of the one sample that this process is searching."""


def children(sample: Sample, task: Task) -> list[Candidate]:
    with np.errstate(all="ignore"):
        name = sample.x.tobytes() + repr(sorted(sample.functions)).encode()
        if (blocks := _blocks.get(name)) is None:
            _blocks.clear()
            blocks = _blocks[name] = Blocks(sample)
        parent, turn = task
        if not isinstance(parent, Candidate):
            return _survivors(beginnings(sample, blocks, parent, turn), parent, sample)
        tried = islice(growths(parent, sample, blocks), int(turn) * TRIED, int(turn + 1) * TRIED)
        others = () if turn else variations(parent.shape, sample)
        return _survivors(chain(others, tried), parent.noise, sample, parent.key)


def _survivors(
    proposed: Iterable[Shape], noise: int, sample: Sample, parent: str = ""
) -> list[Candidate]:
    """A race: most shapes show within a few steps that they lead nowhere."""
    entries = [(sample.program(one, noise).descend(5), shapes.cost(one)) for one in proposed]

    def standing(entry: Runner) -> float:
        program, length = entry
        return sample.misfit(program.rss, noise) + length + 2 * len(program.theta)

    entries = sorted((one for one in entries if one[0].rss < np.inf), key=standing)
    by_length = sorted(entries, key=lambda one: one[1] + 5 * one[0].is_power.count(False))
    # The shortest go on too, however they stand: they are where another way to the law begins.
    short: list[Runner] = []
    lowest = np.inf
    for entry in by_length:
        if entry[0].rss < 0.8 * lowest:
            short, lowest = [*short, entry], entry[0].rss
    for program, _ in (entries := entries[:FITTED]):
        program.descend(25)
    found: dict[str, Candidate] = {}
    finalists = dict.fromkeys([*_distinct(sorted(entries, key=standing))[:SIMPLIFIED], *short[-4:]])
    for program, _ in finalists:
        one = simplified(program.shape(), noise, sample)
        if one.key not in found and one.key != parent and np.isfinite(one.score):
            found[one.key] = one
    for one in sorted(found.values(), key=lambda one: one.score)[:3]:
        freed = sample.program(loosened(tidy(one.shape), sample, spread=True), noise).descend(25)
        again = simplified(freed.shape(), noise, sample)
        if again.key not in found or again.score < found[again.key].score:
            found[again.key] = again
    return [sample.with_best_noise(one) for one in found.values() if sample.admits(one)]


def _distinct(entries: list[Runner]) -> list[Runner]:
    """One of each run of entries that reached the same minimum."""
    kept: list[Runner] = []
    for entry in entries:
        if not any(abs(entry[0].rss - one[0].rss) < 1e-4 * one[0].rss for one in kept):
            kept.append(entry)
    return kept
