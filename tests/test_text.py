import numpy as np
import pytest
from rich.cells import cell_len

from curvefit.text import counted, fixed, interval_held, listed, number, printable, shortened


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0, "0"),
        (0.5, "0.5000"),
        (9.99996, "10.00"),
        (-50123.4, "-50,123"),
        (1.5e-9, "1.500e-9"),
        (2e12, "2.000e12"),
        (None, "-"),
        (np.nan, "-"),
        (np.inf, "-"),
    ],
)
def test_number(value, shown):
    assert number(value) == shown


def test_a_number_keeps_four_digits_and_stays_short_at_any_scale():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=500) * 10.0 ** rng.integers(-40, 40, 500):
        assert float(number(value).replace(",", "")) == pytest.approx(value, rel=5e-4, abs=0)
        assert len(number(value)) <= 11


def test_a_ratio_has_no_minus_zero_and_no_long_tail():
    assert [fixed(one) for one in (-0.001, 0.987, -3e20, None)] == ["0.00", "0.99", "-3.00e20", "-"]


def test_words_are_counted_and_listed():
    assert [counted(1, "seed"), counted(1200, "step")] == ["1 seed", "1,200 steps"]
    assert [listed(list(one)) for one in ("", "a", "abc")] == ["", "a", "a, b and c"]


def test_control_characters_are_spelled_out_and_other_scripts_kept():
    assert printable("温度\x1b[2J\n\u202e\udc80") == r"温度\x1b[2J\n\u202e\udc80"


def test_a_long_name_keeps_both_ends_and_wide_characters_count_double():
    assert shortened("sensor-on-the-north-roof-17", 12) == "sensor-…f-17"
    assert cell_len(shortened("温度" * 20, 12)) <= 12
    assert shortened("short", 12) == "short"


def test_coverage_is_said_beside_its_level():
    assert interval_held(97.5, 0.914) == "The 97.5% interval held 91% of them"
