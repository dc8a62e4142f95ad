"""The model `auto`: try several models, and blend those that the validation rows bear out."""

from functools import partial

import numpy as np

from curvefit.data.task import Task
from curvefit.errors import ConfigError, suggestion
from curvefit.models import network_specs
from curvefit.models.blend import Blend, floor_of
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import Backtest, Fitted
from curvefit.models.search import Search
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.validation import all_training, with_validation
from curvefit.models.weighting import blend_error, blend_weights
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig
from curvefit.text import listed

# Independent forecasts from which validation can be believed over what is expected beforehand.
# A blend must then beat each of its members.
AMPLE_EVIDENCE = 20
# The smoother cannot be exported, so on ample evidence it must lower the error by this factor.
SMOOTHER_GAIN = 0.99
# An error below this share of `last`'s is rounding.
ROUNDING = 1e-6
# Networks that carry half of a blend are made up to this many in the refit, by further seeds.
NETWORKS = 3


def fit_auto(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    from curvefit.models.registry import model_names

    allowed = [name for name in model_names() if name != SPEC.name]
    if unknown := [name for name in settings.members if name not in allowed]:
        hint = suggestion(unknown[0], allowed)
        raise ConfigError(f"model.members: auto cannot try '{unknown[0]}'. {hint}")
    search = Search(with_validation(task), settings, training, monitor)
    weights = _weights(search)
    chosen = [search.trials[name] for name in weights]
    networks = [name for name in weights if search.trials[name].fitted.history]
    history = search.trials[networks[0]].fitted.history if networks else ()

    # A simple model goes on to learn from the validation rows. A network is too dear for that.
    members = {name: search.trials[name].fitted.model for name in weights}
    for name in [name for name in members if name not in networks]:
        members[name] = members[name].refit(all_training(task), monitor)
    seeds = {}
    if sum(weights[name] for name in networks) >= 0.5 and not training.time_budget:
        seeds = {networks[0]: max(NETWORKS - len(networks) + 1, 1)}

    windows = search.validation.windows
    forecasts = np.tensordot(list(weights.values()), [one.forecasts for one in chosen], axes=1)
    held_out = Backtest(windows, Distribution(forecasts)) if len(windows) else None
    blend = Blend(members, weights, floor_of(task), seeds)
    return Fitted(blend, settings, training, history, held_out, _explanation(search, weights))


def _weights(search: Search) -> dict[str, float]:
    """Of the models that get any, the heaviest first. The first model that is exact takes all."""
    trials, evidence = search.trials, search.validation.evidence
    for name, trial in trials.items():
        if trial.misses.size and trial.error <= ROUNDING * search.yardsticks["last"]:
            return {name: 1.0}
    misses = np.array([one.misses for one in trials.values()])
    trust = np.array([one.trust for one in trials.values()])
    weights = blend_weights(misses, trust, evidence)
    others = np.array([name != "smoother" for name in trials])
    if evidence >= AMPLE_EVIDENCE and others.any():
        without = np.zeros(len(trials))
        without[others] = blend_weights(misses[others], trust[others], evidence)
        if blend_error(misses, weights) > SMOOTHER_GAIN * blend_error(misses, without):
            weights = without
        weights = min(
            [*np.eye(len(trials))[weights > 0], weights], key=partial(blend_error, misses)
        )
    ranked = sorted(zip(trials, weights.tolist(), strict=True), key=lambda pair: -pair[1])
    return {name: weight for name, weight in ranked if weight}


def _explanation(search: Search, weights: dict[str, float]) -> str:
    trials, evidence = search.trials, search.validation.evidence
    parts = [f"{weight:.0%} {name}" for name, weight in weights.items()]
    chosen = f"a blend of {listed(parts)}" if len(parts) > 1 else next(iter(weights))
    sentences = [f"Chose {chosen}."]
    if len(trials) > 1 and (naive := search.yardsticks["last"]):
        errors = {name: one.error for name, one in trials.items() if name != "last"}
        if len(parts) > 1:
            misses = np.array([trials[name].misses for name in weights])
            errors["the blend"] = blend_error(misses, np.array(list(weights.values())))
        ranked = sorted(errors.items(), key=lambda pair: pair[1])
        shares = [f"{name} {error / naive:.2f}" for name, error in ranked]
        sentences.append(f"Validation errors, as shares of last's: {', '.join(shares)}.")
    if len(trials) > 1 and evidence < AMPLE_EVIDENCE:
        amount = "few" if evidence else "no"
        sentences.append(f"With {amount} validation rows, the weights lean to the safest model.")
    if search.skipped:
        sentences.append(f"No network was tried, as {search.skipped}.")
    return " ".join(sentences)


SPEC = ModelSpec(
    "auto",
    fit_auto,
    Blend,
    deferred("curvefit.export.forecasters:blend_forecast"),
    settings=frozenset({"members"}).union(*(spec.settings for spec in network_specs.SPECS)),
    inputs=frozenset({"features", "known", "vectors"}),
    refits=True,
    stored_as=Blend.kind,
)
