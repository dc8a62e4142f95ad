"""`curvefit.forecast` with its defaults on real tasks, beside Chronos-2 and AutoETS.

The error is MASE, and the interval score is the 90% interval's on the same scale. Both are shown
over those of Chronos-2, run by its makers' package with any known inputs. Choose settings on the
`tuning` half only.
"""

import argparse
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_tasks import HALVES, Task
from measure import PEER_PYTHON, Measured, print_table, run_measured

import curvefit
from curvefit.models.chronos.weights import chosen_weights, weights_folder
from curvefit.progress import Monitor


def peer_case(task: Task, history: pd.DataFrame, future: pd.DataFrame) -> dict:
    def by_series(frame: pd.DataFrame, columns: Sequence[str]) -> list:
        return [part[columns].T.to_numpy().tolist() for _, part in frame.groupby("id", sort=False)]

    pasts, known = by_series(history, history.columns[2:]), by_series(future, future.columns[3:])
    return {"pasts": pasts, "known": known, "horizon": task.horizon, "season": task.season}


def run_peer(model: str, cases: list[dict], *flags: object) -> tuple[list, Measured]:
    """Each case's forecast and seconds, and the cost of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "cases"), Path(folder, "forecasts")
        given.write_bytes(pickle.dumps(cases))
        script = Path(__file__).with_name("accuracy_peers.py")
        weights = ["--weights", weights_folder(chosen_weights(), Monitor())]
        measured = run_measured([PEER_PYTHON, script, model, given, made, *weights, *flags])
        return pickle.loads(made.read_bytes()), measured


def peer_forecasts(model: str, task: Task, cache: Path) -> np.ndarray:
    if not (path := cache / f"{model} {task.name}.npy").exists():
        results, _ = run_peer(model, [peer_case(task, *case) for case in task.cases()])
        np.save(path, [forecast for forecast, _ in results])
    return np.load(path)


def planned(history: pd.DataFrame, future: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table as a user would give it, and its known columns."""
    if known := list(history.columns[3:]):
        return pd.concat([history, future.assign(y=np.nan)]), known
    return history, []


def own_forecasts(task: Task, **settings: object) -> list[np.ndarray]:
    forecasts = []
    for history, future in task.cases():
        table, known = planned(history, future)
        columns = {"x": "x", "y": "y", "id": "id", "known": known}
        rows = curvefit.forecast(table, horizon=task.horizon, **columns, **settings).forecast
        rows = rows.set_index("id").loc[history["id"].unique(), ["prediction", "lower", "upper"]]
        forecasts.append(rows.to_numpy().reshape(-1, task.horizon, 3))
    return forecasts


def table_rows(
    tasks: Sequence[Task], rival: str, cache: Path, **settings: object
) -> Iterator[list]:
    figures, peers = [], ("Chronos-2", rival)
    for task in tasks:
        chronos, other = (task.scores(list(peer_forecasts(one, task, cache))) for one in peers)
        scores = np.array([task.scores(own_forecasts(task, **settings)), other, chronos])
        errors, intervals = (scores[:2, :2] / scores[2, :2]).T
        figures.append([*errors, *intervals, *scores[:, 2]])
        yield [task.name, *np.round(figures[-1], 3)]
    ratios, coverages = np.split(np.array(figures), [4], axis=1)
    yield ["All", *np.exp(np.log(ratios).mean(axis=0)).round(3), *coverages.mean(axis=0).round(3)]
    yield ["Worst", *ratios.max(axis=0).round(3), *coverages.min(axis=0).round(3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--only", action="append", help="A task's name. Repeat it for several.")
    parser.add_argument("--no-pretrained", action="store_true")
    parser.add_argument("--rival", default="AutoETS", help="Any model of statsforecast.")
    parser.add_argument("--cache", type=Path, help="A folder that keeps the peers' forecasts.")
    args = parser.parse_args()
    tasks = [one for one in HALVES[args.half] if not args.only or one.name in args.only]
    rival = args.rival
    header = ["Task", "Error", rival, "Interval", rival, "Coverage", rival, "Chronos-2"]
    with tempfile.TemporaryDirectory() as folder:
        (cache := args.cache or Path(folder)).mkdir(exist_ok=True)
        print_table(header, table_rows(tasks, rival, cache, pretrained=not args.no_pretrained))


if __name__ == "__main__":
    main()
