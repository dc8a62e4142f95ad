"""A part's series as they stood at each rolling origin, through the chain as learned then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Bools, Ints
from curvefit.data.series import Dataset
from curvefit.data.task import Task
from curvefit.data.windows import Panel, Windows
from curvefit.forecasting.chain import Chain, learn_chain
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

    def for_models(self, plan: Plan) -> Dataset:
        """The chain has taken the user's known inputs, so that any plan for them needs no model."""
        return with_inputs(without_known(self.chain.forward(self.dataset)), plan.config)

    def backward(self, forecast: Distribution) -> Distribution:
        return self.chain.backward(forecast, self.dataset, self.windows)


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
    copies = [one for fold in folds for one in fold.for_models(plan).series]
    for place in np.flatnonzero(irregular.any(axis=1)):
        hidden = np.pad(irregular[place], (origin[place], 0))
        copies[place] = replace(copies[place], observed=copies[place].observed & ~hidden)
    earliest = list(whole.panel.series)
    for index, place in zip(*np.unique(which, return_index=True), strict=True):
        earliest[index] = copies[place].head(origin[place])
    panel = Panel(earliest)
    return replace(whole, panel=panel, train_rows=panel.lengths, origins=Panel(copies).at(origin))
