import numpy as np
import pytest

from curvefit import fit, plot

DOSES = np.geomspace(1e-9, 1e-4, 11)


@pytest.mark.parametrize(
    ("x", "scale"),
    [(DOSES, "log"), (np.append(0, DOSES), "symlog"), (np.arange(500.0), "linear")],
)
def test_x_that_is_spaced_by_ratios_is_drawn_so(tmp_path, x, scale):
    run = fit(x, 2 * x, "a*x", out=tmp_path / "run").run
    assert {ax.get_xscale() for ax in plot(run).axes} == {scale}


def test_a_predictor_with_few_values_gets_a_curve_for_each(tmp_path):
    x, dose = np.tile(np.arange(1.0, 7), 3), np.repeat([0.0, 5, 20], 6)
    run = fit({"x": x, "dose": dose}, 2 * x + dose, "a*x + b*dose", out=tmp_path / "run").run
    ax = plot(run).axes[0]
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["dose = 0", "dose = 5", "dose = 20"]
    curves = [line.get_xydata() for line in ax.lines if len(line.get_xdata()) > len(x)]
    assert [np.mean(one[:, 1] - 2 * one[:, 0]) for one in curves] == pytest.approx([0, 5, 20])


def test_with_a_scattered_second_predictor_y_is_drawn_against_its_fit(tmp_path):
    u, v, noise = np.random.default_rng(0).uniform(1, 2, (3, 30))
    result = fit({"u": u, "v": v}, u * v + noise / 100, "a*u*v", out=tmp_path / "run")
    ax = plot(result.run).axes[0]
    fitted = np.sort(result.parameters["a"].value * u * v)
    assert ax.get_xlabel() == "fitted y"
    assert ax.lines[0].get_xdata() == pytest.approx(fitted)
