import re
import xml.etree.ElementTree as ET
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit import CurvefitError, fit
from curvefit.report.fit.figure import fit_figure, paper_figure

X = np.arange(1.0, 13)
NOISE = np.random.default_rng(0).normal(0, 1, 12)
# Four readings whose mean is 5.1234e-9, with a standard error of 0.1e-9.
READINGS = (5.1234 + 0.1 * np.sqrt(3) * np.array([1, -1, 1, -1])) * 1e-9


def drawn(*arguments, **settings):
    return paper_figure(fit(*arguments, **settings)._stored, 3.3).axes[0]


@pytest.mark.parametrize(
    ("suffix", "read"), [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="calamine"))]
)
def test_a_table_holds_numbers_rounded_by_their_error(tmp_path, suffix, read):
    fit(X[:4], READINGS, "c", output=tmp_path / f"values.{suffix}")
    found = read(tmp_path / f"values.{suffix}", index_col="parameter")
    assert list(found) == ["value", "stderr", "lower", "upper"]
    assert_allclose(found.loc["c"], [5.12e-9, 0.10e-9, 4.81e-9, 5.44e-9])


def test_markdown_and_latex_keep_a_users_text_as_text(tmp_path):
    paths = [tmp_path / "t.md", tmp_path / "t.tex"]
    ids = np.repeat(["a|b", "5%_$"], 4)
    fit(X[:8], np.tile(READINGS, 2), "c", id=ids, output=paths)
    markdown, latex = (path.read_text() for path in paths)
    assert r"| a\|b | c | 5.12e-9 | 0.10e-9 | 4.81e-9 to 5.44e-9 |" in markdown
    assert r"5\%\_\$ & c & $5.12 \times 10^{-9}$ & $0.10 \times 10^{-9}$ &" in latex


@pytest.mark.parametrize(("width", "inches"), [(None, 85 / 25.4), ("12cm", 12 / 2.54), ("7in", 7)])
def test_a_figure_has_the_width_of_its_column(tmp_path, width, inches):
    fit(X, X + NOISE, "line", output=tmp_path / "fit.svg", width=width)
    points = ET.parse(tmp_path / "fit.svg").getroot().get("width")
    assert float(points.removesuffix("pt")) == pytest.approx(72 * inches, abs=0.2)


def test_error_bars_show_sigma_whole():
    ax = drawn(X, X + NOISE, "line", sigma=3.0, x_sigma=0.5)
    upright, level = (np.array(one.get_segments()) for one in ax.collections[-2:])
    assert_allclose(upright[..., 1], np.c_[X + NOISE - 3, X + NOISE + 3])
    assert_allclose(level[..., 0], np.c_[X - 0.5, X + 0.5])
    assert ax.get_ylim()[0] < upright[..., 1].min() < upright[..., 1].max() < ax.get_ylim()[1]


def test_replicates_become_a_mean_with_its_deviation():
    y = np.repeat(X[:4], 3) + NOISE
    ax, groups = drawn(np.repeat(X[:4], 3), y, "line"), y.reshape(4, 3)
    bars = np.array(ax.collections[-1].get_segments())[..., 1]
    assert_allclose(bars.mean(axis=1), groups.mean(axis=1))
    assert_allclose(np.ptp(bars, axis=1), 2 * groups.std(axis=1, ddof=1))
    assert "mean ± SD" in ax.get_ylabel()


@pytest.mark.parametrize(("x", "scale"), [(X, "linear"), (3**X, "log"), (3**X * (X > 1), "symlog")])
def test_a_dilution_series_gets_a_log_axis(x, scale):
    assert drawn(x, NOISE, "line").get_xscale() == scale


@pytest.mark.parametrize("noise", [{"noise": "relative"}, {"sigma": "5%"}])
def test_relative_noise_over_decades_gets_a_log_axis(noise):
    assert drawn(X, np.exp(-X / 2 + NOISE / 20), "a*exp(-k*x)", **noise).get_yscale() == "log"


