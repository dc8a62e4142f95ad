"""Known effects: taken out before the models forecast, and put back after, so all honour them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.effects import dates
from curvefit.forecasting.chain.effects.events import event_terms
from curvefit.forecasting.chain.effects.evidence import (
    Nuisance,
    can_log,
    multiplies,
    shaped_drivers,
)
from curvefit.forecasting.chain.effects.model import EffectModel, fit_effects
from curvefit.forecasting.chain.effects.notes import (
    confounding_warnings,
    effect_notes,
    range_warnings,
)
from curvefit.forecasting.chain.effects.terms import Term, columns_of
from curvefit.forecasting.chain.effects.uncertainty import standard_errors, widened
from curvefit.forecasting.chain.stage import (
    Parts,
    Stage,
    by_series,
    hide,
    shares_of_product,
    target_rows,
)
from curvefit.models.distribution import Distribution
from curvefit.settings.schema import DataConfig

SEASON_NAMES = r"(daily|weekly|yearly) season|season of \S+ rows"
RESERVED = re.compile(
    f"id|x|actual|prediction|trend|model|closed|closing times|month length|{SEASON_NAMES}"
)
# A row cut to less than this share, as by a closing day, says too little of the usual level.
FAINT = 0.25
# No plan multiplies a forecast by more than e to this power.
LARGEST_LOG = 10.0
# For a series to be looked at, a day of the month must stand out by this many standard errors, and
# by this many standard deviations.
STANDS_OUT, MATERIAL = 4.5, 0.7
FEWEST_DAYS = 85


@dataclass(frozen=True)
class Effects(Stage):
    """Each series is in at most one of `models`. `period` is that of the main season."""

    models: tuple[EffectModel, ...]
    period: int
    kind: Literal["effects"] = "effects"

    def columns(
        self, dataset: Dataset, series: Sequence[Series]
    ) -> Iterator[tuple[int, EffectModel, Floats]]:
        """For each of `series` that has effects: its place, its model and `(rows, terms)`."""
        for model in self.models:
            own = {place: one for place, one in enumerate(series) if one.id in model.responses}
            columns = columns_of(model.terms, dataset, list(own.values()))
            for place, values in zip(own, columns, strict=True):
                yield place, model, values

    def contributions(
        self, dataset: Dataset, series: Sequence[Series]
    ) -> Iterator[tuple[int, EffectModel, Floats]]:
        """As `columns`, with what each adds to y or to its log."""
        for place, model, values in self.columns(dataset, series):
            yield place, model, model.contributions(series[place], values)

    def forward(self, dataset: Dataset) -> Dataset:
        series = list(dataset.series)
        for place, model, parts in self.contributions(dataset, dataset.series):
            factor, offset = affine(model, parts)
            one = series[place]
            # A filled row holds the effects of the row that it was filled from, and not its own.
            hidden = (factor < FAINT) | ~one.observed
            plain = replace(one, y=(one.y - offset) / factor)
            series[place] = hide(plain, hidden, self.period, model.responses[one.id].end)
        return replace(dataset, series=tuple(series))

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        groups = list(by_series(dataset, windows))
        factors, offsets = np.ones_like(forecast.mean), np.zeros_like(forecast.mean)
        floors = np.full_like(forecast.mean, -np.inf)
        for place, model, parts in self.contributions(dataset, [one for one, _ in groups]):
            series, own = groups[place]
            rows = target_rows(series, windows.origin[own], factors.shape[1])
            factors[own], offsets[own] = (one[rows] for one in affine(model, parts))
            # A line through a driver must not carry sales below zero.
            if _never_negative(series, windows.origin[own]):
                floors[own] = np.minimum(forecast.mean[own], 0)
        return forecast.map(lambda values: np.maximum(values * factors + offsets, floors))

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        """The interval allows for the effects' own errors, which an ordinary past hardly shows."""
        if forecast.quantiles is None:
            return forecast
        groups, quantiles = list(by_series(dataset, windows)), forecast.quantiles.copy()
        for place, model, columns in self.columns(dataset, [one for one, _ in groups]):
            series, own = groups[place]
            response, origins = model.responses[series.id], windows.origin[own]
            rows = target_rows(series, origins, quantiles.shape[1])
            errors = standard_errors(response, columns, rows, self.period)
            floor = np.minimum(quantiles[own], 0) if _never_negative(series, origins) else -np.inf
            wider = widened(quantiles[own], errors, model.log, response.level)
            quantiles[own] = np.maximum(wider, floor)
        return Distribution(forecast.mean, quantiles)

    def explain(self, parts: Parts, dataset: Dataset) -> Parts:
        """A part for each driver and event, one for the holidays and one for the month's days."""
        base, parts = np.sum([*parts.values()], axis=0), dict(parts)
        for _, model, values in self.contributions(dataset, dataset.series):
            values = shares_of_product(base, values) if model.log else values
            sources = np.array([term.source for term in model.terms])
            for source in dict.fromkeys(sources.tolist()):
                parts[part_name(source)] = values[:, sources == source].sum(axis=1)
        return parts

    def notes(self, dataset: Dataset) -> list[str]:
        return effect_notes(self.models, dataset)

    def warnings(self, dataset: Dataset, windows: Windows) -> list[str]:
        confounded = confounding_warnings(self.models, dataset, windows, self.period)
        return [*range_warnings(self.models, dataset, windows), *confounded]


