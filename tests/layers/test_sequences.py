"""The nested-sequence layers against plain Python."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from curvefit.errors import ShapeError
from curvefit.layers import (
    Elementwise,
    Expand,
    FirstSeq,
    LastSeq,
    Pooling,
    nested,
    nested_input,
    to_lists,
)

REDUCTIONS = {
    "max": (lambda **options: Pooling("max", **options), lambda items: np.max(items, axis=0)),
    "avg": (lambda **options: Pooling("avg", **options), lambda items: np.mean(items, axis=0)),
    "first": (FirstSeq, lambda items: items[0]),
    "last": (LastSeq, lambda items: items[-1]),
}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)
numbers = st.integers(-20, 5).map(float)


@st.composite
def nestings(draw, level):
    """Lists of this level, and the zero of their elements: a number or a vector."""
    vectors = draw(st.booleans())
    strategy = st.lists(numbers, min_size=2, max_size=2) if vectors else numbers
    for _ in range(level):
        strategy = st.lists(strategy, max_size=4)
    lists = draw(st.lists(strategy, min_size=1, max_size=3))
    has_elements = any(joined(sample) if level == 2 else sample for sample in lists)
    return lists, [0.0, 0.0] if vectors and has_elements else 0.0


def joined(subsequences):
    return [element for subsequence in subsequences for element in subsequence]


def with_poisoned_padding(lists, level):
    def ones(item):
        return [ones(inner) for inner in item] if isinstance(item, list) else 1.0

    batch = nested(lists, level)
    real = nested(ones(lists), level)["values"] > 0
    return {**batch, "values": tf.where(real, batch["values"], np.nan)}


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("name", REDUCTIONS)
@seeded
@given(data=st.data())
def test_reductions_equal_plain_python(name, level, data):
    lists, zero = data.draw(nestings(level))
    make, plain = REDUCTIONS[name]
    batch = with_poisoned_padding(lists, level)

    def reduced(items):
        return plain(items) if items else zero

    whole = [reduced(joined(sample) if level == 2 else sample) for sample in lists]
    assert_allclose(make()(batch), whole, rtol=1e-6)
    if level == 2:
        parts = to_lists(make(agg_level="to_sequence")(batch))
        for found, sample in zip(parts, lists, strict=True):
            assert_allclose(found, [reduced(items) for items in sample], rtol=1e-6)


@seeded
@given(nestings(1), nestings(2))
def test_lists_come_back_and_expand_equals_plain_python(shallow, deep):
    flat, lists = shallow[0], deep[0]
    assert to_lists(nested(flat, 1)) == flat
    assert to_lists(nested(lists, 2)) == lists

    copies = Expand()((nested(range(len(flat))), nested(flat, 1)))
    assert to_lists(copies) == [[i] * len(sample) for i, sample in enumerate(flat)]

    copies = Expand()((nested([[i, -1] for i in range(len(lists))], 0), nested(lists, 2)))
    assert to_lists(copies) == [
        [[[i, -1]] * len(items) for items in sample] for i, sample in enumerate(lists)
    ]

    values = nested([range(len(sample)) for sample in lists], 1)
    copies = Expand("from_sequence")((values, nested(lists, 2)))
    assert to_lists(copies) == [
        [[i] * len(items) for i, items in enumerate(sample)] for sample in lists
    ]


def test_the_average_is_over_elements_and_ignores_padding():
    batch = nested([[[-3.0, -5.0]], [[1.0, 2.0, 3.0], [10.0]]])
    assert_allclose(Pooling("avg")(batch), [-4, 4])
    assert_allclose(Pooling("avg")(Pooling("avg", "to_sequence")(batch)), [-4, 6])


@pytest.mark.parametrize(
    ("layer", "gradient"),
    [
        (Pooling("max"), [[[], [0, 1], [0]], []]),
        (Pooling("avg"), [[[], [1 / 3, 1 / 3], [1 / 3]], []]),
        (FirstSeq(), [[[], [1, 0], [0]], []]),
        (LastSeq(), [[[], [0, 0], [1]], []]),
    ],
)
def test_gradients_reach_only_the_elements_that_count(layer, gradient):
    batch = nested([[[], [-3.0, -1.0], [-2.0]], []])
    with tf.GradientTape() as tape:
        tape.watch(batch["values"])
        result = layer(batch)
    assert_allclose(tape.gradient(result, batch["values"]), nested(gradient)["values"])


def test_the_gradient_of_expand_sums_over_the_copies():
    values, like = nested([[5.0, 6.0, 7.0], [8.0]]), nested([[[0, 0, 0], [], [0]], [[0, 0]]])
    with tf.GradientTape() as tape:
        tape.watch(values["values"])
        copies = Expand("from_sequence")(values, like)
    assert_allclose(tape.gradient(copies["values"], values["values"]), [[3, 0, 1], [2, 0, 0]])


@pytest.mark.parametrize(
    ("lists", "gradient"),
    [
        (lambda v: v[None], [1 / 3, 1 / 3, 1 / 3]),
        (lambda v: [v[:2], v[2:]], [0.5, 0.5, 1]),
        (lambda v: [[[v[0], 7], []], [[v[2]]]], [0.5, 0, 1]),
        (lambda v: tf.RaggedTensor.from_row_lengths(v, [1, 0, 2]), [1, 0.5, 0.5]),
    ],
)
def test_gradients_reach_the_tensors_that_a_batch_was_built_from(lists, gradient):
    variable = tf.Variable([1.0, 2.0, 3.0])
    with tf.GradientTape() as tape:
        result = Pooling("avg")(nested(lists(variable)))
    assert_allclose(tape.gradient(result, variable), gradient)


@pytest.mark.parametrize(("level", "axes"), [(None, (1, 2)), (1, 1)])
def test_an_ordinary_input_becomes_a_batch_inside_a_model(level, axes, tmp_path):
    inputs, values = keras.Input((None, 2)), np.arange(12.0).reshape(2, 3, 2)
    keras.Model(inputs, Pooling("avg")(nested(inputs, level))).save(tmp_path / "mean.keras")
    compiled = tf.function(keras.saving.load_model(tmp_path / "mean.keras"), jit_compile=True)
    assert_allclose(compiled(values), values.mean(axes))


def test_the_layers_take_plain_lists():
    assert to_lists(LastSeq()([[1, 2], [3]])) == [2, 3]
    assert to_lists(Expand()(([5, 6], [[1, 2], [3]]))) == [[5, 5], [6]]


ONE, TWO = [[1, 2], [3]], [[[1], [2, 3]], [[4], [5]]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Pooling("max", "to_sequence")(nested(ONE)), "needs level 2, but received level 1"),
        (lambda: FirstSeq()(nested([1, 2])), "needs level 1 or 2, but received level 0"),
        (lambda: LastSeq("to_sequence")(nested_input(1)), "needs level 2, but received level 1"),
        (lambda: Expand()((nested(ONE), nested(TWO))), "needs level 0, but received level 1"),
        (lambda: Expand("from_sequence")((nested(ONE), nested(ONE))), "`like`.*2, but.*level 1"),
        (lambda: Expand("from_sequence")((nested(ONE), nested(TWO))), "1 elements for 2 subseq"),
        (lambda: Expand()((nested([1]), nested(TWO))), "batch of 1 `values`, but of 2"),
        (lambda: Expand()(nested(ONE)), "called on a pair"),
        (lambda: Pooling("sum"), "must be 'max' or 'avg'. Received: 'sum'"),
        (lambda: FirstSeq(agg_level="all"), "`agg_level` must be"),
        (lambda: Pooling()({"values": tf.ones((1, 2)), "mask": tf.ones((1, 2))}), "has the keys"),
        (lambda: Elementwise(keras.layers.GRU(2))(nested(ONE)), "return_sequences=True"),
        (lambda: nested([[[[1]]]]), "of level 3, but the highest is 2"),
        (lambda: nested([[1], 2]), "needs lists 2 deep, but 2 lies 1 deep"),
        (lambda: nested([[[1, 2], [3]]], level=1), r"Received lengths: \[1, 2\]"),
        (lambda: nested([["1"]]), "made of numbers"),
    ],
)
def test_what_does_not_fit_is_refused_with_both_numbers(call, message):
    with pytest.raises(ShapeError, match=message):
        call()


def test_counts_that_disagree_are_never_silent_when_compiled():
    def expand(pair):
        return Expand("from_sequence")(pair)

    pair = (nested(ONE), nested(TWO))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"subsequences.\] \[1\] \[2\]"):
        tf.function(expand)(pair)
    right, wrong = to_lists(tf.function(expand, jit_compile=True)(pair))
    assert right == [[1], [2, 2]]
    assert np.isnan(wrong).all()


def test_elementwise_hides_the_padding_from_a_recurrent_layer():
    backwards = keras.layers.Bidirectional(
        keras.layers.SimpleRNN(2, return_sequences=True, bias_initializer="ones")
    )
    padded = to_lists(Elementwise(backwards)(nested([[1.0, 2.0, 3.0], [4.0]])))[1]
    assert_allclose(padded, backwards(np.float32([[[4.0]]]))[0], rtol=1e-5)


def test_a_functional_model_learns_with_fit():
    rng = np.random.default_rng(0)
    lists = [
        [list(rng.random(n)) for n in rng.integers(1, 5, rng.integers(1, 4))] for _ in range(32)
    ]
    targets = np.array([3 * np.mean([max(items) for items in sample]) for sample in lists])
    inputs = nested_input(2)
    scale = keras.layers.Dense(1, use_bias=False, kernel_initializer="ones")
    peaks = Elementwise(scale)(Pooling("max", "to_sequence")(inputs))
    model = keras.Model(inputs, Pooling("avg")(peaks))
    model.compile(keras.optimizers.SGD(0.8), "mse", jit_compile=True)
    model.fit(nested(lists), targets, batch_size=8, epochs=2, verbose=0)
    assert_allclose(scale.kernel.numpy(), [[3]], rtol=1e-3)
