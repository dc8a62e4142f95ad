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


def test_a_result_in_memory_replaces_an_earlier_report_but_never_its_data(cli):
    cli("generate", "trend-season", "--points", 40, "-o", "data.xlsx")
    before = Path("data.xlsx").read_bytes()
    fitted = curvefit.fit("data.xlsx", "line")
    for result in (fitted, curvefit.inspect("data.xlsx")):
        with pytest.raises(curvefit.CurvefitError, match="not written by curvefit"):
            curvefit.report(result, "data.xlsx")
    assert Path("data.xlsx").read_bytes() == before
    curvefit.report(curvefit.inspect("data.xlsx"), "report.xlsx")
    book = openpyxl.load_workbook(curvefit.report(fitted, "report.xlsx"))
    assert "slope" in {cell for row in book.worksheets[0].values for cell in row}
