import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit.data.ingest.opening import open_data
from curvefit.errors import ConfigError, DataError
from curvefit.forecasting.totals.hierarchy import with_totals, without_totals
from curvefit.forecasting.totals.reconciliation import Tree
from curvefit.settings.schema import DataConfig


def sales(ids, rows=20, seed=0):
    rng, days = np.random.default_rng(seed), pd.date_range("2024-01-01", periods=rows)
    frames = [
        pd.DataFrame(dict(zip("abc", cells, strict=False)) | {"day": days, "y": rng.random(rows)})
        for cells in ids
    ]
    return pd.concat(frames, ignore_index=True)


def totalled(frame, **settings):
    config = DataConfig(x="day", y="y", id=[c for c in "abc" if c in frame], **settings)
    return with_totals(open_data(frame, config), config)


def test_each_total_is_the_sum_that_pandas_gives_though_a_series_starts_late():
    frame = sales([("north", "1"), ("north", "2"), ("south/east", "1")]).iloc[5:]
    dataset = totalled(frame)
    found = {dataset.parts(one.id): one.y for one in dataset.series}
    assert [one.id for one in dataset.series[3:]] == ["north/*", "south/east/*", "*/*"]
    for area, rows in frame.groupby("a"):
        assert_allclose(found[area, "*"], rows.groupby("day").y.sum())
    assert_allclose(found["*", "*"], frame.groupby("day").y.sum())
    assert len(without_totals(dataset).series) == 3


def test_a_series_that_stopped_counts_as_zero_and_a_late_one_as_its_last_value():
    frame = sales(["p", "q", "r"])
    p, q, r = (frame.y[frame.a == one].to_numpy() for one in "pqr")
    dataset = totalled(frame.drop([*range(10, 20), 39]))
    assert {len(one) for one in dataset.series} == {20}
    assert dataset.series[-1].y[-1] == pytest.approx(q[-2] + r[-1])
    assert dataset.series[-1].y[9] == pytest.approx(p[9] + q[9] + r[9])
    assert [note.rpartition(": ")[2] for note in dataset.notes] == ["q.", "p."]


def test_what_cannot_be_added_up_is_refused():
    with pytest.raises(ConfigError, match="--id area --id item"):
        totalled(sales(["p"]).drop(columns="a"))
    with pytest.raises(DataError, match="totals already"):
        totalled(sales(["p", "*"]))
    with pytest.raises(ConfigError, match="--limits"):
        totalled(sales(["p", "q"]), limits=(0, 100))


@pytest.mark.parametrize("seed", range(5))
def test_reconciling_a_random_tree_is_weighted_least_squares(seed):
    rng = np.random.default_rng(seed)
    dataset = totalled(sales({tuple(rng.choice(list("pqr"), 3)) for _ in range(12)}, rows=4))
    cells = [dataset.parts(one.id) for one in dataset.series]
    bottom = [one for one in cells if "*" not in one]
    sums = np.array(
        [[all(a in (b, "*") for a, b in zip(t, one, strict=True)) for one in bottom] for t in cells]
    )
    mean, spread = rng.normal(size=(len(cells), 1)), rng.lognormal(size=(len(cells), 1))
    expected = sums @ np.linalg.lstsq(sums / spread, mean / spread)[0]
    found = Tree.of(dataset).reconciled(mean, spread, np.zeros(len(cells), dtype=bool))
    assert_allclose(found, expected, atol=1e-10)


def test_sales_stay_above_zero_and_a_failed_series_moves_no_other():
    tree, positive = Tree.of(totalled(sales(["p", "q"]))), np.ones(3, dtype=bool)
    found = tree.reconciled(np.array([[1.0], [10], [2]]), np.ones((3, 1)), positive)
    assert_allclose(found[:, 0], [0, 7, 7])
    found = tree.reconciled(np.array([[np.nan], [10], [30]]), np.ones((3, 1)), positive)
    assert_allclose(found[:, 0], [np.nan, 10, 30])
