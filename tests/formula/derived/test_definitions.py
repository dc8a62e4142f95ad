import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from curvefit import CurvefitError, fit

X = np.linspace(1, 10, 12)
RNG = np.random.default_rng(0)
Y, OTHER = RNG.normal(2 * X + 1, 0.5), RNG.normal(3 * X, 3)
TWO = {"x": np.r_[X, X], "y": np.r_[Y, OTHER], "id": np.repeat(["wild type", "Δ/2"], 12)}


def test_the_error_counts_the_parameters_covariance():
    (a, b), covariance = np.polyfit(X, Y, 1, cov=True)
    slopes = np.array([b / a**2, -1 / a])
    error = np.sqrt(slopes @ covariance @ slopes)
    derived = fit(X, Y, "a*x + b", derive=["root=-b/a", "twice=2*root"]).derived
    root = derived["root"]
    assert_allclose([root.value, root.stderr, derived["twice"].stderr], [-b / a, error, 2 * error])
    assert_allclose([root.lower, root.upper], stats.t.interval(0.95, 10, -b / a, error))


def test_a_difference_between_separate_curves_is_welchs():
    derive = {"gap": "c[wild type] - c[Δ/2]"}
    gap = fit(**TWO, formula="c", derive=derive).derived["gap"]
    welch = stats.ttest_ind(Y, OTHER, equal_var=False)
    assert_allclose([gap.lower, gap.upper], welch.confidence_interval())


def test_a_difference_between_curves_that_share_a_value_pools_their_noise():
    design = np.c_[TWO["x"], np.ones(24), np.repeat([1, 0], 12)]
    values, (rss,), *_ = np.linalg.lstsq(design, TWO["y"])
    error = np.sqrt(np.linalg.inv(design.T @ design)[2, 2] * rss / 21)
    result = fit(**TWO, formula="a*x + b", share="a", derive="gap=b[wild type] - b[Δ/2]")
    assert_allclose([result.derived["gap"].value, result.derived["gap"].stderr], [values[2], error])


def test_a_value_that_cannot_be_computed_is_left_out_with_a_warning():
    result = fit(X, Y, "a*x + b", derive="bad=log(-a)")
    assert not result.derived and "bad cannot be computed" in result.warnings[0]


@pytest.mark.parametrize(
    ("derive", "words"),
    [
        ("a/b", "NAME=EXPRESSION"),
        ("r=a/c", "'c', which is not a parameter"),
        ("r=a*x", "'x', which is not a parameter"),
        ("a=2*b", "a parameter's name"),
        (["r=a", "r=b"], "twice"),
        ("r=a[mutant]", "no"),
        ("r=a +", "derive"),
    ],
)
def test_a_mistake_is_explained(derive, words):
    with pytest.raises(CurvefitError, match=words):
        fit(**TWO, formula="a*x + b", derive=derive)


def test_brackets_in_a_name_choose_no_curve():
    result = fit(X, Y, "`k [1/s]`*x + b", derive="twice=2*`k [1/s]`")
    assert_allclose(result.derived["twice"].value, 2 * np.polyfit(X, Y, 1)[0])


def test_a_curve_over_itself_is_exactly_one():
    same = fit(**TWO, formula="a*x", derive="r=a[wild type]/a[wild type]").derived["r"]
    assert_allclose([same.lower, same.upper], 1)


def test_a_value_between_curves_cannot_hide_their_own():
    with pytest.raises(CurvefitError, match="each curve has its own half_life"):
        fit(**TWO, formula="exponential", derive="half_life=tau[wild type]/tau[Δ/2]")


def test_one_curves_constant_is_a_constant():
    result = fit(**TWO, formula="a*x", derive=["c=2", "d=c[wild type]"])
    assert result.fits["Δ/2"].derived["d"].value == 2


@pytest.mark.parametrize("settings", [{}, {"share": "b"}, {"profile": True}])
def test_a_value_relative_to_a_control_is_given_for_every_curve(settings):
    derive = ["rel=a/a[wild type]", "named=a[Δ/2]/a[wild type]", "percent=100*rel"]
    result = fit(**TWO, formula="a*x + b", derive=derive, **settings)
    control, other = (result.fits[key].derived for key in ("wild type", "Δ/2"))
    assert list(result.derived) == ["named"] and other["rel"] == result.derived["named"]
    assert_allclose(other["percent"].value, 100 * other["rel"].value)
    assert_allclose([control["rel"].lower, control["rel"].upper], 1)
    assert not any("rel " in warning for warning in result.fits["wild type"].warnings)


def test_a_relative_value_counts_the_controls_error():
    gap = fit(**TWO, formula="c", derive="gap=c - c[Δ/2]").fits["wild type"].derived["gap"]
    welch = stats.ttest_ind(Y, OTHER, equal_var=False)
    assert_allclose([gap.lower, gap.upper], welch.confidence_interval())
