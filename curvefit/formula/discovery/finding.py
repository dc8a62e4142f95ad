"""One discovery, from points to the recommended formula and what is to be said of it."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.discovery import doubts, shapes
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.choice import choose, is_long, is_tangled
from curvefit.formula.discovery.outliers import outliers
from curvefit.formula.discovery.request import Limits
from curvefit.formula.discovery.search import AT_OUTLIERS, BY_ITSELF, Pool, search
from curvefit.formula.discovery.shapes import Shape, Term, free
from curvefit.formula.discovery.shortlist import (
    Division,
    Entry,
    between_rows,
    divide,
    finalists,
    is_smooth,
    shortlist,
)
from curvefit.formula.discovery.writing import Written, as_formula, readable
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written
from curvefit.formula.results import Discovery, Found, Noise, Rival
from curvefit.parallel import available_cores, open_executor
from curvefit.progress import Monitor
from curvefit.text import counted, listed

NO_FORMULA, NO_SHORT_FORMULA = "No formula was found", "No short formula describes the data"
# Laws seldom have more constants than this, and with more a formula can mimic most curves.
MANY_PARAMETERS = 7
# A longer formula with this share of the error would be chosen, were the rows not so few.
FAR_BETTER = 0.5
# Wild rows hide milder ones, which show only after a search without them.
MOST_SEARCHES = 3


@dataclass(frozen=True)
class Finding:
    """`formula`, `noise` and `robust` are for the fit. `columns` are those that it uses."""

    formula: Written
    noise: Noise
    robust: bool
    columns: list[str]
    discovery: Discovery
    warnings: tuple[str, ...]
    probes: Floats

    @np.errstate(all="ignore")
    def has_pole_at(self, values: Mapping[str, float]) -> bool:
        return not is_smooth(self.formula.shape_at(values), self.probes)


def find(
    sample: Sample,
    names: Sequence[str],
    taken: Collection[str],
    limits: Limits,
    monitor: Monitor,
    jobs: int | None = None,
) -> Finding:
    """`names` are those of the sample's columns. No parameter gets a name that is `taken`."""

    def in_units(shape: Shape) -> Written:
        if sample.unit != 1:
            shape = tuple(Term(free(c.value * sample.unit), factors) for c, factors in shape)
        return as_formula(shape, names, taken)

    def text(candidate: Candidate) -> str:
        return written(in_units(readable(candidate.shape)).tree)

    def show(best: Candidate, done: int, total: int) -> None:
        monitor.advance("searching", done, total, f"best so far: {text(best)}")

    def found(entry: Entry) -> Found:
        formula, error = in_units(entry.shape), entry.error * sample.unit
        fitted = formula.with_numbers(dict(zip(names, final.x, strict=True)), error / 3)
        return Found(written(formula.tree), entry.size, error, fitted, entry is chosen)

    rng, jobs = np.random.default_rng(limits.seed), jobs or available_cores()
    deadline = time.monotonic() + (limits.seconds or np.inf)
    division = divide(sample, rng)
    with open_executor(jobs) as executor, np.errstate(all="ignore"):
        search_on = partial(search, executor=executor, cores=jobs, deadline=deadline, show=show)
        pool, far = _without_outliers(sample, division, search_on)
    division = division.without(far)
    final = sample.rows(division.every)
    ranked = finalists(pool, final)
    choice = choose(ranked, pool.found.values(), final)
    entries, chosen = shortlist(ranked, choice.candidate, sample, division)

    best, formula = chosen.candidate, in_units(chosen.shape)
    used = [name for name in names if name in formula.tree.names]
    share = doubts.smoother_share(best, final)
    no_short = choice.only_mimics or share < doubts.CLEARLY_BETTER
    verdict = NO_SHORT_FORMULA if no_short else "" if used else NO_FORMULA
    others = [one for one in ranked if is_long(best.shape) or not is_long(one.shape)]
    apart = None if verdict else doubts.parting(best, others, final, rng)
    point = [float(f"{value:.3g}") for value in apart.point] if apart else []
    rivals = [
        Rival(text(one), sample.unit * float(shapes.values(one.shape, np.array(point))))
        for one in ([best, *apart.rivals] if apart else ())
    ]
    deciding = {name for one in rivals for name in parse(one.formula).tree.names}
    discovery = Discovery(
        candidates=tuple(map(found, entries)),
        left_out=tuple(name for name in names if name not in used),
        searched_rows=len(division.searched),
        held_out_rows=len(division.held_out),
        ended=pool.ended,
        seed=limits.seed,
        measure_next={n: at for n, at in zip(names, point, strict=False) if n in deciding},
        rivals=tuple(rivals),
        verdict=verdict,
    )
    warnings = (*_doubts(chosen, share, names, discovery), *_cautions(len(far), pool.ended))
    noise: Noise = "relative" if best.noise and used else "normal"
    robust = bool(len(far))
    return Finding(formula, noise, robust, used, discovery, warnings, between_rows(final.x))


def _without_outliers(
    sample: Sample, whole: Division, search_on: Callable[..., Pool]
) -> tuple[Pool, Ints]:
    """The search is made again for as long as it turns out to have seen outliers. Each time every
    row is judged anew, so one that only a poor formula missed is taken back."""
    far, known = np.array([], int), list[Candidate]()
    for left in reversed(range(MOST_SEARCHES)):
        searched = whole.without(far).searched
        pool = search_on(sample.rows(searched), known=known, wary=bool(left))
        known = [pool.best]
        far = whole.every[outliers(pool.found.values(), sample.rows(whole.every))]
        if not (pool.ended == AT_OUTLIERS or (pool.ended == BY_ITSELF and {*far} & {*searched})):
            break
    return pool, far


def _doubts(
    chosen: Entry, share: float, names: Sequence[str], discovery: Discovery
) -> Iterator[str]:
    """The gravest reason not to take the formula for the law. `share` is a spline's error."""
    best, longest = chosen.candidate, discovery.candidates[-1]
    if discovery.verdict == NO_SHORT_FORMULA:
        why = "only formulas too tangled to be a law come close"
        if share < doubts.CLEARLY_BETTER:
            why = f"a spline has {share:.0%} of this one's error"
        yield f"{NO_SHORT_FORMULA}: {why}." + ' Fit "spline" instead.' * (len(names) == 1)
    elif discovery.verdict == NO_FORMULA:
        rows = counted(discovery.searched_rows + discovery.held_out_rows, "row")
        yield (
            f"{NO_FORMULA}: none does better than a constant by more than chance would. "
            f"As far as {rows} of {listed(names)} can tell, the data is noise."
        )
    elif not best.exact and (best.parameters > MANY_PARAMETERS or is_tangled(best.shape)):
        yield (
            "This formula is longer than most laws, so it may only mimic the data. "
            "Do not trust it outside the data's range."
        )
    elif not discovery.held_out_rows and longest.error < FAR_BETTER * chosen.error:
        yield (
            f"{longest.formula} has {longest.error / chosen.error:.0%} of this formula's error, "
            f"which on {counted(discovery.searched_rows, 'row')} may be luck. More rows would tell."
        )


def _cautions(outlying: int, ended: str) -> Iterator[str]:
    if outlying:
        yield (
            f"The search left out {counted(outlying, 'row')} far from the curve, and the fit is "
            "robust. Look at the plot: an outlier may be a real feature."
        )
    if ended != BY_ITSELF:
        yield f"The search stopped {ended}, so a better formula may exist."
