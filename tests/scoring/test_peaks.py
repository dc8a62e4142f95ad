import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.data.generators import generate
from curvefit.scoring.peaks import peak_pairs, peak_response


def curve(kind, **options):
    return generate(kind, points=600, **options).series[0].y


def response(actual, predicted, season=25):
    return peak_response(*peak_pairs(actual, predicted, season))


def test_a_peak_is_the_maximum_of_one_cycle():
    actual = curve("random-peak")
    predicted = actual + np.random.default_rng(0).normal(0, 0.05, len(actual))
    true_peaks, predicted_peaks = peak_pairs(actual, predicted, 25)
    assert_allclose(true_peaks, actual.reshape(-1, 25).max(axis=1))
    assert_allclose(predicted_peaks, predicted.reshape(-1, 25).max(axis=1))


@pytest.mark.parametrize("season", [25, 1])
@pytest.mark.parametrize("kind", ["varying-peak", "drifting-period", "trend-season", "beats"])
def test_response_is_the_gain_of_the_forecast(kind, season):
    actual = curve(kind, noise=0.02)
    assert response(actual, 0.4 * actual + 3, season) == pytest.approx(0.4)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1, 50_000)])
def test_a_wave_of_constant_height_has_no_response_at_any_scale(scale, offset):
    actual, frozen = (offset + scale * curve(kind) for kind in ("varying-peak", "sine"))
    assert response(actual, frozen) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("period", [7.3, 25, 60])
@pytest.mark.parametrize("noise", [0, 0.02, 0.1])
def test_a_fixed_sine_has_no_response_to_measure(noise, period):
    for seed in range(5):
        actual = curve("sine", noise=noise, period=period, seed=seed)
        assert response(actual, actual, round(period)) is None


def test_a_drifting_period_gives_one_peak_a_cycle():
    actual = curve("drifting-period")
    cycles = np.sum((actual[:-1] > 0) & (actual[1:] <= 0))
    assert cycles - 2 <= len(peak_pairs(actual, actual, 25)[0]) <= cycles


def test_forecasts_of_unobserved_rows_do_not_count():
    actual = curve("varying-peak")
    actual[::7] = np.nan
    assert response(actual, np.nan_to_num(actual, nan=9)) == pytest.approx(1)


@pytest.mark.parametrize("season", [1, 25])
@pytest.mark.parametrize(
    "actual", [np.empty(0), np.ones(100), np.arange(100.0), np.full(100, np.nan), curve("noise")]
)
def test_a_curve_without_cycles_has_none(actual, season):
    assert response(actual, actual, season) is None


def test_forecasts_that_are_not_finite_have_none():
    actual = curve("varying-peak")
    assert response(actual, np.full_like(actual, np.nan)) is None
