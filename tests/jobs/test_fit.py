import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit import CurvefitError, fit

X = np.arange(20.0)
Y = 3 * X + 1


def test_a_folder_is_written_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert fit(X, Y, "a*x + b").run is None and not list(tmp_path.iterdir())
    run = fit(X, Y, "a*x + b", out="kept").run
    assert_allclose(curvefit.predict(run, [30.0, 40.0])["prediction"], [91, 121])


def test_predict_keeps_the_shape_of_x():
    result = fit(list(X), pd.Series(Y), "a*x + b")
    assert result.predict(2) == pytest.approx(7)
    assert_allclose(result.predict([[0, 1], [2, 3]]), [[1, 4], [7, 10]])


def test_several_predictors_come_by_name():
    table = pd.DataFrame({"u": X, "v": X % 3, "unused": np.nan})
    result = fit(table, 2 * X - 5 * (X % 3), "a*u + b*v")
    assert result.predict({"v": 1, "u": 10}) == pytest.approx(15)
    with pytest.raises(CurvefitError, match="needs"):
        result.predict([1.0])


@pytest.mark.parametrize(("step", "slope"), [("D", 3), ("min", 3 / 60)])
def test_dates_count_days_or_seconds_from_the_first(step, slope):
    dates = pd.date_range("2024-01-01", periods=21, freq=step, tz="Europe/Paris")
    result = fit(dates[:-1], Y, "a*x + b")
    assert [one.value for one in result.parameters.values()] == pytest.approx([slope, 1])
    assert result.predict(dates[-1]) == pytest.approx(61)


def test_missing_rows_are_left_out_with_a_word():
    result = fit(np.where(X == 1, np.nan, X), np.ma.masked_equal(Y, 7), "a*x + b")
    assert result.points == 18 and result.warnings == ("Left out 2 rows with a missing value.",)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"y": Y[1:]}, "one shape"),
        ({"x": ["a"] * 20}, "real numbers"),
        ({"x": [], "y": []}, "no row"),
        ({"formula": len}, "must be text"),
        ({"formula": "a*t + b"}, "neither x nor"),
        ({"formula": "a*x + y"}, "right side"),
        ({"formula": "log(y) = a*x", "y": -Y}, "above zero"),
        ({"formula": "+".join(f"a{n}*x" for n in range(221))}, "limit is 220"),
        ({"y": 1e300 * Y, "sigma": 1}, "other units"),
        ({"x": X - 30, "formula": "dose_response"}, "logarithm of the dose"),
        ({"sigma": 0}, "above zero"),
        ({"start": {"slop": 1}}, "Did you mean 'slope'"),
        ({"start": {"slope": "steep"}}, "numbers by name"),
        ({"fix": {"slope": np.nan}}, "finite"),
        ({"bounds": {"slope": (2, 1)}}, "lower number"),
        ({"bounds": {"slope": (0, 1)}, "start": {"slope": 5}}, "outside"),
        ({"formula": None, "fix": {"a": 1}}, "needs a formula"),
        ({"level": 0.95}, "percentage"),
        ({"jobs": 0}, "at least 1"),
    ],
)
def test_bad_input_is_explained(changes, words):
    with pytest.raises(CurvefitError, match=words):
        fit(**{"x": X, "y": Y, "formula": "line"} | changes)


