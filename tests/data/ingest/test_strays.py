import numpy as np
import pandas as pd
import pytest

from curvefit.errors import DataError


def mistyped(frequency, row, year):
    x = pd.date_range("2010-01-01", periods=120, freq=frequency).strftime("%Y-%m-%d").tolist()
    x[row] = f"{year}{x[row][4:]}"
    return {"x": x, "y": np.arange(120.0)}


@pytest.mark.parametrize("settings", [{}, {"resample": "month", "aggregate": "sum"}])
@pytest.mark.parametrize("frequency", ["MS", "W", "D"])
@pytest.mark.parametrize(
    ("row", "year"), [(110, 2201), (119, 2091), (0, 1910), (50, 1014), (50, 2024), (7, 9010)]
)
def test_a_mistyped_year_is_refused_with_its_row(dataset, frequency, row, year, settings):
    with pytest.raises(DataError, match=f"x = {year}-.* on row {row + 1},"):
        dataset(mistyped(frequency, row, year), **settings)


def test_a_mistyped_year_is_found_in_a_panel_and_among_plain_numbers(dataset):
    x = np.tile(np.arange(1990, 2020), 3)
    x[59] = 2201
    with pytest.raises(DataError, match="x = 2201 on row 60"):
        dataset({"id": np.repeat(list("abc"), 30), "x": x, "y": 1.0})


def test_a_long_pause_before_the_last_rows_is_only_a_gap(dataset):
    found = dataset({"x": [*range(100), 160, 161], "y": 1.0})
    assert len(found.series[0]) == 162
