"""The model `auto`: try several models at rolling origins, and blend those that did well."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.data.task import Task
from curvefit.errors import ConfigError, suggestion
from curvefit.models import network_specs
from curvefit.models.blend import Blend, floor_of
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import Backtest, Fitted
from curvefit.models.search import Search, Trial
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.validation import all_training, with_validation
from curvefit.models.weighting import Contest, Standing
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig
from curvefit.text import listed

# A member that has less of the weight, of every series, is not worth its keep.
LEAST_WEIGHT = 0.04
# Horizons of evidence that are too few to choose by, and enough to show a gain of 1%.
THIN_EVIDENCE, AMPLE_EVIDENCE = 3, 15
# Members that read more than the window make an export need more, so they must gain this much.
CONTEXT_GAIN = 0.99
# Networks that carry half of a blend are made up to this many in the refit, by further seeds.
NETWORKS = 3


def fit_auto(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    inner = with_validation(task) if task.origins is None else task
    search = Search(_candidates(inner, settings), inner, settings, training, monitor)
    jury = _Jury(search)
    standing = jury.contest.standing()
    blend = jury.blend(standing)
    if task.origins is None and standing.evidence >= AMPLE_EVIDENCE:
        blend = jury.within_window(blend, standing)
    choice, held_out = _explanation(jury, blend), jury.backtest()

    chosen = {name: search.trials[name] for name in blend.members}
    networks = [name for name, trial in chosen.items() if trial.spec.tensorflow]
    if sum(blend.weights[name] for name in networks) >= 0.5 and not training.time_budget:
        blend = replace(blend, seeds={networks[0]: max(NETWORKS - len(networks) + 1, 1)})
    if task.origins is None:
        # A simple model goes on to learn from the validation rows. A network is too dear for that.
        learners = {
            name: trial.fitted.model.refit(all_training(task), monitor)
            for name, trial in chosen.items()
            if not trial.spec.tensorflow and not trial.spec.pretrained
        }
        blend = replace(blend, members=blend.members | learners)
    history = chosen[networks[0]].fitted.history if networks else ()
    return Fitted(blend, settings, training, history, held_out, choice)


def _candidates(task: Task, settings: ModelConfig) -> list[ModelSpec]:
    # The registry lists this model too, so it cannot be imported first.
    from curvefit.models.registry import BUILT_IN, model_names, model_spec

    allowed = [name for name in model_names() if name != SPEC.name]
    if unknown := [name for name in settings.members if name not in allowed]:
        hint = suggestion(unknown[0], allowed)
        raise ConfigError(f"model.members: auto cannot try '{unknown[0]}'. {hint}")
    if settings.members:
        return [model_spec(name) for name in dict.fromkeys(settings.members)]
    specs = [one for one in BUILT_IN.values() if one.prior(task) > 0]
    if settings.vectors:
        # Vectors serve new ids, which no backtest meets, so every member must read them.
        return [one for one in specs if "vectors" in one.inputs]
    return [one for one in specs if settings.pretrained or not one.pretrained]


class _Jury:
    """Makes blends of a search's trials, from what its backtest says of them."""

    def __init__(self, search: Search) -> None:
        self.search, self.trials = search, search.trials
        self._ids = [one.id for one in search.task.panel.series]
        means = np.array([one.forecast.mean for one in self.trials.values()])
        self.contest = Contest(search.windows, means, self._ids)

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
        spreads = (pooled.min() / pooled) ** (standing.evidence / (standing.evidence + THIN_EVIDENCE))
        return Blend(
            members={names[place]: trials[place].fitted.model for place in order},
            weights={names[place]: float(one) for place, one in zip(order, own.mean(0), strict=True)},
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
        return self.contest.standing(also=forecast).pooled.tolist()

    def backtest(self) -> Backtest | None:
        """Each origin is forecast with the weights that the errors before it would have given."""
        if not len(windows := self.search.windows):
            return None
        folds = [(np.flatnonzero(part), standing) for part, standing in self.contest.folds()]
        parts = [self._forecast(self.blend(standing), places) for places, standing in folds]
        order = np.argsort(np.concatenate([places for places, _ in folds]))
        return Backtest(windows, Distribution.joined(parts)[order])

    def _forecast(self, blend: Blend, places: slice | np.ndarray) -> Distribution:
        forecasts = [self.trials[name].forecast[places] for name in blend.members]
        return blend.combine(forecasts, self.search.windows[places])


def _explanation(jury: _Jury, blend: Blend) -> str:
    trials, evidence = jury.trials, jury.contest.standing().evidence
    shown = {name: weight for name, weight in blend.weights.items() if weight >= 0.005}
    parts = [f"{weight:.0%} {name}" for name, weight in shown.items()]
    chosen = f"a blend of {listed(parts)}" if len(parts) > 1 else next(iter(shown))
    sentences = [f"Chose {chosen}."]
    if len(trials) > 1 and evidence:
        *errors, own = jury.errors(blend)
        ranked = sorted(zip(errors, trials, strict=True))
        shares = [f"{name} {error / own:.2f}" for error, name in ranked if name not in shown or len(shown) > 1]
        sentences.append(f"Validation errors, as multiples of its own: {', '.join(shares)}.")
    if len(trials) > 1 and evidence < THIN_EVIDENCE:
        amount = "few" if evidence else "no"
        sentences.append(f"With {amount} validation rows, the weights stay near even.")
    if jury.search.skipped and jury.search.task.origins is None:
        sentences.append(f"No network was tried, as {jury.search.skipped}.")
    return " ".join(sentences)


SPEC = ModelSpec(
    "auto",
    fit_auto,
    Blend,
    deferred("curvefit.export.forecasters:blend_forecast"),
    settings=frozenset({"members", "pretrained"}).union(*(one.settings for one in network_specs.SPECS)),
    inputs=frozenset({"features", "known", "vectors"}),
    refits=True,
    stored_as=Blend.kind,
)
