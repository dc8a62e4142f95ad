"""Show a model's layers before and after `build()`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.diagnosis.foreign.examples import output_mistake
from curvefit.diagnosis.function import Shape
from curvefit.diagnosis.layer_shapes import Summary
from curvefit.diagnosis.subjects import keras_model_of, run_of
from curvefit.diagnosis.windows import first_network
from curvefit.errors import ConfigError, ModelError
from curvefit.models.registry import load_model, model_names, model_spec, model_specs
from curvefit.progress import Monitor
from curvefit.runs.catalogue import RUNS
from curvefit.runs.folder import Run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import Config

Lengths = Sequence[int | None] | None


def summary(
    model: object | None = None,
    *,
    config: str | PathLike[str] | None = None,
    input_shape: Lengths = None,
    sample_shape: Lengths = None,
    target_shape: Lengths = None,
    **settings: Any,
) -> Summary:
    """The layers of a network's name, a run, a saved or a live Keras model, or a config's model.

    `input_shape` includes the batch axis, and `sample_shape` does not. The output is held against
    `target_shape`, which does, or against `horizon`. A shape takes None for any length. `settings`
    are config keys for a network's name, such as `units=16`.
    """
    if input_shape is not None and sample_shape is not None:
        raise ConfigError("Give --input-shape or --sample-shape, not both.")
    shape = input_shape if sample_shape is None else (None, *sample_shape)
    return summarise(model, config, settings, (), shape, target_shape, Monitor())


def summarise(
    subject: object | None,
    config: str | PathLike[str] | None,
    flags: Mapping[str, Any],
    assignments: Sequence[str],
    input_shape: Lengths,
    target_shape: Lengths,
    monitor: Monitor,
) -> Summary:
    """With neither `subject` nor any setting, the latest run."""
    shape, targets = _checked(input_shape, "input", 2), _checked(target_shape, "target", 1)
    settings = resolve_config(Path(config) if config else None, flags, assignments)
    given = {key for key, value in flags.items() if value is not None}
    if subject is None and (config or assignments or given):
        found = _of_settings(settings.model.name, settings, shape)
    elif isinstance(subject, str) and _is_a_name(subject):
        found = _of_settings(subject, settings, shape)
    elif config or assignments or given - {"horizon"}:
        raise ConfigError("A saved model has its settings already. Leave out the config and flags.")
    else:
        run = run_of(subject, monitor)
        model = _network_of(run) if run else keras_model_of(subject)[0]
        from curvefit.diagnosis.keras.shapes import summarise_model

        found = summarise_model(model, shape)
        targets = targets or ((None, settings.data.horizon) if given else None)
    mistake = targets and found.output_shape and output_mistake(found.output_shape[1:], targets[1:])
    return replace(found, notes=(mistake, *found.notes)) if mistake else found


def _checked(lengths: Lengths, end: str, least_axes: int) -> Shape | None:
    if lengths is None:
        return None
    if len(lengths) < least_axes or any(one is not None and one < 1 for one in lengths):
        raise ConfigError(
            f"{tuple(lengths)} is no {end} shape. That is the batch axis and at least one more, "
            "each None or from 1 up, such as 32,10 or None,50,1."
        )
    return tuple(lengths)


def _is_a_name(text: str) -> bool:
    return text in model_names() or (
        text == Path(text).stem and not Path(text).exists() and not (RUNS / text).exists()
    )


def _of_settings(name: str, config: Config, shape: Shape | None) -> Summary:
    if not model_spec(name).tensorflow:
        networks = [spec.name for spec in model_specs() if spec.tensorflow]
        raise ModelError(f"'{name}' has no layers to show. These do: {', '.join(networks)}.")
    from curvefit.diagnosis.keras.shapes import summarise_settings

    return summarise_settings(config.model.model_copy(update={"name": name}), config.data, shape)


def _network_of(run: Run) -> Any:
    if run.manifest.kind == "compare":
        raise ModelError(f"{run.path} is a comparison. Name a run in {run.path / 'trainings'}.")
    if run.manifest.kind != "train" or not (network := first_network(load_model(run.path))):
        raise ModelError(f"{run.path} holds no network, so it has no layers to show.")
    return network.keras_model
