import numpy as np
import pandas as pd

import curvefit


def test_a_discontinued_item_does_not_lead_the_answer():
    days, rng = pd.date_range("2024-01-01", periods=60), np.random.default_rng(0)
    rows = pd.concat(
        pd.DataFrame({"id": f"item{size}", "x": days, "y": rng.poisson(size, 60)})
        for size in (20, 30, 40, 50, 900)
    )
    answer = str(curvefit.forecast(rows[:-20], horizon=3, model="last")).split("recent past")[0]
    assert "item20  2024-03-01" in answer
    assert "2024-02-10" not in answer
