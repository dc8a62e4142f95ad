import csv
import io

import numpy as np
import pandas as pd
import pytest

from curvefit.data import output as csv_output
from curvefit.data.output import csv_text


def cells(values, name="v"):
    return [
        row[1] for row in csv.reader(io.StringIO(csv_text(pd.DataFrame({"n": 0, name: values}))))
    ]


def test_floats_read_back_exactly_across_chunks(monkeypatch):
    monkeypatch.setattr(csv_output, "CHUNK_ROWS", 7)
    values = np.random.default_rng(0).standard_normal(50) * 10.0 ** np.arange(-25, 25)
    assert [float(cell) for cell in cells(values)[1:]] == values.tolist()


def test_text_stays_text_in_a_spreadsheet():
    texts = ["=1+1", "+a", "-a", "@a", "-5", "007", "NA", 'a,"b"\n']
    assert cells(texts, "=v") == ["'=v", "'=1+1", "'+a", "'-a", "'@a", *texts[4:]]


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ([0.3, np.nan], ["0.3", ""]),
        (np.array(["1500-01-01", "2020-01-02"], "M8[us]"), ["1500-01-01", "2020-01-02"]),
        (
            np.array(["2020-01-01", "2020-01-01T06"], "M8[us]"),
            ["2020-01-01 00:00:00", "2020-01-01 06:00:00"],
        ),
        (np.array(["2020-01-01T00:00:00.25", "NaT"], "M8[us]"), ["2020-01-01 00:00:00.250", ""]),
        (
            pd.date_range("2021-03-14", periods=2, tz="America/New_York"),
            ["2021-03-14 00:00:00-05:00", "2021-03-15 00:00:00-04:00"],
        ),
    ],
)
def test_values_are_written_as_briefly_as_loses_nothing(values, written):
    assert cells(values)[1:] == written


def test_a_frame_without_rows_is_its_header():
    assert csv_text(pd.DataFrame({"x": [], "y": []})) == "x,y\n"
