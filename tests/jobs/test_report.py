import shutil
from pathlib import Path

import openpyxl
import pytest

import curvefit


@pytest.fixture
def released(cli, root):
    shutil.copytree(root / "tests" / "runs" / "format-1", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["blend", "fit", "compare"])
def test_a_run_of_the_first_format_becomes_a_page_and_a_workbook(cli, released, name):
    cli("report", name, "-o", "a.html")
    assert Path("a.html").read_text(encoding="utf-8").count("<figure") == 2
    book = openpyxl.load_workbook(curvefit.report(name, "a.xlsx"))
    assert any(isinstance(cell, float) for cell in list(book.worksheets[0].values)[1])


def test_no_report_replaces_a_users_own_file_or_has_the_wrong_suffix(cli, released):
    Path("linear/report.html").write_text("mine")
    assert "not written by curvefit" in cli("report", "linear", status=1).stderr
    assert Path("linear/report.html").read_text() == "mine"
    assert ".html or .xlsx" in cli("report", "linear", "-o", "a.pdf", status=1).stderr
    assert "would damage" in cli("plot", "linear", "-o", "compare/plot.png", status=1).stderr
