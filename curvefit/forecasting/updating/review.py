"""The last forecast against what then happened, and what the new rows changed."""

from dataclasses import dataclass

import numpy as np

from curvefit.data.alignment import rows_of
from curvefit.data.arrays import Floats
from curvefit.data.series import Dataset
from curvefit.forecasting.updating.merging import Merged, Revision
from curvefit.runs.folder import Run
from curvefit.scoring.metrics import Errors, Tally, seasonal_scale

REVIEW = "update.json"
WORST_SERIES = 5


@dataclass(frozen=True)
class LastForecast:
    """The arrays are `(series, steps)` past the ends of `dataset`, and NaN where none was made."""

    dataset: Dataset
    season: int
    level: float
    mean: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, kw_only=True)
class Previous(Errors):
    """The last forecast's errors on the `points` that have since happened, totals left out.

    `worst` has the series with the largest MAE, by id.
    """

    level: float
    points: int
    worst: dict[str, Errors]


@dataclass(frozen=True, kw_only=True)
class Review:
    """What an update adds to a forecast's record. `added` counts the new rows."""

    updated: str
    """The earlier run's folder."""
    added: int
    previous: Previous
    revised: tuple[Revision, ...]
    new_ids: tuple[str, ...]
    stopped_ids: tuple[str, ...]


def review(run: Run, last: LastForecast, found: Merged) -> Review:
    return Review(
        updated=str(run.path),
        added=found.added,
        previous=scored(last, found.dataset),
        revised=found.revised,
        new_ids=found.new_ids,
        stopped_ids=found.stopped_ids,
    )


def load_review(run: Run) -> Review | None:
    """None for a run that is no update."""
    return run.record(Review, REVIEW) if (run.path / REVIEW).exists() else None


def scored(last: LastForecast, now: Dataset) -> Previous:
    before, actual = last.dataset.series, _what_happened(last, now)
    scales = np.array([seasonal_scale(one.y, one.observed, last.season) for one in before])
    tally = Tally(scales, np.array([one.y[-1] for one in before]))
    tally.add(np.arange(len(before)), actual, last.mean, (last.lower, last.upper))
    errors = tally.overall() or Errors(None, None, None, None, None, None, None)
    each = tally.each() if now.id_name else {}
    worst = sorted(each, key=lambda index: -(each[index].mae or 0))[:WORST_SERIES]
    return Previous(
        **vars(errors),
        level=last.level,
        points=int(np.count_nonzero(~np.isnan(actual))),
        worst={before[index].id: each[index] for index in worst},
    )


def _what_happened(last: LastForecast, now: Dataset) -> Floats:
    """NaN where nothing was observed, or nothing forecast."""
    actual, series = np.full(last.mean.shape, np.nan), {one.id: one for one in now.series}
    for values, old in zip(actual, last.dataset.series, strict=True):
        if one := series.get(old.id):
            (end,) = rows_of(old.x[-1:], one.x, now.step)
            rows = slice(end + 1, end + 1 + len(values) if end >= 0 else 0)
            values[: len(one.y[rows])] = np.where(one.observed[rows], one.y[rows], np.nan)
    return np.where(np.isnan(last.mean), np.nan, actual)
