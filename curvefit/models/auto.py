"""The model `auto`: try several models at rolling origins, and blend those that did well."""

from dataclasses import replace

from curvefit.data.task import Task
from curvefit.errors import ConfigError, suggestion
from curvefit.models.blend import Blend
from curvefit.models.network import specs as network_specs
from curvefit.models.protocol import Fitted
from curvefit.models.search import Search
from curvefit.models.selection import THIN_EVIDENCE, Selection
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.validation import all_training, with_validation
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig
from curvefit.text import listed

# Horizons of evidence that are enough to show a gain of 1%.
AMPLE_EVIDENCE = 15
# Networks that carry half of a blend are made up to this many in the refit, by further seeds.
NETWORKS = 3


def fit_auto(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    inner = with_validation(task) if task.origins is None else task
    search = Search(_candidates(inner, settings), inner, settings, training, monitor)
    selection = Selection(search)
    standing = selection.record.standing()
    blend = selection.blend(standing)
    if task.origins is None and standing.evidence >= AMPLE_EVIDENCE:
        blend = selection.within_window(blend, standing)
    choice, held_out = _explanation(selection, blend), selection.backtest()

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


def _explanation(selection: Selection, blend: Blend) -> str:
    trials, evidence = selection.trials, selection.record.standing().evidence
    shown = {name: weight for name, weight in blend.weights.items() if weight >= 0.005}
    parts = [f"{weight:.0%} {name}" for name, weight in shown.items()]
    chosen = f"a blend of {listed(parts)}" if len(parts) > 1 else next(iter(shown))
    sentences = [f"Chose {chosen}."]
    if len(trials) > 1 and evidence:
        *errors, own = selection.errors(blend)
        ranked = sorted(zip(errors, trials, strict=True))
        shares = [
            f"{name} {error / own:.2f}"
            for error, name in ranked
            if name not in shown or len(shown) > 1
        ]
        sentences.append(f"Validation errors, as multiples of its own: {', '.join(shares)}.")
    if len(trials) > 1 and evidence < THIN_EVIDENCE:
        amount = "few" if evidence else "no"
        sentences.append(f"With {amount} validation rows, the weights stay near even.")
    if selection.search.skipped and selection.search.task.origins is None:
        sentences.append(f"No network was tried, as {selection.search.skipped}.")
    return " ".join(sentences)


SPEC = ModelSpec(
    "auto",
    fit_auto,
    Blend,
    deferred("curvefit.export.blend:blend_forecast"),
    settings=frozenset({"members", "pretrained"}).union(
        *(one.settings for one in network_specs.SPECS)
    ),
    inputs=frozenset({"features", "known", "vectors"}),
    refits=True,
    stored_as=Blend.kind,
)
