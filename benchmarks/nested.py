"""The network `nested` beside `lstm`, each with its default settings.

Speed: the same generated curve and a window of 512, each model in a new process. "Epoch" is the
median after the first, which also compiles. "Training" is all epochs, compiling included.
"Command" is the whole of `curvefit train`.

Error: the test part's mean absolute error and peak response, with `linear` for scale. The real
curves are read from --data, and left out where that folder is absent.
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
from measure import CURVEFIT, SHARED_DATA, print_table, run_measured

MODELS = ("nested", "lstm")
GENERATED = {"varying-peak": 1, "drifting-period": 1}
REAL = {"monthly-sunspots.csv": 12, "tide-halifax-2003.csv": 24, "ecg.txt": 50}


def train(data, model, *flags):
    """The command's JSON, its seconds, and the seconds of each epoch."""
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        command = [*CURVEFIT, "train", data, "--model", model, "--out", run, "--json", *flags]
        measured = run_measured(command)
        epochs = pd.read_csv(run / "history.csv").seconds
    return json.loads(measured.stdout), measured.seconds, epochs


def speed_rows(sizes, flags):
    for points in sizes:
        times = []
        for model in MODELS:
            options = ["--window", 512, "--set", f"data.points={points}", *flags]
            _, seconds, epochs = train("varying-peak", model, *options)
            times.append((epochs[1:].median(), epochs.sum(), seconds))
        for what, ours, theirs in zip(("Epoch", "Training", "Command"), *times, strict=True):
            yield f"{points:,}", what, ours, theirs, ours / theirs


def error_rows(horizons, flags):
    for data, horizon in horizons.items():
        ours, theirs = (train(data, model, "--horizon", horizon, *flags)[0] for model in MODELS)
        errors = ours["test"]["mae"], theirs["test"]["mae"], ours["baselines"]["linear"]["mae"]
        yield Path(data).stem, horizon, *errors, ours["peak_response"], theirs["peak_response"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED_DATA, help="the public data's folder")
    parser.add_argument("--quick", action="store_true", help="two epochs, and one curve a table")
    parser.add_argument("--only", choices=("speed", "error"), help="just this table")
    arguments = parser.parse_args()
    real = {arguments.data / "series" / name: horizon for name, horizon in REAL.items()}
    horizons = GENERATED | {path: horizon for path, horizon in real.items() if path.exists()}
    sizes, flags = (4_000, 40_000), ()
    if arguments.quick:
        sizes, flags, horizons = sizes[:1], ("--epochs", 2), dict([horizons.popitem()])
    if arguments.only != "error":
        print_table(["Points", "Seconds", *MODELS, "Ratio"], speed_rows(sizes, flags))
    if arguments.only != "speed":
        print_table(
            ["Curve", "Horizon", "MAE, nested", "lstm", "linear", "Peak response, nested", "lstm"],
            error_rows(horizons, flags),
        )


if __name__ == "__main__":
    main()
