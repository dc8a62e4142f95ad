"""Scaling that was done outside the model."""

import json

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from curvefit.diagnosis.foreign.scalers import Affine
from tests.diagnosis.handmade import (
    COLUMNS,
    NOISY,
    SALES,
    SUMS,
    WALK,
    WEIGHTS,
    WINDOW,
    dense,
    linear,
    model_of,
    recurrence,
    regression,
    windows,
)

from keras import layers  # isort: skip


class Scaler:
    """Has the two methods and nothing else."""

    def __init__(self, offset, scale):
        self.offset, self.scale = offset, scale

    def transform(self, rows):
        return (rows - self.offset) / self.scale

    def inverse_transform(self, rows):
        return rows * self.scale + self.offset


def needs_scaling(gain=1):
    """Exact within ±3, and held there beyond."""
    clip = layers.ReLU(max_value=6)
    return model_of(
        layers.Rescaling(1, 3), clip, layers.Rescaling(1, -3), dense(gain * recurrence())
    )


@pytest.mark.parametrize("form", [np.asarray, windows])
def test_a_scaler_is_applied_and_without_it_the_model_is_not_blamed(form):
    found = curvefit.diagnose(needs_scaling(), form(SALES), scaler=Scaler(500, 100))
    x, y = (one[-found.test_windows :] for one in windows(SALES))
    assert found.verdict == "healthy"
    misses = (x - 500) @ recurrence() + 500 - y[:, 0]
    assert found.test.mae == pytest.approx(np.abs(misses).mean(), rel=1e-3)

    bare = curvefit.diagnose(needs_scaling(), form(SALES))
    assert (bare.verdict, bare.is_fault, bare.layer) == ("unscaled", False, None)


@pytest.mark.parametrize(("gain", "verdict"), [(1, "healthy"), (0, "flat")])
def test_data_that_is_scaled_already_is_not_scaled_twice(gain, verdict):
    found = curvefit.diagnose(needs_scaling(gain), windows(NOISY), scaler=Scaler(500, 100))
    assert found.verdict == verdict
    assert "scaled already" in found.notes[-1]


def test_the_command_takes_a_scaler_by_name_by_numbers_or_from_a_file(cli, tmp_path):
    needs_scaling().save("model.keras")
    np.savez("sales.npz", **dict(zip(("X", "y"), windows(SALES), strict=True)))
    (tmp_path / "scaler.json").write_text('{"offset": [500], "scale": [100]}')
    asked = "diagnose", "model.keras", "--data", "sales.npz", "--scaler"
    for scaler in "standard", "500,100", "scaler.json":
        assert json.loads(cli(*asked, scaler, "--json").stdout)["test"]["r2"] > 0.99
    assert "pickle" in cli(*asked, "scaler.pkl", status=1).output


def test_a_scaler_of_the_inputs_alone_leaves_a_flat_regression_flat():
    x = np.random.default_rng(0).normal(50, 10, (300, 3))
    scaler = Scaler(50, 10)
    scaler.n_features_in_ = 3
    model = model_of(dense([0, 0, 0], 150), shape=(3,))
    assert curvefit.diagnose(model, (x, x.sum(axis=1)), scaler=scaler).verdict == "flat"


def test_a_weak_model_on_raw_values_gets_its_own_verdict_and_no_layer_is_blamed():
    copy = model_of(*needs_scaling().layers[:-1], dense(np.eye(WINDOW)[-1]))
    found = curvefit.diagnose(copy, SALES)
    assert (found.verdict, found.layer) == ("lagging", None)
    assert "which is a guess" in found.notes[-1]
    assert "curvefit" not in found.remedy


def test_inputs_alone_may_have_been_scaled():
    level = 20 + 5 * np.sin(np.arange(400) / 9) + WALK
    table = np.c_[1000 + 100 * WALK, level]
    x, y = sliding_window_view(table[:-1], (4, 2))[:, 0], level[4:]
    model = linear(np.array([0.005, 0, 0, 0, 0, -1, 0, 2]) * level.std(), level.mean(), (4, 2))
    assert curvefit.diagnose(model, (x, y)).verdict == "unscaled"

    found = curvefit.diagnose(model, (x, y), scaler=Affine(table.mean(0), table.std(0)))
    assert [row.sensitivity for row in found.trace[:2]] == pytest.approx([1, 1], rel=1e-3)
    assert "outputs are taken as unscaled" in str(found)


def test_a_bias_on_scaled_windows_is_not_taken_for_a_missing_scaler():
    found = curvefit.diagnose(linear([0, 0, 0, 1], -0.08), windows(0.7 + WALK, 4))
    assert found.verdict == "poor"
    assert found.evidence["slope"] == pytest.approx(1, abs=0.05)
    assert "Rescaling(1, 0.0" in found.remedy


def test_a_constant_target_beside_another_hides_no_scaler():
    x, y = regression()
    model = linear(np.outer([1, -2, 3], [1, 0]))
    found = curvefit.diagnose(model, (500 + 100 * x, np.column_stack([y, 0 * y])))
    assert found.verdict == "unscaled"


def test_raw_targets_of_scaled_inputs_lack_only_the_inverse_scaling():
    found = curvefit.diagnose(linear(WEIGHTS / SUMS.std()), (COLUMNS, 900 + 50 * SUMS))
    assert found.verdict == "poor"
    assert found.evidence["slope"] == pytest.approx(50 * SUMS.std(), rel=0.01)
