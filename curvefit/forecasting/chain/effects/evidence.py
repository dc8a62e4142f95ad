"""What each series' own rows say of some terms, and of the form in which they act."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain.effects.inference import Evidence
from curvefit.forecasting.chain.effects.terms import (
    EffectTerm,
    columns_of,
    driver_terms,
    like_prices,
)
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.regression import Regression, background, regress
from curvefit.forecasting.totals.hierarchy import without_totals

# The form of a model is chosen on this many series. It is fitted to these last rows of each.
SAMPLE_SERIES, MOST_ROWS = 24, 20_000
FEWEST_ROWS = 7
# With no more rows than this for each of its columns, a season must earn its place.
ROWS_PER_COLUMN = 5
# A series is taken in logs with up to this share of zeros, each as this share of its median.
FEW_ZEROS, ZERO = 0.05, 0.01
# Among more zeros than this, every sale would be an outlier.
MANY_ZEROS = 0.3
# In log likelihood: what the form that is expected beforehand is ahead by, and a series' most say.
PRIOR, VOTE = 1.5, 20
# No plan multiplies a forecast by more than e to this power.
LARGEST_LOG = 10.0


@dataclass(frozen=True)
class Nuisance:
    """What is fitted beside the terms: the seasons, and a step at each row of `shifts`, by id."""

    periods: Periods
    shifts: Mapping[str, Sequence[int]] = field(default_factory=dict)


def sample_of(history: Dataset) -> Dataset:
    """A total repeats its series' rows, and follows their drivers only roughly."""
    series = without_totals(history).series or history.series
    return replace(history, series=series[:: -(-len(series) // SAMPLE_SERIES)])


def level_of(series: Series) -> float:
    return float(np.abs(series.y).mean()) or 1.0


def can_log(series: Series, period: int) -> bool:
    y = series.y[open_rows(series, period)]
    return bool(len(y) and y.min() >= 0 and (y == 0).mean() <= FEW_ZEROS)


def column_ranges(columns: Floats) -> Floats:
    ranges = np.ptp(columns, axis=0)
    return np.where(ranges > 0, ranges, 1)


def evidence_of(
    history: Dataset, terms: Sequence[EffectTerm], log: bool, nuisance: Nuisance
) -> Evidence:
    shape = (len(history.series), len(terms))
    evidence = Evidence(np.zeros((*shape, len(terms))), np.zeros(shape), np.ones(shape))
    for place, columns in enumerate(columns_of(terms, history, history.series)):
        series, evidence.ranges[place] = history.series[place], column_ranges(columns)
        if open_rows(series, nuisance.periods.main)[-MOST_ROWS:].sum() >= FEWEST_ROWS:
            fit = _fit(series, columns, log, nuisance)
            evidence.precision[place], evidence.score[place] = fit.precision, fit.score
    return evidence


def shaped_drivers(history: Dataset, log: bool, nuisance: Nuisance) -> list[EffectTerm]:
    """The drivers' terms, each driver in logs or not as fits better. They start out as y is."""
    if not (names := like_prices(history)):
        return driver_terms(history, ())
    plain = [term for term in driver_terms(history, ()) if term.significance == 1]
    logs = [one for one in driver_terms(history, names) if one.shape == "log" and not one.lag]
    evidence = evidence_of(sample_of(history), plain + logs, log, nuisance)
    # With both shapes in, each one's squared score is what the fit would lose without it.
    estimates, covariance = evidence.posterior()
    losses = (estimates**2 / np.einsum("sii->si", covariance)).sum(axis=0) / 2
    of_plain = {term.name: loss for term, loss in zip(plain, losses, strict=False)}
    logged = [
        term.name
        for term, loss in zip(logs, losses[len(plain) :], strict=True)
        if loss - of_plain[term.name] > (-PRIOR if log else PRIOR)
    ]
    return driver_terms(history, logged)


def multiplies(history: Dataset, terms: dict[bool, list[EffectTerm]], nuisance: Nuisance) -> bool:
    """Whether `terms[True]` multiply y, and `terms[False]` do not rather add to it.

    With no terms, whether log y is likelier than y.
    """
    sample = [one for one in sample_of(history).series if one.observed.sum() > 2 * FEWEST_ROWS]
    plain, logged = (columns_of(terms[log], history, sample) for log in (False, True))
    advantage = PRIOR
    for series, columns, log_columns in zip(sample, plain, logged, strict=True):
        log_fit = _fit(series, log_columns, True, nuisance)
        # Zeros have no likelihood in logs, so both forms are judged without them.
        if not np.array_equal(
            used := log_fit.used & (series.y[_fitted_rows(series)] > 0), log_fit.used
        ):
            log_fit = _fit(series, log_columns, True, nuisance, used)
        fit = _fit(series, columns, False, nuisance, used)
        added = _likelihood_of_form(series, columns, False, nuisance, fit)
        multiplied = _likelihood_of_form(series, log_columns, True, nuisance, log_fit)
        advantage += np.clip(multiplied - added, -VOTE, VOTE)
    return bool(advantage > 0)


def _likelihood_of_form(
    series: Series, columns: Floats, log: bool, nuisance: Nuisance, fit: Regression
) -> float:
    """In y's units, of effects that multiply or add, whichever the season and the noise then do.

    Otherwise a thousand ordinary rows would decide the form of an effect that three rows have.
    """
    used, own = _fitted_rows(series)[fit.used], _in_units(series, log, fit)
    if not columns.size:
        return own
    total = fit.effects(columns).clip(-LARGEST_LOG, LARGEST_LOG)
    rest = replace(
        series, y=series.y / np.exp(total) if log else series.y - total * level_of(series)
    )
    if rest.y[used].min() <= 0:
        return own
    crossed = _in_units(rest, not log, _fit(rest, columns, not log, nuisance, fit.used))
    return max(own, crossed - log * total[used].mean() * (len(used) - 1))


def _in_units(series: Series, log: bool, fit: Regression) -> float:
    """The log likelihood of y itself. The fit was of its log, or of y over its level."""
    y = series.y[_fitted_rows(series)[fit.used]]
    return float(
        fit.log_likelihood - np.mean(np.log(y if log else level_of(series))) * (len(y) - 1)
    )


def _fit(
    series: Series, columns: Floats, log: bool, nuisance: Nuisance, used: Bools | None = None
) -> Regression:
    """Without `used`, it finds the rows to leave out."""
    rows = _fitted_rows(series)
    y, robust = series.y[rows] / level_of(series), False
    if used is None:
        used = open_rows(series, nuisance.periods.main)[rows]
        robust = bool((y[used] == 0).mean() < MANY_ZEROS)
    if log:
        y = np.log(np.where(y > 0, y, ZERO * np.median(y[y > 0])))
    slope, *seasons = background(len(y), nuisance.periods).values()
    trend = np.hstack([slope, rows[:, None] >= nuisance.shifts.get(series.id, ())])
    fit = regress(y, used, np.hstack([trend, *seasons]), columns[rows], robust)
    if len(y) > ROWS_PER_COLUMN * (seasonal := sum(one.shape[1] for one in seasons)):
        return fit
    # Akaike's criterion. The likelihood has paid half of its penalty, in degrees of freedom.
    plain = regress(y, fit.used, trend, columns[rows], robust=False)
    return fit if fit.log_likelihood - plain.log_likelihood > seasonal / 2 else plain


def _fitted_rows(series: Series) -> Ints:
    """The rows before a launch would make a few weeks look long enough for a yearly season."""
    return np.arange(max(int(np.argmax(series.observed)), len(series) - MOST_ROWS), len(series))


def open_rows(series: Series, period: int) -> Bools:
    """Those observed, less the phases that are always zero, such as a shop's Sundays."""
    if series.y.all() or len(series) < 4 * period:
        return series.observed
    phases = np.arange(len(series)) % period
    return series.observed & (np.bincount(phases, series.y != 0) > 0)[phases]
