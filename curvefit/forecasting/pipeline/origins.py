"""A part's series as they stood at each rolling origin, through the chain as learned then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Bools, Ints
from curvefit.data.series import Dataset
from curvefit.data.task import Task
from curvefit.data.windows import Panel, Windows
from curvefit.forecasting.chain import Chain, learn_chain
from curvefit.forecasting.chain.effects import Effects
from curvefit.forecasting.pipeline.plan import Plan
from curvefit.forecasting.preparation import first_rows, some_series, with_inputs, without_known
from curvefit.models.distribution import Distribution
from curvefit.models.validation import rolling_origins


@dataclass(frozen=True)
class Fold:
    """One origin for each of the series `which`, and the chain that their earlier rows teach.

    `dataset` holds those series up to a horizon past the origin, and `windows` index it.
    """

    which: Ints
    dataset: Dataset
    windows: Windows
    chain: Chain

    @classmethod
    def at(cls, ahead: Dataset, which: Ints, origin: Ints, plan: Plan) -> "Fold":
        """`ahead` has a horizon of rows past each series' end."""
        dataset = first_rows(some_series(ahead, which), origin + plan.horizon)
        chain = learn_chain(first_rows(dataset, origin), plan.seasons, plan.config, automatic=True)
        return cls(which, dataset, Panel(dataset.series).at(origin), chain)

    def backward(self, forecast: Distribution) -> Distribution:
        return self.chain.backward(forecast, self.dataset, self.windows)


def for_models(dataset: Dataset, chain: Chain, plan: Plan) -> Dataset:
    """The chain takes out the effects of the user's known inputs, so that every model honours
    them. Those that have any stay as `drivers`, for what a regression cannot hold."""
    rest, columns = chain.forward(dataset), driver_columns(dataset, chain)
    series = (
        replace(one, drivers=one.features[:, columns[one.id]]) if one.id in columns else one
        for one in rest.series
    )
    return with_inputs(without_known(replace(rest, series=tuple(series))), plan.config)


def driver_columns(dataset: Dataset, chain: Chain) -> dict[str, list[int]]:
    """By id, the feature columns of the known inputs that have a measurable effect."""
    found: dict[str, list[int]] = {}
    for model in (m for stage in chain.stages if isinstance(stage, Effects) for m in stage.models):
        active = {one.name for one in model.terms if one.source not in model.idle}
        named = enumerate(dataset.known_names, len(dataset.feature_names))
        if columns := [place for place, name in named if name in active]:
            found |= dict.fromkeys(model.responses, columns)
    return found


def rolling_folds(ahead: Dataset, lengths: Ints, plan: Plan) -> list[Fold]:
    """Oldest first. The last fold holds each series' latest origin."""
    which, origin = rolling_origins(lengths, plan.horizon, plan.season)
    order = np.lexsort((-origin, which))
    which, origin = which[order], origin[order]
    rank = np.arange(len(which)) - np.searchsorted(which, which)
    return [
        Fold.at(ahead, which[rank == back], origin[rank == back], plan)
        for back in range(rank.max(initial=-1), -1, -1)
    ]


def whole_task(inputs: Dataset, lengths: Ints, plan: Plan) -> Task:
    """The first `lengths` rows of each series, all to learn from."""
    return Task(
        panel=Panel(first_rows(inputs, lengths).series),
        train_rows=lengths,
        window=plan.config.data.window or 1,
        horizon=plan.horizon,
        seasons=plan.seasons,
        known=len(inputs.known_names),
        many=inputs.id_name is not None,
        calendar=len(inputs.known_names),
    )


def backtest_task(whole: Task, folds: Sequence[Fold], irregular: Bools, plan: Plan) -> Task:
    """The rows before each series' first origin to learn from, and every origin to be tried at.

    `irregular` is `(origins, horizon)`, fold after fold. Those targets are hidden from the models.
    """
    if not folds:
        return whole
    which = np.concatenate([fold.which for fold in folds])
    origin = np.concatenate([fold.windows.origin for fold in folds])
    copies = [one for fold in folds for one in for_models(fold.dataset, fold.chain, plan).series]
    for place in np.flatnonzero(irregular.any(axis=1)):
        hidden = np.pad(irregular[place], (origin[place], 0))
        copies[place] = replace(copies[place], observed=copies[place].observed & ~hidden)
    earliest = list(whole.panel.series)
    for index, place in zip(*np.unique(which, return_index=True), strict=True):
        earliest[index] = copies[place].head(origin[place])
    panel = Panel(earliest)
    return replace(whole, panel=panel, train_rows=panel.lengths, origins=Panel(copies).at(origin))
