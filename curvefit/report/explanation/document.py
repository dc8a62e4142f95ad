"""An explanation in words: the trend, the seasons, each effect, and what was odd."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from curvefit.data.labels import in_own_columns
from curvefit.forecasting.chain.effects.terms import HOLIDAYS, MONTH
from curvefit.forecasting.chain.repairs import CLOSED, TREND
from curvefit.forecasting.explanation.effects import LASTING, Effect
from curvefit.forecasting.explanation.results import Anomaly, Explanation, Oddity, PartSize, Shift
from curvefit.forecasting.explanation.source import MODEL
from curvefit.forecasting.explanation.structure import is_season
from curvefit.forecasting.pipeline.plan import dataset_steps
from curvefit.report.cells import number_cell, percent_cell
from curvefit.report.document import Block, Document, Facts, Heading, Paragraph, Tabular
from curvefit.text import listed, number, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The answer words this many of one source's effects, the largest. A page lists them all.
EFFECTS_WORDED = 5
# A trend that moves by less than this share of its size is level.
LEVEL_TREND = 0.02
# A part is named in the first sentence if it is this share of the parts' sizes, or more.
NOTABLE = 0.002
# Below this share of the trend, the models' part is rounding.
NOTHING = 1e-4
# Zeros are fitted as very small values, so a fall this deep has no exact size.
NEARLY_ALL = -0.98
ODDITIES_WORDED, ROWS_LISTED = 3, 1000
# The end of an effect's name that says when it comes.
WHEN = re.compile(rf"(.*), (\d+ \w+ (?:before|after)|{LASTING})")
PREPOSITIONS = {"daily season": "at {}", "weekly season": "on {}s", "yearly season": "in {}"}
BUILT_IN = (HOLIDAYS, MONTH, "month length", "local time", "closing times")
CLOSURES = {
    "launch": "not yet launched",
    "closure": "closed",
    "disruption": "disrupted",
    "stock-out": "out of stock or paused",
    "stop": "stopped",
}


def explanation_document(explanation: Explanation) -> Document:
    source = explanation.source
    dataset, count = source.dataset, len(source.averaged)
    whose = f"the average of {count:,} series" if count > 1 else "".join(explanation.ids[:1])
    facts = [*_structure(explanation), *_effects(explanation), *_oddities(explanation)]
    return Document(
        title=f"What drives {dataset.y_name}",
        subtitle=", ".join(filter(None, (dataset.name, whose))),
        answer=[*_lead(explanation), Facts([*facts, ("Models", _model(explanation))])],
        figure=lambda ids: _figure(explanation, ids),
        details=lambda: _details(explanation),
        method=[
            Paragraph(
                "Holidays, events and drivers are estimated together with the trend and the "
                "seasons, by a regression that allows for errors that persist from row to row. "
                f"Each range is a {explanation.level:g}% interval. An effect is an association in "
                "the past: it tells what a change would do only if nothing else moved with it."
            ),
            Paragraph(
                "The trend and the seasons are fitted to what is left of the past and of the "
                "forecast. Where effects multiply, what they add together is shared among them."
            ),
        ],
        rows=lambda: in_own_columns(explanation.parts, dataset),
        rows_title="Parts",
    )


def effect_sentence(name: str, effect: Effect, y_name: str) -> str:
    """'promo adds 40%, from 36% to 44%'."""
    sizes = np.array([effect.absolute, effect.absolute_lower, effect.absolute_upper])
    shares = np.array([effect.relative or 0, effect.lower, effect.upper])
    name, when = found.groups() if (found := WHEN.fullmatch(name)) else (name, "")
    subject, as_share = name, effect.switch and effect.relative is not None
    if effect.elasticity and effect.relative:
        subject, as_share = f"10% more {name}", True
        shares = 1.1 ** (shares * effect.elasticity / effect.relative) - 1
    elif not effect.switch:
        subject = f"1 unit more of {name}"
    elif name == HOLIDAYS:
        subject = "The average holiday"
    if when:
        when = when.replace("after", "later").replace("before", "earlier").capitalize()
        subject = f"{when}, {subject}"
    values = shares if as_share else sizes
    decimals = int(np.abs(values).max() < 0.1 or np.ptp(values) < 0.02)

    def said(value: float) -> str:
        return percent(value, decimals) if as_share else number(value, 3)

    if values[1] <= 0 <= values[2] or not effect.followed:
        bounds = f"between {said(values[1])} and {said(values[2])}"
        return f"{subject} has no measurable effect on {y_name}: {bounds}."
    if as_share and values[0] < NEARLY_ALL:
        return f"{subject} takes away all, or nearly."
    if said(values[1]) == said(values[2]):
        return f"{subject} {'adds' if values[0] > 0 else 'takes away'} {said(abs(values[0]))}."
    verb, (low, high) = "adds" if values[0] > 0 else "takes away", sorted(np.abs(values[1:]))
    return f"{subject} {verb} {said(abs(values[0]))}, from {said(low)} to {said(high)}."


def _lead(explanation: Explanation) -> Iterator[Block]:
    """The forecast's mean as a sum: what a manager asks first."""
    means = {name: size.forecast or 0 for name, size in explanation.sizes.items()}
    if not (steps := explanation.source.forecast.shape[1]):
        return
    dataset, total = explanation.source.dataset, sum(means.values())
    least = NOTABLE * sum(map(abs, means.values()))
    terms = [f"{number(means.pop(TREND))} from the trend"] + [
        f"{_signed(mean)} from {_part_phrase(name)}"
        for name, mean in sorted(means.items(), key=lambda pair: -abs(pair[1]))
        if abs(mean) > least
    ]
    why = listed(terms) if len(terms) > 1 else "which is the trend"
    yield Paragraph(
        f"Over the next {dataset_steps(dataset, steps)}, {dataset.y_name} is forecast to average "
        f"{number(total)}{':' if len(terms) > 1 else ','} {why}."
    )


