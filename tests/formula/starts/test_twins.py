import numpy as np
import pytest

from curvefit import fit

X = np.linspace(0, 12, 60)
NOISE = np.random.default_rng(0).normal(0, 0.01, len(X))
# A turns into B at the rate 2, and B into C at the rate 0.5.
B = 2 / (0.5 - 2) * (np.exp(-2 * X) - np.exp(-0.5 * X))
C = 1 - np.exp(-2 * X) - B
CHAIN = "dA/dx = -k1*A; dB/dx = k1*A - k2*B; B(0) = 0"


def both_solutions(result):
    """The one reported, and the one in the warning."""
    (warning,) = (text for text in result.warnings if "cannot choose" in text)
    words = warning.replace(", ", " ").replace(". ", " ").split()
    twin = {words[at - 1]: float(words[at + 1]) for at, word in enumerate(words) if word == "="}
    first = {name: one.value for name, one in result.parameters.items()}
    return first, first | twin


@pytest.mark.parametrize(
    "formula", ["k1/(V*(k1 - k2))*(exp(-k2*x) - exp(-k1*x))", f"{CHAIN}; A(0) = 1; y = B/V"]
)
def test_absorption_and_elimination_may_trade_places_with_another_volume(formula):
    found = sorted(both_solutions(fit(X, 5 * B + NOISE, formula)), key=lambda one: one["k1"])
    assert found[0] == pytest.approx({"k1": 0.5, "k2": 2, "V": 0.05}, rel=0.02)
    assert found[1] == pytest.approx({"k1": 2, "k2": 0.5, "V": 0.2}, rel=0.02)


@pytest.mark.parametrize(
    "formula",
    ["1 - (k2*exp(-k1*x) - k1*exp(-k2*x))/(k2 - k1)", f"{CHAIN}; A(0) = 1; y = 1 - A - B"],
)
def test_the_end_product_cannot_tell_which_step_is_the_fast_one(formula):
    first, twin = both_solutions(fit(X, C + NOISE / 10, formula))
    assert sorted(first.values()) == pytest.approx([0.5, 2], rel=0.02)
    assert twin == pytest.approx({"k1": first["k2"], "k2": first["k1"]}, rel=1e-3)


@pytest.mark.parametrize(
    ("y", "formula"),
    [
        (B + NOISE, "a*exp(-k*x) + b*exp(-x*m)"),
        (B + NOISE, "a*(exp(-k*x) - exp(-m*x))"),
        (B + NOISE, "k1/(k1 - k2)*(exp(-k2*x) - exp(-k1*x))"),
        (np.exp(-((X - 3) ** 2)) + np.exp(-((X - 8) ** 2)), "gaussian + gaussian"),
        (4 / (1 + X) / (1 + X / 9) + NOISE / 10, "a/(1 + x/K)/(1 + x/J)"),
    ],
)
def test_like_terms_in_another_order_are_no_second_solution(y, formula):
    assert not any("cannot choose" in text for text in fit(X, y, formula).warnings)


def test_one_peak_fitted_to_two_equal_ones_names_the_other():
    y = np.exp(-((X - 3) ** 2) * 4) + np.exp(-((X - 9) ** 2) * 4) + NOISE
    centers = [one["center"] for one in both_solutions(fit(X, y, "gaussian"))]
    assert sorted(centers) == pytest.approx([3, 9], abs=0.05)


@pytest.mark.parametrize(("share", "warned"), [("ka,ke", True), ("ka", False)])
def test_shared_curves_have_a_twin_if_the_rates_can_trade_places_in_all(share, warned):
    x, which = np.tile([0.25, 0.5, 1, 2, 4, 8, 12, 24], 2), np.repeat([0, 1], 8)
    ke = 0.1 + 0.1 * which * (not warned)
    y = (1 + which) * 10 * (np.exp(-ke * x) - np.exp(-1.5 * x))
    y += np.random.default_rng(0).normal(0, 0.05, 16)
    result = fit(x, y, "ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))", id=which, share=share)
    assert any("The same curves" in text for text in result.warnings) == warned
