"""From a search's trials to a blend, by what its backtest says of them."""

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.models.blend import Blend, floor_of
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import HeldOut
from curvefit.models.search import Search
from curvefit.models.weighting import BacktestErrors, Standing

# A member that has less of the weight, and is no series' main one, is not worth its keep.
LEAST_WEIGHT = 0.04
# Horizons of evidence that are too few to choose by.
THIN_EVIDENCE = 3
# A member whose errors are over this many times the best one's has its quantiles narrowed to suit.
FAR_WORSE = 1.3
# Members that read more than the window make an export need more, so they must gain this much.
CONTEXT_GAIN = 0.99


class Selection:
    def __init__(self, search: Search) -> None:
        self.search, self.trials = search, search.trials
        self._ids = [one.id for one in search.task.panel.series]
        means = np.array([one.forecast.mean for one in self.trials.values()])
        self.record = BacktestErrors(search.windows, means, self._ids)

    def blend(self, standing: Standing, among: Bools | bool = True) -> Blend:
        """The heaviest member first."""
        names, trials = list(self.trials), list(self.trials.values())
        own = standing.weights(np.where(among, [one.prior for one in trials], 1e-300)) * among
        kept = (own.mean(axis=0) >= LEAST_WEIGHT) | (own.max(axis=0) >= 0.5)
        kept[np.argmax(own.mean(axis=0))] = True
        # However light, the best member with quantiles stays, to give the blend's their shape.
        if shaped := [i for i, one in enumerate(trials) if one.forecast.quantiles is not None]:
            kept[max(shaped, key=lambda place: own[:, place].mean())] = True
        order = [place for place in np.argsort(-own.mean(axis=0), kind="stable") if kept[place]]
        own = own[:, order] + np.finfo(float).tiny
        own /= own.sum(axis=1, keepdims=True)
        pooled, many = standing.pooled, len(self._ids) > 1 and len(order) > 1
        sureness = standing.evidence / (standing.evidence + THIN_EVIDENCE)
        spreads = np.minimum(FAR_WORSE * pooled.min() / pooled, 1) ** sureness
        return Blend(
            members={names[place]: trials[place].fitted.model for place in order},
            weights={
                names[place]: float(one) for place, one in zip(order, own.mean(0), strict=True)
            },
            floor=floor_of(self.search.task),
            robust=True,
            spreads={names[place]: float(spreads[place]) for place in shaped if kept[place]},
            ids=self._ids if many else [],
            own=own if many else None,
        )

    def within_window(self, blend: Blend, standing: Standing) -> Blend:
        """The blend of the members that read no more than the window, if that is nearly as good."""
        models = [one.fitted.model for one in self.trials.values()]
        short = np.array([one.context <= one.window for one in models])
        if blend.context <= blend.window or not short.any():
            return blend
        plain = self.blend(standing, among=short)
        return blend if self.errors(blend)[-1] < CONTEXT_GAIN * self.errors(plain)[-1] else plain

    def errors(self, blend: Blend) -> list[float]:
        """Each trial's over the whole backtest, and then the blend's."""
        forecast = self._forecast(blend, slice(None)).mean
        return self.record.standing(also=forecast).pooled.tolist()

    def backtest(self) -> HeldOut | None:
        """Each origin is forecast with the weights that the errors before it would have given."""
        if not len(windows := self.search.windows):
            return None
        folds = [(np.flatnonzero(part), standing) for part, standing in self.record.folds()]
        parts = [self._forecast(self.blend(standing), places) for places, standing in folds]
        order = np.argsort(np.concatenate([places for places, _ in folds]))
        return HeldOut(windows, Distribution.joined(parts)[order])

    def _forecast(self, blend: Blend, places: slice | np.ndarray) -> Distribution:
        forecasts = [self.trials[name].forecast[places] for name in blend.members]
        return blend.combine(forecasts, self.search.windows[places])
