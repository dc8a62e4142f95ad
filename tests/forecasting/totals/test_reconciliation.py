import numpy as np
import pandas as pd

import curvefit


def test_a_stockout_and_a_discontinued_item_do_not_drag_the_others_down():
    sold = np.random.default_rng(0).poisson([[300], [100], [50]], (3, 80))
    sold[0, [30, 31, 32, 78, 79]] = 0
    weeks = pd.date_range("2023-01-02", periods=80, freq="W-MON")
    rows = pd.DataFrame({"id": np.repeat([*"abc"], 80), "x": [*weeks] * 3, "y": sold.ravel()})
    result = curvefit.forecast(rows[:-35], totals=True, horizon=2, model="smoother")
    first = result.forecast.groupby("id").prediction.first()
    np.testing.assert_allclose(first[["a", "b", "c", "*"]], [300, 100, 0, 400], rtol=0.05)
    assert not [one for one in result.warnings if "in 'c'" in one]


def test_a_total_follows_each_promotion_by_the_size_of_its_item():
    rng, weeks = np.random.default_rng(0), pd.date_range("2023-01-02", periods=83, freq="W-MON")
    promo = (rng.random((3, 83)) < 0.2) * 1
    promo[:, 80:] = np.eye(3)
    mean = np.array([[1000], [200], [20]]) * 1.5**promo
    sold = np.where(np.arange(83) < 80, mean * rng.normal(1, 0.02, mean.shape), np.nan)
    rows = {"id": np.repeat([*"abc"], 83), "x": [*weeks] * 3, "y": sold.ravel(), "p": promo.ravel()}
    result = curvefit.forecast(pd.DataFrame(rows), y="y", known="p", totals=True, model="smoother")
    total, items = (result.forecast.query(one) for one in ("id == '*'", "id != '*'"))
    np.testing.assert_allclose(total.prediction, mean[:, 80:].sum(axis=0), rtol=0.015)
    summed = (items.upper - items.lower).groupby(items.x).sum().to_numpy()
    assert (total.upper - total.lower <= summed * (1 + 1e-9)).all()