def test_a_fit_imports_nothing_heavy():
    code = (
        "import curvefit, sys; curvefit.fit([1, 2, 3], [2, 4, 7], 'a*x^b'); "
        "print(*{'tensorflow', 'keras', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_second_argument_that_is_no_formula_is_y():
    for y in ([None, *Y[1:]], tuple(map(str, Y))):
        assert fit(X, y, formula="line").parameters["slope"].value == pytest.approx(3)
    assert fit(X, y=[None, *Y[1:]], formula="line").points == len(X) - 1
    frame = pd.DataFrame({"t": X, "other": -Y, "v": Y})
    assert fit(frame, x=1, y=3, formula="line").parameters["slope"].value == pytest.approx(3)


T = np.tile(np.linspace(0.5, 6, 6), 4)
FRAME = pd.DataFrame({"t": T, "u": np.repeat([1.0, 3], 12), "lot": np.repeat(["p", "q"], 12)})
FRAME[["A", "B"]] = np.random.default_rng(0).normal(np.c_[np.exp(-T), 1 - np.exp(-T)], 0.02)
REACTION = "dA/dt = -k*A; dB/dt = k*A; A(0) = 1; B(0) = 0"


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ((FRAME, "A = a*t + b*u"), {}),
        ((FRAME.rename(columns={"u": "y"}), "a*t + b*y"), {"y": "A"}),
        ((FRAME[["t", "u"]], FRAME["A"], "a*t + b*u"), {}),
        ((FRAME, REACTION), {}),
        ((FRAME.assign(B=FRAME["B"][1:]), REACTION), {"id": "lot", "sigma": ["0.1", "0.2"]}),
    ],
)
def test_the_config_repeats_a_fit_that_had_no_file(tmp_path, monkeypatch, data, settings):
    monkeypatch.setattr("curvefit.report.figures.style.save_figure", lambda *_: None)
    first = fit(*data, **settings, out=tmp_path / "run")
    again = fit(config=tmp_path / "run" / "config.yaml")
    assert (again.dof, list(again.fits)) == (first.dof, list(first.fits))
    assert_allclose(again.rss, first.rss, rtol=1e-4)


@pytest.mark.parametrize("name", ["sigma", "x_sigma", "trials", "id"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"id": "lot", "sigma": "error", "x_sigma": 0.01}, {"noise": "binomial", "trials": 50}],
)
def test_a_predictor_may_be_named_as_a_stored_column_is(tmp_path, monkeypatch, name, settings):
    monkeypatch.setattr("curvefit.report.figures.style.save_figure", lambda *_: None)
    rng = np.random.default_rng(0)
    further = rng.uniform(1, 3, 24)
    share = rng.binomial(50, 0.05 * T + 0.1 * further) / 50
    rows = pd.DataFrame({"t": T, name: further, "share": share})
    if "id" in settings:
        rows = rows.assign(lot=FRAME["lot"], error=rng.uniform(0.03, 0.1, 24))
    first = fit(rows, f"a*t + b*{name}", x="t", y="share", **settings, out=tmp_path / "run")
    again = fit(config=tmp_path / "run" / "config.yaml")
    assert (again.dof, list(again.fits)) == (first.dof, list(first.fits))
    assert_allclose(again.rss, first.rss, rtol=1e-4)


@pytest.mark.parametrize("size", [1e-300, 1e300])
@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("exponential", {}),
        ("exponential", {"noise": "relative"}),
        ("exponential", {"x_sigma": 0.01}),
        ("spline", {}),
    ],
)
def test_the_size_of_y_scales_the_answer_and_changes_nothing_else(size, formula, settings):
    y = np.random.default_rng(0).normal(5 * np.exp(-X / 4) + 1, 0.05)
    plain, scaled = (fit(X, one * y, formula, **settings) for one in (1, size))
    assert (scaled.converged, scaled.warnings) == (True, plain.warnings)
    assert_allclose(np.divide(scaled.interval(X), size), plain.interval(X), rtol=1e-3)


def test_an_extreme_x_that_spoils_a_derivative_is_named():
    assert "other units" in " ".join(fit(1e300 * X, np.exp(-X / 4), "exp(-x/tau)").warnings)


def test_a_mistyped_year_is_named():
    days = [f"2019-03-{day:02}" for day in range(1, 21)]
    rows = pd.DataFrame({"day": days, "y": Y})
    assert not fit(rows, "line").warnings
    rows.loc[7, "day"] = "2201-03-08"
    assert any("2201-03-08" in text and "mistyped" in text for text in fit(rows, "line").warnings)
