import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit import fit
from curvefit.data.tables.names import name_and_unit

S, INHIBITOR = np.tile([2.0, 5, 10, 20, 50, 100], 3), np.repeat([0.0, 5, 20], 6)
RATES = pd.DataFrame(
    {"v (µmol/min)": 10 * S / (20 * (1 + INHIBITOR / 5) + S), "[S] (µM)": S, "I / µM": INHIBITOR}
)
T = np.arange(0.0, 20, 2)


def values(result):
    return {name: one.value for name, one in result.parameters.items()}


@pytest.mark.parametrize(
    ("heading", "parts"),
    [
        ("t (s)", ("t", "s")),
        ("t[s]", ("t", "s")),
        ("t / s", ("t", "s")),
        ("[S]", ("S", "")),
        ("[S] (mol/(L s))", ("S", "mol/(L s)")),
        ("m/z", ("m/z", "")),
    ],
)
def test_a_heading_is_a_name_and_a_unit(heading, parts):
    assert name_and_unit(heading) == parts


def test_a_formula_names_columns_without_their_units(tmp_path):
    RATES.to_csv(tmp_path / "rates.csv", index=False)
    result = fit(tmp_path / "rates.csv", "v = V*S/(K*(1 + I/Ki) + [S])", out=tmp_path / "run")
    assert values(result) == pytest.approx({"V": 10, "K": 20, "Ki": 5})
    assert_allclose(curvefit.predict(result.run, data=RATES)["prediction"], RATES["v (µmol/min)"])
    assert values(fit(config=result.run / "config.yaml")) == pytest.approx(values(result))


@pytest.mark.parametrize("formula", ["U*exp(-t/tau)", "U*exp(-x/tau)"])
def test_the_name_of_y_stays_a_parameter(formula):
    data = pd.DataFrame({"t (s)": T, "U (V)": 5 * np.exp(-T / 3)})
    assert values(fit(data, formula)) == pytest.approx({"U": 5, "tau": 3})


def test_a_formula_with_an_x_keeps_its_parameters_and_names_the_column():
    data = pd.DataFrame({"t (s)": T, "U (V)": 5 * np.exp(-T / 3), "T (K)": 293.0})
    result = fit(data, "a*exp(-x/T)", x=1, y=2)
    assert values(result) == pytest.approx({"a": 5, "T": 3})
    assert "T is fitted as a parameter. For the column, write `T (K)`." in result.notes


@pytest.mark.parametrize("product", ["B", "[B] (mM)"])
def test_states_are_observed_by_columns_with_units(product):
    left = 2 * np.exp(-0.2 * T)
    data = pd.DataFrame({"t (min)": T, "A (mM)": left, product: 2 - left})
    result = fit(data, "dA/dt = -k*A; dB/dt = k*A; A(0) = 2; B(0) = 0")
    assert (values(result), result.points) == (pytest.approx({"k": 0.2}), 20)
