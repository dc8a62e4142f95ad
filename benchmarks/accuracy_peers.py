"""A peer's forecasts for accuracy.py and forecast_speed.py. Runs in the peers' environment.

It reads a pickled list of cases, each a dict of plain lists: `pasts` (by series: y, then the other
columns), `known` (by series: the last of those columns, ahead), `horizon` and `season`. It pickles
each case's forecast, `(series, horizon, levels)`, and the seconds that the forecasts took.
"""

import argparse
import pickle
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

# ETS keeps a state for each row of a season, so it is given no longer one.
LONGEST_SEASON, MOST_ROWS = 24, 1000


def chronos(pipeline, levels: list[float], case: dict) -> np.ndarray:
    inputs = []
    for (y, *columns), known in zip(case["pasts"], case["known"], strict=True):
        past = {f"c{place}": np.float32(column) for place, column in enumerate(columns)}
        ahead = dict(zip(list(past)[len(past) - len(known) :], np.float32(known), strict=True))
        inputs.append(
            {"target": np.float32(y), "past_covariates": past, "future_covariates": ahead}
        )
    quantiles, _ = pipeline.predict_quantiles(inputs, case["horizon"], levels)
    return np.array([one[0].numpy() for one in quantiles])


def statistical(name: str, case: dict) -> np.ndarray:
    from statsforecast import models

    season = case["season"] if case["season"] <= LONGEST_SEASON else 1
    model = getattr(models, name)(season_length=season)
    pasts = (pd.Series(y[-MOST_ROWS:]).interpolate().bfill() for y, *_ in case["pasts"])
    made = [model.forecast(y.to_numpy(), case["horizon"], level=[90]) for y in pasts]
    return np.array([np.transpose([one["mean"], one["lo-90"], one["hi-90"]]) for one in made])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="Chronos-2, or a model of statsforecast.")
    parser.add_argument("cases", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--weights")
    parser.add_argument("--levels", type=float, nargs="+", default=[0.5, 0.05, 0.95])
    args = parser.parse_args()
    forecast = partial(statistical, args.model)
    if args.model == "Chronos-2":
        from chronos import Chronos2Pipeline

        forecast = partial(chronos, Chronos2Pipeline.from_pretrained(args.weights), args.levels)
    results = []
    for case in pickle.loads(args.cases.read_bytes()):
        start = time.perf_counter()
        results.append((forecast(case).tolist(), time.perf_counter() - start))
    args.output.write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    main()
