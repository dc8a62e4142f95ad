"""The effects of some terms on some series, and how they are estimated."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain.effects.evidence import (
    Nuisance,
    column_ranges,
    evidence_of,
    level_of,
    open_rows,
    sample_of,
)
from curvefit.forecasting.chain.effects.inference import VAGUE, group_p_value, pooled, select
from curvefit.forecasting.chain.effects.terms import EffectTerm, columns_of, driver
from curvefit.forecasting.chain.stage import end_of

# Above this p-value an effect is not measurable, and is left out of the forecast.
MEASURABLE = 0.05


@dataclass(frozen=True)
class EffectEstimate:
    """An effect in log y, or in y over its level, for a switch or for one unit of a driver.

    `error` is its standard error, and `own_error` that from the series' own rows, if they tell.
    `base` is y's mean without the effects, and `driver` the mean of a driver that is a number.
    It is `measured` unless neither these rows nor any others could tell it from the season.
    """

    size: float
    error: float
    own_error: float | None
    base: float
    driver: float | None = None
    measured: bool = True


@dataclass(frozen=True)
class Response:
    """How one series follows the terms. `centres` are the columns' values for no effect.

    `lasting` has, for a number with leads or lags, their sum: the effect of a change that stays.
    `end` is the position of the last row that was learned from. `covariance` is of the errors of
    the drivers' coefficients, which come first, and `variances` of those of the dates.
    """

    end: float
    level: float
    centres: tuple[float, ...]
    coefficients: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]
    variances: tuple[float, ...]
    estimates: tuple[EffectEstimate, ...]
    lasting: dict[str, EffectEstimate] = field(default_factory=dict)


@dataclass(frozen=True)
class EffectModel:
    """Effects multiply where `log`, and otherwise add. `idle` sources show no measurable effect."""

    log: bool
    terms: tuple[EffectTerm, ...]
    responses: dict[str, Response]
    idle: tuple[str, ...] = ()

    @property
    def effects(self) -> list[EffectTerm]:
        """What each of a response's `estimates` is of. A bend is part of its driver's effect."""
        return [term for term in self.terms if term.shape != "bend"]

    def contributions(self, series: Series, columns: Floats) -> Floats:
        """`(rows, terms)`, in log y or in y's units."""
        response = self.responses[series.id]
        return (columns - response.centres) * response.coefficients * (self.log or response.level)


def fit_effects(
    history: Dataset, candidates: Sequence[EffectTerm], log: bool, nuisance: Nuisance
) -> EffectModel | None:
    evidence = evidence_of(sample_of(history), candidates, log, nuisance)
    chosen = select(evidence, np.array([term.significance for term in candidates]))
    if not len(chosen):
        return None
    terms = tuple(candidates[index] for index in chosen)
    # Without the terms that were passed over, there are more rows to tell the noise from.
    evidence = evidence_of(history, terms, log, nuisance)

    sources = np.array([term.source for term in terms])
    alike = np.array([term.is_holiday for term in terms])
    means, covariances = np.zeros_like(evidence.score), np.zeros_like(evidence.precision)
    bars = {
        source: min(MEASURABLE, max(one.significance for one in terms if one.source == source))
        for source in sources.tolist()
    }
    active, idle = np.arange(len(terms)), []
    # Two drivers that move together may each look idle, so only the weakest goes at a time.
    while len(active):
        own = evidence.of(active)
        means[:, active], covariances[:, active[:, None], active] = pooled(own, alike[active])
        names = sources[active]
        doubt, weakest = max((group_p_value(own, names == one) / bars[one], one) for one in bars)
        if doubt <= 1:
            break
        del bars[weakest]
        idle.append(weakest)
        active = active[names != weakest]

    if not bars and all(term.significance < 1 for term in terms):
        return None
    model = EffectModel(log, terms, {}, tuple(idle))
    columns, period = columns_of(terms, history, history.series), nuisance.periods.main
    for series, *own_parts in zip(
        history.series, columns, means, covariances, evidence.alone()[1], strict=True
    ):
        model.responses[series.id] = _response(model, history, series, period, *own_parts)
    return model


def _response(
    model: EffectModel,
    history: Dataset,
    series: Series,
    period: int,
    columns: Floats,
    mean: Floats,
    covariance: Floats,
    own_variances: Floats,
) -> Response:
    terms, level = model.terms, level_of(series)
    centres = np.where([term.is_switch for term in terms], 0, columns.mean(axis=0))
    coefficients = mean * [term.source not in model.idle for term in terms]
    total = (columns - centres) @ coefficients
    plain = series.y / np.exp(total) if model.log else series.y - level * total
    base = plain[open_rows(series, period)]
    measured = np.diag(covariance) * column_ranges(columns) ** 2 < 0.1 * VAGUE**2
    errors = _squared_errors(model, mean - coefficients, covariance) * np.outer(measured, measured)
    drivers = sum(term.shape != "days" for term in terms)

    def estimate(effect: EffectTerm, lags: Collection[int]) -> EffectEstimate:
        place = terms.index(effect)
        slopes, usual = np.eye(1, len(terms), place)[0], None
        if not effect.is_switch:
            values = driver(history, series, effect.name)
            same = [one.name == effect.name and one.lag in lags for one in terms]
            slopes[same] = [one.slope(values) for one in compress(terms, same)]
            usual = float(values.mean())
        alone = np.sqrt(own_variances[place]) * slopes[place]
        return EffectEstimate(
            size=float(slopes @ mean),
            error=float(np.sqrt(slopes @ covariance @ slopes)),
            own_error=float(alone) if np.isfinite(alone) else None,
            base=float(base.mean()) if len(base) else level,
            driver=usual,
            measured=bool(measured[place]),
        )

    lagged = {one.name for one in terms if one.lag and not one.is_switch}
    lasting = {
        one.name: estimate(one, {term.lag for term in terms})
        for one in model.effects
        if one.name in lagged and not one.lag
    }
    estimates = tuple(estimate(one, [one.lag]) for one in model.effects)
    return Response(
        end=end_of(series),
        level=level,
        centres=tuple(centres.tolist()),
        coefficients=tuple(coefficients.tolist()),
        covariance=tuple(map(tuple, errors[:drivers, :drivers].tolist())),
        variances=tuple(np.diag(errors)[drivers:].tolist()),
        estimates=estimates,
        lasting=lasting,
    )


def _squared_errors(model: EffectModel, left_out: Floats, covariance: Floats) -> Floats:
    """Of the coefficients in use. An idle source's are zero, and so miss what was `left_out`.

    Each idle source was last estimated in a fit of its own, so it varies apart from the others.
    """
    fits = np.array([one.source if one.source in model.idle else "" for one in model.terms])
    return (covariance + np.outer(left_out, left_out)) * (fits[:, None] == fits)
