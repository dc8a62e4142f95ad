"""The defining result, with default settings."""

import keras
import numpy as np
import pytest

from curvefit.data.generators import generate
from curvefit.models.network.model import build_model, fit_network
from curvefit.networks.blueprint import Traits
from curvefit.networks.defaults import resolve
from curvefit.progress import Monitor
from curvefit.scoring.peaks import peak_pairs, peak_response
from curvefit.settings.schema import ModelConfig, TrainingConfig


@pytest.fixture
def trained(split):
    def train(name, kind):
        task, test = split(*generate(kind).series, window=50, horizon=1, season=25)
        model = fit_network(task, ModelConfig(name=name), TrainingConfig(), Monitor()).model
        return model, test, test.targets(1)[:, 0], model.forecast(test)[:, 0]

    return train


def test_two_levels_fit_the_sine(trained):
    _, _, actual, predicted = trained("embedding", "sine")
    assert 1 - np.mean((actual - predicted) ** 2) / actual.var() >= 0.99


def test_two_levels_lose_the_peaks_in_the_embeddings_own_cast(trained):
    model, test, actual, predicted = trained("embedding", "varying-peak")
    assert peak_response(*peak_pairs(actual, predicted, 25)) <= 0.1

    embedding = model.keras_model.get_layer("embedding")
    assert type(embedding) is keras.layers.Embedding
    start = embedding.embeddings_initializer((2, 8), "float32")
    assert np.abs(embedding.get_weights()[0] - start).max() > 0.01
    probe = keras.Model(model.keras_model.input, [embedding.input, embedding.output])
    before, after = (len(np.unique(one, axis=0)) for one in probe(model.inputs(test)))
    assert (before, after) == (len(test), 25)

    wild = model.inputs(test[:2]) * np.float32([1e6, -1e6])[:, None, None]
    assert set(probe(wild)[0].numpy().astype(int).ravel()) == {0, 1}


@pytest.mark.parametrize("name", ["lstm", "binned"])
def test_the_other_fronts_follow_the_peaks(trained, name):
    _, _, actual, predicted = trained(name, "varying-peak")
    assert peak_response(*peak_pairs(actual, predicted, 25)) >= 0.95


def test_the_fronts_get_the_same_budget_and_the_embedding_no_anchor():
    traits = Traits(50, 1, 25, windows=1350, drifts=True)
    (lstm, budget), (embedding, same) = (
        resolve(ModelConfig(name=name), TrainingConfig(), traits) for name in ("lstm", "embedding")
    )
    assert budget == same
    assert (lstm.units, lstm.patch) == (embedding.units, embedding.patch)
    assert (lstm.anchor, embedding.anchor) == ("season", "none")


@pytest.mark.parametrize(("name", "gates", "biases"), [("lstm", 4, 1), ("gru", 3, 2)])
def test_an_untrained_model_has_real_shapes(name, gates, biases):
    model = build_model(ModelConfig(name=name, units=8, patch=4), window=10, horizon=3, season=1)
    assert (model.input_shape, model.output_shape) == ((None, 10, 1), (None, 3))
    assert model.count_params() == gates * 8 * (4 + 8 + biases) + 8 * 3 + 3
