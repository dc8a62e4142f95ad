import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

X = np.arange(20.0)
NOISE = np.random.default_rng(0).normal(0, 0.01, len(X))
FORMULA = "a*exp(-x/tau) + c"


def write(name="data.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def fitted(cli, *arguments, **keywords):
    return json.loads(cli("fit", *arguments, "--json", **keywords).stdout)


def values(fit):
    return {name: one["value"] for name, one in fit["parameters"].items()}


def predicted(cli, *arguments):
    return pd.read_csv(io.StringIO(cli("predict", *arguments).stdout))


def test_a_fit_is_a_run_that_outlives_its_data_and_its_folder(cli):
    data = write(time=X, signal=3 * np.exp(-X / 4) + 1 + NOISE)
    shown = cli("fit", data, FORMULA, "--out", "run", "--bound", "tau=0:").stdout
    assert all(word in shown for word in ("95% interval", "R²", "χ²", "AIC", "BIC", "tau, c"))
    assert yaml.safe_load(Path("run/config.yaml").read_text())["fit"]["bounds"] == {
        "tau": [0, np.inf]
    }
    rows = pd.read_csv("run/predictions.csv")
    assert list(rows) == ["x", "actual", "prediction", "lower", "upper"]
    assert_allclose(rows["prediction"], rows["actual"], atol=0.03)

    Path(data).unlink()
    shutil.move("run", "moved")
    cli("plot", "moved", "-o", "again.svg")
    assert "95% prediction" in Path("again.svg").read_text()
    new = write("new.csv", time=[2.5, 40])
    for flags, x in (
        ([], X),
        (["--at", "2.5,40"], [2.5, 40]),
        (["--data", new], [2.5, 40]),
        (["--steps", 2], [20, 21]),
    ):
        rows = predicted(cli, "moved", *flags)
        assert list(rows) == ["x", "prediction", "lower", "upper"]
        assert_allclose(rows["x"], x)
        assert_allclose(rows["prediction"], 3 * np.exp(-rows["x"] / 4) + 1, atol=0.02)
        assert (rows["lower"] < rows["prediction"]).all()


def test_flags_reach_the_fit(cli):
    y = np.where(X < 15, -2 * X + 1, 99)
    data = write(t=X, y=y, sigma=0.5)
    fit = fitted(
        cli, data, "-a*x + sigma", "--sigma", "sigma", "--range", ":14", "--fix", "sigma=1"
    )
    assert values(fit) == pytest.approx({"a": 2, "sigma": 1})
    assert fit["parameters"]["a"]["stderr"] == pytest.approx(0.5 / np.linalg.norm(X[:15]))
    assert (fit["converged"], fit["dof"], fit["parameters"]["sigma"]["stderr"]) == (True, 14, None)


def test_the_formula_chooses_the_columns(cli):
    data = write(rate=2 * X + 5 * (X % 3), dose=X, heat=X % 3)
    assert values(fitted(cli, data, "rate = a*dose + b*heat")) == pytest.approx({"a": 2, "b": 5})
    new = write("new.csv", heat=[1], dose=[10])
    assert_allclose(predicted(cli, "--data", new)["prediction"], [25])
    assert "also needs heat" in cli("predict", "--at", 1, status=1).stderr


def test_a_parameter_may_share_its_name_with_the_y_column(cli):
    text = "t,N\n" + "".join(f"{x},{7 * x}\n" for x in X)
    assert values(fitted(cli, "-", "N*x", stdin=text)) == pytest.approx({"N": 7})


def test_dates_go_in_and_come_out_as_dates(cli):
    months = pd.date_range("2020-01-01", periods=12, freq="MS")
    data = write(month=months, y=2.0 * (months - months[0]).days)
    fit = fitted(cli, data, "line", "--range", "2020-02-01:")
    assert values(fit) == pytest.approx({"slope": 2, "intercept": 62})
    assert fit["time"]["origin"].startswith("2020-02-01")
    rows = predicted(cli, "--steps", 2)
    assert list(rows["x"]) == ["2021-01-01", "2021-02-01"]
    assert_allclose(predicted(cli, "--at", "2021-01-01")["prediction"], [732])


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_failed_fit_among_many_is_reported_and_the_others_are_kept(cli, jobs):
    ids = ["$a$"] * 20 + ["B-007"] * 20 + ["lone"]
    data = write(well=ids, t=[*X, *X, 1], y=[*(2 * X + NOISE), *(3 * X + NOISE), 5])
    result = fitted(cli, data, "line", "--id", "well", "--jobs", jobs, status=3)
    slopes = {fit["id"]: values(fit)["slope"] for fit in result["fits"]}
    assert slopes == pytest.approx({"$a$": 2, "B-007": 3}, abs=0.01)
    assert result["failures"][0]["id"] == "lone" and not result["converged"]
    rows = predicted(cli, "--data", write("new.csv", well=["$a$", "B-007"], t=[1, 10]))
    assert list(rows["id"]) == ["$a$", "B-007"]
    assert_allclose(rows["prediction"], [2, 30], atol=0.05)
    assert "'lone' failed. Too few points" in cli("plot", "--id", "lone", status=1).stderr


def test_several_y_columns_are_several_curves(cli):
    shown = cli("fit", write(t=X, u=2 * X, v=3 * X), "a*x", "--y", "u", "--y", "v").stdout
    assert "2 curves" in shown
    assert_allclose(predicted(cli, "--at", 1)["prediction"], [2, 3])


def test_a_spline_is_stored_like_a_formula(cli):
    cli("fit", write(x=X, y=np.sin(X / 3) + NOISE), "spline")
    assert_allclose(predicted(cli, "--at", 7.5)["prediction"], [np.sin(2.5)], atol=0.03)


def test_a_fit_that_does_not_converge_exits_3(cli):
    assert "not converged" in cli("fit", write(x=X, y=X), FORMULA, status=3).stdout


@pytest.mark.parametrize(
    ("text", "words"), [("open('ran', 'w')", "not a function"), ("b*x", "damaged")]
)
def test_a_stored_formula_is_checked_and_never_run(cli, text, words):
    cli("fit", write(x=X, y=X), "a*x", "--out", "run")
    model = Path("run/model/curves.json")
    model.write_text(model.read_text().replace("a*x", text))
    assert words in cli("predict", "run", status=1).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["a*x +"], 1, "^"),
        (["a*x", "--start", "a"], 2, "a=1"),
        (["a*x", "--bound", "a=1"], 2, "a=0:5"),
        (["a*x", "--fix", "b=1"], 1, "not a parameter"),
        (["a*x", "--range", "50:60"], 1, "No row lies"),
        (["a*x", "--range", "5"], 1, "LOW:HIGH"),
        (["a*x", "--sigma", "nope"], 1, "no column"),
    ],
)
def test_a_mistake_is_explained_before_any_folder_is_made(cli, arguments, status, words):
    assert words in cli("fit", write(x=X, y=X), *arguments, status=status).stderr
    assert not Path("runs").exists()


def test_a_left_side_with_arguments_chooses_y(cli):
    data = write(t=X, v=2 * X, w=3 * X)
    assert values(fitted(cli, data, "w(t) = a*t")) == pytest.approx({"a": 3})


def test_an_undefined_prediction_is_pointed_out(cli):
    cli("fit", write(t=X + 1, v=2 * np.log(X + 1) + NOISE), "a*log(x) + b")
    assert "no finite value in 1 row" in cli("predict", "--at", "1,-1").stderr