def _never_negative(series: Series, origins: Ints) -> bool:
    return bool(series.y[: max(origins.min(), 1)].min() >= 0)


def part_name(source: str) -> str:
    """A user's name, kept apart from those that an explanation has of its own."""
    return f"{source} (effect)" if RESERVED.fullmatch(source) else source


def affine(model: EffectModel, contributions: Floats) -> tuple[Floats, Floats]:
    """The factor and the offset of each row."""
    total = contributions.sum(axis=1)
    if model.log:
        return np.exp(total.clip(-LARGEST_LOG, LARGEST_LOG)), np.zeros_like(total)
    return np.ones_like(total), total


def learn_effects(
    history: Dataset,
    nuisance: Nuisance,
    config: DataConfig,
    automatic: bool,
    settled: Sequence[Term],
) -> Effects | None:
    """Of the drivers, holidays and events; if `automatic`, also of the days of the month.

    The `settled` terms are an earlier stage's.
    """
    dated, period = asked_dates(history, config), nuisance.periods.main
    # What has never sold must not borrow an effect that adds.
    series: Sequence[Series] = [one for one in history.series if one.y.any()]
    if automatic and history.step.frequency and history.step.span <= DAY:
        monthly = dates.month_terms(dates.years_of(history, config.horizon))
        suspects = _following(history, monthly, period)
        series = series if dated or history.known_names else suspects
        dated += monthly if suspects else []
    if not series or not (dated or history.known_names):
        return None

    dated = dates.seen(dated, history) if dated else []
    history = replace(history, series=tuple(series))

    def candidates(rows: Dataset, log: bool) -> list[Term]:
        return [one for one in shaped_drivers(rows, log, nuisance) + dated if one not in settled]

    terms = {False: candidates(history, False)}
    positive = replace(history, series=tuple(one for one in series if can_log(one, period)))
    groups = {False: history}
    if positive.series:
        terms[True] = candidates(positive, True)
        if multiplies(positive, terms, nuisance):
            logged = {one.id for one in positive.series}
            others = tuple(one for one in series if one.id not in logged)
            groups = {True: positive, False: replace(history, series=others)}
    models = [
        fit_effects(own, terms[log], log, nuisance) for log, own in groups.items() if own.series
    ]
    return Effects(tuple(filter(None, models)), period) if any(models) else None


def asked_dates(history: Dataset, config: DataConfig) -> list[Term]:
    terms: list[Term] = []
    if config.holidays:
        dates.require_dates(history, "--holidays")
        years = dates.years_of(history, config.horizon)
        terms += dates.holiday_terms(config.holidays, years, history.step)
    if config.events:
        dates.require_dates(history, "--events")
        terms += event_terms(config.events, config, history.step)
    return terms


def _following(history: Dataset, terms: Sequence[Term], period: int) -> list[Series]:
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
