"""Which terms are tried on which series, and in which form."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY
from curvefit.forecasting.chain.effects import Effects, dates
from curvefit.forecasting.chain.effects.events import event_terms
from curvefit.forecasting.chain.effects.evidence import (
    Nuisance,
    can_log,
    multiplies,
    shaped_drivers,
)
from curvefit.forecasting.chain.effects.model import fit_effects
from curvefit.forecasting.chain.effects.terms import (
    EffectTerm,
    columns_of,
    driver_terms,
    like_prices,
)
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.repairs import learn_outliers
from curvefit.settings.schema import DataConfig

# For a series to be looked at, a day of the month must stand out by this many standard errors, and
# by this many standard deviations.
STANDS_OUT, MATERIAL = 4.5, 0.7
FEWEST_DAYS = 85


def learn_effects(
    history: Dataset,
    periods: Periods,
    config: DataConfig,
    automatic: bool,
    settled: Sequence[EffectTerm],
) -> Effects | None:
    """Of the drivers, holidays and events; if `automatic`, also of the days of the month.

    The `settled` terms are an earlier stage's.
    """
    dated = asked_dates(history, config)
    # What has never sold must not borrow an effect that adds.
    series: Sequence[Series] = [one for one in history.series if one.y.any()]
    if automatic and history.step.frequency and history.step.span <= DAY:
        monthly = dates.month_terms(dates.years_of(history, config.horizon))
        suspects = _following(history, monthly, periods.main)
        series = series if dated or history.known_names else suspects
        dated += monthly if suspects else []
    if not series or not (dated or history.known_names):
        return None

    dated = dates.seen(dated, history) if dated else []
    history, nuisance = replace(history, series=tuple(series)), Nuisance(periods)
    # A shift shows only once the effects are out, and distorts them and their form until it is in.
    first = _fitted(history, dated, settled, nuisance, rough=True)
    if outliers := learn_outliers(first.forward(history) if first else history, periods):
        nuisance = Nuisance(periods, outliers.shifts(history))
    return _fitted(history, dated, settled, nuisance, rough=False)


def _fitted(
    history: Dataset,
    dated: list[EffectTerm],
    settled: Sequence[EffectTerm],
    nuisance: Nuisance,
    rough: bool,
) -> Effects | None:
    """A `rough` fit has no freedom to explain a shift away: no bend, lag or choice of form."""

    def candidates(rows: Dataset, log: bool) -> list[EffectTerm]:
        drivers = (
            [one for one in driver_terms(rows, like_prices(rows) * log) if one.significance == 1]
            if rough
            else shaped_drivers(rows, log, nuisance)
        )
        return [one for one in drivers + dated if one not in settled]

    period = nuisance.periods.main
    positive = replace(history, series=tuple(one for one in history.series if can_log(one, period)))
    logged = {one.id for one in positive.series}
    others = replace(history, series=tuple(one for one in history.series if one.id not in logged))
    groups, terms = {True: positive, False: others}, {}
    if positive.series:
        terms[True] = candidates(positive, True)
    if not rough or others.series:
        terms[False] = candidates(history, False)
    if not rough and positive.series and not multiplies(positive, terms, nuisance):
        groups = {False: history}
    models = [
        fit_effects(own, terms[log], log, nuisance) for log, own in groups.items() if own.series
    ]
    return Effects(tuple(filter(None, models)), period) if any(models) else None


def asked_dates(history: Dataset, config: DataConfig) -> list[EffectTerm]:
    terms: list[EffectTerm] = []
    if config.holidays:
        dates.require_dates(history, "--holidays")
        years = dates.years_of(history, config.horizon)
        terms += dates.holiday_terms(config.holidays, years, history.step)
    if config.events:
        dates.require_dates(history, "--events")
        terms += event_terms(config.events, config, history.step)
    return terms


def _following(history: Dataset, terms: Sequence[EffectTerm], period: int) -> list[Series]:
    """The series in which the rows of some term differ from those a season on either side."""
    lag = period if period * history.step.span <= 7 * DAY else 1
    lag = max(lag, round(DAY / history.step.span))
    long = [
        one for one in history.series if (one.x[-1] - one.x[0]) >= np.timedelta64(FEWEST_DAYS, "D")
    ]
    suspects = []
    for series, columns in zip(long, columns_of(terms, history, long), strict=True):
        y, marks = series.y, columns[lag:-lag]
        excess = 2 * y[lag:-lag] - y[: -2 * lag] - y[2 * lag :]
        usual = np.minimum(sizes := np.abs(excess), 3 * sizes.mean()).mean() * 1.25
        # No single spike may speak for a day of the month.
        counts = np.maximum(marks.sum(axis=0), 1)
        sizes = np.abs(excess.clip(-4 * usual, 4 * usual) @ marks) / counts
        days = counts * history.step.span / DAY
        if (sizes > usual * np.maximum(STANDS_OUT / np.sqrt(days), MATERIAL)).any():
            suspects.append(series)
    return suspects
