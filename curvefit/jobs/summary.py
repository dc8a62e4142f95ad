"""Show a model's layers before and after `build()`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from curvefit.diagnosis.keras.trace import networks_in
from curvefit.diagnosis.layer_shapes import Shape, Summary
from curvefit.errors import ConfigError, ModelError
from curvefit.models.registry import load_model, model_names, model_spec, model_specs
from curvefit.runs.catalogue import RUNS, open_run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import Config


def summary(
    model: object | None = None,
    *,
    config: str | PathLike[str] | None = None,
    input_shape: Sequence[int | None] | None = None,
) -> Summary:
    """The layers of a network's name, a run, a `.keras` file, a Keras model, or a config's model.

    `input_shape` includes the batch axis, and takes None for any length.
    """
    resolved = resolve_config(Path(config)) if config else None
    return summarise(model, resolved, None if input_shape is None else tuple(input_shape))


def summarise(subject: object | None, config: Config | None, shape: Shape | None) -> Summary:
    """With neither `subject` nor `config`, the latest run."""
    if shape is not None and (len(shape) < 2 or any(one is not None and one < 1 for one in shape)):
        raise ConfigError(
            f"{shape} is no input shape. That is the batch axis and at least one more, each None "
            "or from 1 up, such as 32,10 or None,50,1."
        )
    if subject is None and config:
        return _of_settings(config.model.name, config, shape)
    if isinstance(subject, str) and _is_a_name(subject):
        return _of_settings(subject, config or Config(), shape)
    if config:
        raise ConfigError("A saved model has its settings already. Leave out the config and flags.")
    model = _opened(subject)
    from curvefit.diagnosis.keras.shapes import summarise_model

    return summarise_model(model, shape)


def _is_a_name(text: str) -> bool:
    return text in model_names() or (
        text == Path(text).stem and not Path(text).exists() and not (RUNS / text).exists()
    )


def _of_settings(name: str, config: Config, shape: Shape | None) -> Summary:
    if not model_spec(name).tensorflow:
        networks = [spec.name for spec in model_specs() if spec.tensorflow]
        raise ModelError(f"'{name}' has no layers to show. These do: {', '.join(networks)}.")
    from curvefit.diagnosis.keras.shapes import WINDOW, summarise_model, summarise_stack
    from curvefit.models.network import build_model

    data = config.data
    if name == "custom":
        return summarise_stack(config.model.layers, shape, data.window)
    window = (shape and shape[1]) or data.window or WINDOW
    settings = config.model.model_copy(update={"name": name})
    model = build_model(settings, window, data.horizon, data.season or 1)
    return summarise_model(model, shape)


def _opened(subject: object | None) -> object:
    """The Keras model of a run or a file, or `subject` if it is one."""
    if subject is not None and not isinstance(subject, str | PathLike):
        from curvefit.diagnosis.keras.foreign import require_model

        return require_model(subject)
    path = None if subject is None else Path(subject)
    if path and (path.suffix == ".keras" or path.is_file()):
        from curvefit.diagnosis.keras.foreign import open_model

        return open_model(path)
    run = open_run(path)
    if run.manifest.kind == "compare":
        raise ModelError(f"{run.path} is a comparison. Name a run in {run.path / 'trainings'}.")
    if run.manifest.kind == "fit" or not (networks := networks_in(load_model(run.path))):
        raise ModelError(f"{run.path} holds no network, so it has no layers to show.")
    return networks[0].keras_model
