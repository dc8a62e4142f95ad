"""The chain's estimates as a person would say them: so much more, from this to that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.ingest.events import beside
from curvefit.data.series import Dataset, Series
from curvefit.forecasting.chain import Chain
from curvefit.forecasting.chain.closing.days import ClosingDays
from curvefit.forecasting.chain.effects import Effects
from curvefit.forecasting.chain.effects.evidence import LARGEST_LOG
from curvefit.forecasting.chain.effects.model import EffectEstimate
from curvefit.forecasting.chain.effects.terms import HOLIDAYS, EffectTerm
from curvefit.forecasting.explanation.source import Explained

# Ends the name of the effect of a change that stays, with all its leads and lags.
LASTING = "kept up"
# The error, as a share, of an effect that is certain. Weights need one above zero.
EXACT = 1e-12


@dataclass(frozen=True)
class Effect:
    """Of a switch that is on, or of one unit more of a number.

    `absolute` is in y's units, and `relative` a share of y without the effect. `lower` and `upper`
    bound `relative` or, where y can be negative and there is no share, `absolute`. `elasticity`
    is the percentage by which y follows one percent of a driver that acts in that way. `source` is
    the driver, event or calendar that it belongs to, and `followed` whether the forecast does.
    """

    absolute: float
    relative: float | None
    lower: float
    upper: float
    absolute_lower: float
    absolute_upper: float
    elasticity: float | None
    switch: bool
    source: str
    followed: bool


@dataclass(frozen=True)
class _Own:
    """One series' effect. `sizes` are the estimate and its two bounds, in y's units."""

    term: EffectTerm
    estimate: EffectEstimate
    sizes: Floats
    positive: bool
    followed: bool


def effects_of(source: Explained, level: float) -> dict[str, Effect]:
    """Over several series, each is the mean effect, with the interval of that mean."""
    score = NormalDist().inv_cdf(0.5 + level / 200)
    named = defaultdict(list)
    for own in _each(source, score):
        named[_name(own.term, source.dataset)].append(own)
    return {name: _effect(owns, score) for name, owns in named.items()}


def _each(source: Explained, score: float) -> Iterator[_Own]:
    for index in source.averaged:
        series, chain = source.dataset.series[index], source.chains[index]
        owns = {own.term: own for own in (*_fitted(series, chain, score), *_closing(series, chain))}
        yield from _average_holiday([*owns.values()])
        yield from (own for own in owns.values() if own.estimate.measured)


def _fitted(series: Series, chain: Chain, score: float) -> Iterator[_Own]:
    stages = (stage for stage in chain.stages if isinstance(stage, Effects))
    for model in (one for stage in stages for one in stage.models if series.id in one.responses):
        response = model.responses[series.id]
        lasting = [
            (replace(term, name=f"{term.name}, {LASTING}"), response.lasting[term.name])
            for term in model.effects
            if term.name in response.lasting and not term.lag
        ]
        for term, estimate in (*lasting, *zip(model.effects, response.estimates, strict=True)):
            sizes = estimate.size + estimate.error * score * np.array([0, -1, 1])
            if model.log and term.is_switch:
                sizes = np.expm1(sizes.clip(max=LARGEST_LOG))
            sizes *= estimate.base if model.log else response.level
            positive = series.y.min() >= 0 and estimate.base > 0
            yield _Own(term, estimate, sizes, positive, term.source not in model.idle)


def _closing(series: Series, chain: Chain) -> Iterator[_Own]:
    """A switch that closes takes away all, and one that opens adds it to nothing."""
    for stage in (one for one in chain.stages if isinstance(one, ClosingDays)):
        if rule := stage.rules.get(series.id):
            for place, on in rule.states.items():
                sizes = (-1 if on else 1) * rule.usual + EXACT * abs(rule.usual) * np.array(
                    [0, -1, 1]
                )
                estimate = EffectEstimate(-1 if on else 1, EXACT, EXACT, base=rule.usual * on)
                yield _Own(stage.terms[place], estimate, sizes, estimate.base > 0, followed=True)


def _average_holiday(owns: Sequence[_Own]) -> Iterator[_Own]:
    days = [own for own in owns if own.term.is_holiday and own.estimate.own_error]
    # The user's own driver or event may have that name.
    if len(days) > 1 and all(own.term.name != HOLIDAYS for own in days):
        sizes = np.array([own.sizes for own in days])
        width = np.linalg.norm(_own_widths(days)) / len(days)
        first = days[0]
        yield replace(
            first,
            term=replace(first.term, name=HOLIDAYS),
            estimate=replace(first.estimate, own_error=first.estimate.error),
            sizes=sizes[:, 0].mean() + width * np.array([0, -1, 1]),
        )


def _own_widths(owns: Sequence[_Own]) -> Floats:
    """Half of each interval, had nothing been borrowed: only a series' own rows add certainty."""
    ratios = [(own.estimate.own_error or np.inf) / own.estimate.error for own in owns]
    return np.array([own.sizes[2] - own.sizes[1] for own in owns]) / 2 * ratios


def _effect(owns: Sequence[_Own], score: float) -> Effect:
    first, positive = owns[0], all(own.positive for own in owns)
    absolute = _mean(owns, np.ones(len(owns)), score)
    shown = (
        _mean(owns, np.array([own.estimate.base for own in owns]), score) if positive else absolute
    )
    elastic = positive and all(own.term.shape == "log" for own in owns)
    elasticities = [
        own.sizes[0] / own.estimate.base * (own.estimate.driver or 0) for own in owns if elastic
    ]
    return Effect(
        absolute=absolute[0],
        relative=shown[0] if positive else None,
        lower=shown[1],
        upper=shown[2],
        absolute_lower=absolute[1],
        absolute_upper=absolute[2],
        elasticity=float(np.mean(elasticities)) if elastic else None,
        switch=first.term.is_switch,
        source=first.term.source,
        followed=any(own.followed for own in owns),
    )


def _mean(owns: Sequence[_Own], units: Floats, score: float) -> list[float]:
    """The estimate and its bounds, of the sizes over `units`."""
    sizes = np.array([own.sizes for own in owns]) / units[:, None]
    if len(owns) == 1:
        return sizes[0].tolist()
    widths = _own_widths(owns) / units
    # Judged as shares, so that a small series is not taken for a well-measured one.
    scales = np.array([abs(own.estimate.base) or 1 for own in owns]) / units
    measuring = scales.mean() / np.sqrt(max(np.sum((scales / widths) ** 2), 1e-300))
    varying = score * scales.mean() * np.std(sizes[:, 0] / scales, ddof=1) / np.sqrt(len(owns))
    return (sizes[:, 0].mean() + np.hypot(measuring, varying) * np.array([0, -1, 1])).tolist()


def _name(term: EffectTerm, dataset: Dataset) -> str:
    if not term.lag:
        return term.name
    size, _, unit = str(replace(dataset.step, schedule=())).partition(" ")
    return beside(term.name, term.lag, unit if size == "1" and unit else "step")
