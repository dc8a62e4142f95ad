import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig

DAYS = pd.date_range("2024-01-01", periods=30)
FAULTY = {
    "twice": DAYS.insert(3, DAYS[3]),
    "weekly": pd.date_range("2024-01-01", periods=5, freq="7D"),
    "uneven": DAYS + pd.to_timedelta(np.random.default_rng(0).integers(0, 24, 30), "h"),
    "mistyped": DAYS.insert(9, pd.Timestamp("2204-01-09")),
}


def panel(sound):
    axes = {f"s{number}": DAYS[number % 3 :] for number in range(sound)} | FAULTY
    return pd.concat(pd.DataFrame({"id": id, "x": x, "y": 1.0}) for id, x in sorted(axes.items()))


def test_a_few_faulty_series_are_named_and_the_rest_go_on():
    found = open_data(panel(50), DataConfig(), lenient=True)
    assert set(found.left_out) == set(FAULTY)
    assert (len(found.series), str(found.step)) == (50, "1 day")
    assert all(f"'{id}'" in " ".join(found.notes) for id in FAULTY)


@pytest.mark.parametrize(("sound", "lenient"), [(50, False), (5, True)])
def test_they_are_refused_where_they_are_many_or_nobody_asked(sound, lenient):
    with pytest.raises(DataError, match="repeats x"):
        open_data(panel(sound), DataConfig(), lenient=lenient)
