"""The layers in a text model: after `TextVectorization`, with masks, `tf.data` and 16 bits."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from curvefit import layers
from curvefit.layers import Elementwise, Expand, FirstSeq, LastSeq, Pooling, nested, to_lists

TEXTS = ["good good film", "bad", "a bad bad bad film", "good"]
SCORES = np.array([1.0, -1, -1, 1])
WORDS, TABLE = ["good", "bad", "film"], np.array([[1.0, 2], [-1, 2], [0, -4]])


@pytest.fixture(params=["float32", "mixed_float16", "mixed_bfloat16"])
def policy(request):
    keras.config.set_dtype_policy(request.param)
    yield request.param
    keras.config.set_dtype_policy("float32")


def pretrained(**options):
    parts = layers.InputIdxLayer(WORDS), layers.LoadEmbeddingLayer(TABLE)
    return layers.PretrainedEmbedding(*parts, **options)


def identity(rows=10, **options):
    return keras.layers.Embedding(rows, 1, weights=[np.arange(rows)[:, None]], **options)


def floats(tensor):
    return tf.cast(tensor, tf.float32).numpy()


@pytest.mark.parametrize("seed", range(3))
def test_a_mask_says_what_counts_wherever_the_padding_stands(seed):
    random = np.random.default_rng(seed)
    ids = random.integers(1, 10, (6, 3, 4)) * (random.random((6, 3, 4)) < 0.4)
    kept = [[[[id] for id in row if id] for row in rows if row.any()] for rows in ids]
    assert to_lists(nested(identity(mask_zero=True)(ids))) == kept

    masked = identity(mask_zero=True)(ids[:, 0])
    rows = [row[row > 0] if row.any() else [0] for row in ids[:, 0]]
    assert_allclose(Pooling("avg")(masked)[:, 0], [np.mean(row) for row in rows], rtol=1e-6)
    assert_allclose(FirstSeq()(masked)[:, 0], [row[0] for row in rows])
    assert_allclose(LastSeq()(masked)[:, 0], [row[-1] for row in rows])
    assert_allclose(Expand()((tf.ones(6), masked))["lengths"], (ids[:, 0] > 0).sum(axis=1))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_text_model_is_fitted_on_a_dataset_saved_and_loaded(policy, tmp_path):
    vectorize = keras.layers.TextVectorization()
    vectorize.adapt(TEXTS)
    vocabulary = vectorize.get_vocabulary()
    table = [pretrained()(vocabulary)]
    model = keras.Sequential(
        [
            keras.Input((), dtype="string"),
            vectorize,
            keras.layers.Embedding(len(vocabulary), 2, weights=table, mask_zero=True),
            Pooling("avg"),
            keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant([[0], [1]])),
        ]
    )
    texts = tf.constant(TEXTS)
    assert_allclose(floats(model(texts))[:, 0], [0, 2, 0.4, 2], atol=0.01)
    model.compile(keras.optimizers.Adam(0.1), "mse")
    data = tf.data.Dataset.from_tensor_slices((TEXTS, SCORES)).batch(2).repeat(30)
    model.fit(data, verbose=0, shuffle=False)
    assert_allclose(floats(model(texts))[:, 0], SCORES, atol=0.3)
    model.save(tmp_path / "text.keras")
    loaded = keras.saving.load_model(tmp_path / "text.keras")
    assert_allclose(floats(loaded(texts)), floats(model(texts)))


def test_padded_keys_are_masked_if_asked(policy, tmp_path):
    keys = keras.Input((None,), dtype="string")
    vectors = pretrained(mask_zero=True)(keys)
    assert vectors.dtype == policy.removeprefix("mixed_")
    pooled = Pooling("avg")(Elementwise(keras.layers.Rescaling(2))(vectors))
    keras.Model(keys, pooled).save(tmp_path / "keys.keras")
    model = keras.saving.load_model(tmp_path / "keys.keras")
    given = tf.constant([["good", "film", ""], ["", "", "bad"]])
    assert_allclose(floats(model(given)), [[1, -2], [-2, 4]])
    assert_allclose(floats(Pooling("max")(pretrained(mask_zero=True)(given))), [[1, 2], [-1, 2]])


def test_ids_and_long_averages_survive_16_bits(policy):
    table = keras.layers.Embedding(3000, 1, weights=[np.arange(3000)[:, None] % 7])
    found = LastSeq()(Elementwise(table)(nested([[5, 2999], [2049]])))
    assert floats(found).tolist() == [[2999 % 7], [2049 % 7]]
    assert floats(Pooling("avg")(nested(tf.fill((1, 3001), 100.0)))) == 100


@pytest.mark.parametrize("lists", [[[1, 2], [], [3]], [[[1], [2, 3]], [], [[], [4]]]])
def test_ragged_tensors_become_batches_inside_a_dataset(lists):
    data = tf.data.Dataset.from_tensor_slices(tf.ragged.constant(lists)).ragged_batch(1).map(nested)
    assert [to_lists(batch)[0] for batch in data] == lists


def test_an_elementwise_embedding_of_format_1_keeps_its_shape():
    config = Elementwise(identity()).get_config()
    assert Elementwise.from_config(dict(config))(nested([[1, 2]]))["values"].shape == (1, 2, 1)
    del config["takes_ids"]
    assert Elementwise.from_config(config)(nested([[1, 2]]))["values"].shape == (1, 2, 1, 1)


def test_a_layer_that_drops_the_mask_keeps_the_lengths_inside_elementwise(tmp_path):
    ids = keras.Input((None,), dtype="int32")
    both_ways = keras.layers.Bidirectional(keras.layers.GRU(2, return_sequences=True))
    words = Elementwise(both_ways)(identity(mask_zero=True)(ids))
    keras.Model(ids, Pooling("avg")(words)).save(tmp_path / "both.keras")
    model = keras.saving.load_model(tmp_path / "both.keras")
    padded, bare = (floats(model(tf.constant([row]))) for row in ([3, 1, 0, 0], [3, 1]))
    assert_allclose(padded, bare, atol=0.01)
