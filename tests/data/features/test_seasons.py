from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from curvefit.data.features.seasons import choose_window, find_seasons
from curvefit.data.generators import generate
from curvefit.data.steps import Step


def seasons_of(y, frequency=None):
    curve = replace(generate("noise", len(y)).series[0], y=np.asarray(y, dtype=float))
    return find_seasons([curve], Step(frequency=frequency) if frequency else Step(size=1.0))


def sine(rows, period):
    return np.sin(2 * np.pi * np.arange(rows) / period)


def noise(rows, seed=0):
    return np.random.default_rng(seed).standard_normal(rows)


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize(
    "kind", ["sine", "varying-peak", "random-peak", "damped", "square", "sawtooth", "trend-season"]
)
def test_a_generated_period_is_found(kind, noise):
    assert seasons_of(generate(kind, 1400, noise=noise).series[0].y) == (25,)


@pytest.mark.parametrize("period", [2, 3, 7, 13, 19, 64, 150])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_any_period_is_found_under_a_steep_trend(period, unit):
    y = np.cos(2 * np.pi * np.arange(1500) / period) + 0.1 * np.arange(1500) + 0.05 * noise(1500)
    assert seasons_of(unit * y) == (period,)


def test_chance_seldom_passes_for_a_season():
    curves = [noise(600, seed) for seed in range(50)]
    assert sum(bool(seasons_of(y)) for y in [*curves, *np.cumsum(curves, axis=1)]) <= 2


@pytest.mark.parametrize("y", [[1], [1, 2], [5] * 100, np.arange(100) / 3, np.arange(100) ** 2])
def test_a_curve_that_does_not_repeat_has_none(y):
    assert seasons_of(y) == ()


def test_calendar_seasons_need_the_data_to_confirm_them():
    assert seasons_of(sine(3000, 24) + sine(3000, 168) + noise(3000) / 3, "h") == (24, 168)
    assert seasons_of(sine(3000, 24) + noise(3000) / 3, "h") == (24,)
    assert seasons_of(sine(2000, 365.25) + noise(2000) / 2, "D") == (365,)
    assert seasons_of(sine(900, 40) + noise(900) / 5, "MS") == (40,)
    assert seasons_of(noise(900), "MS") == ()


def test_a_calendar_season_is_presumed_where_rows_are_too_few_to_test_it():
    assert seasons_of(noise(20), "MS") == (12,)


def test_many_short_series_show_a_season_together():
    assert find_seasons(generate("sine", 40, 7, 1.0, series=300).series, Step(size=1.0)) == (7,)


def test_sunspots_have_a_cycle_of_eleven_years(shared_data):
    y = pd.read_csv(shared_data / "series" / "monthly-sunspots.csv")["Sunspots"]
    (season,) = seasons_of(y[:1974], "MS")
    assert 126 <= season <= 138


def test_the_window_spans_two_seasons():
    assert choose_window(np.array([1400]), 1, (25,)) == 50
    assert choose_window(np.array([5000]), 48, (24, 168)) == 336
    assert choose_window(np.array([3000]), 1, (7, 365)) < 365


def test_the_window_always_fits():
    rng = np.random.default_rng(0)
    for _ in range(500):
        horizon, season = rng.integers(1, 40, 2).tolist()
        rows = np.append(rng.integers(1, 90, rng.integers(40)), horizon + rng.integers(1, 90))
        assert 1 <= choose_window(rows, horizon, (season,)) <= rows.max() - horizon


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("size", "frequency"), [(1e-305, None), (1e307, None), (1, "2ms")])
def test_a_season_is_found_at_any_size_of_value_or_step(size, frequency):
    y = (5 + np.sin(2 * np.pi * np.arange(3000) / 20)) * size
    assert seasons_of(y, frequency) == (20,)


def test_three_noisy_years_of_months_repeat_after_twelve_and_not_eleven():
    found = {seasons_of(sine(38, 12) + 0.6 * noise(38, seed), "MS") for seed in range(200)}
    assert (12,) in found and not found & {(11,), (13,)}


def test_many_cycles_tell_eleven_months_from_twelve():
    assert seasons_of(sine(400, 11) + 0.1 * noise(400), "MS") == (11,)
