import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit

onnxruntime = pytest.importorskip("onnxruntime")


def forecast(**inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession("model.onnx", options).run(None, inputs)[0]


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


@pytest.mark.parametrize("command", [["train"], ["forecast", "--no-pretrained", "--no-repair"]])
def test_the_default_blend_is_exported_with_its_drivers_and_limits(command, cli):
    rng = np.random.default_rng(0)
    price, promo = rng.uniform(4, 6, 63), rng.random(63) < 0.3
    y = (900 + 5 * np.arange(63)) * price**-1.2 * (1 + 0.5 * promo) * rng.lognormal(0, 0.02, 63)
    table = pd.DataFrame({"x": range(63), "y": y, "price": price, "promo": promo * 1})
    table.loc[60:, ["y", "price", "promo"]] = [[np.nan, 4, 1], [np.nan, 5, 0], [np.nan, 6, 0]]
    table.to_csv("sales.csv", index=False)
    flags = ["--y", "y", "--known", "price", "--known", "promo", "--limits", "0:300"]
    cli(*command, "sales.csv", "--horizon", 3, *flags)
    assert "(batch, rows + 3, 2)" in cli("export").stdout

    known = np.float32(table[["price", "promo"]])[None]
    found = forecast(window=np.float32(y)[None, :60, None], known=known)[0]
    assert_allclose(found, predicted(cli), rtol=1e-4)
    assert found[0] == 300 and 130 < found[2] < 150


def test_a_refusal_names_the_remedy_and_keeps_the_old_file(cli, monkeypatch):
    Path("model.onnx").write_text("old")
    cli("train", "sine", "--model", "last", "--set", "data.points=100")
    assert "must end in .onnx" in cli("export", "-o", "data.csv", status=1).stderr
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "pip install '.[onnx]'" in cli("export", status=1).stderr
    assert Path("model.onnx").read_text() == "old"


def test_a_comparison_points_to_its_trainings(cli):
    cli("compare", "last", "linear", "--data", "sine", "--set", "data.points=100")
    training = cli("export", status=1).stderr.split()[-1]
    assert "forecast  float32  (batch, 1)" in cli("export", training).stdout


@pytest.mark.parametrize(
    ("flag", "word"), [("--totals", "need not add up"), ("--repair", "adjustments for")]
)
def test_what_the_file_leaves_out_is_named(cli, flag, word):
    y = np.random.default_rng(0).normal(50, 1, 160) + 500 * (np.arange(160) == 30)
    rows = {"shop": np.repeat(["a", "b"], 80), "t": np.tile(np.arange(80), 2), "y": y}
    pd.DataFrame(rows).to_csv("shops.csv", index=False)
    cli("train", "shops.csv", "--id", "shop", "--model", "last", flag)
    assert word in " ".join(cli("export").output.split())


@pytest.mark.parametrize("dip", [0, 20])
def test_an_effect_ahead_of_its_driver_is_noted(dip, tmp_path):
    rng = np.random.default_rng(0)
    promo = np.r_[rng.random(200) < 0.15, 0, 0, 0, 1]
    sales = rng.normal(100, 1, 204) + 30 * promo - dip * np.roll(promo, -1)
    sales[200:] = np.nan
    rows = pd.DataFrame({"t": range(204), "sales": sales, "promo": promo})
    run = curvefit.forecast(rows, y="sales", known="promo", horizon=3, model="last")
    notes = " ".join(curvefit.export(run, tmp_path / "model.onnx").notes)
    assert ("'promo' begins ahead" in notes and "last 1 step can differ" in notes) == bool(dip)
