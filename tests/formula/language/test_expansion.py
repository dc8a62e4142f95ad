import numpy as np
import pytest

from curvefit import fit
from curvefit.errors import FormulaError
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.families import FAMILIES
from curvefit.formula.language.parser import parse

X = np.linspace(0.1, 10, 80)
BELL = "exp(-((x - center)/sigma)^2/2)"


def expanded(text, *columns):
    return expand(parse(text), dict.fromkeys(["x", *columns], X))


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("power + Power", "amplitude1*x^exponent1 + amplitude2*x^exponent2 + offset"),
        ("log(y)=a*(x + line) + polynomial(1)", "log(y)= a*(x + line) + c0 + c1*x"),
        ("gaussian+a*x**2-b", f"amplitude*{BELL} + a*x**2-b"),
        ("polynomial 3", "c0 + c1*x + c2*x^2 + c3*x^3"),
        ("damped sine", "amplitude*exp(-x/tau)*sin(2*pi*frequency*x + phase) + offset"),
        ("logistic", "amplitude/(1 + exp(-(x - center)/width)) + offset"),
        ("a*exp(-x/tau)+c", "a*exp(-x/tau)+c"),
    ],
)
def test_the_released_text_of_a_formula_is_kept(typed, text):
    assert expanded(typed).text == text


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("2*gaussian + b*x", f"2*amplitude*{BELL} + b*x"),
        ("line - gaussian", f"slope*x + intercept - amplitude*{BELL}"),
        ("a*gaussian + b*x", f"a*{BELL} + b*x"),
        ("gaussian*line", f"{BELL}*(slope*x + intercept) + offset"),
        ("exponential*sine", "amplitude*exp(-x/tau)*sin(2*pi*frequency*x + phase) + offset"),
        ("2*power + b*x", "2*amplitude*x^exponent + b*x"),
        ("michaelis_menten + b*x", "Vmax*x/(Km + x) + b*x"),
        ("weibull() + b*x", "amplitude*(1 - exp(-(x/scale)^shape)) + b*x"),
        ("x*exponential + c", "x*amplitude*exp(-x/tau) + c"),
    ],
)
def test_families_multiply_and_keep_one_amplitude(typed, text):
    assert expanded(typed).text == text


@pytest.mark.parametrize(
    "text",
    [
        "a*x^power",
        "power*x + 2*constant",
        "top/(1 + (half/x)^hill)",
        "a*voigt(x - line, gaussian, lorentzian)",
        "arrhenius*exp(-E/x) + peaks",
        "a*x + weibull",
        *(f"{name}*x + b" for name, one in FAMILIES.items() if one.word != "reserved"),
    ],
)
def test_words_that_worked_as_parameters_still_do(text):
    assert expanded(text).tree == parse(text).tree


def test_a_word_that_may_have_meant_the_family_is_noted():
    assert "write weibull()" in fit(X, X + np.sin(9 * X), "a*x + weibull").warnings[-1]
    assert not expanded("a*x^power").notes


def test_a_column_is_no_family():
    assert expanded("a*sine + b*x", "sine").text == "a*sine + b*x"


def test_x_far_from_zero_is_counted_from_its_start():
    result = fit(1.7e9 + 1000 * X, 3 * np.exp(-X / 4) + 2, "exponential")
    assert "(x - 1700000100)" in result.formula
    assert result.parameters["tau"].value == pytest.approx(4000)


def test_peaks_are_components_and_their_sizes_are_numbered():
    formula = expanded("gaussian + voigt + line")
    assert list(formula.components) == ["peak 1", "peak 2", "baseline"]
    assert set(formula.derived) == {"fwhm1", "area1", "height1", "fwhm2", "height2"}


def test_a_peak_under_an_envelope_publishes_no_size():
    assert not expanded("gaussian*exponential").derived


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gausian + line", "Did you mean 'gaussian'"),
        ("2*gausian + b*x", "Did you mean 'gaussian'"),
        ("polynomial(99)", "from 1 to 20, not 99"),
        ("polynomial(-1)", "from 1 to 20, not -1"),
        ("polynomial(2.5) + gaussian", "whole number"),
        ("gaussian + spline", "spline cannot be part"),
        ("gaussian(x)", "is a family"),
        ("peaks(line)", "one of the shapes"),
        ("peaks()", "one of the shapes"),
        ("2*peaks(gaussian)", "added once"),
    ],
)
def test_a_wrong_family_is_refused(text, words):
    with pytest.raises(FormulaError, match=words):
        expanded(text)
