"""What each series' own rows say of some terms, and of the form in which they act."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain.effects.inference import Evidence
from curvefit.forecasting.chain.effects.terms import Term, columns_of, driver_terms, like_prices
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.regression import Regression, background, regress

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


def sample_of(history: Dataset) -> Dataset:
    return replace(history, series=history.series[:: -(-len(history.series) // SAMPLE_SERIES)])


def level_of(series: Series) -> float:
    return float(np.abs(series.y).mean()) or 1.0


def can_log(series: Series, period: int) -> bool:
    y = series.y[open_rows(series, period)]
    return bool(len(y) and y.min() >= 0 and (y == 0).mean() <= FEW_ZEROS)


def column_ranges(columns: Floats) -> Floats:
    ranges = np.ptp(columns, axis=0)
    return np.where(ranges > 0, ranges, 1)


def evidence_of(history: Dataset, terms: Sequence[Term], log: bool, periods: Periods) -> Evidence:
    shape = (len(history.series), len(terms))
    evidence = Evidence(np.zeros((*shape, len(terms))), np.zeros(shape), np.ones(shape))
    for place, columns in enumerate(columns_of(terms, history, history.series)):
        series, evidence.ranges[place] = history.series[place], column_ranges(columns)
        if open_rows(series, periods.main)[-MOST_ROWS:].sum() >= FEWEST_ROWS:
            fit = _fit(series, columns, log, periods)
            evidence.precision[place], evidence.score[place] = fit.precision, fit.score
    return evidence


def shaped_drivers(history: Dataset, log: bool, periods: Periods) -> list[Term]:
    """The drivers' terms, each driver in logs or not as fits better. They start out as y is."""
    if not (names := like_prices(history)):
        return driver_terms(history, ())
    plain = [term for term in driver_terms(history, ()) if term.significance == 1]
    logs = [one for one in driver_terms(history, names) if one.shape == "log" and not one.lag]
    evidence = evidence_of(sample_of(history), plain + logs, log, periods)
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


def multiplies(history: Dataset, terms: dict[bool, list[Term]], periods: Periods) -> bool:
    """Whether log y, with `terms[True]`, is likelier than y with `terms[False]`."""
    sample = [one for one in sample_of(history).series if one.observed.sum() > 2 * FEWEST_ROWS]
    plain, logged = (columns_of(terms[log], history, sample) for log in (False, True))
    advantage = PRIOR
    for series, columns, log_columns in zip(sample, plain, logged, strict=True):
        log_fit, y = _fit(series, log_columns, True, periods), series.y[-MOST_ROWS:]
        # Zeros have no likelihood in logs, so both forms are judged without them.
        if (y[used := log_fit.used] == 0).any():
            log_fit = _fit(series, log_columns, True, periods, used := used & (y > 0))
        fit = _fit(series, columns, False, periods, used)
        jacobian = np.log(y[used] / level_of(series)).mean() * (used.sum() - 1)
        advantage += np.clip(log_fit.log_likelihood - jacobian - fit.log_likelihood, -VOTE, VOTE)
    return bool(advantage > 0)


def _fit(
    series: Series, columns: Floats, log: bool, periods: Periods, used: Bools | None = None
) -> Regression:
    """Without `used`, it finds the rows to leave out."""
    y, robust = series.y[-MOST_ROWS:] / level_of(series), False
    if used is None:
        used = open_rows(series, periods.main)[-MOST_ROWS:]
        robust = bool((y[used] == 0).mean() < MANY_ZEROS)
    if log:
        y = np.log(np.where(y > 0, y, ZERO * np.median(y[y > 0])))
    blocks, columns = background(len(y), periods), columns[-MOST_ROWS:]
    nuisance = np.hstack([*blocks.values()])
    fit = regress(y, used, nuisance, columns, robust)
    if len(y) > ROWS_PER_COLUMN * (seasonal := nuisance.shape[1] - 1):
        return fit
    # Akaike's criterion. The likelihood has paid half of its penalty, in degrees of freedom.
    plain = regress(y, fit.used, blocks[0], columns, robust=False)
    return fit if fit.log_likelihood - plain.log_likelihood > seasonal / 2 else plain


def open_rows(series: Series, period: int) -> Bools:
    """Those observed, less the phases that are always zero, such as a shop's Sundays."""
    if series.y.all() or len(series) < 4 * period:
        return series.observed
    phases = np.arange(len(series)) % period
    return series.observed & (np.bincount(phases, series.y != 0) > 0)[phases]
