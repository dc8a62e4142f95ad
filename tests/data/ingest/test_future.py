"""A discontinued series has no plan, and holds up no other."""

import numpy as np
import pandas as pd
import pytest

import curvefit

DAYS = pd.date_range("2024-01-01", periods=70)
SETTINGS = {"id": "item", "y": "sold", "known": "price", "model": "last", "horizon": 3}


def history(days):
    rng = np.random.default_rng(0)
    own = {"price": rng.uniform(2, 3, 70), "sold": rng.normal(50, 1, 70)}
    rows = pd.DataFrame({"day": DAYS, **own})
    lengths = {"a": days, "b": days, "gone": 40}
    return pd.concat([rows[:count].assign(item=item) for item, count in lengths.items()])


def plan(first, items="ab"):
    rows = pd.DataFrame({"day": DAYS[first : first + 3], "price": 2.5})
    return pd.concat([rows.assign(item=item) for item in items])


@pytest.mark.parametrize(
    ("data", "future"),
    [
        (pd.concat([history(60), plan(60)]), None),
        (history(60), plan(60)),
        (history(60), plan(60, "a").drop(columns="item")),
    ],
)
def test_it_is_named_and_the_others_are_forecast(data, future):
    result = curvefit.forecast(data, future=future, **SETTINGS)
    assert result.forecast["item"].tolist() == [*"aaabbb"]
    assert list(result.failures) == ["gone"]
    assert "gone: Its rows end at 2024-02-09" in result.warnings[0]


def test_it_holds_up_no_later_job_on_the_longer_file():
    first = curvefit.forecast(history(60), future=plan(60), **SETTINGS)
    later = curvefit.update(first, history(63), future=plan(63))
    assert (list(later.failures), later.new_ids) == (["gone"], ())
    rows = curvefit.predict(first, history(63), future=plan(63))
    assert rows["id"].tolist() == [*"aaabbb"] and "gone" in rows.attrs["notes"][0]


@pytest.mark.parametrize("future", [plan(60), plan(60, "a").drop(columns="item")])
def test_it_counts_as_zero_in_totals(future):
    result = curvefit.forecast(history(60), future=future, totals=True, **SETTINGS)
    for rows in (curvefit.predict(result), curvefit.predict(result, future=future)):
        sums = rows.groupby("id").prediction.sum()
        assert sums["gone"] == 0 and sums["*"] == pytest.approx(sums["a"] + sums["b"])


def test_a_series_that_still_sells_needs_its_plan():
    with pytest.raises(curvefit.CurvefitError, match="'price' of 'b'"):
        curvefit.forecast(pd.concat([history(60), plan(60, "a")]), **SETTINGS)
