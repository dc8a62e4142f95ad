import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.errors import DataError, ShapeError
from curvefit.layers import InputIdxLayer, LoadEmbeddingLayer, PretrainedEmbedding


@pytest.fixture
def files(tmp_path):
    (tmp_path / "tags.tsv").write_text("a\t1,2\nb\t-3,-4\nc\t8,8\n")
    (tmp_path / "ids.tsv").write_text("007\ta,b,c\n7\tb\nbare\t\n")
    return tmp_path / "tags.tsv", tmp_path / "ids.tsv"


def test_keys_become_rows(files):
    direct, indirect = InputIdxLayer.from_files(files[0]), InputIdxLayer.from_files(*files)
    assert_array_equal(direct([["c", "?"], ["a", ""]]), [[2, -1], [0, -1]])
    assert_array_equal(indirect(["7", "007", "a"]), [[1, -1, -1], [0, 1, 2], [-1, -1, -1]])
    assert_array_equal(indirect(np.array(["?"])), [[-1]])


def test_row_minus_one_gives_zeros_and_never_the_last_row(files):
    assert_allclose(LoadEmbeddingLayer.from_files(files[0])([2, -1]), [[8, 8], [0, 0]])


@pytest.mark.parametrize("row", [3, -2, 2**32])
def test_a_row_outside_the_table_is_never_clamped(files, row):
    layer = LoadEmbeddingLayer.from_files(files[0])
    with pytest.raises(ShapeError, match=f"from -1 to 2. Received: {row}"):
        layer([0, row])
    compiled = tf.function(layer, jit_compile=True)(tf.constant([0, row]))
    assert_allclose(compiled, [[1, 2], [np.nan, np.nan]])


def test_a_key_gets_its_own_vector_or_the_mean_of_its_attributes(files):
    assert_allclose(PretrainedEmbedding.from_files(files[0])([["b", "?"]]), [[[-3, -4], [0, 0]]])
    indirect = PretrainedEmbedding.from_files(*files)
    keys, means = ["7", "007", "bare", "?"], [[-3, -4], [2, 2], [0, 0], [0, 0]]
    assert_allclose(indirect(keys), means)
    assert_allclose(indirect("007"), [2, 2])
    assert indirect.unknown_keys(keys) == ["?"]
    compiled = tf.function(lambda rows: indirect(rows, from_rows=True), jit_compile=True)
    assert_allclose(compiled(indirect.rows(keys)), means)


def test_rows_from_the_lookup_give_each_key_its_own_vector(files):
    direct, indirect = (PretrainedEmbedding.from_files(*files[:count]) for count in (1, 2))
    assert_allclose(direct(direct.lookup(["a", "b"]), from_rows=True), [[1, 2], [-3, -4]])
    assert_allclose(indirect([[-1, 2, -1, 0]], from_rows=True), [[4.5, 5]])
    assert direct([]).shape == indirect([]).shape == direct.vectors([]).shape == (0, 2)


def test_rows_may_come_through_the_default_float_input(files):
    model = keras.Sequential([LoadEmbeddingLayer.from_files(files[0])])
    assert_allclose(model(np.array([2, -1])), [[8, 8], [0, 0]])


def test_an_unknown_key_is_an_error_on_request(files):
    strict = PretrainedEmbedding.from_files(*files, unknown="error")
    with pytest.raises(DataError, match=r"^The key '東京' has no vector"):
        strict.rows(["7", "東京"])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"has no vector.*lost"):
        tf.function(strict)(tf.constant(["7"] * 50 + ["lost"]))


@pytest.mark.parametrize("trainable", [False, True])
def test_vectors_are_frozen_unless_fine_tuning_is_asked_for(files, trainable):
    options = {"trainable": True} if trainable else {}
    embedding = PretrainedEmbedding.from_files(*files, **options)
    keys = keras.Input((), dtype="string")
    model = keras.Model(keys, keras.layers.Dense(1, kernel_initializer="ones")(embedding(keys)))
    model.compile("sgd", "mse")
    model.train_on_batch(tf.constant(["7", "?"]), np.ones(2))
    changed = (embedding.vectors.table.numpy() != [[1, 2], [-3, -4], [8, 8]]).any(axis=1)
    assert list(changed) == [False, trainable, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: InputIdxLayer(["7"])([7]), "must be strings"),
        (lambda: InputIdxLayer(["a", "b", "a"]), "'a' repeats"),
        (lambda: InputIdxLayer("tags.tsv"), "use from_files"),
        (lambda: InputIdxLayer(["a"], unknown="skip"), "'zeros' or 'error'"),
        (lambda: LoadEmbeddingLayer("tags.tsv"), "use from_files"),
        (lambda: LoadEmbeddingLayer([[1.0]])([0.5]), "integers .* Received: 0.5"),
        (lambda: LoadEmbeddingLayer([[1.0]])(["a"]), "InputIdxLayer turns keys"),
        (lambda: InputIdxLayer(["a"])([["a", "a"], ["a"]]), "lists of one length"),
    ],
)
def test_nothing_is_coerced(call, message):
    with pytest.raises(ShapeError, match=message):
        call()
