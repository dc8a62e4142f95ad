import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from curvefit.data.ingest.opening import open_data
from curvefit.data.labels import in_own_columns
from curvefit.data.storage import as_arrays, from_arrays
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig

DAYS = pd.date_range("2024-01-01", periods=3)


def handed_back(data, **settings):
    found = from_arrays(as_arrays(open_data(data, DataConfig(**settings))))
    rows = (
        pd.DataFrame({"id": one.id, "x": found.step.shown(one.x), "sold": one.y})
        for one in found.series
    )
    return in_own_columns(pd.concat(rows), found)


@pytest.mark.parametrize(
    "when",
    [
        np.arange(3, dtype="int32"),
        [0.0, 1.0, 2.0],
        DAYS.as_unit("ns"),
        DAYS.as_unit("s").tz_localize("Asia/Tokyo"),
        DAYS.date,
        pd.period_range("2024", periods=3, freq="Q"),
    ],
)
@pytest.mark.parametrize(
    "shops",
    [[7, 12], ["007", "7"], ["a/b", "c"], [True, False], pd.Categorical([3, 4]), [0.5, 2.0]],
)
def test_rows_come_back_in_the_columns_and_types_that_they_came_in(shops, when):
    frame = pd.DataFrame({"shop": shops, "item": ["tea", "jam"]})
    frame = frame.merge(pd.DataFrame({"when": when}), how="cross").assign(sold=np.arange(6.0))
    assert_frame_equal(handed_back(frame, id=["shop", "item"], x="when", y="sold"), frame)


def test_a_file_s_ids_are_whole_numbers_only_where_that_keeps_their_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("shop,code,t,sold\n1,07,0,5\n1,07,1,6\n2,8,0,7\n2,8,1,8\n")
    rows = handed_back(tmp_path / "a.csv", id=["shop", "code"])
    assert rows.iloc[0].tolist() == [1, "07", 0, 5]


def test_a_total_keeps_its_star():
    found = open_data({"a": [1, 1], "b": [3, 3], "y": [1, 2]}, DataConfig(id=["a", "b"]))
    assert found.series[0].id == "1/3"
    rows = in_own_columns(pd.DataFrame({"id": ["1/3", "1/*"], "x": 2}), found)
    assert rows.to_dict("list") == {"a": [1, 1], "b": ["3", "*"], "row": [2, 2]}


def test_two_series_never_share_a_joined_id():
    with pytest.raises(DataError, match="both be called 'a/b/c'"):
        open_data({"p": ["a/b", "a"], "q": ["c", "b/c"], "y": [1, 2]}, DataConfig(id=["p", "q"]))
