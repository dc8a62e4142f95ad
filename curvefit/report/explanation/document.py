"""An explanation in words: the trend, the seasons, each effect, and what was odd."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from curvefit.data.labels import in_own_columns
from curvefit.forecasting.chain.effects.terms import HOLIDAYS
from curvefit.forecasting.chain.repairs import TREND
from curvefit.forecasting.chain.wording import some
from curvefit.forecasting.explanation.effects import Effect
from curvefit.forecasting.explanation.results import Anomaly, Explanation, Oddity, PartSize, Shift
from curvefit.forecasting.explanation.source import MODEL
from curvefit.forecasting.explanation.structure import is_season
from curvefit.report.cells import number_cell, percent_cell
from curvefit.report.document import Block, Document, Facts, Heading, Paragraph, Table
from curvefit.text import counted, number, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The answer words this many of one source's effects, the largest. A page lists them all.
EFFECTS_WORDED = 5
# A trend that moves by less than this share of its size is level.
LEVEL_TREND = 0.02
ROWS_LISTED = 1000
CLOSURES = {"launch": "not yet launched", "closure": "closed", "stop": "stopped"}


def explanation_document(explanation: Explanation) -> Document:
    source = explanation.source
    dataset, count = source.dataset, len(source.chains)
    whose = f"the average of {count:,} series" if count > 1 else "".join(explanation.ids[:1])
    facts = [*_structure(explanation), *_effects(explanation), *_oddities(explanation)]
    return Document(
        title=f"What makes {dataset.y_name}",
        subtitle=", ".join(filter(None, (dataset.name, whose))),
        answer=[Facts([*facts, ("Model", _model(explanation))])],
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
    subject, as_share = name, effect.switch and effect.relative is not None
    if effect.elasticity and effect.relative:
        subject, as_share = f"10% more {name}", True
        shares = 1.1 ** (shares * effect.elasticity / effect.relative) - 1
    elif not effect.switch:
        subject = f"One more of {name}"
    elif name == HOLIDAYS:
        subject = "The average holiday"
    values = shares if as_share else sizes
    decimals = int(np.abs(values).max() < 0.1 or np.ptp(values) < 0.02)

    def said(value: float) -> str:
        return percent(value, decimals) if as_share else number(value, 3)

    if values[1] <= 0 <= values[2] or not effect.followed:
        bounds = f"between {said(values[1])} and {said(values[2])}"
        return f"{subject} has no measurable effect on {y_name}: {bounds}."
    verb, (low, high) = "adds" if values[0] > 0 else "takes away", sorted(np.abs(values[1:]))
    return f"{subject} {verb} {said(abs(values[0]))}, from {said(low)} to {said(high)}."


def _structure(explanation: Explanation) -> Iterator[tuple[str, str]]:
    trend, label = explanation.sizes[TREND], "Season"
    ahead = "" if trend.forecast is None else f", and averages {number(trend.forecast)} ahead"
    if trend.highest - trend.lowest <= LEVEL_TREND * abs(trend.last):
        yield "Trend", f"Level at about {number(trend.last)}{ahead}."
    else:
        yield (
            "Trend",
            f"From {number(trend.first)} at the start to {number(trend.last)} now{ahead}.",
        )
    for name, size in explanation.sizes.items():
        if is_season(name):
            yield label, f"The {name} moves it by {_span(size)}."
            label = ""
    if label:
        yield label, "None that can be measured."
    if size := explanation.sizes.get("month length"):
        yield "", f"The length of the month moves it by {_span(size)}."


def _effects(explanation: Explanation) -> Iterator[tuple[str, str]]:
    y_name, label = explanation.source.dataset.y_name, "Effects"
    for source in dict.fromkeys(one.source for one in explanation.effects.values()):
        own = {name: one for name, one in explanation.effects.items() if one.source == source}
        if len(own) > EFFECTS_WORDED:
            clear = [name for name, one in own.items() if one.followed and _beyond_chance(one)]
            largest = sorted(clear, key=lambda name: -abs(own[name].absolute))
            own = {name: own[name] for name in largest[:EFFECTS_WORDED] or list(own)[:1]}
        for name, effect in own.items():
            yield label, effect_sentence(name, effect, y_name)
            label = ""


def _beyond_chance(effect: Effect) -> bool:
    """Among many, some effects clear their own interval by luck."""
    return abs(effect.absolute) > effect.absolute_upper - effect.absolute_lower


def _oddities(explanation: Explanation) -> Iterator[tuple[str, str]]:
    many = len(explanation.source.chains) > 1
    groups: dict[str, Sequence[Oddity]] = {
        "Anomalies": explanation.anomalies,
        "Shifts": explanation.shifts,
        "Zeros": explanation.closures,
    }
    for label, found in groups.items():
        latest = sorted(found, key=lambda one: one.x, reverse=True)
        phrases = [_oddity(one) + (f" in {one.id}" if many else "") for one in latest[:3]]
        if found:
            yield label, f"{some(phrases, len(found))}."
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
    size, steps = explanation.sizes[MODEL], explanation.source.forecast.shape[1]
    if size.swing is None:
        return None
    ahead = f"the next {counted(steps, 'step')}"
    return f"Beyond these, it moves {ahead} by {number(size.swing, 3)} on average."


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
        yield Table(header, rows, words={"Counted"}, title="Effects")  # type: ignore[arg-type]
    found: list[Oddity] = [*explanation.anomalies, *explanation.shifts, *explanation.closures]
    if found:
        yield Heading("Anomalies, shifts and closures")
        table = [[one.id, _x(one.x), _oddity(one)] for one in found[:ROWS_LISTED]]
        caption = f"The first {ROWS_LISTED:,} of {len(found):,}." * (len(found) > ROWS_LISTED)
        yield Table(("Series", "When", "What"), table, ("When", "What"), caption, "Anomalies")


def _span(size: PartSize) -> str:
    return f"{number(size.lowest, 3)} to +{number(size.highest, 3)}"


def _x(x: str | float) -> str:
    return x if isinstance(x, str) else f"{x:.15g}"


def _figure(explanation: Explanation, ids: Sequence[str]) -> "Figure":
    from curvefit.report.explanation.figure import explanation_figure

    return explanation_figure(explanation, ids)
