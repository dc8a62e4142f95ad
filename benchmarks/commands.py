"""Whole commands, timed side by side.

startup  Each command against the first release and bare imports: medians of interleaved repeats.
reuse    Ten seeds against one, 2 jobs against 1, and a process's memory over 50 trainings.
growth   `train` from a CSV, with ten times the points and ten times the series.
seeds    The main job's figures, at their worst over ten seeds.
"""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import CURVEFIT, RELEASE, ROOT, print_table, run_measured, unpack_release

TENSORFLOW, SCIENTIFIC = "tensorflow", "pandas, scipy.optimize, matplotlib.figure"
FIFTY_TRAININGS = """
import curvefit, psutil
for tens in range(5):
    curvefit.compare(["dense"], "beats", seeds=10, seed=10 * tens)
    print(psutil.Process().memory_info().rss / 2**20)
"""


def command(line: str) -> tuple[str, ...]:
    return (*CURVEFIT, *line.split())


def startup(folder: Path, quick: bool) -> None:
    released = folder / "released"
    unpack_release(released)
    shutil.copytree(ROOT / "data", folder / "data")
    units = {
        "compare embedding lstm": TENSORFLOW,
        "plot": SCIENTIFIC,
        "fit data/decay.csv a*exp(-x/tau)+c": SCIENTIFIC,
        "--help": SCIENTIFIC,
    }

    def row(line: str, imports: str) -> list:
        unit = (sys.executable, "-c", f"import {imports}")
        runs = [(command(line), folder), (command(line), released), (unit, folder)]
        repeats = 1 if quick else 3 if imports == TENSORFLOW else 5
        rounds = [[run_measured(*run).seconds for run in runs] for _ in range(repeats)]
        ours, before, bare = map(statistics.median, zip(*rounds, strict=True))
        return [line, ours, ours / before, imports, ours / bare]

    header = ["Command", "Seconds", f"Over {RELEASE}'s", "Imports", "Over those"]
    print_table(header, (row(*one) for one in units.items()))


def reuse(folder: Path, quick: bool) -> None:
    pairs = [
        ("compare dense --data beats", "--seeds 1", "--seeds 10"),
        (
            f"compare lstm gru --data mackey-glass --seeds {1 if quick else 6}",
            "--jobs 1",
            "--jobs 2",
        ),
    ]
    rows = []
    for line, *flags in pairs:
        first, second = (run_measured(command(f"{line} {f}"), folder).seconds for f in flags)
        rows.append([line, flags[0], first, flags[1], second, second / first])
    print_table(["Command", "With", "Seconds", "With", "Seconds", "Ratio"], rows)
    memory = run_measured((sys.executable, "-c", FIFTY_TRAININGS), folder).stdout.split()
    print_table(["Trainings", "10", "20", "30", "40", "50"], [["MB", *map(float, memory)]])


def growth(folder: Path, quick: bool) -> None:
    scale = 100 if quick else 1
    cases = [
        ("--points {}", 1_000_000 // scale, "--window 64"),
        ("--points 200 --series {}", 1000 // scale, "--horizon 12"),
    ]

    def rows():
        for shape, size, flags in cases:
            for count in (size, 10 * size):
                line = f"generate varying-peak --noise 0.05 {shape.format(count)} -o {count}.csv"
                run_measured(command(line), folder)
            for model in ("auto", "dense"):
                small, large = (
                    run_measured(command(f"train {count}.csv --model {model} {flags}"), folder)
                    for count in (size, 10 * size)
                )
                ratio = large.seconds / small.seconds
                yield [
                    shape.format(size),
                    model,
                    small.seconds,
                    large.seconds,
                    ratio,
                    large.peak_mb,
                ]

    print_table(["Data", "Model", "Seconds", "Ten times the data", "Ratio", "Its peak MB"], rows())


def seeds(folder: Path, quick: bool) -> None:
    line = f"compare embedding binned lstm --seeds {2 if quick else 10} --json"
    found = json.loads(run_measured(command(line), folder).stdout)
    rows = []
    for result in found["results"]:
        runs = [folder / found["run"] / run / "run.json" for run in result["runs"]]
        records = [json.loads(run.read_text()) for run in runs]
        peaks = [one["peak_response"] for one in records if one["peak_response"] is not None]
        span = f"{min(peaks):.3f} to {max(peaks):.3f}" if peaks else "-"
        r2 = min(one["test"]["r2"] for one in records)
        rows.append([result["model"], result["dataset"], r2, span, result["verdicts"]])
    print_table(["Model", "Curve", "Lowest R²", "Peak response", "Verdicts"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (startup, reuse, growth, seeds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), arguments.quick)
