"""A Keras network as a Forecaster: fitting it, forecasting with it, saving and opening it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from pydantic import TypeAdapter

from curvefit.data.arrays import Floats
from curvefit.data.features.scaling import Scaling, fit_scaling, unscaled, wants_log
from curvefit.data.notes import unknown_ids_note
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.errors import DataError
from curvefit.layers import PretrainedEmbedding
from curvefit.models.protocol import Fitted, Network
from curvefit.models.storage import NETWORK, NETWORK_FILE
from curvefit.networks.blueprint import Blueprint, Traits
from curvefit.networks.compiled import Weights, compiled
from curvefit.networks.defaults import architecture, resolve, traits_of
from curvefit.networks.examples import examples_of, raw_inputs, scaled_inputs, training_windows
from curvefit.networks.graph import VECTORS, copy_weights, whole_model
from curvefit.networks.host import keras_defaults, settle_threads
from curvefit.networks.memory import require_memory
from curvefit.networks.training import Trainer, batch_size
from curvefit.networks.vectors import SeriesVectors, read_layer, refuse_unknown
from curvefit.networks.weights import assign, seeded_copy, weights_of
from curvefit.progress import Monitor
from curvefit.runs.files import atomic
from curvefit.runs.folder import Run
from curvefit.settings.schema import ModelConfig, TrainingConfig

DESCRIPTION_FILE = "network.json"


@dataclass(frozen=True)
class Description:
    """What `network.json` holds. `refit` is how to train once more, for the best epoch count."""

    blueprint: Blueprint
    scaling: Scaling
    refit: TrainingConfig


class NetworkModel(Network):
    """`keras_model` takes raw values and gives raw forecasts.

    A model trained in this process also has `weights`, and forecasts with them on the compiled
    network that its seeds and folds share. An opened one runs just what was saved.
    """

    kind = NETWORK

    def __init__(
        self, description: Description, keras_model: keras.Model, weights: Weights | None = None
    ) -> None:
        self.description, self.keras_model, self._weights = description, keras_model, weights
        self.blueprint, self.scaling = description.blueprint, description.scaling

    @property
    def window(self) -> int:
        return self.blueprint.window

    @property
    def horizon(self) -> int:
        return self.blueprint.horizon

    @keras_defaults()
    def forecast(self, windows: Windows) -> Floats:
        scales = self._scales(windows)
        forecasts, done = np.empty((len(windows), self.horizon)), 0
        # A saved model takes a chunk at once, and its layers are wider than its inputs.
        width = 4 * (self.window + self.horizon) * (1 + len(self.scaling.features))
        for part in windows.chunks(width):
            rows = slice(done, done := done + len(part))
            forecasts[rows] = self._forecast(self._inputs(part, scales[rows]), scales[rows])
        return forecasts

    def inputs(self, windows: Windows) -> Any:
        """What `keras_model` takes: one array or, where it has several inputs, a dict by name."""
        inputs = self._inputs(windows, self._scales(windows))
        # Ids are a tensor, and Keras refuses a mix of tensors and arrays.
        return (
            tf.nest.map_structure(tf.convert_to_tensor, inputs) if "id" in inputs else _lone(inputs)
        )

    def unknown_ids(self, ids: Sequence[str]) -> list[str]:
        """Those that have no vector, where the model takes vectors."""
        if not self.blueprint.vector:
            return []
        return self.keras_model.get_layer(VECTORS).unknown_keys(ids)

    def refit(self, task: Task, monitor: Monitor) -> "NetworkModel":
        task = replace(task, window=self.window, seasons=(self.blueprint.season,))
        model = fit_network(task, self.blueprint.settings, self.description.refit, monitor).model
        assert isinstance(model, NetworkModel)
        return model

    def reseeded(self, number: int) -> "NetworkModel":
        training = self.description.refit
        seed = int(np.random.default_rng([training.seed, number]).integers(2**31))
        description = replace(self.description, refit=training.model_copy(update={"seed": seed}))
        return NetworkModel(description, self.keras_model)

    def save(self, folder: Path) -> None:
        stored = TypeAdapter(Description).dump_python(self.description, mode="json")
        Run(folder).write_text(DESCRIPTION_FILE, json.dumps(stored))
        with atomic(folder / NETWORK_FILE) as draft:
            self.keras_model.save(draft)

    @classmethod
    @keras_defaults()
    def load(cls, folder: Path) -> "NetworkModel":
        run = Run(folder)
        description = run.record(Description, DESCRIPTION_FILE)
        with run.reading(NETWORK_FILE) as file:
            return cls(description, keras.saving.load_model(file, compile=False, safe_mode=True))

    def _scales(self, windows: Windows) -> Floats:
        """Also refuses series that this model cannot forecast."""
        wanted, given = len(self.scaling.features), windows.panel.series[0].features.shape[1]
        if wanted and given != wanted:
            raise DataError(
                f"The model was trained with {wanted} other columns, and the data has {given}. "
                "Give it the same --feature and --known columns."
            )
        if self.blueprint.settings.unknown == "error":
            refuse_unknown(self.unknown_ids([one.id for one in windows.panel.series]))
        return self.scaling.scales(windows)

    def _inputs(self, windows: Windows, scales: Floats) -> dict[str, Any]:
        inputs = raw_inputs(windows, self.blueprint)
        if self.scaling.many:
            inputs["scale"] = scales
        inputs = {name: array.astype(self.scaling.dtype) for name, array in inputs.items()}
        if self.blueprint.vector:
            inputs["id"] = tf.constant([windows.panel.series[one].id for one in windows.which])
        return inputs

    def _forecast(self, inputs: dict[str, Any], scales: Floats) -> Floats:
        if self._weights is None:
            return self._saved_function(_lone(inputs)).numpy()
        scales = inputs.get("scale", scales).astype(float)
        scaled = scaled_inputs(inputs, scales, self.scaling)
        if self.blueprint.vector:
            scaled["vector"] = self.keras_model.get_layer(VECTORS)(inputs["id"]).numpy()
        outputs = compiled(self.blueprint).forecast(self._weights, scaled)
        return unscaled(outputs, scales, self.scaling.log)

    @cached_property
    def _saved_function(self) -> Any:
        specs = {one.name: tf.TensorSpec(one.shape, one.dtype) for one in self.keras_model.inputs}
        return tf.function(self.keras_model, input_signature=[_lone(specs)], autograph=False)


@keras_defaults()
def fit_network(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    windows, asked = training_windows(task), settings
    settings, training = resolve(settings, training, traits_of(task, len(windows)))
    batch = batch_size(training, len(windows))
    chain = architecture(settings.name).chain(settings, task.window)
    in_halves = settle_threads(settings.units, task.window, batch, chain)
    if asked.anchor not in (None, settings.anchor):
        monitor.note(f"An Embedding's levels are fixed, so {settings.name} takes no anchor.")
    scaling = _scaling_of(task, settings)
    settings = settings.model_copy(update={"log": scaling.log})

    layer = read_layer(settings)
    past, width = len(scaling.features) - task.known, layer.dimensions if layer else 0
    blueprint = Blueprint(settings, task.window, task.horizon, task.season, past, task.known, width)
    vectors = _series_vectors(layer, task, settings, monitor) if layer else None
    network = compiled(vectors.for_training(blueprint) if vectors else blueprint)
    require_memory(network.model, max(batch, network.batch))

    core = seeded_copy(network.model, training.seed)
    if vectors:
        vectors.lend(core)
    examples = examples_of(task, windows, blueprint, scaling, vectors.inputs if vectors else {})
    progress = Trainer(network, examples, training, in_halves).run(weights_of(core), monitor)
    assign(core, progress.kept)
    if vectors:
        vectors.take_back(core)

    whole = whole_model(blueprint, scaling, layer)
    copy_weights(core, whole)
    refit = training.model_copy(update={"epochs": progress.kept_epoch, "patience": 0})
    weights = None if network.blueprint.tuned else weights_of(core)
    model = NetworkModel(Description(blueprint, scaling, refit), whole, weights)
    return Fitted(model, settings, training, tuple(progress.history))


@keras_defaults()
def build_model(settings: ModelConfig, window: int, horizon: int, season: int) -> keras.Model:
    """An untrained network for one series, with the defaults that need no data."""
    settings, _ = resolve(settings, TrainingConfig(), Traits(window, horizon, season))
    layer = read_layer(settings)
    blueprint = Blueprint(
        settings, window, horizon, season, vector=layer.dimensions if layer else 0
    )
    require_memory(compiled(blueprint).model, batch_size=1)
    return whole_model(blueprint, Scaling(False, False, False, {"": (1.0, 0.0, 1.0)}), layer)


def _scaling_of(task: Task, settings: ModelConfig) -> Scaling:
    series, rows = task.panel.series, task.train_rows
    log = wants_log(series, rows, task.season) if settings.log is None else settings.log
    by_range = architecture(settings.name).by_range(settings)
    return fit_scaling(series, rows, log, by_range, many=task.many or len(series) > 1)


def _series_vectors(
    layer: PretrainedEmbedding, task: Task, settings: ModelConfig, monitor: Monitor
) -> SeriesVectors:
    ids = [one.id for one in task.panel.series]
    unknown = layer.unknown_keys(ids)
    if settings.unknown == "error":
        refuse_unknown(unknown)
    if unknown:
        monitor.note(unknown_ids_note(unknown, len(ids)))
    return SeriesVectors(layer, ids, settings.fine_tune)


def _lone(inputs: dict[str, Any]) -> Any:
    return inputs if len(inputs) > 1 else inputs["window"]
