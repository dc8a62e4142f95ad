"""`forecast` on many series of 200 points from a Parquet file, on a local Dask cluster.

    python benchmarks/scale.py                        10,000, 30,000 and 100,000 series
    python benchmarks/scale.py 1000 --pretrained      that count, with Chronos-2
    python benchmarks/scale.py 8000 --kill            again, with a worker killed on the way

One more series in each file is faulty. Each row has new workers, whose memory is sampled.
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
# As docs/cluster.md advises. Dask's own default makes every large array fault its pages in anew.
MALLOC = {"MALLOC_TRIM_THRESHOLD_": "268435456", "MALLOC_MMAP_THRESHOLD_": "33554432"}


def write_series(path: Path, count: int) -> None:
    """Monthly series of every size, each with its own trend, season, drift and noise."""
    rng, t = np.random.default_rng(0), np.arange(POINTS)
    size, slope, swing, phase = rng.uniform([2, -0.001, 0, 0], [9, 0.003, 0.3, 6], (count, 4)).T
    logs = size[:, None] + slope[:, None] * t
    logs += swing[:, None] * np.sin(2 * np.pi * t / SEASON + phase[:, None])
    logs += rng.normal(0, 0.01, logs.shape).cumsum(axis=1) + rng.normal(0, 0.05, logs.shape)
    months = pd.date_range("2008", periods=POINTS, freq="MS")
    columns = {"item": np.repeat(np.arange(count), POINTS), "month": np.tile(months, count)}
    rows = pd.DataFrame(columns | {"sales": np.exp(logs).ravel()})
    # Its last month stands twice, with two values.
    faulty = rows[: POINTS + 1].assign(item=count, month=[*months, months[-1]])
    pd.concat([rows, faulty]).to_parquet(path, index=False)


class Watcher(threading.Thread):
    """Samples the workers' memory and, if asked, kills one once the first part is stored."""

    def __init__(self, cluster: LocalCluster, run: Path, kill: bool) -> None:
        super().__init__(daemon=True)
        self.cluster, self.parts, self.kill = cluster, run / "parts", kill
        self.peak, self.killed, self.stop = 0, False, threading.Event()

    def run(self) -> None:
        while not self.stop.wait(0.25):
            for pid in filter(None, (nanny.pid for nanny in self.cluster.workers.values())):
                with suppress(psutil.Error):
                    self.peak = max(self.peak, psutil.Process(pid).memory_info().rss)
                    if self.kill and not self.killed and self.parts.exists():
                        self.killed = True
                        psutil.Process(pid).kill()


def measure(count: int, kill: bool, options: argparse.Namespace) -> tuple[list, pd.DataFrame]:
    """A row of the table, and the forecast."""
    cluster = LocalCluster(
        n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, tempfile.TemporaryDirectory() as scratch:
        data, run, rows = (Path(scratch, name) for name in ("in.parquet", "run", "out.parquet"))
        write_series(data, count)
        command = [*CURVEFIT, "forecast", data, "--id", "item", "--horizon", HORIZON, "--json"]
        command += ["--out", run, "-o", rows, "--scheduler", cluster.scheduler_address]
        watcher = Watcher(cluster, run, kill)
        watcher.start()
        measured = run_measured([*command, f"--{'' if options.pretrained else 'no-'}pretrained"])
        watcher.stop.set()
        forecast = pd.read_parquet(rows)
        disk = sum(file.stat().st_size for file in run.rglob("*"))
    told, rate = json.loads(measured.stdout), count / measured.seconds / options.workers
    if options.pretrained and any("without the pretrained" in note for note in told["notes"]):
        raise RuntimeError("The pretrained model could not be had.")
    name = f"{count:,}" + ", a worker killed" * watcher.killed
    counts = f"{forecast['item'].nunique():,}", len(told["failures"])
    megabytes = (round(size) for size in (watcher.peak / 2**20, measured.peak_mb, disk / 2**20))
    return [name, *counts, measured.seconds, rate, MILLION / rate / 3600, *megabytes], forecast


def rows(options: argparse.Namespace) -> Iterator[list]:
    for count in options.counts:
        row, forecast = measure(count, False, options)
        yield row
        if options.kill:
            row, again = measure(count, True, options)
            pd.testing.assert_frame_equal(again, forecast)
            yield row


if __name__ == "__main__":
    os.environ.update(MALLOC)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 30_000, 100_000])
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--pretrained", action="store_true")
    parser.add_argument("--kill", action="store_true", help="and require the same forecast")
    header = ["Series", "Forecast", "Reported as faulty", "Seconds", "Series a second a core"]
    header += ["Core-hours a million", "Worker's peak MB", "Command's peak MB", "Run's MB"]
    print_table(header, rows(parser.parse_args()))
