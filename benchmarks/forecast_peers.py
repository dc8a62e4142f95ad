"""One peer's forecasts, for forecasts.py. Runs in the peers' environment.

It reads a long table (unique_id, ds, y) and saves an array `(forecasts, horizon)`: one forecast
past the end of each series or, with --test, one for every test window of a lone series.
"""

import argparse

import numpy as np
import pandas as pd


def auto_ets(table: pd.DataFrame, args: argparse.Namespace) -> np.ndarray:
    from statsforecast.models import AutoETS

    model = AutoETS(season_length=args.season)
    series = (part.to_numpy() for _, part in table.groupby("unique_id")["y"])
    return np.array([model.forecast(y, args.horizon)["mean"] for y in series])


def network(table: pd.DataFrame, args: argparse.Namespace) -> np.ndarray:
    from neuralforecast import NeuralForecast, models

    model = getattr(models, args.model)(
        h=args.horizon,
        input_size=args.window,
        scaler_type=args.scaler,
        accelerator="cpu",
        logger=False,
        enable_progress_bar=False,
        enable_checkpointing=False,
        **({"max_steps": args.steps} if args.steps else {}),
    )
    peer = NeuralForecast([model], freq=1)
    if args.test:
        result = peer.cross_validation(
            table, n_windows=None, val_size=args.validation, test_size=args.test
        ).sort_values(["cutoff", "ds"])
    else:
        peer.fit(table)
        result = peer.predict().sort_values(["unique_id", "ds"])
    return result[args.model].to_numpy().reshape(-1, args.horizon)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["AutoETS", "MLP", "NHITS", "NLinear"])
    parser.add_argument("table")
    parser.add_argument("output")
    parser.add_argument("--scaler", default="identity")
    for name in ("horizon", "window", "season", "validation", "test", "steps"):
        parser.add_argument(f"--{name}", type=int, default=0)
    args = parser.parse_args()
    forecast = auto_ets if args.model == "AutoETS" else network
    np.save(args.output, forecast(pd.read_csv(args.table), args))


if __name__ == "__main__":
    main()
