"""Each series' pre-trained vector, as the loop takes it. Strings cannot enter XLA."""

from collections.abc import Sequence
from dataclasses import replace

import keras
import numpy as np

from curvefit.errors import ConfigError, DataError
from curvefit.layers import PretrainedEmbedding
from curvefit.networks.blueprint import Blueprint
from curvefit.networks.examples import Arrays
from curvefit.networks.graph import VECTORS
from curvefit.settings.schema import ModelConfig


def read_layer(settings: ModelConfig) -> PretrainedEmbedding | None:
    if settings.vectors is not None:
        return PretrainedEmbedding.from_files(
            settings.vectors,
            settings.attributes,
            settings.unknown,
            repeated=settings.repeated,
            name=VECTORS,
        )
    if settings.attributes is not None or settings.fine_tune:
        raise ConfigError(
            "model.attributes and model.fine_tune need vectors. Set model.vectors to their file."
        )
    return None


def refuse_unknown(unknown: Sequence[str]) -> None:
    if unknown:
        more = f" and {len(unknown) - 1:,} more have" if len(unknown) > 1 else " has"
        raise DataError(
            f"The id {unknown[0]!r}{more} no vector. Add what is missing to model.vectors or "
            "model.attributes, or set model.unknown to zeros."
        )


class SeriesVectors:
    """Frozen vectors are inputs. To be fine-tuned, just the rows that these ids use are trained."""

    def __init__(self, layer: PretrainedEmbedding, ids: Sequence[str], fine_tune: bool) -> None:
        self.layer, self.fine_tune = layer, fine_tune
        rows = layer.rows(ids).reshape(len(ids), -1)
        self.used, places = np.unique(np.maximum(rows, 0), return_inverse=True)
        shares = (rows >= 0) / np.maximum((rows >= 0).sum(axis=1, keepdims=True), 1)
        self.inputs: Arrays = (
            {"rows": places.astype(np.int32), "shares": shares.astype(np.float32)}
            if fine_tune
            else {"vector": layer(ids).numpy()}
        )

    def for_training(self, blueprint: Blueprint) -> Blueprint:
        if not self.fine_tune:
            return blueprint
        return replace(blueprint, tuned=(len(self.used), self.inputs["rows"].shape[1]))

    def lend(self, core: keras.Model) -> None:
        if self.fine_tune:
            core.get_layer(VECTORS).set_weights([self.layer.vectors.table.numpy()[self.used]])

    def take_back(self, core: keras.Model) -> None:
        if self.fine_tune:
            table = self.layer.vectors.table.numpy()
            table[self.used] = core.get_layer(VECTORS).get_weights()[0]
            self.layer.vectors.table.assign(table)
