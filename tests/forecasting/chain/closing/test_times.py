import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit.forecasting.chain import load_chain

DAYS = np.arange(294)
OPEN = DAYS % 7 != 6
USUAL = np.resize([60, 70, 80, 100, 140, 200, 0], 294)
NOISE = np.random.default_rng(0).normal(0, 2, 294)


def test_a_week_s_promotion_sells_nothing_on_a_closed_day(through, tmp_path):
    promo = DAYS // 7 % 4 == 0
    truth = (USUAL + 40 * promo) * OPEN
    run = through((truth + NOISE * OPEN)[:280], drivers={"promo": promo})
    assert_allclose(run.mean, truth[280:], rtol=0.05)
    assert not run.forecast().quantiles[0, ~OPEN[280:]].any()
    assert not run.seen.y[~OPEN[:280]].any()
    [estimate] = run.chain.stages[-1].models[0].responses["y"].estimates
    assert estimate.base == pytest.approx(USUAL[OPEN].mean(), rel=0.01)
    run.chain.save(tmp_path)
    assert load_chain(tmp_path) == run.chain


def test_a_shift_of_level_does_not_reach_a_closed_day(through):
    truth = (USUAL + 60 * (DAYS > 256)) * OPEN
    run = through((truth + NOISE * OPEN)[:280])
    assert "shift of level" in run.notes
    assert not run.seen.y[~OPEN[:280]].any()
    assert not run.mean[~OPEN[280:]].any()


def test_closing_times_keep_to_the_local_clock(through):
    x = pd.date_range("2023-02-01", periods=55 * 24, freq="h", tz="Europe/Berlin")
    is_open = (x.hour > 8) & (x.hour < 18)
    y = np.random.default_rng(0).poisson(400 * is_open)
    run = through(pd.DataFrame({"date": x, "y": y})[:-48], horizon=48, season=24)
    assert_allclose(run.mean, 400 * is_open[-48:], rtol=0.15)


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.5])
def test_a_weekday_that_sold_nothing_by_chance_is_not_closed(through, rate):
    for seed in range(15):
        y = np.random.default_rng(seed).poisson(rate, 56)
        assert "as if closed" not in through(y).notes
