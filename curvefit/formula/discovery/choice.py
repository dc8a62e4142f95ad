"""Which formula is recommended: the shortest description of the data, unless it looks like a mimic.

Measured data departs a little from every law, and the description length rewards any term that
follows the departure. So a formula that is longer than laws are must do more to be believed.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.formula.discovery.candidates import Candidate, Sample
from curvefit.formula.discovery.doubts import CLEARLY_BETTER
from curvefit.formula.discovery.shapes import COLUMN, Shape, all_factors, cost
from curvefit.formula.discovery.shortlist import presentable

# Few laws need more nats than this, and that many more for each of their columns.
USUAL_LENGTH, LENGTH_A_COLUMN = 8.0, 3.5
# Where the best formula is longer, each nat of a formula's text must cut the error by this share.
TOLL = 0.01


@dataclass(frozen=True)
class Choice:
    """With `only_mimics`, nothing short fits, and `candidate` is the closest that is short."""

    candidate: Candidate
    only_mimics: bool = False


def is_long(shape: Shape) -> bool:
    columns = {one.column for one in all_factors(shape) if one.kind == COLUMN}
    return cost(shape) > USUAL_LENGTH + LENGTH_A_COLUMN * len(columns)


def is_tangled(shape: Shape) -> bool:
    """A sum of short terms, such as two waves, reads well however long it is."""
    return any(is_long((term,)) for term in shape)


@np.errstate(all="ignore")
def choose(ranked: Sequence[Candidate], met: Iterable[Candidate], sample: Sample) -> Choice:
    """`ranked` are the finalists on `sample`, best first, and `met` all that the search met."""
    best, rows = ranked[0], len(sample.y)
    if best.exact or not is_long(best.shape):
        return Choice(best)
    best = min(ranked, key=lambda one: one.score + TOLL * rows * cost(one.shape))
    # A law leaves only noise, which more terms cannot cut. A mimic can always be improved.
    closest = min(one.misfit for one in ranked)
    if not is_tangled(best.shape) or math.exp((closest - best.misfit) / rows) > CLEARLY_BETTER:
        return Choice(best)
    # Residuals that are mostly misfit say nothing of the noise, so its first model is taken.
    short = (sample.fitted(one.shape, 0, steps=15) for one in met if not is_long(one.shape))
    return Choice(presentable(short, sample)[0], only_mimics=True)
