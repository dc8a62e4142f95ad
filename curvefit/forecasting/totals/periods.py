"""A forecast summed by month, quarter or year, or over all its steps."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Bools, Floats, Ints
from curvefit.data.series import Dataset
from curvefit.data.steps import DAY, ONE_MONTH, YEAR, Step
from curvefit.errors import ConfigError, suggestion
from curvefit.forecasting.totals.closures import closed_rows, next_steps
from curvefit.forecasting.totals.dependence import ErrorPaths, Patterns, pattern_weights
from curvefit.models.distribution import LEVELS, SCORES, Distribution
from curvefit.progress import Monitor
from curvefit.text import counted

WHOLE = "all"
MONTHS = {"month": 1, "quarter": 3, "year": 12}
# The probability that each quantile stands for.
MASSES = np.diff([0, *(LEVELS[1:] + LEVELS[:-1]) / 2, 1])


@dataclass(frozen=True)
class PeriodTotals:
    """A row for each series and period. `forecast` is `(rows, 1)`, and includes the actual values.

    `x` is the period's start. `actual` is the sum of its `steps_past`, and `complete` says whether
    those and its `steps_ahead` are all of it. `which` is each row's series.
    """

    rows: pd.DataFrame
    forecast: Distribution
    which: Ints


def require_period(period: str, step: Step, x_name: str) -> None:
    if period != WHOLE and period not in MONTHS:
        raise ConfigError(f"--sum-by cannot be '{period}'. {suggestion(period, [*MONTHS, WHOLE])}")
    if period != WHOLE and step.frequency is None:
        raise ConfigError(
            f"A {period} needs dates, and '{x_name}' holds numbers. Try --sum-by all."
        )
    if period != WHOLE and step.span > 1.01 * MONTHS[period] * YEAR / 12:
        raise ConfigError(f"A step of {step} is longer than a {period}. Sum by a longer period.")


def sum_by(
    period: str, dataset: Dataset, forecast: Distribution, paths: ErrorPaths, monitor: Monitor
) -> PeriodTotals:
    """`forecast` is `(series, steps)` past the ends of `dataset`. A NaN step is passed over."""
    require_period(period, dataset.step, dataset.x_name)
    steps = forecast.mean.shape[1]
    patterns = Patterns.listed(steps, paths.errors.shape[1])
    weights = pattern_weights(paths, len(dataset.series))
    counts = np.array([not (one.y % 1).any() for one in dataset.series])
    frames, sums = [], []
    for which, x in next_steps(dataset, steps + 1):
        starts = _period_starts(x, period, dataset.step)
        for start in np.unique(starts[:steps]):
            first, stop = (int(np.searchsorted(starts, start, side)) for side in ("left", "right"))
            span = slice(first, min(stop, steps))
            rows = _past(dataset, which, start if period != WHOLE else None)
            rows["steps_ahead"] = np.isfinite(forecast.mean[which, span]).sum(axis=1)
            rows["complete"] &= stop <= steps or period == WHOLE
            frames.append(rows.assign(series=which, x=start))
            total = _summed(forecast[which], span, patterns, weights[which])
            if span.stop - span.start > 1:
                total = _rounded(total, counts[which])
            sums.append(total.map(partial(np.add, rows[["actual"]].to_numpy())))
    rows = pd.concat(frames, ignore_index=True)
    rows = rows[rows["steps_ahead"] > 0].sort_values("series", kind="stable")
    _note_past(rows, period, monitor)
    _note_incomplete(rows, period, dataset, steps, monitor)
    totals = Distribution.joined(sums)[rows.index.to_numpy()]
    shown = {"x": dataset.step.shown(rows["x"].to_numpy())}
    if dataset.id_name is not None:
        shown = {"id": [dataset.series[index].id for index in rows["series"]]} | shown
    extent = rows[["actual", "steps_past", "steps_ahead", "complete"]].reset_index(drop=True)
    return PeriodTotals(
        pd.concat([pd.DataFrame(shown), extent], axis=1), totals, rows["series"].to_numpy()
    )


def _summed(
    forecast: Distribution, span: slice, patterns: Patterns, weights: Floats
) -> Distribution:
    """The sum has the variance of the joint errors. Its shape is that of its steps, drawn towards
    the normal as far as their errors cancel, which is also how a sum's skewness falls."""
    assert forecast.quantiles is not None
    mean = np.nan_to_num(forecast.mean[:, span])
    quantiles = np.nan_to_num(forecast.quantiles[:, span])
    offsets = quantiles - mean[..., None]
    unit = np.abs(offsets).max(axis=(1, 2))[:, None]
    unit[unit == 0] = 1
    offsets /= unit[..., None]
    deviations = np.sqrt(offsets**2 @ MASSES / (SCORES**2 @ MASSES))
    joint = np.sqrt((patterns[span].variances(deviations) * weights).sum(axis=1, keepdims=True))
    in_step = np.maximum(deviations.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    scores = SCORES + (offsets.sum(axis=1) / in_step - SCORES) * joint / in_step
    total = mean.sum(axis=1, keepdims=True)
    # No sum lies beyond the sum of its steps' extremes: counts do not add up to less than zero.
    extremes = quantiles[..., :1].sum(axis=1), quantiles[..., -1:].sum(axis=1)
    return Distribution(total, np.clip(total + unit * joint * scores, *extremes)[:, None])


def _rounded(total: Distribution, counts: Bools) -> Distribution:
    """A sum of counts is whole. Bounds of 1.4 and 7.3 would hold only what 2 and 7 do."""
    assert total.quantiles is not None
    whole = np.where(counts[:, None, None], total.quantiles.round(), total.quantiles)
    return Distribution(total.mean, whole)


def _period_starts(x: Axis, period: str, step: Step) -> Axis:
    """By the clocks of the data's own time zone."""
    if period == WHOLE:
        return np.full(len(x), x[0])
    months = step.local(x).astype("datetime64[M]")
    into = months.astype(int) % MONTHS[period] * ONE_MONTH
    return step.utc((months - into).astype("datetime64[us]"))


def _past(dataset: Dataset, which: Ints, start: Axis | None) -> pd.DataFrame:
    """What each series has had since `start`. A period that began before its history is partial."""
    rows = []
    for one in (dataset.series[index] for index in which):
        first = len(one) if start is None else int(np.searchsorted(one.x, start))
        whole = first > 0 or dataset.step.advance(one.x[:1], np.array([-1]))[0] < start
        past = np.arange(first, len(one))
        if not one.observed[past].all():
            past = past[~closed_rows(dataset, one)[past]]
        rows.append((one.y[past].sum(), len(past), (~one.observed[past]).sum(), whole))
    return pd.DataFrame(rows, columns=["actual", "steps_past", "filled", "complete"])


def _note_past(rows: pd.DataFrame, period: str, monitor: Monitor) -> None:
    if past := int(rows["steps_past"].max()):
        filled = int(rows["filled"].sum())
        monitor.note(
            f"The first {period} is partly past, so its total includes the actual values of "
            f"{'up to ' * (rows['series'].nunique() > 1)}{counted(past, 'row')}."
            + (
                f" Of those, {filled:,} had no value, and count as the one before."
                if filled
                else ""
            )
        )


def _note_incomplete(
    rows: pd.DataFrame, period: str, dataset: Dataset, steps: int, monitor: Monitor
) -> None:
    if rows["complete"].all():
        return
    step, last = dataset.step, rows[~rows["complete"]].iloc[-1]
    start = last["x"].to_datetime64()
    # No period is longer than 31 days a month, and an hour for a change of the clocks.
    most = steps + int((31 * DAY * MONTHS[period] + 3600) / step.span) + 1
    starts = _period_starts(step.after(dataset.series[last["series"]].x, most), period, step)
    needed = int(np.searchsorted(starts, start, "right"))
    remedy = f"--steps {needed} reaches its end" if needed > steps else "The data starts within it"
    monitor.note(
        f"The total for the {period} from {step.shown(np.array([start]))[0].date()} is of only "
        f"{counted(last['steps_past'] + last['steps_ahead'], 'row')} of it. {remedy}."
    )
