import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit.formula.discovery import search


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(search, "MOST_PARENTS", 13)


def table(law, noise, rows=100, **ranges):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({name: rng.uniform(*ends, rows) for name, ends in ranges.items()})
    return frame.assign(y=law(frame) + rng.normal(0, noise, rows))


def found(frame, **settings):
    return curvefit.discover(frame, jobs=1, **settings)


def test_the_law_is_found_in_the_users_names_and_its_run_and_text_work(cli):
    frame = table(lambda f: 7.3 * f.a / (2.6 + f.a), 0.03, a=(0.2, 12), idle=(1, 2))
    frame.rename(columns={"a": "dose (mg)", "idle": "a"}).to_csv("d.csv", index=False)
    result = json.loads(cli("discover", "d.csv", "--jobs", 1, "--out", "r", "--json").stdout)
    assert result["formula"] == "b*`dose (mg)`/(`dose (mg)` + c)"
    for name, truth in (("b", 7.3), ("c", 2.6)):
        one = result["parameters"][name]
        assert abs(one["value"] - truth) < 3 * one["stderr"] < 0.15
    assert result["left_out"] == ["a"] and not result["warnings"]
    sizes, errors = ([one[key] for one in result["candidates"]] for key in ("complexity", "error"))
    assert len(sizes) > 2 and sizes == sorted(sizes) and errors == sorted(errors, reverse=True)
    assert_allclose(errors[-1], 0.03, rtol=0.4)

    assert_allclose(curvefit.predict("r", at=[30])["prediction"], 7.3 * 30 / 32.6, rtol=0.01)
    pasted = json.loads(cli("fit", "d.csv", result["formula"], "--y", "y", "--json").stdout)
    assert_allclose(pasted["rss"], result["rss"])
    cli("report", "r", "-o", "page.html")
    with open("page.html", encoding="utf-8") as page:  # noqa: PTH123
        assert "no effect on y" in page.read()


def test_a_constant_deep_inside_is_found_exactly():
    result = found(table(lambda f: f.m / np.sqrt(1 - 0.137 * f.v**2), 0, m=(1, 4), v=(0.1, 2.2)))
    assert result.formula == "m/sqrt(1 - a*v^2)"
    assert_allclose(result.parameters["a"].value, 0.137, rtol=1e-8)


def test_noise_has_no_formula():
    result = found(table(lambda f: 5, 1, u=(0, 1), v=(1, 9)))
    assert (result.formula, result.left_out) == ("a", ("u", "v"))
    assert "No formula was found" in result.warnings[0]
    assert str(result).startswith("No formula was found\n")


def test_a_curve_with_no_short_formula_is_said_to_have_none():
    wiggle = np.random.default_rng(0).normal(size=14)
    result = found(
        table(lambda f: np.interp(f.t, range(14), wiggle), 0.02, 150, t=(0, 13)), max_size=9
    )
    assert "No short formula" in result.warnings[0]
    assert str(result).startswith("No short formula") and "within the noise" not in str(result)


def test_no_formula_with_a_pole_among_the_rows_is_offered():
    frame = table(lambda f: 1 / (f.t - 2.5), 0.01, t=(0, 5)).query("abs(t - 2.5) > 0.3")
    curve = found(frame, max_size=8).predict(np.linspace(frame.t.min(), frame.t.max(), 100_001))
    assert np.abs(curve).max() < 50


def test_outliers_are_left_out_of_the_search_and_named(cli):
    frame = table(lambda f: 3.1 * f.t * np.exp(-0.9 * f.t), 0.01, t=(0.1, 4))
    frame.loc[[5, 17, 40], "y"] += [12, -0.4, -999]
    result = found(frame)
    assert result.formula == "a*t*exp(-b*t)"
    assert_allclose([result.parameters[name].value for name in "ab"], [3.1, 0.9], rtol=0.01)
    assert "left out 3 rows" in result.warnings[0] and "--robust." in str(result)


def test_few_rows_give_the_plain_law_and_not_one_that_needs_their_units():
    x = np.linspace(1, 12, 10)
    y = 17 / x + 2.2 + np.random.default_rng(5).normal(0, 0.2, 10)
    assert found(pd.DataFrame({"x": x, "y": y})).formula == "a/x + b"


def test_equal_formulas_are_shown_where_they_part(cli):
    table(lambda f: 3 * np.exp(0.42 * f.t), 0.1, 40, t=(2, 4)).to_csv("d.csv", index=False)
    result = json.loads(cli("discover", "d.csv", "--jobs", 1, "--json").stdout)
    assert not 2 <= result["measure_next"]["t"] <= 4
    assert np.ptp([one["value"] for one in result["rivals"]]) > 3 * 0.08


