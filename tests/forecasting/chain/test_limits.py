"""Intermittent counts, and limits."""

import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize(("limits", "ends"), [("95:110", (95, 110)), (":110", (79.5, 110))])
def test_limits_hold_the_forecast_and_name_the_values_past_them(through, weekly, limits, ends):
    run = through(weekly(70)[0], limits=limits)
    forecast = run.forecast()
    assert_allclose([forecast.quantiles.min(), forecast.quantiles.max()], ends, atol=0.1)
    assert forecast.mean.max() == 110
    assert "lay outside --limits" in run.notes
