import pytest

from curvefit.formula.results import Parameter
from curvefit.formula.results.rounding import plus_minus


@pytest.mark.parametrize(
    ("value", "stderr", "shown"),
    [
        (2.90012, 0.05649, "2.900 ± 0.056"),
        (2.90012, 0.0999, "2.90 ± 0.10"),
        (123456.0, 789.0, "123460 ± 790"),
        (-0.0001, 0.2, "0.00 ± 0.20"),
        (5.61777e-9, 6.1e-11, "5.618e-9 ± 0.061e-9"),
        (6.02214e23, 3.1e20, "6.0221e23 ± 0.0031e23"),
        (1700000123.456, 0.25, "1700000123.46 ± 0.25"),
        (1 / 3, None, "0.333333"),
    ],
)
def test_a_value_is_rounded_to_its_error(value, stderr, shown):
    assert plus_minus(Parameter(value, stderr)) == shown
