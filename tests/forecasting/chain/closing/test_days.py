import holidays
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit.forecasting.chain import load_chain


@pytest.mark.parametrize("rows", [210, 1092])
def test_a_shop_that_closes_on_every_holiday_sells_nothing_at_christmas(through, weekly, rows):
    """The shorter history has not seen a Christmas."""
    mean, noise = weekly(rows)
    days = pd.date_range(end="2023-12-31", periods=rows)
    bavaria = holidays.country_holidays("DE", "BY")
    truth = mean * [day not in bavaria for day in days]
    run = through((truth * noise)[:-14], start=days[0], holidays="DE-BY")
    assert_allclose(run.mean, truth[-14:], rtol=0.05)
    assert not run.forecast().quantiles[0, truth[-14:] == 0].any()


@pytest.mark.parametrize("name", ["open", "shut"])
def test_a_planned_closure_is_zero_though_the_last_was_long(through, weekly, tmp_path, name):
    mean, noise = weekly(364)
    shut = np.isin(np.arange(364), np.r_[100:110, 353:358])
    run = through((mean * noise * ~shut)[:350], drivers={name: shut ^ (name == "open")})
    assert_allclose(run.mean, (mean * ~shut)[350:], rtol=0.05)
    assert f"'{name}', as it has been" in run.notes
    assert "left out" not in run.notes.lower()
    run.chain.save(tmp_path)
    assert load_chain(tmp_path) == run.chain


def test_a_switch_closes_nothing_where_zeros_are_common_or_came_before_the_launch(through, weekly):
    promo = np.isin(np.arange(364), (10, 20, 30, 355))
    late = np.prod(weekly(350), axis=0) * (np.arange(350) > 50)
    rare = np.random.default_rng(0).poisson(0.5, 350) * ~promo[:350]
    for y in (late, rare):
        assert through(y, drivers={"promo": promo}).mean[5] > 0
