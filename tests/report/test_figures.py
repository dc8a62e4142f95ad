from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from curvefit.errors import DataError
from curvefit.forecasting.results import Failure
from curvefit.report.comparison.figure import comparison_figure
from curvefit.report.figures.axes import draw_line, format_x, value_limits
from curvefit.report.figures.sheet import Sheet, narrow_sheets
from curvefit.report.figures.style import FAULT, PREDICTION, TRUTH, new_figure, styled
from curvefit.report.training.figure import training_figure

pytestmark = pytest.mark.filterwarnings("error")


def titles(figure):
    return [ax.get_title("left") for ax in figure.axes]


def words(artist):
    return " | ".join(text.get_text() for text in artist.findobj(Text))


def line(ax, color):
    return next(one for one in ax.lines if one.get_color() == color)


@styled()
def assert_legible(figure):
    """Once drawn, every caption and axis label is on the sheet, and none covers another."""
    figure.draw_without_rendering()
    parts = [*figure.texts, *figure.legends]
    for ax in figure.axes:
        parts += [ax._left_title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    boxes = [(part, part.get_window_extent()) for part in parts]
    boxes = [(part, box) for part, box in boxes if box.width and box.height]
    for place, (part, box) in enumerate(boxes):
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), part
        assert not [(part, other) for other, theirs in boxes[:place] if box.overlaps(theirs)]


def test_a_training_shows_the_truth_its_predictions_and_their_difference(made):
    y = made.wave()
    figure = training_figure(made.training({"y": y}, predict=lambda true: true + 0.25))
    assert titles(figure) == [
        "The whole series",
        "Test predictions",
        "Forecast",
        "Residuals",
        "Loss",
    ]
    whole, close_up, forecast, residuals, _ = figure.axes
    np.testing.assert_array_equal(line(whole, TRUTH).get_ydata(), y)
    predicted = line(close_up, PREDICTION)
    np.testing.assert_allclose(predicted.get_ydata(), y[predicted.get_xdata().astype(int)] + 0.25)
    assert forecast.lines[-1].get_xdata().tolist() == [500, 501, 502, 503, 504]
    np.testing.assert_allclose(line(residuals, PREDICTION).get_ydata(), -0.25)
    assert all(ax.get_xlabel() and ax.get_ylabel() for ax in figure.axes)
    assert "90% interval" in words(figure.legends[0])
    assert_legible(figure)