def _part_phrase(name: str) -> str:
    own = {MODEL: "the models", CLOSED: "being closed"}
    return own.get(name, f"the {name}" if is_season(name) or name in BUILT_IN else name)


def _structure(explanation: Explanation) -> Iterator[tuple[str, str]]:
    trend, label = explanation.sizes[TREND], "Seasons"
    if trend.highest - trend.lowest <= LEVEL_TREND * abs(trend.last):
        yield "Trend", f"Level, at about {number(trend.last)}."
    else:
        yield "Trend", f"From {number(trend.first)} at the start to {number(trend.last)} now."
    for name in filter(is_season, explanation.sizes):
        if len(own := explanation.seasons.get(name, {})) > 1:
            high, low = (
                f"{PREPOSITIONS[name].format(one)} ({_signed(own[one])})"
                for one in (max(own, key=own.__getitem__), min(own, key=own.__getitem__))
            )
            yield label, f"Highest {high}, lowest {low}."
        else:
            yield label, f"The {name} moves it by {_span(explanation.sizes[name])}."
        label = ""
    if label:
        yield label, "None that can be measured."
    if size := explanation.sizes.get("month length"):
        yield "", f"The length of the month moves it by {_span(size)}."


def _effects(explanation: Explanation) -> Iterator[tuple[str, str]]:
    dataset, label = explanation.source.dataset, "Effects"
    sources = dict.fromkeys(one.source for one in explanation.effects.values())
    for source in sorted(sources, key=lambda name: name in BUILT_IN):
        own = {name: one for name, one in explanation.effects.items() if one.source == source}
        if len(own) > EFFECTS_WORDED:
            clear = [name for name, one in own.items() if one.followed and _beyond_chance(one)]
            largest = sorted(clear, key=lambda name: -abs(own[name].absolute))
            own = {name: own[name] for name in largest[:EFFECTS_WORDED] or list(own)[:1]}
        for name, effect in own.items():
            opening = "At once, " if f"{name}, {LASTING}" in own else ""
            yield label, opening + effect_sentence(name, effect, dataset.y_name)
            label = ""
    drivers = dict.fromkeys(map(dataset.column_of, dataset.known_names))
    if untold := [name for name in drivers if name not in sources]:
        yield label, f"{listed(untold)} cannot be told from the trend, a season or another driver."


