import logging
import subprocess
import sys
import warnings
from pathlib import Path

import matplotlib
import pytest

from curvefit.errors import RunError
from curvefit.report.figures.style import new_figure, plain, save_figure, show_figure, styled


@styled()
def titled(text):
    figure = new_figure(3, 1)
    figure.suptitle(plain(text))
    return figure


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("new/a.pdf", b"%PDF")]
)
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    save_figure(titled("温度"), tmp_path / name)
    assert [file.read_bytes()[: len(start)] for file in tmp_path.rglob("*.*")] == [start]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_pdf_that_cannot_be_written_gets_one_message(tmp_path):
    (tmp_path / "a.pdf").symlink_to("/dev/full")
    with pytest.raises(RunError, match=r"Cannot write .*a\.pdf: No space left"):
        save_figure(titled("a"), tmp_path / "a.pdf")


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(RunError, match=r"\.png, \.svg or \.pdf"):
        save_figure(titled("a"), tmp_path / "a.doc")


@pytest.mark.parametrize("text", ["$5 or $6", r"$\nothing{$", r"a\$b$"])
def test_dollars_start_no_formula(tmp_path, text):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        save_figure(titled(text), tmp_path / "a.svg")
    assert f">{text}</text>" in (tmp_path / "a.svg").read_text()


def test_a_legend_keeps_a_name_that_starts_with_an_underscore():
    ax = new_figure(2, 2).subplots()
    ax.plot([1], label=plain("_id"))
    assert len(ax.get_legend_handles_labels()[1]) == 1


def test_a_character_that_the_main_font_lacks_is_drawn_in_another(tmp_path):
    # The script g is in STIX, which matplotlib ships, and not in DejaVu Sans.
    figure = titled("ℊ")
    save_figure(figure, tmp_path / "a.png")
    assert len(figure.texts[0].get_fontfamily()) == 2
    with warnings.catch_warnings(action="error"):
        figure.savefig(tmp_path / "without-our-filter.png")


def test_characters_that_no_font_holds_cause_no_warning(tmp_path, caplog):
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.WARNING):
        save_figure(titled("\U0010fffd 温度 तापमान"), tmp_path / "a.png")
    assert not caplog.records


def test_the_callers_own_style_is_left_alone():
    with matplotlib.rc_context({"font.size": 31}):
        titled("a")
        assert matplotlib.rcParams["font.size"] == 31


def test_a_window_without_a_display_is_refused():
    matplotlib.use("agg")
    with pytest.raises(RunError, match=r"-o plot\.png"):
        show_figure(titled("a"))


def test_figures_import_nothing_slow():
    code = (
        "import sys, curvefit.report.training.figure, curvefit.report.comparison.figure;"
        "print({'matplotlib.pyplot', 'scipy', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