def test_dates_stand_on_the_axis_and_baselines_replace_a_missing_loss(made):
    days = pd.date_range("2019-01-01", periods=500, unit="us").to_numpy()
    figure = training_figure(replace(made.training(x=days), history=()))
    assert_legible(figure)
    assert "2020" in [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert [bar.get_width() for bar in figure.axes[-1].patches] == [0.05, 0.2, 0.1]


def test_a_million_points_are_drawn_as_a_few_thousand(made):
    figure = training_figure(made.training({"y": made.wave(1_000_000)}))
    assert max(len(one.get_xdata()) for ax in figure.axes for one in ax.lines) < 3000


@pytest.mark.parametrize(
    ("change", "options", "says"),
    [
        (lambda y: 1e-9 * y, {"horizon": 1}, "×10⁻"),
        (lambda y: 0 * y, {}, "Residuals"),
        (lambda y: np.where(np.arange(len(y)) % 50 < 9, np.nan, y), {}, "90 missing"),
        (np.copy, {"predict": lambda y: y * np.nan}, "100 of 100 undefined"),
        (np.copy, {"predict": lambda y: (y + 2) * 1e300}, "100 of 100 undefined or off the scale"),
        (lambda y: y[:30], {"scored": False}, "Too short to be scored"),
    ],
    ids=["tiny", "zero", "gaps", "nan", "exploded", "unscored"],
)
def test_awkward_curves_stay_legible(made, change, options, says):
    figure = training_figure(made.training({"y": change(made.wave())}, **options))
    assert_legible(figure)
    assert says in words(figure)


def test_many_series_show_the_best_median_and_worst_or_those_asked_for(made):
    stored = made.training({f"s{n}": (n + 1) * made.wave(200 + n) for n in range(9)})
    assert titles(training_figure(stored))[:9:3] == ["s0 (best)", "s4 (median)", "s8 (worst)"]
    asked = training_figure(stored, ["s7", "s2"])
    assert titles(asked)[:6:3] == ["s7", "s2"]
    np.testing.assert_array_equal(line(asked.axes[0], TRUTH).get_ydata(), 8 * made.wave(207))


def test_one_series_of_many_is_given_its_own_scores_and_not_the_panels(made):
    stored = made.training({f"s{n}": made.wave(200) for n in range(3)})
    subtitle = training_figure(stored, ["s2"]).texts[1].get_text()
    assert subtitle.startswith("s2: test MAE 3.000")
    assert "0.05" not in subtitle


def one_panel(x, y):
    with styled():
        sheet = Sheet("", "", [2])
        (ax,) = sheet.row([1])
        draw_line(ax, x, y, color=TRUTH)
        ax.set_ylim(value_limits(y))
        format_x(ax, x)
        sheet.figure.draw_without_rendering()
    return ax


@pytest.mark.parametrize("start", ["0001-01-01", "9999-11-22"])
def test_the_first_and_the_last_year_have_their_dates(start):
    ax = one_panel(np.datetime64(start, "us") + np.arange(40).astype("m8[D]"), np.arange(40.0))
    assert sum(label.get_text().startswith(start[:4]) for label in ax.get_xticklabels()) >= 2


@pytest.mark.parametrize("inches", [2, 3, 4, 5, 11])
def test_every_span_of_dates_has_ticks_that_suit_it(inches):
    ax = new_figure(inches, 1).add_axes((0, 0, 1, 1))
    format_x(ax, np.array(["2020-01-01"], "M8[us]"))
    for days in np.geomspace(0.001, 5000, 80):
        ax.set_xlim(18_000, 18_000 + days)
        assert 1 <= len(ax.get_xticks()) <= 2 * inches + 4


@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_a_curve_fills_its_panel_at_any_size(made, size):
    ax = one_panel(np.arange(100.0) * size, made.wave(100) * size)
    placed = (ax.transData + ax.transAxes.inverted()).transform(ax.lines[0].get_xydata())
    assert ((placed >= 0) & (placed <= 1)).all()
    assert (np.ptp(placed, axis=0) > 0.8).all()


def test_on_a_phone_the_panels_stand_below_one_another(made):
    with narrow_sheets():
        figure = training_figure(made.training())
    assert figure.get_figwidth() < 4.5
    assert len({ax.get_position().x0 for ax in figure.axes}) == 1
    assert_legible(figure)


def test_unknown_ids_and_too_many_are_refused_briefly(made):
    ids = [f"shop-{n}" for n in range(100)]
    stored = made.training(dict.fromkeys(ids, made.wave(50)))
    with pytest.raises(DataError, match=r"no series 'Shop-7'\. Did you mean 'shop-7'"):
        training_figure(stored, ["Shop-7"])
    with pytest.raises(DataError, match=r"100 ids include shop-0, .* and shop-4\.$"):
        training_figure(stored, ["?"])
    with pytest.raises(DataError, match="at most 12"):
        training_figure(stored, ids)


def test_long_and_odd_names_stay_in_their_places(made):
    name = r"$\bad{ Monthly Mean WATER LEVEL $ " * 9
    stored = made.training({name: made.wave(), "温度" * 40: made.wave()}, dataset=name)
    dataset = replace(stored.dataset, x_name=name, y_name=name)
    assert_legible(training_figure(replace(stored, dataset=dataset)))


def test_a_comparison_shows_frozen_peaks_as_a_level_row_of_dots(made):
    figure = comparison_figure(made.comparison())
    assert titles(figure)[2::3] == ["Peak response 0.01", "Peak response 0.99"]
    frozen, following = line(figure.axes[2], FAULT), line(figure.axes[5], PREDICTION)
    assert np.ptp(frozen.get_xdata()) > 0.5 > 1e-9 > np.ptp(frozen.get_ydata())
    np.testing.assert_array_equal(following.get_xdata(), following.get_ydata())
    assert "frozen-peaks" in words(figure.axes[0])
    assert_legible(figure)


def test_seeds_add_the_spread_and_data_without_peaks_a_plain_scatter(made):
    results = [made.result(f"m{n}", 0.1 + n / 100, spread=made.errors(0.02)) for n in range(8)]
    figure = comparison_figure(made.comparison(results, seeds=3))
    assert figure.axes[1].get_xlabel() == "true value"
    np.testing.assert_allclose(figure.axes[-1].lines[0].get_xdata(), [0.08, 0.12])
    assert_legible(figure)


def test_a_failed_training_leaves_a_panel_that_says_so(made):
    results = made.comparison().record.results[:3]
    figure = comparison_figure(made.comparison(results, failures=(Failure("4", "No memory."),)))
    assert "The training failed" in words(figure.axes[4])
    assert "1 training failed" in words(figure)


def test_a_sweep_draws_response_and_error_in_the_order_of_its_values(made):
    values = [64, 1, 2, 4, 8, 16, 32]
    results = [made.result(f"binned levels={n}", 1 / n, 1 - 1 / n, value=n) for n in values]
    figure = comparison_figure(made.comparison(results, sweep="model.levels"))
    response, error = figure.axes[:2]
    ordered = np.sort(values)
    assert [tick.get_text() for tick in error.get_xticklabels()] == list(map(str, ordered))
    np.testing.assert_allclose(line(response, PREDICTION).get_ydata(), 1 - 1 / ordered)
    np.testing.assert_allclose(line(error, PREDICTION).get_ydata(), 1 / ordered)
    assert len(figure.axes) == 2 + 5 * 2
    assert_legible(figure)
