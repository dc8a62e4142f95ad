import numpy as np
import pytest
from matplotlib.figure import Figure

from curvefit.report.figures.axes import BUCKETS, MOST_POINTS, draw_line, format_x, value_limits


@pytest.mark.parametrize("rows", [MOST_POINTS + 1, 1_000_003])
def test_a_long_curve_keeps_every_spike_in_its_place_and_both_ends(rows):
    ax, y = Figure().subplots(), np.zeros(rows)
    y[[rows // 3, rows // 2]] = 5, -7
    draw_line(ax, np.arange(rows), y, "black")
    x, outline = ax.collections[0].get_paths()[0].vertices.T
    assert len(x) < 3 * BUCKETS
    assert (x.min(), x.max(), outline.max(), outline.min()) == (0, rows - 1, 5, -7)
    assert x[outline.argmax()] == pytest.approx(rows // 3, abs=rows / BUCKETS)


def test_a_long_curves_mean_keeps_a_long_gap_and_bridges_a_missing_point():
    ax, y = Figure().subplots(), np.resize([np.nan, 1, 2, 6], 120_000)
    y[30_000:60_000] = np.nan
    draw_line(ax, np.arange(len(y)), y, "black")
    x, means = ax.lines[0].get_data()
    np.testing.assert_array_equal(means, np.where((x >= 30_000) & (x < 60_000), np.nan, 3))


def test_a_point_between_two_gaps_gets_a_dot():
    ax = Figure().subplots()
    draw_line(ax, np.arange(6), np.array([1, 2, np.nan, 3, np.inf, 4]), "black")
    assert np.flatnonzero(ax.lines[0].get_markevery()).tolist() == [3, 5]


def test_the_last_day_of_a_month_gets_no_tick_beside_the_first_of_the_next():
    ax, days = Figure((12, 2)).subplots(), np.arange("2024-03-14", "2024-04-04", dtype="M8[D]")
    ax.plot(days, np.zeros(len(days)))
    format_x(ax, days)
    assert set(np.diff(ax.get_xticks())) == {2, 3}


def test_limits_hold_a_near_forecast_but_not_a_wild_one():
    truth = np.array([0, np.nan, 1])
    assert 1.5 < value_limits(truth, np.array([1.5]))[1] < 1.7
    assert value_limits(truth, np.array([1e300, np.inf, np.nan]))[1] < 3


@pytest.mark.parametrize("level", [0.0, -1e-9, 5e4])
def test_a_constant_lies_mid_panel_on_its_own_scale(level):
    low, high = value_limits(np.full(5, level))
    assert low < level < high
    assert (low + high) / 2 == pytest.approx(level, abs=0)
    assert high - low < (abs(level) or 3)
