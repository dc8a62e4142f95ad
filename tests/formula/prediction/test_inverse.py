import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from curvefit import CurvefitError, fit
from curvefit.formula.prediction.inverse import legible

X = np.linspace(0, 10, 21)
NOISE = np.random.default_rng(0).normal(0, 0.1, 21)


@pytest.mark.parametrize("slope", [2, -0.1])
def test_a_line_gives_fiellers_interval(slope):
    y, reading = slope * X + 1 + NOISE, 4 * slope + 1
    (b, a), c = np.polyfit(X, y, 1, cov=True)
    t2, gap, noise = stats.t.ppf(0.975, 19) ** 2, a - reading, np.var(y - b * X, ddof=2)
    terms = [b * b - t2 * c[0, 0], 2 * (gap * b - t2 * c[0, 1]), gap**2 - t2 * (c[1, 1] + noise)]
    found = fit(X, y, "line").inverse(reading)
    assert_allclose(found, [[reading, -gap / b, *np.sort(np.roots(terms))]])


def test_two_solutions_each_have_a_row():
    with pytest.warns(UserWarning, match="two solutions for y = 4"):
        found = fit(X, (X - 5) ** 2 + NOISE, "a*(x - m)^2").inverse(4)
    assert_allclose(found["x"], [3, 7], atol=0.02)


@pytest.fixture(scope="module")
def saturating():
    return fit(X, 5 * X / (1 + X) + NOISE, "V*x/(K + x)")


def test_a_reading_outside_the_range_is_named_and_the_others_are_kept(saturating):
    with pytest.warns(UserWarning, match="No x gives y = 9"):
        assert_allclose(saturating.inverse([2.5, 9])["x"], [1, np.nan], atol=0.1)
    with pytest.raises(CurvefitError, match="outside the curve's range"):
        saturating.inverse(9)


def test_a_reading_on_the_plateau_is_extrapolated_and_has_an_open_end(saturating):
    with pytest.warns(UserWarning) as caught:
        (row,) = saturating.inverse(saturating.predict(100)).itertuples()
    assert row.x == pytest.approx(100) and row.lower < 100 and np.isnan(row.upper)
    assert ["extrapolated" in str(one.message) for one in caught] == [True, False]


def test_a_file_of_readings_keeps_its_samples_and_finds_their_curves(cli):
    plates = {"plate": np.repeat(["p", "q"], 21), "dose": np.r_[X, X], "od": np.r_[X, 2 * X]}
    pd.DataFrame(plates).to_csv("standards.csv", index=False)
    readings = {"sample": ["s1", "s2", "s3"], "plate": ["p", "q", "q"], "od": [4, 4, 6]}
    pd.DataFrame(readings).to_csv("unknowns.csv", index=False)
    cli("fit", "standards.csv", "a*x", "--id", "plate")
    found = pd.read_csv(io.StringIO(cli("predict", "--inverse", "unknowns.csv").stdout))
    assert list(found) == ["id", "sample", "y", "x", "lower", "upper"]
    assert_allclose(found.set_index("sample")["x"][["s1", "s2", "s3"]], [4, 2, 3])


def test_a_binomial_dose_has_the_curves_uncertainty_alone():
    dead = np.random.default_rng(0).binomial(50, 1 / (1 + np.exp(5 - X)))
    result = fit(X, dead, "1/(1 + exp((m - x)/s))", noise="binomial", trials=50)
    found, half = result.inverse(0.5).iloc[0], result.parameters["m"]
    assert_allclose(found[["x", "lower", "upper"]], [half.value, half.lower, half.upper], atol=3e-3)


def test_a_further_predictor_comes_with_each_reading_or_takes_its_fitted_values(cli):
    rows = pd.DataFrame({"S": np.r_[X, X], "I": np.repeat([0.0, 2], 21)})
    rows.assign(v=rows["S"] / (1 + rows["I"])).to_csv("rates.csv", index=False)
    pd.DataFrame({"I": [4, 1, 4], "v": [1, 1, 0.5]}).to_csv("unknowns.csv", index=False)
    cli("fit", "rates.csv", "v = a*S/(1 + I/K)")
    for given, wanted in (("unknowns.csv", [[4, 5], [1, 2], [4, 2.5]]), ("1", [[0, 1], [2, 3]])):
        found = pd.read_csv(io.StringIO(cli("predict", "--inverse", given).stdout))
        assert_allclose(found[["I", "x"]], wanted)


@pytest.mark.parametrize(("origin", "digits"), [(0, 6), (1.7e9, 12)])
def test_printed_digits_are_few_but_keep_the_ends_apart(origin, digits):
    found = fit(X + origin, 2 * X + NOISE, "line").inverse(7)
    printed = legible(found)
    assert_allclose(printed, found, rtol=0, atol=0.01)
    assert len(str(printed["x"][0]).replace(".", "")) <= digits
