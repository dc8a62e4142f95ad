import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit import CurvefitError, fit

X = np.arange(1.0, 13)
A, B = np.random.default_rng(0).normal([2 * X + 10, 2 * X + 15], 0.5)
SD = np.linspace(0.2, 1, 12)


def weighted_line(y, sigma):
    values, covariance = np.polyfit(X, y, 1, w=np.ones(12) / sigma, cov="unscaled")
    return np.c_[values, np.sqrt(np.diag(covariance))]


def table(result):
    return [(one.value, one.stderr) for one in result.parameters.values()]


@pytest.mark.parametrize(
    ("sigma", "values"),
    [("y", A), ("2", 2), ("0.5", 0.5), ("5%", A / 20), ("sqrt(y) + x", A**0.5 + X)],
)
def test_sigma_leaves_x_and_y_their_columns(sigma, values):
    result = fit(pd.DataFrame({"x": X, "y": A}), "line", sigma=sigma)
    assert_allclose(table(result), weighted_line(A, values))
    assert any("--sigma" in note for note in result.notes) == (sigma not in ("2", "0.5"))


@pytest.mark.parametrize(("sigma", "values"), [("sd", SD), ("3", SD), ("sd/sqrt(4)", SD / 2)])
def test_sigma_comes_from_a_column(sigma, values):
    result = fit(pd.DataFrame({"t": X, "v": A, "sd": SD}), "line", sigma=sigma)
    assert_allclose(table(result), weighted_line(A, values))


def test_each_y_has_its_own_sigma_also_when_the_run_is_repeated(tmp_path):
    data = tmp_path / "wide.csv"
    pd.DataFrame({"t": X, "A": A, "sA": SD, "B": B, "sB": SD[::-1]}).to_csv(data, index=False)
    first = fit(data, "line", y=["A", "B"], sigma=["sA", "sB"], out=tmp_path / "run")
    for result in (first, fit(config=first.run / "config.yaml")):
        assert_allclose(table(result.fits["A"]), weighted_line(A, SD))
        assert_allclose(table(result.fits["B"]), weighted_line(B, SD[::-1]))


def test_of_two_sigmas_for_one_y_the_last_is_used_with_a_note():
    result = fit(pd.DataFrame({"x": X, "y": A}), "line", sigma=["0.1", "0.5"])
    assert_allclose(table(result), weighted_line(A, 0.5))
    assert "--sigma was given 2 times" in result.notes[0]


@pytest.mark.parametrize("layout", ["wide", "long", "files"])
def test_shared_curves_are_found_in_any_layout(tmp_path, layout):
    data = wide = pd.DataFrame({"t": X, "A": A, "B": B})
    if layout == "long":
        data = wide.melt("t")
    elif layout == "files":
        data = [tmp_path / "A.csv", tmp_path / "B.csv"]
        for path in data:
            wide[["t", path.stem]].to_csv(path, index=False)
    result = fit(data, "line", share="slope")
    assert list(result.fits) == ["A", "B"]
    assert_allclose(result.parameters["slope"].value, np.polyfit(X, (A + B) / 2, 1)[0])


@pytest.mark.parametrize("order", [["group", "t", "v"], ["t", "v", "group"]])
def test_numbered_groups_are_never_taken_for_a_curve(order):
    data = pd.DataFrame({"group": np.repeat([1, 2], 12), "t": np.r_[X, X + 0.1], "v": np.r_[A, B]})
    with pytest.raises(CurvefitError, match="choose with"):
        fit(data[order], "line", share="slope")


def test_trials_are_found_by_their_name_or_in_the_formula():
    data = pd.DataFrame({"dose": [1, 2, 3], "total": [10, 20, 30], "dead": [2, 4, 9]})
    assert fit(data, "p", noise="binomial").predict(1) == pytest.approx(15 / 60)
    named = data.rename(columns={"total": "flies"})
    assert fit(named, "flies*p", noise="binomial").predict(1) == pytest.approx(15 / 60)


def test_a_block_is_chosen_by_its_number(tmp_path):
    blocks = ("".join(f"{x} {slope * x}\n" for x in X) for slope in (2, 3))
    (data := tmp_path / "scans.xy").write_text("".join(f"# Scan\n{one}\n" for one in blocks))
    with pytest.raises(CurvefitError, match="2 blocks"):
        fit(data, "a*x")
    assert fit(data, "a*x", block=2).predict(1) == pytest.approx(3)


def test_no_other_column_stands_in_for_an_absent_predictor(tmp_path):
    pd.DataFrame({"dose": X, "v": A}).to_csv(tmp_path / "old.csv", index=False)
    run = fit(tmp_path / "old.csv", "line", out=tmp_path / "run").run
    with pytest.raises(CurvefitError, match="no column 'dose'"):
        curvefit.predict(run, pd.DataFrame({"weight": X}))
