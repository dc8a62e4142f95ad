"""What a forecast costs, as ratios measured side by side. The weights must be at hand.

pass      Our Chronos-2 forward pass beside the makers' on PyTorch, and the largest difference at
          any quantile, as a share of the largest of the past values and forecasts.
command   `curvefit forecast` on German electricity, over a bare `import tensorflow`.
tasks     `curvefit forecast` on each task of a half, over the makers' Chronos-2: whole processes.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from accuracy import peer_case, planned, run_peer
from forecast_tasks import HALVES, Task
from measure import CURVEFIT, SHARED_DATA, print_table, run_measured

from curvefit.models import LEVELS
from curvefit.models.chronos.weights import chosen_weights, open_encoder, weights_folder
from curvefit.progress import Monitor

TOLERANCE = 1e-4
# Short and long panels, gaps, a long context, and inputs.
PASS_TASKS = ("M3 yearly", "M3 monthly", "M4 hourly", "Melbourne temperature", "Road deaths")


def forward_pass() -> None:
    chosen = [one for one in HALVES["tuning"] if one.name in PASS_TASKS]
    cases = {one.name: peer_case(one, *next(one.cases())) for one in chosen}
    inputs = cases["Road deaths"]
    cases["The same, one input past-only"] = inputs | {"known": [inputs["known"][0][1:]]}
    # The first case is run twice, so that neither side is timed as it warms up.
    theirs, _ = run_peer("Chronos-2", [inputs, *cases.values()], "--levels", *LEVELS)
    encoder = open_encoder(weights_folder(chosen_weights(), Monitor()))

    def ours(case: dict) -> tuple[np.ndarray, float]:
        groups, horizon = [], case["horizon"]
        for past, known in zip(case["pasts"], case["known"], strict=True):
            unknown = np.full((len(past) - len(known), horizon), np.nan)
            groups.append(np.hstack([past, np.vstack([unknown, *known])]))
        start = time.perf_counter()
        found = dict(encoder.quantiles(groups, horizon))
        return np.array([found[place] for place in range(len(groups))]), time.perf_counter() - start

    ours(inputs)
    rows, totals = [], np.zeros(2)
    for (name, case), (expected, seconds) in zip(cases.items(), theirs[1:], strict=True):
        found, own = ours(case)
        sizes = np.maximum(
            [np.nanmax(np.abs(y)) for y, *_ in case["pasts"]], np.abs(found).max((1, 2))
        )
        rows.append(
            [name, (np.abs(found - expected).max(axis=(1, 2)) / sizes).max(), own / seconds]
        )
        totals += own, seconds
    worst = max(difference for _, difference, _ in rows)
    print_table(["Case", "Difference", "Time"], [*rows, ["All", worst, totals[0] / totals[1]]])
    if not worst <= TOLERANCE:
        raise SystemExit(f"The forward pass differs from the makers' by {worst:.1e}.")


def command() -> None:
    data = [SHARED_DATA / "series" / "opsd_germany_daily.csv", "--x", "Date", "--y", "Consumption"]
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            [*CURVEFIT, "forecast", *data, "--horizon", 28],
            [sys.executable, "-c", "import tensorflow"],
        ]
        runs = [[run_measured(line, Path(folder)) for line in lines] for _ in range(3)]
    own, bare = np.min([[one.seconds for one in pair] for pair in runs], axis=0)
    print_table(["Seconds", "Over the import", "Peak MB"], [[own, own / bare, runs[0][0].peak_mb]])


def whole_processes(tasks: list[Task]) -> None:
    def rows(folder: Path) -> Iterator[list]:
        totals, peak = np.zeros(2), 0.0
        for task in tasks:
            case = next(task.cases())
            table, known = planned(*case)
            table.to_csv(folder / "task.csv", index=False)
            flags = ["--x", "x", "--y", "y", "--id", "id", *(f"--known={name}" for name in known)]
            line = [*CURVEFIT, "forecast", "task.csv", "--horizon", task.horizon, *flags]
            own, (_, peer) = (
                run_measured(line, folder),
                run_peer("Chronos-2", [peer_case(task, *case)]),
            )
            totals, peak = totals + np.array([own.seconds, peer.seconds]), max(peak, own.peak_mb)
            yield [task.name, own.seconds, own.seconds / peer.seconds, own.peak_mb]
        yield ["All", totals[0], totals[0] / totals[1], peak]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["Task", "Seconds", "Over Chronos-2's", "Peak MB"], rows(Path(folder)))


PARTS = ("pass", "command", "tasks")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", action="append", choices=PARTS, help="Repeat it for several.")
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--every", type=int, default=1, help="Take every nth task, to be quick.")
    args = parser.parse_args()
    tasks = partial(whole_processes, HALVES[args.half][:: args.every])
    for name in args.only or PARTS:
        {"pass": forward_pass, "command": command, "tasks": tasks}[name]()


if __name__ == "__main__":
    main()
