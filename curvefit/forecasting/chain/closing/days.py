"""Holidays, events and switches that have always meant zero, such as Christmas Day in a shop.

A regression would bring such rows only near zero, and nowhere near where a repair has hidden them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.data.notes import quoted
from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain.closing import Closing
from curvefit.forecasting.chain.effects import part_name
from curvefit.forecasting.chain.effects.evidence import open_rows
from curvefit.forecasting.chain.effects.learning import asked_dates
from curvefit.forecasting.chain.effects.terms import EffectTerm, columns_of, driver_terms
from curvefit.forecasting.chain.stage import Parts, end_of, hide
from curvefit.forecasting.chain.wording import NAMED
from curvefit.settings.schema import DataConfig
from curvefit.text import some

# Chance may bring the zeros of some term to this share of series.
CHANCE = 0.05
# A series that was closed on so many holidays, and open on none, will be on the others too.
EVERY_HOLIDAY = 3


@dataclass(frozen=True)
class Rule:
    """A series is closed while the term of each index in `states` is in that state, 0 or 1.

    `usual` is its mean when open, up to the position `end`.
    """

    states: dict[int, int]
    usual: float
    end: float


@dataclass(frozen=True)
class ClosingDays(Closing):
    terms: tuple[EffectTerm, ...]
    rules: dict[str, Rule]
    period: int
    kind: Literal["closing days"] = "closing days"

    def settled(self, dataset: Dataset) -> list[EffectTerm]:
        """The terms that close every series, and so have no other effect."""
        rules = [self.rules.get(one.id) for one in dataset.series]
        everywhere = (
            all(one and at in one.states for one in rules) for at in range(len(self.terms))
        )
        return [term for term, closes in zip(self.terms, everywhere, strict=True) if closes]

    def forward(self, dataset: Dataset) -> Dataset:
        series = list(dataset.series)
        for place, closed in self.closed_rows(dataset, dataset.series):
            one = series[place]
            series[place] = hide(one, closed, self.period, self.rules[one.id].end)
        return replace(dataset, series=tuple(series))

    def closed_rows(
        self, dataset: Dataset, series: Sequence[Series]
    ) -> Iterator[tuple[int, Bools]]:
        for place, by_term in self._closed(dataset, series):
            yield place, by_term.sum(axis=1) > 0

    def explain(self, parts: Parts, dataset: Dataset) -> Parts:
        parts = dict(parts)
        for _, closed in self._closed(dataset, dataset.series):
            for term, rows in zip(self.terms, closed.T, strict=True):
                if rows.any():
                    name, rest = part_name(term.source), np.sum([*parts.values()], axis=0)
                    parts[name] = parts.get(name, 0) - rest * rows
        return parts

    def notes(self, dataset: Dataset) -> list[str]:
        states = {pair: None for rule in self.rules.values() for pair in rule.states.items()}
        names = [
            f"{'with' if on else 'without'} {quoted(self.terms[at].name)}" for at, on in states
        ]
        where = f" in {some(list(self.rules), NAMED)}" if dataset.id_name else ""
        return [
            f"{dataset.y_name} is forecast to be zero{where} {some(names, NAMED)}, as it has been "
            "on such days before."
        ]

    def _closed(self, dataset: Dataset, series: Sequence[Series]) -> Iterator[tuple[int, Bools]]:
        """For each of `series` that has a rule: its place, and `(rows, terms)`."""
        own = {place: one for place, one in enumerate(series) if one.id in self.rules}
        columns = columns_of(self.terms, dataset, list(own.values()))
        for (place, one), values in zip(own.items(), columns, strict=True):
            states = self.rules[one.id].states
            yield place, values == [states.get(at, np.nan) for at in range(len(self.terms))]


def learn_closing_days(history: Dataset, period: int, config: DataConfig) -> ClosingDays | None:
    series = [one for one in history.series if one.y.any() and not one.y.all()]
    asked = (*driver_terms(history, ()), *asked_dates(history, config)) if series else ()
    terms = [term for term in asked if term.is_switch and term.significance == 1]
    rules = {}
    for one, columns in (
        zip(series, columns_of(terms, history, series), strict=True) if terms else ()
    ):
        if rule := _rule(one, terms, columns, period):
            rules[one.id] = rule
    used = sorted({at for rule in rules.values() for at in rule.states})
    for id_, rule in rules.items():
        rules[id_] = replace(rule, states={used.index(at): on for at, on in rule.states.items()})
    return ClosingDays(tuple(terms[at] for at in used), rules, period) if rules else None


def _rule(series: Series, terms: Sequence[EffectTerm], columns: Floats, period: int) -> Rule | None:
    """The zeros before a launch, after a stop and on every Sunday are no evidence."""
    sold = np.flatnonzero(series.y)
    rows = np.flatnonzero(open_rows(series, period))
    rows = rows[(rows > sold[0]) & (rows <= sold[-1])]
    zero = series.y[rows] == 0
    # Only a driver can close a series by being off.
    cases = [(at, on) for at, one in enumerate(terms) for on in (1, 0) if on or one.shape != "days"]
    marks = np.column_stack([columns[rows, at] == on for at, on in cases])
    counts, empty = marks.sum(axis=0), ~marks[~zero].any(axis=0)
    others = zero[~marks[:, empty].any(axis=1)]
    by_chance = ((others.sum() + 0.5) / (len(others) + 1)) ** counts
    closes = empty & (by_chance * max(np.count_nonzero(counts), 1) < CHANCE)
    holidays = np.array([terms[at].is_holiday and terms[at].shape == "days" for at, _ in cases])
    if empty[holidays].all() and closes[holidays].sum() >= EVERY_HOLIDAY:
        closes |= holidays
    if not closes.any():
        return None
    usual = series.y[rows][~marks[:, closes].any(axis=1)].mean()
    return Rule(dict(cases[at] for at in np.flatnonzero(closes)), float(usual), end_of(series))
