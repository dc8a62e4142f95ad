import numpy as np
import pandas as pd
import pytest

from curvefit.scoring.metrics import Tally, seasonal_scale


@pytest.mark.parametrize(("offset", "size"), [(0, 1), (5e4, 1), (1e9, 1), (0, 1e-9)])
def test_sums_over_chunks_equal_the_textbook_formulas(offset, size):
    rng = np.random.default_rng(0)
    which = np.repeat([0, 1], [30, 50])
    actual = offset + size * (rng.normal(size=(80, 4)) + 3 * which[:, None])
    predicted = actual + size * rng.normal(size=actual.shape)
    actual[rng.random(actual.shape) < 0.1] = np.nan
    scales = size * np.array([2.0, 0.5])
    lower, upper = predicted - size, predicted + size
    tally = Tally(scales, np.full(2, float(offset)))
    for part in np.array_split(np.arange(80), 3):
        tally.add(which[part], actual[part], predicted[part], (lower[part], upper[part]))

    miss = np.abs(predicted - actual)
    relative = 200 * miss / (np.abs(actual) + np.abs(predicted))
    assert vars(tally.overall()) == pytest.approx(
        {
            "mse": np.nanmean(miss**2),
            "rmse": np.nanmean(miss**2) ** 0.5,
            "mae": np.nanmean(miss),
            "r2": 1 - np.nanmean(miss**2) / np.nanvar(actual),
            "mase": np.mean([np.nanmean(miss[which == i]) / scales[i] for i in (0, 1)]),
            "smape": np.mean([np.nanmean(relative[which == i]) for i in (0, 1)]),
            "coverage": np.mean(miss[~np.isnan(miss)] <= size),
            "wape": np.nansum(miss) / np.nansum(np.abs(actual)),
            "bias": np.nansum(predicted - actual) / np.nansum(np.abs(actual)),
        },
        rel=1e-6,
        abs=0,
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_scores_keep_their_digits_at_the_ends_of_the_floats(size):
    actual, predicted = np.random.default_rng(1).normal(5, 1, (2, 20, 3))
    plain, extreme = (Tally(np.full(2, unit), np.full(2, 5 * unit)) for unit in (1.0, size))
    plain.add(np.arange(20) % 2, actual, predicted, (predicted - 1, predicted + 1))
    bounds = size * (predicted - 1), size * (predicted + 1)
    extreme.add(np.arange(20) % 2, size * actual, size * predicted, bounds)
    for right, found in [
        (plain.overall(), extreme.overall()),
        (plain.each()[1], extreme.each()[1]),
    ]:
        scaled = {"mse": 0, "rmse": size * right.rmse, "mae": size * right.mae}
        assert found.mse is None
        assert vars(found) | {"mse": 0} == pytest.approx(vars(right) | scaled, rel=1e-9, abs=0)


def test_a_constant_has_no_r2_or_mase():
    y = np.full((9, 1), 7.0)
    tally = Tally(np.array([seasonal_scale(y[:, 0], np.ones(9, bool), 1)]), y[0])
    tally.add(np.zeros(9, int), y, y)
    errors = tally.overall()
    assert (errors.mae, errors.r2, errors.mase) == (0, None, None)


def test_seasonal_naive_gets_its_published_m4_hourly_scores(shared_data):
    history, actual = (
        pd.read_csv(shared_data / "panels" / f"Hourly-{part}.csv", index_col=0).to_numpy()
        for part in ("train", "test")
    )
    rows = [row[~np.isnan(row)] for row in history]
    scales = np.array([seasonal_scale(y, np.ones(len(y), bool), 24) for y in rows])
    tally = Tally(scales, actual[:, 0])
    tally.add(np.arange(414), actual, np.array([np.tile(y[-24:], 2) for y in rows]))
    assert tally.overall().smape == pytest.approx(13.912, abs=5e-4)
    assert tally.overall().mase == pytest.approx(1.193, abs=5e-4)
