import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.data.features.scaling import fit_scaling, scaled, unscaled, wants_log
from curvefit.data.series import Series
from curvefit.data.windows import Panel

T = np.arange(240)
NOISE = np.random.default_rng(0).standard_normal(len(T))


def curve(y, id="y", observed=None):
    y = np.asarray(y, dtype=float)
    observed = np.ones(len(y), dtype=bool) if observed is None else observed
    return Series(id, np.arange(len(y)), y, observed, np.empty((len(y), 0)))


@pytest.mark.parametrize("size", [1e-200, 1e-9, 1, 1e200])
def test_the_scale_is_that_of_the_observed_training_rows(size):
    observed = T % 7 > 0
    series = curve(size * np.where(observed & (T < 100), NOISE, 1000), observed=observed)
    past = NOISE[:100][observed[:100]]
    [by_moments] = fit_scaling([series], [100], log=False).series.values()
    [by_range] = fit_scaling([series], [100], log=False, by_range=True).series.values()
    assert_allclose(by_moments, (1, size * past.mean(), size * past.std()))
    assert_allclose(scaled(size * np.sort(past)[[0, -1]], np.array(by_range), False), [-1, 1])


@pytest.mark.parametrize("past", [np.exp(NOISE), np.round(np.exp(NOISE)), np.zeros(9)])
def test_logs_are_undone_exactly_on_both_sides_of_zero(past):
    scale = np.array(fit_scaling([curve(past)], [len(past)], log=True).series["y"])
    later = np.array([-1e6, -1, 0, 1e-9, 3, 1e12])
    assert (np.diff(scaled(later, scale, True)) > 0).all()
    assert_allclose(unscaled(scaled(later, scale, True), scale, True), later, atol=1e-12)


def test_logs_are_logarithms_over_the_training_values():
    y = np.exp(3 * NOISE)
    scale = np.array(fit_scaling([curve(y)], [len(y)], log=True).series["y"])
    assert_allclose(scaled(y, scale, True), (NOISE - NOISE.mean()) / NOISE.std(), atol=0.01)


@pytest.mark.parametrize(
    ("y", "wanted"),
    [
        (np.exp(T / 80 + 0.05 * NOISE), True),
        (1e-9 * np.exp(T / 80 + 0.05 * NOISE), True),
        (10 + T + NOISE, False),
        (1000 + NOISE, False),
        (np.exp(T / 80) - 1, False),
        (np.full(len(T), 3), False),
    ],
    ids=["growth", "tiny growth", "trend", "level", "a zero", "constant"],
)
def test_logs_are_wanted_where_changes_grow_with_the_level(y, wanted):
    assert wants_log([curve([*y, -1])], [len(y)], season=12) is wanted


def test_a_short_or_constant_series_borrows_the_others_spread():
    usual = 3 + 4 * (-1) ** T
    series = [curve(usual, "a"), curve(10 * usual, "b"), curve(100 * usual, "c")]
    series += [curve([50, 50.1], "short"), curve([-5] * 99, "flat"), curve([0] * 99, "zero")]
    scales = fit_scaling(series, [len(one) for one in series], log=False).series
    spreads = [scales[name][2] for name in ("short", "flat", "zero")]
    assert_allclose(spreads, [0.8 * 50.05, 0.8 * 5, 40])


def test_a_new_id_is_scaled_by_its_rows_before_its_first_origin():
    scaling = fit_scaling([curve(NOISE, "old")], [100], log=False)
    windows = Panel([curve(T, "new"), curve(T, "old")]).windows(20, 22, horizon=1)
    new, old = (1, 9.5, T[:20].std()), scaling.series["old"]
    assert_allclose(scaling.scales(windows), [new, new, old, old])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-300, 1e-305, 1e300, 1e305])
def test_scaling_is_the_same_at_any_size_of_value(size):
    rng = np.random.default_rng(0)
    y = np.exp(np.cumsum(rng.normal(0.002, 0.05, 1000))) * rng.choice([1, 2], 1000)
    results = []
    for values in (y, y * size):
        series = [Series("y", np.arange(1000.0), values, np.ones(1000, bool), np.empty((1000, 0)))]
        rows = np.array([1000])
        results.append([wants_log(series, rows)])
        for log in (False, True):
            scale = np.array(fit_scaling(series, rows, log).series["y"])
            results[-1].extend(scaled(values, scale, log))
    np.testing.assert_allclose(*results, atol=1e-9)