def test_the_report_says_how_to_refit_and_names_only_columns_that_decide(cli):
    frame = table(lambda f: 3 * np.exp(0.42 * f.t), 0.1, 40, t=(2, 4), idle=(1, 2))
    frame.rename(columns={"t": "t (s)", "y": "n (1/L)"}).to_csv("d.csv", index=False)
    shown = " ".join(cli("discover", "d.csv", "--jobs", 1, "--max-size", 6).stdout.split())
    assert "in single quotes, and --y 'n (1/L)'" in shown
    assert "They part at t (s) = " in shown and "idle = " not in shown


def test_a_name_with_an_apostrophe_is_quoted_as_a_person_would():
    frame = table(lambda f: 2.7 * f.t, 0.01, 20, t=(1, 4)).set_axis(["G'", "G''"], axis=1)
    shown = " ".join(str(found(frame, time_budget=1e-6)).split())
    assert """in double quotes with a backslash before each backtick, and --y "G''".""" in shown


def test_the_limits_hold_and_a_seed_repeats_on_any_number_of_cores():
    frame = table(lambda f: 2.7 * np.exp(-0.8 * f.t), 0.01, 50, t=(0.1, 4))
    one, two = (curvefit.discover(frame, functions="none", max_size=6, jobs=n) for n in (1, 2))
    assert one.candidates == two.candidates
    for candidate in one.candidates:
        assert candidate.complexity <= 6 and "exp" not in candidate.formula


@pytest.mark.parametrize("how", ["the time budget", "Ctrl-C"])
def test_a_search_that_is_stopped_keeps_its_best(monkeypatch, how):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(search.Pool, "parents", interrupt)
    frame = table(lambda f: 2.7 * f.t**2, 0.05, t=(1, 4))
    result = found(frame, time_budget=1e-6 if how != "Ctrl-C" else None)
    assert result.formula == "a*t^2"
    assert f"stopped at {how}" in result.warnings[0]


def test_sigma_weighs_the_rows_and_is_no_predictor():
    frame = table(lambda f: 1.7 * f.t**3, 0, t=(1, 3)).assign(spread=np.tile([0.01, 20], 50))
    frame["y"] += frame.spread * np.random.default_rng(0).normal(size=100)
    result = found(frame, sigma="spread")
    assert (result.formula, result.left_out) == ("a*t^3", ())
    assert_allclose(result.parameters["a"].value, 1.7, rtol=5e-4)


@pytest.mark.parametrize(
    ("columns", "rows", "flags", "message"),
    [
        ("abcdefg", 20, (), "up to 5 columns"),
        ("ab", 3, (), "at least 5"),
        ("a", 20, (), "no column beside"),
        ("ab", 20, ("--x", "b", "--y", "b"), "both --x and --y"),
        ("ab", 20, ("--functions", "sine"), "Did you mean 'sin'"),
        ("ab", 20, ("--time-budget", 0), "above zero"),
    ],
)
def test_bad_input_is_named(cli, columns, rows, flags, message):
    values = np.random.default_rng(0).random((rows, len(columns)))
    pd.DataFrame(values, columns=list(columns)).to_csv("d.csv", index=False)
    assert message in cli("discover", "d.csv", *flags, status=1).stderr


def test_tensorflow_is_never_imported(cli, root):
    script = (
        "import curvefit, sys; curvefit.discover(sys.argv[1], time_budget=0.01, jobs=1, out='r')"
    )
    script += "; print({'tensorflow', 'keras'} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", script, root / "data/decay.csv"])
    assert printed.strip() == b"set()"


@pytest.mark.parametrize("name", ["power", "m²"])
def test_a_column_may_be_named_like_a_family_or_a_power(name):
    frame = table(lambda f: f[name] + 3 * f["w"], 0, 12, **{"w": (1, 2), name: (1, 5)})
    result = found(frame, max_size=6, functions="none")
    assert_allclose(result.predict({"w": 2, name: 10}), 16)
    assert_allclose(curvefit.fit(frame, result.formula).predict({"w": 2, name: 10}), 16)


@pytest.mark.parametrize("name", ["a`b", "a\nb"])
def test_a_column_that_no_formula_can_name_is_refused(name):
    with pytest.raises(curvefit.CurvefitError, match="Rename it"):
        found(pd.DataFrame({name: range(9), "y": range(9)}))


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_an_extreme_y_only_scales_the_coefficient(size):
    frame = table(lambda rows: 3 * rows["t"] ** 2, 0.05, t=(1, 4))
    result = curvefit.discover(frame.assign(y=size * frame["y"]), jobs=1)
    assert (result.formula, result.converged) == ("a*t^2", True)
    assert result.parameters["a"].value / size == pytest.approx(3, rel=0.01)
    [best] = (one for one in result.candidates if one.recommended)
    assert best.error / size == pytest.approx(0.05, rel=0.5)