def test_units_come_from_the_file(tmp_path):
    rows = "".join(f"{x},{x + noise}\n" for x, noise in zip(X, NOISE, strict=True))
    (tmp_path / "d.csv").write_text(f"time,signal\ns,mV\n{rows}")
    ax = drawn(tmp_path / "d.csv", "line")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("time (s)", "signal (mV)")


def test_residuals_are_scaled_by_the_errors_of_x_too():
    result = fit(X, 5 * (X + NOISE / 5), "line", sigma=0.01, x_sigma=0.2)
    residuals = fit_figure(result._stored).axes[1].lines[-1].get_ydata()
    assert_allclose(residuals @ residuals, result.rss)


@pytest.mark.parametrize("first", ["0001-01-01", "9999-12-20"])
def test_dates_at_the_calendars_ends_are_drawn(cli, first):
    days = np.datetime64(first) + np.arange(12).astype("m8[D]")
    Path("d.csv").write_text("day,y\n" + "".join(f"{d},{n % 5}\n" for n, d in enumerate(days)))
    cli("fit", "d.csv", "line", "--out", "run", "-o", "fit.svg")
    assert Path("run/plot.png").is_file() and Path("fit.svg").is_file()


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"output": "t.docx"}, "docx"), ({"output": "t.pdf", "width": "wide"}, "single, double")],
)
def test_what_cannot_be_written_is_refused(settings, words):
    with pytest.raises(CurvefitError, match=words):
        fit(X, X, "line", **settings)


def test_the_printed_values_reproduce_a_line_on_epoch_seconds():
    x, y = 1.7e9 + 10 * X, 2.5 * X + NOISE
    result = fit(x, y, "a*x + b")
    a, b = (float(re.search(rf"^{n} +(\S+)", str(result), re.MULTILINE)[1]) for n in "ab")
    assert_allclose(a * x + b, result.predict(x), atol=0.3)


def test_warnings_that_differ_only_in_numbers_are_told_once():
    y = np.outer([10, 20, 30], NOISE).ravel()
    result = fit(np.tile(X, 3), y, "c", id=np.repeat(["p", "q", "r"], 12), sigma=1)
    shown = " ".join(str(result).split())
    assert shown.count("sigma is too small") == 1 and "Likewise for q and r" in shown


def test_latex_gets_commands_for_signs_that_it_cannot_read(tmp_path):
    ids = np.repeat(["Δlac ≥ 5 Ω", "Ca²⁺, CO₂"], 4)
    fit(X[:8], np.tile(READINGS, 2), "c", id=ids, output=tmp_path / "t.tex")
    latex = (tmp_path / "t.tex").read_text(encoding="ascii")
    assert r"$\Delta$lac $\geq$ 5 $\Omega$ &" in latex and r"Ca$^{2}$$^{+}$, CO$_{2}$ &" in latex


def test_like_peaks_are_printed_once():
    x = np.linspace(0, 12, 120)
    y = np.exp(-((x[:, None] - [3, 6, 9]) ** 2) / 0.3).sum(axis=1) + 0.01 * np.resize(NOISE, 120)
    result = fit(x, y, "gaussian + gaussian + gaussian + line")
    title = " ".join(str(result).split())
    assert title.startswith(
        "amplitude1*exp(-((x - center1)/sigma1)^2/2) + … (3 such peaks) + slope"
    )
    assert "center3" in result.formula


def test_a_table_says_which_values_did_not_converge(tmp_path):
    x, which = np.tile(np.arange(1.0, 9), 2), np.repeat(["bends", "straight"], 8)
    y = np.where(which == "bends", 5 * x / (2 + x), x + 0.01 * x**2) + 0.01 * np.cos(3 * x)
    paths = [tmp_path / "values.md", tmp_path / "values.csv"]
    fit(x, y, "V*x/(K + x)", id=which, bounds={"K": (0, None)}, output=paths)
    lines = paths[0].read_text().splitlines()[2:]
    assert ["not converged" in line for line in lines] == [False, False, True, True]
    assert list(pd.read_csv(paths[1])["converged"]) == [True, True, False, False]
