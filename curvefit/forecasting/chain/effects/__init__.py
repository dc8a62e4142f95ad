"""Known effects: taken out before the models forecast, and put back after, so all honour them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.effects.evidence import LARGEST_LOG
from curvefit.forecasting.chain.effects.model import EffectModel
from curvefit.forecasting.chain.effects.notes import (
    confounding_warnings,
    effect_notes,
    range_warnings,
)
from curvefit.forecasting.chain.effects.terms import columns_of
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

SEASON_NAMES = r"(daily|weekly|yearly) season|season of \S+ rows"
RESERVED = re.compile(
    f"id|x|actual|prediction|trend|model|closed|closing times|month length|{SEASON_NAMES}"
)
# A row cut to less than this share, as by a closing day, says too little of the usual level.
FAINT = 0.25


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
