"""`-o` writes what its suffix says, as other programs' readers see it."""

from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from curvefit.errors import ConfigError
from curvefit.runs.outputs import write_table

EXACT = {"y": lambda cell: float(cell or "nan")}
READERS = {
    "csv": lambda path: pd.read_csv(path, converters=EXACT),
    "txt": lambda path: pd.read_csv(path, converters=EXACT),
    "csv.gz": lambda path: pd.read_csv(path, converters=EXACT),
    "tsv": lambda path: pd.read_csv(path, sep="\t", converters=EXACT),
    "XLSX": lambda path: pd.read_excel(path, engine="openpyxl"),
    "parquet": pd.read_parquet,
    "json": lambda path: pd.read_json(path, precise_float=True),
}


@pytest.mark.parametrize("suffix", READERS)
def test_a_table_reads_back(tmp_path, suffix):
    values = np.append(np.random.default_rng(0).normal(size=3) * [1e-9, 1, 1e12], np.nan)
    days = pd.date_range("2024-02-28", periods=4)
    frame = pd.DataFrame({"id": ["a,b", "é\t1", 'say "x"', "日本"], "x": days, "y": values})
    write_table(frame, path := tmp_path / f"rows.{suffix}")
    found = READERS[suffix](path)
    assert found["id"].tolist() == frame["id"].tolist()
    assert pd.to_datetime(found["x"]).tolist() == days.tolist()
    np.testing.assert_allclose(found["y"], values, rtol=1e-15)


def test_a_workbook_keeps_text_as_text_and_dates_as_local_dates(tmp_path):
    texts = ["=1+1", "{=SUM(A1)}", "007", "mailto:a"]
    hours = pd.date_range("2024-01-01 09:30", periods=4, freq="h", tz="Asia/Kolkata")
    early = pd.to_datetime(["1749-01-01"] * 4)
    write_table(pd.DataFrame({"=id": texts, "x": hours, "early": early}), tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [(c.value, c.data_type) for c in sheet["A"]] == [(t, "s") for t in ["=id", *texts]]
    assert sheet["B2"].value == datetime(2024, 1, 1, 9, 30)
    assert sheet["C2"].value.startswith("1749-01-01")


@pytest.mark.parametrize("name", ["f.xls", "f.png", "f.html.gz", "f.md", "f.sqlite"])
def test_a_suffix_that_would_lie_is_refused(tmp_path, name):
    with pytest.raises(ConfigError, match=r"\.xlsx"):
        write_table(pd.DataFrame({"y": [1]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
