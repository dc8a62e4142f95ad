"""Intermittent counts, and limits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def sales():
    def make(chances):
        rng = np.random.default_rng(0)
        return (rng.random(len(chances)) < chances) * (1 + rng.poisson(5, len(chances)))

    return make


def test_rare_sales_get_their_expected_value_and_no_bound_below_zero(through, sales):
    y = sales(np.full(700, 0.125))
    forecast = through(y).forecast()
    assert_allclose(forecast.mean, y.mean(), rtol=0.01)
    assert_allclose(forecast.at([0.05, 0.95])[0, 0], [0, np.quantile(y, 0.95)], atol=1)


def test_the_expected_value_follows_a_dying_item_and_the_weekday(through, sales):
    assert through(sales(np.where(np.arange(700) < 550, 0.5, 0.1))).mean.mean() < 1.2
    chances = np.where(np.arange(1400) % 7 == 5, 0.7, 0.1)
    assert_allclose(through(sales(chances)).mean, 6 * chances[:14], atol=0.5)


def test_a_typo_among_rare_sales_is_left_out(through, sales):
    y = sales(np.full(400, 0.2))
    assert_allclose(through(np.where(np.arange(400) == 390, 900, y)).mean, y.mean(), rtol=0.05)


def test_zeros_at_night_are_not_intermittent(through):
    hours = np.arange(24 * 30) % 24
    y = np.random.default_rng(0).poisson(40 * ((hours > 8) & (hours < 18)))
    assert [one.kind for one in through(y, season=24, step="h").chain.stages] == ["closing times"]


def test_a_few_returns_leave_rare_sales_their_expected_value(through, sales):
    y = sales(np.full(400, 0.2))
    y[[50, 200, 330]] = -2
    assert_allclose(through(y).mean, y.mean(), rtol=0.02)


def test_a_return_does_not_hide_a_launch(through):
    y = np.append(np.zeros(200), np.random.default_rng(0).poisson(8, 80))
    y[240] = -1
    assert "zeros before the launch" in through(y).notes
