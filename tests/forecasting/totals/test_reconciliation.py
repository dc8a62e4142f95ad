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
