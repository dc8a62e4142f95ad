"""The processor time of `update` beside that of the forecast which it continues, in one process."""

import argparse
import time

import numpy as np
import pandas as pd
from measure import ROOT, print_table

import curvefit


def panel(series: int, rows: int) -> pd.DataFrame:
    rng, days = np.random.default_rng(0), pd.date_range("2022-01-01", periods=rows)
    week = 1 + 0.2 * np.sin(2 * np.pi * np.arange(rows) / 7 + rng.normal(size=(series, 1)))
    sold = rng.poisson(rng.lognormal(3, 1, (series, 1)) * week)
    ids = np.repeat(np.arange(series), rows)
    return pd.DataFrame({"id": ids, "x": np.tile(days, series), "y": sold.ravel()})


def timed(name: str, rows: pd.DataFrame, steps: int, **settings: object) -> tuple[object, ...]:
    is_new = rows["x"].isin(rows["x"].unique()[-steps:])
    start = time.process_time()
    first = curvefit.forecast(rows[~is_new], x="x", y="y", **settings)
    middle = time.process_time()
    curvefit.update(first, rows[is_new])
    forecast, update = middle - start, time.process_time() - middle
    return name, forecast, update, f"{update / forecast:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pretrained", action="store_true")
    pretrained = parser.parse_args().pretrained
    co2 = pd.read_csv(ROOT / "data" / "co2.csv", names=["x", "y"], header=0)
    timed("imports and weights", co2[-60:], 1, horizon=3, pretrained=pretrained)
    series = 10 if pretrained else 100
    rows = (
        timed("CO2, monthly", co2, 1, horizon=12, pretrained=pretrained),
        timed(
            f"{series} daily series",
            panel(series, 500),
            7,
            id="id",
            horizon=28,
            pretrained=pretrained,
        ),
    )
    print_table(("Data", "Forecast, s", "Update, s", "Ratio"), rows)


if __name__ == "__main__":
    main()
