"""One discovery, from points to the recommended formula and what is to be said of it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.errors import DataError
from curvefit.formula.discovery import doubts, shapes
from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.request import Limits
from curvefit.formula.discovery.search import search
from curvefit.formula.discovery.shortlist import Entry, divide, finalists, shortlist
from curvefit.formula.discovery.writing import as_formula, readable
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written
from curvefit.formula.results import Discovery, Found, Noise, Rival
from curvefit.parallel import available_cores, open_executor
from curvefit.progress import Monitor
from curvefit.text import listed

# Laws seldom have more constants than this, and with more a formula can mimic most curves.
MANY_PARAMETERS = 6
NO_FORMULA, NO_SHORT_FORMULA = "No formula was found", "No short formula describes the data"
# Beyond these sizes, squares and products of the data leave the range of floats.
LARGEST, SMALLEST = 1e100, 1e-100


@dataclass(frozen=True)
class Finding:
    """`formula`, `start` and `noise` are for the fit. `columns` are those that the formula uses."""

    formula: str
    start: dict[str, float]
    noise: Noise
    columns: list[str]
    discovery: Discovery
    warnings: tuple[str, ...]


def find(
    sample: Sample,
    names: Sequence[str],
    taken: Collection[str],
    limits: Limits,
    monitor: Monitor,
    jobs: int | None = None,
) -> Finding:
    """`names` are those of the sample's columns. No parameter gets a name that is `taken`."""
    if not all(SMALLEST < np.abs(one).max() < LARGEST for one in (sample.y, *sample.x)):
        raise DataError("A column's values are beyond 1e100 or below 1e-100. Change its units.")

    def show(best: Candidate, done: int, total: int) -> None:
        text = written(as_formula(readable(best.shape), names, taken).tree)
        monitor.advance("searching", done, total, f"best so far: {text}")

    def found(entry: Entry) -> Found:
        formula = as_formula(entry.shape, names, taken)
        fitted = formula.with_numbers(dict(zip(names, final.x, strict=True)), entry.error / 3)
        return Found(written(formula.tree), entry.size, entry.error, fitted, entry is chosen)

    rng, jobs = np.random.default_rng(limits.seed), jobs or available_cores()
    division = divide(sample, rng)
    with open_executor(jobs) as executor, np.errstate(all="ignore"):
        pool = search(sample.rows(division.searched), executor, jobs, limits.seconds, show)
    final = sample.rows(division.every)
    ranked = finalists(pool, final, rng)
    entries, chosen = shortlist(ranked, sample, division)

    best, formula = chosen.candidate, as_formula(chosen.shape, names, taken)
    used = [name for name in names if name in formula.tree.names]
    apart = doubts.parting(ranked, final, rng) if used else None
    point = [float(f"{value:.3g}") for value in apart.point] if apart else []
    rivals = [
        Rival(
            written(as_formula(readable(one.shape), names, taken).tree),
            float(shapes.values(one.shape, np.array(point))),
        )
        for one in ([best, *apart.rivals] if apart else ())
    ]
    deciding = {name for one in rivals for name in parse(one.formula).tree.names}
    share = doubts.smoother_share(best, final)
    verdict = NO_SHORT_FORMULA if share < doubts.CLEARLY_BETTER else "" if used else NO_FORMULA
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
    warnings = tuple(_warnings(best, share, names, discovery))
    noise: Noise = "relative" if best.noise and used else "normal"
    return Finding(written(formula.tree), formula.values, noise, used, discovery, warnings)


def _warnings(
    best: Candidate, share: float, names: Sequence[str], discovery: Discovery
) -> Iterator[str]:
    if discovery.verdict == NO_SHORT_FORMULA:
        instead = ' Fit "spline" instead.' if len(names) == 1 else ""
        yield f"{NO_SHORT_FORMULA}: a spline has {share:.0%} of this one's error.{instead}"
    elif discovery.verdict == NO_FORMULA:
        yield (
            f"{NO_FORMULA}: none does better than a constant. As far as "
            f"{listed(names)} can tell, the data is noise."
        )
    elif best.parameters > MANY_PARAMETERS:
        yield (
            f"With {best.parameters} constants, this formula may only mimic the data. "
            "Do not trust it outside the data's range."
        )
    if discovery.ended != "by itself":
        yield f"The search stopped {discovery.ended}, so a better formula may exist."
