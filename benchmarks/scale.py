"""`forecast` on many series of 200 points from a Parquet file, on a local Dask cluster.

    python benchmarks/scale.py                          1,000, 10,000 and 100,000 series
    python benchmarks/scale.py 1000 2000 --pretrained   those counts, with Chronos-2
    python benchmarks/scale.py 4000 --kill              a worker is killed on the way

A worker's peak memory is sampled, and each count has new workers.
"""

import argparse
import json
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from distributed import LocalCluster
from measure import CURVEFIT, print_table, run_measured

POINTS, HORIZON, SEASON = 200, 12, 12
MILLION = 1_000_000


def write_series(path: Path, count: int) -> None:
    """Monthly series of every size, each with its own trend, season, drift and noise."""
    rng, t = np.random.default_rng(0), np.arange(POINTS)
    size, slope, swing, phase = rng.uniform([2, -0.001, 0, 0], [9, 0.003, 0.3, 6], (count, 4)).T
    logs = size[:, None] + slope[:, None] * t
    logs += swing[:, None] * np.sin(2 * np.pi * t / SEASON + phase[:, None])
    logs += rng.normal(0, 0.01, logs.shape).cumsum(axis=1) + rng.normal(0, 0.05, logs.shape)
    months = pd.date_range("2008", periods=POINTS, freq="MS")
    columns = {"item": np.repeat(np.arange(count), POINTS), "month": np.tile(months, count)}
    pd.DataFrame(columns | {"sales": np.exp(logs).ravel()}).to_parquet(path)


class Watcher(threading.Thread):
    """Samples the workers' memory and, if asked, kills one once the first part is stored."""

    def __init__(self, cluster: LocalCluster, run: Path, kill: bool) -> None:
        super().__init__(daemon=True)
        self.cluster, self.parts, self.kill = cluster, run / "parts", kill
        self.peak, self.stop = 0, threading.Event()

    def run(self) -> None:
        while not self.stop.wait(0.1):
            for pid in filter(None, (nanny.pid for nanny in self.cluster.workers.values())):
                with suppress(psutil.Error):
                    self.peak = max(self.peak, psutil.Process(pid).memory_info().rss)
                    if self.kill and self.parts.exists():
                        self.kill = False
                        psutil.Process(pid).kill()


def measure(count: int, options: argparse.Namespace) -> list[object]:
    cluster = LocalCluster(
        n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, tempfile.TemporaryDirectory() as scratch:
        data, run, rows = (Path(scratch, name) for name in ("in.parquet", "run", "out.parquet"))
        write_series(data, count)
        command = [*CURVEFIT, "forecast", data, "--id", "item", "--horizon", HORIZON, "--json"]
        command += ["--out", run, "-o", rows, "--scheduler", cluster.scheduler_address]
        watcher = Watcher(cluster, run, options.kill)
        watcher.start()
        measured = run_measured([*command, f"--{'' if options.pretrained else 'no-'}pretrained"])
        watcher.stop.set()
        forecast = pd.read_parquet(rows)["item"].nunique()
        disk = sum(file.stat().st_size for file in run.rglob("*"))
    rate = count / measured.seconds / options.workers
    coverage = json.loads(measured.stdout)["test"]["coverage"]
    megabytes = (round(size) for size in (watcher.peak / 2**20, measured.peak_mb, disk / 2**20))
    return [count, forecast, measured.seconds, rate, MILLION / rate / 3600, *megabytes, coverage]


def rows(options: argparse.Namespace) -> Iterator[list[object]]:
    return (measure(count, options) for count in options.counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--pretrained", action="store_true")
    parser.add_argument("--kill", action="store_true")
    header = ["Series", "Forecast", "Seconds", "Series a second a core", "Core-hours a million"]
    header += ["Worker's peak MB", "Command's peak MB", "Run's MB", "Coverage"]
    print_table(header, rows(parser.parse_args()))