def _beyond_chance(effect: Effect) -> bool:
    """Among many, some effects clear their own interval by luck."""
    return abs(effect.absolute) > effect.absolute_upper - effect.absolute_lower


def _oddities(explanation: Explanation) -> Iterator[tuple[str, str]]:
    many = len(explanation.source.chains) > 1
    groups: dict[str, Sequence[Oddity]] = {
        "Anomalies": explanation.anomalies,
        "Shifts": explanation.shifts,
        "Stretches": explanation.closures,
    }
    for label, found in groups.items():
        latest = sorted(found, key=lambda one: one.x, reverse=True)
        phrases = [_oddity(one) + f" in {one.id}" * many for one in latest[:ODDITIES_WORDED]]
        rest = len(found) - len(phrases)
        if found:
            text = listed(phrases + [f"{rest:,} more"] * bool(rest))
            yield label, f"{text[0].upper()}{text[1:]}."
    if not explanation.anomalies and not explanation.shifts:
        yield "Anomalies", "None, and no shift of level."


def _oddity(one: Oddity) -> str:
    if isinstance(one, Anomaly):
        return f"{number(one.actual)} on {_x(one.x)} (expected {number(one.expected)})"
    if isinstance(one, Shift):
        share = "" if one.relative is None else f" ({percent(abs(one.relative))})"
        return f"{'up' if one.size > 0 else 'down'} {number(abs(one.size))}{share} on {_x(one.x)}"
    return f"{CLOSURES[one.kind]} from {_x(one.x)} to {_x(one.last)}"


def _model(explanation: Explanation) -> str | None:
    if (swing := explanation.sizes[MODEL].swing) is None:
        return None
    if swing <= NOTHING * abs(explanation.sizes[TREND].last):
        return "They add nothing beyond these parts."
    return f"Beyond these parts, they move a typical step by {number(swing, 3)}."


def _details(explanation: Explanation) -> Iterator[Block]:
    if explanation.effects:
        yield Heading("Every effect", f"with its {explanation.level:g}% interval")
        rows = [
            [
                name,
                "when on" if one.switch else "per unit",
                *map(number_cell, (one.absolute, one.absolute_lower, one.absolute_upper)),
                percent_cell(one.relative, 1, signed=True),
            ]
            for name, one in explanation.effects.items()
        ]
        header = ("Effect", "Counted", "Size", "From", "To", "Share")
        yield Tabular(header, rows, words={"Counted"}, title="Effects")  # type: ignore[arg-type]
    found: list[Oddity] = [*explanation.anomalies, *explanation.shifts, *explanation.closures]
    if found:
        yield Heading("Anomalies, shifts and closures")
        table = [[one.id, _x(one.x), _oddity(one)] for one in found[:ROWS_LISTED]]
        caption = f"The first {ROWS_LISTED:,} of {len(found):,}." * (len(found) > ROWS_LISTED)
        yield Tabular(("Series", "When", "What"), table, ("When", "What"), caption, "Anomalies")


def _span(size: PartSize) -> str:
    return f"{_signed(size.lowest)} to {_signed(size.highest)}"


def _signed(value: float) -> str:
    return "+" * (value > 0) + number(value, 3)


def _x(x: str | float) -> str:
    return x if isinstance(x, str) else f"{x:.15g}"


def _figure(explanation: Explanation, ids: Sequence[str]) -> "Figure":
    from curvefit.report.explanation.figure import explanation_figure

    return explanation_figure(explanation, ids)
