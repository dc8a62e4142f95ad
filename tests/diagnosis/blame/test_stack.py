"""The layer or the cause behind a flat or poor regression."""

import numpy as np

import curvefit
from tests.diagnosis.handmade import COLUMNS, SINE, SUMS, WEIGHTS, dense, linear, model_of

from keras import layers  # isort: skip


def test_a_constant_output_is_flat_though_no_baseline_finds_the_signal():
    x = np.random.default_rng(0).normal(size=(300, 20))
    model = model_of(dense(np.ones((20, 2)), -99, "relu", "dead"), dense([1, 1]), shape=(20,))
    found = curvefit.diagnose(model, (x, x[:, 0] * x[:, 1]))
    assert (found.verdict, found.layer) == ("flat", "dead")


def test_bad_weights_on_huge_inputs_are_told_to_scale_and_not_of_a_wrong_sign():
    x = np.random.default_rng(0).normal(3000, 800, (300, 1))
    found = curvefit.diagnose(model_of(dense([0.03], -70), shape=(1,)), (x, 40 - x / 150))
    assert (found.verdict, found.layer) == ("poor", "head")
    assert "unscaled input" in found.cause
    assert "sign" not in found.cause


def test_negative_ids_are_a_fault_though_the_forecasts_are_right():
    ids = np.round(5 * SINE)
    table = layers.Embedding(11, 1, weights=[np.r_[0:6, -5:0][:, None]], name="table")
    model = model_of(table, layers.Flatten(), dense(np.eye(25)[3]), shape=(25,))
    found = curvefit.diagnose(model, ids)
    assert (found.is_fault, found.layer, found.test.r2 > 0.9) == (True, "table", True)
    assert "negative" in found.cause


def test_outputs_that_never_grew_to_large_targets_have_no_wrong_sign():
    found = curvefit.diagnose(linear(-WEIGHTS / 4), (COLUMNS, 3e5 + 2e4 * SUMS))
    assert found.is_fault and "sign" not in found.cause
    assert found.remedy.startswith("Scale the inputs and the targets")


def test_a_flat_regression_is_asked_whether_its_rows_were_shuffled_apart():
    assert "shuffled together" in curvefit.diagnose(linear(WEIGHTS / 50), (COLUMNS, SUMS)).remedy


def test_weights_of_zero_are_not_taken_for_saturation():
    model = model_of(dense(np.zeros((3, 2)), 0, "tanh", "hidden"), dense([0, 0], 1), shape=(3,))
    found = curvefit.diagnose(model, (COLUMNS, SUMS))
    assert (found.layer, "saturated" in found.cause) == ("hidden", False)
    assert "initializer" in found.remedy
