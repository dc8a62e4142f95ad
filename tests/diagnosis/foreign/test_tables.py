"""A series or a table, cut to fit a model."""

import json

import numpy as np
import pandas as pd
import pytest

import curvefit
from curvefit.diagnosis.foreign.scalers import Affine
from curvefit.errors import CurvefitError
from tests.diagnosis.handmade import (
    COLUMNS,
    NOISY,
    SINE,
    SUMS,
    WEIGHTS,
    WINDOW,
    dense,
    linear,
    model_of,
    recurrence,
    regression,
)

from keras import layers  # isort: skip


def test_the_forecast_column_of_a_table_is_found():
    table = pd.DataFrame({"wind": np.cos(np.arange(600)), "heat": NOISY, "sun": NOISY[::-1] ** 2})
    kernel = np.outer(recurrence(), [0, 1, 0]).ravel()
    found = curvefit.diagnose(model_of(layers.Flatten(), dense(kernel), shape=(WINDOW, 3)), table)
    assert found.verdict == "healthy"
    assert "'heat' for its targets" in found.notes[0]


@pytest.mark.parametrize("place", range(4))
def test_a_regressions_target_may_be_any_column_of_its_table_and_scaler(place):
    x, y = regression()
    table = pd.DataFrame(x * [1, 10, 100] + 500, columns=[*"abc"])
    table.insert(place, "price", 20 + y)
    found = curvefit.diagnose(linear([1, -0.2, 0.03], -395), table)
    assert (found.verdict, found.test.r2 > 0.99) == ("healthy", True)
    assert "'price' for its targets" in found.notes[0]

    model = linear([1, -2, 3] * x.std(axis=0) / y.std())
    pair = table.drop(columns="price"), table["price"]
    for data in table, pair:
        found = curvefit.diagnose(
            model, data, scaler=Affine(table.values.mean(0), table.values.std(0))
        )
        assert (found.verdict, found.test.r2 > 0.99) == ("healthy", True)


def test_features_go_in_as_they_are_named():
    x, y = regression()
    table = pd.DataFrame({**dict(zip("abc", x.T, strict=True)), "y": y})
    found = curvefit.diagnose(linear([3, 1, -2]), table, feature=[*"cab"], y="y")
    assert (found.verdict, found.test.r2 > 0.99) == ("healthy", True)
    assert "'c', 'a' and 'b', in that order" in found.notes[0]


def test_targets_may_skip_rows_after_the_window(cli):
    model_of(dense(recurrence(4))).save("ahead.keras")
    pd.DataFrame({"y": SINE}).to_csv("sine.csv", index=False)
    asked = "diagnose", "ahead.keras", "--data", "sine.csv", "--json"
    for gap in 0, 1:
        assert "--gap 3" in json.loads(cli(*asked, "--gap", gap, status=3).stdout)["remedy"]
    found = json.loads(cli(*asked, "--gap", 3).stdout)
    assert (found["verdict"], found["test"]["mae"] < 1e-4) == ("healthy", True)
    assert "from 0 up" in cli(*asked, "--gap", -1, status=1).output


def test_a_gap_that_cannot_apply_is_refused_or_named():
    assert "gap" in curvefit.diagnose(linear(WEIGHTS), (COLUMNS, SUMS), gap=2).notes[0]
    with pytest.raises(CurvefitError, match="no window"):
        curvefit.diagnose(linear(WEIGHTS), np.c_[COLUMNS, SUMS], gap=2)


def test_a_window_may_go_in_as_subsequences():
    parts = layers.Reshape((WINDOW,)), dense(recurrence())
    found = curvefit.diagnose(model_of(*parts, shape=(None, 4, 1)), NOISY, window=WINDOW)
    assert (found.verdict, found.window) == ("healthy", WINDOW)
