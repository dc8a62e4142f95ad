"""The model `auto`: try several models, and blend those that the validation rows bear out."""

from collections.abc import Iterator

import numpy as np

from curvefit.config import ModelConfig, TrainingConfig
from curvefit.data.task import Task
from curvefit.models.blend import Blend, floor_of
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.search import Search
from curvefit.models.validation import all_training, with_validation
from curvefit.models.weighting import blend_error, blend_weights
from curvefit.progress import Monitor
from curvefit.report.text import listed

# Independent forecasts from which validation can be believed over what is expected beforehand.
AMPLE_EVIDENCE = 20
# The smoother cannot be exported, so on ample evidence it must lower the error by this factor.
SMOOTHER_GAIN = 0.99
# An error below this share of `last`'s is rounding.
ROUNDING = 1e-6
# Networks that carry half of a blend are made up to this many with further seeds.
NETWORKS = 3


def fit_auto(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    search = Search(with_validation(task), settings, training, monitor)
    weights = _weights(search)
    members, shares = {}, {}
    for name, weight in weights.items():
        models = list(_final_models(search, name, weights))
        for number, model in enumerate(models, 1):
            label = f"{name}-{number}" if len(models) > 1 else name
            members[label], shares[label] = model, weight / len(models)

    chosen = [search.trials[name] for name in weights]
    history = next((one.fitted.history for one in chosen if one.fitted.history), ())
    windows = search.validation.windows
    forecasts = np.tensordot(list(weights.values()), [one.forecasts for one in chosen], axes=1)
    held_out = (windows, forecasts) if len(windows) else None
    blend = Blend(members, shares, floor_of(task))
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
    ranked = sorted(zip(trials, weights.tolist(), strict=True), key=lambda pair: -pair[1])
    return {name: weight for name, weight in ranked if weight}


def _final_models(search: Search, name: str, weights: dict[str, float]) -> Iterator[Forecaster]:
    """A simple model goes on to learn from the validation rows. A network, dear to train, is kept
    as it is, and any further seeds of it learn from them."""
    fitted, whole = search.trials[name].fitted, all_training(search.task)
    if not fitted.history:
        yield fitted.model.refit(whole, search.monitor)
        return
    from curvefit.models.network import NetworkModel, fit_network

    yield fitted.model
    networks = [other for other in weights if search.trials[other].fitted.history]
    if name != networks[0] or sum(weights[other] for other in networks) < 0.5:
        return
    assert isinstance(fitted.model, NetworkModel)
    again = fitted.model.description.refit
    for number in range(1, NETWORKS - len(networks) + 1):
        if search.seconds_left() > sum(epoch.seconds for epoch in fitted.history):
            training = again.model_copy(update={"seed": (again.seed + 7919 * number) % 2**31})
            yield fit_network(whole, fitted.settings, training, search.monitor).model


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
        shares = [
            f"{name} {errors[name] / naive:.2f}" for name in sorted(errors, key=errors.__getitem__)
        ]
        sentences.append(f"Validation errors, as shares of last's: {', '.join(shares)}.")
    if len(trials) > 1 and evidence < AMPLE_EVIDENCE:
        amount = "few" if evidence else "no"
        sentences.append(
            f"With {amount} validation rows, the weights lean to what is usually safe."
        )
    if search.skipped:
        sentences.append(f"No network was tried, as {search.skipped}.")
    return " ".join(sentences)
