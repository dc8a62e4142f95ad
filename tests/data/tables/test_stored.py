import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from curvefit.cli import main
from curvefit.data.ingest.opening import open_data
from curvefit.data.storage import as_arrays
from curvefit.data.tables import read_table
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig, Reading

DAYS = pd.date_range("2024-01-01", periods=6, tz="Asia/Tokyo")
SALES = pd.DataFrame({"shop": np.repeat(["a", "b"], 6), "day": [*DAYS, *DAYS], "sold": range(12)})


def test_a_fit_s_points_are_data_with_their_ids_and_dates(tmp_path):
    SALES.to_parquet(tmp_path / "sales.parquet")
    command = ["fit", tmp_path / "sales.parquet", "line", "--id", "shop", "--out", tmp_path / "run"]
    assert CliRunner().invoke(main, [*map(str, command)]).exit_code == 0
    for names in ({}, {"id": "shop", "x": "day", "y": "sold"}):
        found = open_data(tmp_path / "run" / "series.npz", DataConfig(**names))
        assert [one.id for one in found.series] == ["a", "b"]
        assert list(found.step.shown(found.series[1].x)) == list(DAYS)
        assert_array_equal(found.series[1].y, range(6, 12))


def test_a_training_s_series_are_a_table_without_the_filled_rows(tmp_path):
    found = open_data(SALES.drop(index=2), DataConfig(id="shop"))
    np.savez(tmp_path / "series.npz", **as_arrays(found))
    table = read_table(tmp_path / "series.npz", Reading())
    assert table.names == ("id", "x", "y")
    assert_array_equal(table.numbers(table.column("sold", "--y")), SALES.sold.drop(index=2))


def test_other_arrays_are_refused_with_a_remedy(tmp_path):
    np.savez(tmp_path / "own.npz", a=[1, 2])
    with pytest.raises(DataError, match=r"not the series.npz of a run.*\.npy"):
        read_table(tmp_path / "own.npz", Reading())


def test_a_flag_that_stored_series_do_not_heed_is_named(tmp_path):
    np.savez(tmp_path / "series.npz", **as_arrays(open_data(SALES, DataConfig(id="shop"))))
    plain = open_data(tmp_path / "series.npz", DataConfig())
    weekly = open_data(tmp_path / "series.npz", DataConfig(resample="W", aggregate="sum"))
    [note] = set(weekly.notes) - set(plain.notes)
    assert note.startswith("No effect") and "resample and aggregate" in note
