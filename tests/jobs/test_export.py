import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

onnxruntime = pytest.importorskip("onnxruntime")


def forecast(**inputs):
    return onnxruntime.InferenceSession("model.onnx").run(None, inputs)[0]


def predicted(cli):
    return pd.read_csv(io.StringIO(cli("predict").stdout)).prediction


def test_the_refit_model_is_exported_without_tensorflow(cli):
    y = np.cumsum(np.random.default_rng(0).standard_normal(80))
    pd.DataFrame({"y": y}).to_csv("walk.csv", index=False)
    cli("train", "walk.csv", "--model", "linear", "--window", 5, "--horizon", 2, "--refit")
    script = "import sys, curvefit; curvefit.export_onnx(); sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert_allclose(forecast(window=np.float32(y[None, -5:, None]))[0], predicted(cli), atol=1e-5)


def test_calendar_columns_are_made_inside_the_file_from_local_dates(cli):
    dates = pd.date_range("1969-12-01", periods=403, freq="6h", tz="Etc/GMT-2")
    y = np.random.default_rng(0).normal(0, 0.1, 403) + 5 * (dates.day_of_week == 6) + dates.hour / 6
    pd.DataFrame({"time": dates, "y": y})[:400].to_csv("load.csv", index=False)
    cli("train", "load.csv", "--model", "linear", "--window", 2, "--horizon", 3, "--calendar")
    assert "dates     int64    (batch, 5)" in cli("export").stdout

    window = np.float32(y)[None, 398:400, None]
    seconds = dates[398:].tz_localize(None).as_unit("s").asi8[None]
    assert_allclose(forecast(window=window, dates=seconds)[0], predicted(cli), atol=1e-4)
    for years in (-20, 100):
        with pytest.raises(Exception, match="out of data bounds"):
            forecast(window=window, dates=seconds + years * 365 * 86_400)


def test_a_refusal_names_the_remedy_and_keeps_the_old_file(cli, monkeypatch):
    Path("model.onnx").write_text("old")
    cli("train", "sine", "--model", "smoother", "--set", "data.points=100")
    assert "--model linear" in cli("export", status=1).stderr
    assert "must end in .onnx" in cli("export", "-o", "data.csv", status=1).stderr
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "pip install '.[onnx]'" in cli("export", status=1).stderr
    assert Path("model.onnx").read_text() == "old"


def test_a_comparison_points_to_its_trainings(cli):
    cli("compare", "last", "linear", "--data", "sine", "--set", "data.points=100")
    training = cli("export", status=1).stderr.split()[-1]
    assert "forecast  float32  (batch, 1)" in cli("export", training).stdout
