"""`curvefit train` with its defaults, beside neuralforecast and statsforecast.

Times and peak memory are those of whole commands; curvefit's include the refit and the plot.
A neuralforecast model has its default size and steps, and the window that curvefit used.

m4        M4 Hourly: `train`, or `forecast --no-pretrained`, on the training file, then `predict`,
          scored on the test file.
          OWA = (sMAPE / 18.383 + MASE / 2.395) / 2. Seasonal naive must get its published errors.
ett, laser, sunspots, airline
          The error over every test window. ETTh1's is z-scored on the training rows.
others    MAE at 20 origins spread over each series' test rows. AutoETS is fitted anew at each
          origin, on the 2,000 rows before it; curvefit is trained once, before the first.
calendar  German electricity use, with and without calendar inputs.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import CURVEFIT, PEER_PYTHON, SHARED_DATA, Measured, print_table, run_measured
from numpy.lib.stride_tricks import sliding_window_view

from curvefit.data.series import Series
from curvefit.data.splits import DEFAULT_SPLIT
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run

COSTS = ["Seconds", "Peak MB"]
ORIGINS, ETS_ROWS = 20, 2000
# ETS keeps a state for each row of a season, so it is given no longer one.
LONGEST_ETS_SEASON = 24
ELECTRICITY = "opsd_germany_daily.csv --x Date --y Consumption --horizon 14"
OTHERS = [
    "daily-min-temperatures.csv --horizon 14",
    "co2_mm_mlo.txt --x 3 --y 4 --horizon 12",
    "SN_m_tot_V2.0.csv --x 3 --y 4 --horizon 12",
    "ecg.txt --horizon 50",
    "tide-halifax-2003.csv --horizon 24",
    ELECTRICITY,
]


@dataclass(frozen=True)
class Trained:
    result: dict
    measured: Measured

    @property
    def series(self) -> Series:
        return load_dataset(Run(Path(self.result["run"]))).series[0]

    @property
    def test_rows(self) -> int:
        return self.result["test_windows"] + self.result["horizon"] - 1


@dataclass(frozen=True)
class Bench:
    folder: Path
    peer_python: Path | None
    quick: bool

    def train(self, line: str, data: Path = SHARED_DATA / "series", job: str = "train") -> Trained:
        file, *flags = line.split()
        flags += ["--set", "model.members=linear"] * self.quick
        out = Path(tempfile.mkdtemp(dir=self.folder)) / "run"
        measured = run_measured([*CURVEFIT, job, data / file, *flags, "--out", out, "--json"])
        return Trained(json.loads(measured.stdout), measured)

    def peer(self, model: str, series: Sequence, **options: object) -> tuple[np.ndarray, Measured]:
        table, output = self.folder / "peer.csv", self.folder / "peer.npy"
        write_long_table(table, series)
        flags = [f"--{name}={value}" for name, value in options.items()]
        flags += ["--steps=3"] * self.quick
        script = Path(__file__).resolve().with_name("forecast_peers.py")
        argv = [self.peer_python, script, model, table, output, *flags]
        measured = run_measured(argv, self.folder)
        return np.load(output), measured


def write_long_table(path: Path, series: Sequence) -> None:
    parts = ({"unique_id": i, "ds": np.arange(len(y)), "y": y} for i, y in enumerate(series))
    pd.concat(map(pd.DataFrame, parts)).to_csv(path, index=False)


def costs(*commands: Measured) -> list[float]:
    return [sum(one.seconds for one in commands), max(one.peak_mb for one in commands)]


def m4(bench: Bench) -> None:
    train, actual = (
        pd.read_csv(SHARED_DATA / "panels" / f"Hourly-{part}.csv", index_col=0).to_numpy()
        for part in ("train", "test")
    )
    series = [row[~np.isnan(row)] for row in train]
    scales = np.array([np.abs(y[24:] - y[:-24]).mean() for y in series])
    write_long_table(bench.folder / "m4.csv", series)

    def errors(forecasts: np.ndarray) -> list[float]:
        misses = np.abs(forecasts - actual)
        smape = np.mean(200 * misses / (np.abs(forecasts) + np.abs(actual)))
        mase = np.mean(misses.mean(axis=1) / scales)
        return [(smape / 18.383 + mase / 2.395) / 2, smape, mase]

    def rows() -> Iterator[list]:
        for name in ("train --model seasonal", "forecast --no-pretrained", "train"):
            job, _, flags = name.partition(" ")
            trained = bench.train(f"m4.csv --horizon 48 --season 24 {flags}", bench.folder, job)
            output = Path(trained.result["run"]).with_name("forecast.csv")
            predicted = run_measured([*CURVEFIT, "predict", trained.result["run"], "-o", output])
            table = pd.read_csv(output).sort_values(["id", "x"])
            forecasts, lower, upper = table[["prediction", "lower", "upper"]].to_numpy().T
            coverage = np.mean((lower <= actual.ravel()) & (actual.ravel() <= upper))
            scores = errors(forecasts.reshape(actual.shape))
            if "seasonal" in name and not np.allclose(scores[1:], [13.912, 1.193], atol=1e-3):
                raise SystemExit(f"Seasonal naive has {scores[1:]}, not its published errors.")
            yield [f"curvefit {name}", *scores, coverage, *costs(trained.measured, predicted)]
        if bench.peer_python:
            window = trained.result["window"]
            forecasts, cost = bench.peer(
                "NHITS", series, horizon=48, window=window, scaler="robust"
            )
            yield ["NHITS", *errors(forecasts), "", *costs(cost)]

    print_table(["M4 Hourly", "OWA", "sMAPE", "MASE", "Inside 90%", *COSTS], rows())


def single(line: str, peer: str, bench: Bench, split: tuple[int, int, int] | None = None) -> None:
    """With a `split` in rows, the error is the z-scored MSE; otherwise it is the MAE."""
    trained = bench.train(line + (" --split " + ",".join(map(str, split)) if split else ""))
    result, y, test = trained.result, trained.series.y, trained.test_rows
    y, validation = (y[: sum(split)], split[1]) if split else (y, round(len(y) * DEFAULT_SPLIT[1]))
    seen = y[: -validation - test]
    metric, unit = ("mse", seen.var()) if split else ("mae", 1)
    rows = [["curvefit auto", result["test"][metric] / unit, *costs(trained.measured)]]
    rows += [[name, one[metric] / unit, "", ""] for name, one in result["baselines"].items()]
    if bench.peer_python:
        sizes = {"horizon": result["horizon"], "window": result["window"]}
        scaled = (y - seen.mean()) / seen.std()
        forecasts, cost = bench.peer(peer, [scaled], validation=validation, test=test, **sizes)
        misses = (forecasts - sliding_window_view(scaled[-test:], result["horizon"])) * seen.std()
        error = np.mean(misses**2 if split else np.abs(misses)) / unit
        rows.append([peer, error, *costs(cost)])
    print_table([line.split()[0], metric.upper(), *COSTS], rows)


def rolling_errors(trained: Trained, bench: Bench) -> list[float]:
    """The MAE of curvefit, seasonal naive and AutoETS, on the same targets."""
    series, season, horizon = trained.series, trained.result["season"], trained.result["horizon"]
    table = pd.read_csv(Path(trained.result["run"]) / "predictions.csv")
    start = len(series) - trained.test_rows
    rows = (start + np.flatnonzero(series.observed[start:]))[pd.factorize(table["x"])[0]]
    table["origin"] = rows - table["step"] + 1
    every = np.unique(table["origin"])
    origins = every[np.linspace(0, len(every) - 1, 2 if bench.quick else ORIGINS).astype(int)]
    table = table[table["origin"].isin(origins)]
    which, ahead = np.searchsorted(origins, table["origin"]), table["step"].to_numpy() - 1
    forecasts = [table["prediction"], series.y[origins[which] - season + ahead % season]]
    if bench.peer_python:
        pasts = [series.y[:origin][-ETS_ROWS:] for origin in origins]
        season = season if season <= LONGEST_ETS_SEASON else 1
        ets, _ = bench.peer("AutoETS", pasts, horizon=horizon, season=season)
        forecasts.append(ets[which, ahead])
    return [float(np.mean(np.abs(one - table["actual"]))) for one in forecasts]


def others(bench: Bench) -> None:
    names = ["seasonal naive", "AutoETS"] if bench.peer_python else ["seasonal naive"]

    def rows() -> Iterator[list]:
        ratios = []
        for line in OTHERS:
            trained = bench.train(line)
            own, *rivals = rolling_errors(trained, bench)
            ratios.append(own / np.array(rivals))
            yield [line.split()[0], own, *ratios[-1], *costs(trained.measured)]
        yield ["Geometric mean", "", *np.exp(np.log(ratios).mean(axis=0)), "", ""]

    print_table(["Series", "MAE", *(f"Over {name}'s" for name in names), *COSTS], rows())


def calendar(bench: Bench) -> None:
    def row(flag: str) -> list:
        result = bench.train(f"{ELECTRICITY} {flag}").result
        return [flag, result["test"]["mae"], result["baselines"]["linear"]["mae"]]

    rows = map(row, ["--no-calendar", "--calendar"])
    print_table(["German electricity", "MAE of auto", "MAE of linear"], rows)


PARTS = {
    "m4": m4,
    "ett": partial(
        single,
        "ETTh1.csv --x date --y OT --window 336 --horizon 96",
        "NLinear",
        split=(8640, 2880, 2880),
    ),
    "laser": partial(single, "santafe-laser.txt --horizon 10", "MLP"),
    "sunspots": partial(single, "monthly-sunspots.csv --horizon 12", "MLP"),
    "airline": partial(single, "airline-passengers.csv --horizon 12", "MLP"),
    "others": others,
    "calendar": calendar,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=PARTS, help="Repeat it for several.")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    parser.add_argument("--quick", action="store_true", help="Check the script: train very little.")
    args = parser.parse_args()
    if not (args.no_peers or args.peer_python.exists()):
        parser.error(f"{args.peer_python} is missing. See benchmarks/peers.txt, or use --no-peers.")
    with tempfile.TemporaryDirectory() as folder:
        peer_python = None if args.no_peers else args.peer_python.absolute()
        for name in args.only or PARTS:
            PARTS[name](Bench(Path(folder), peer_python, args.quick))


if __name__ == "__main__":
    main()
