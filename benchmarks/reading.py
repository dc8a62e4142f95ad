"""Reading a clean CSV of 10 million rows, side by side with pandas.

Each reader runs in a process of its own, and ends with x and y as arrays. Its time leaves out the
imports and is the best of three; its memory is the peak of the whole process. pandas runs with its
defaults, which do not round floats exactly, and `parse_dates` where x is dates. "As series" goes on
to what training starts from: the step of x found, and any gaps filled. The Parquet file holds
daily series of 200 points, in twice as many rows.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from measure import print_table, run_measured
from pyarrow.parquet import ParquetWriter

from curvefit.data.output import csv_text

IMPORTS = """
from curvefit.settings.schema import DataConfig
from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.tables import read_table
"""
READERS = {
    "pandas": (
        "import pandas",
        "pandas.read_parquet(path) if kind == 'Parquet' else "
        "pandas.read_csv(path, parse_dates=['x'] if kind == 'dates' else None)",
    ),
    "table": (
        IMPORTS,
        "table = read_table(path, DataConfig()); table.axis('x'); table.numbers('y')",
    ),
    "series": (IMPORTS, "dataset_from(read_table(path, DataConfig()), DataConfig())"),
}
PROGRAM = """
import time
{imports}
path, kind = {path!r}, {kind!r}
start = time.perf_counter()
{work}
print(time.perf_counter() - start)
"""
BLOCK_ROWS = 500_000
SERIES_ROWS, PARQUET_SERIES_ROWS = 1000, 200
KINDS = ("17 digits", "4 decimals", "dates", "many series", "Parquet")


def block(kind, rows):
    y = np.sin(rows / 4) + np.random.default_rng(rows[0]).normal(0, 0.1, len(rows))
    if kind == "dates":
        return {"x": np.datetime64("2000-01-01", "s") + 60 * rows, "y": y.round(4)}
    if kind == "Parquet":
        ids, days = np.divmod(rows, PARQUET_SERIES_ROWS)
        x = (np.datetime64("2020-01-01") + days).astype("datetime64[us]")
        return {"id": np.char.add("s", ids.astype(str)), "x": x, "y": y}
    if kind == "many series":
        return {"id": np.char.add("s", (rows // SERIES_ROWS).astype(str)),
                "x": rows % SERIES_ROWS, "y": y.round(4)}  # fmt: skip
    return {"x": rows, "y": y if kind == "17 digits" else y.round(4)}


def write(path, kind, rows):
    """A block at a time: a child's peak memory counts from its parent's."""
    if kind == "Parquet":
        blocks = (
            np.arange(start, min(start + BLOCK_ROWS, 2 * rows))
            for start in range(0, 2 * rows, BLOCK_ROWS)
        )
        with ParquetWriter(path, pa.table(block(kind, np.arange(1))).schema) as file:
            for one in blocks:
                file.write(pa.table(block(kind, one)))
        return
    with path.open("w") as file:
        for start in range(0, rows, BLOCK_ROWS):
            text = csv_text(
                pd.DataFrame(block(kind, np.arange(start, min(start + BLOCK_ROWS, rows))))
            )
            file.write(text.partition("\n")[2] if start else text)


def measure(path, kind, rows, repeats):
    write(path, kind, rows)
    seconds, peaks = [], []
    for imports, work in READERS.values():
        program = PROGRAM.format(imports=imports, work=work, path=str(path), kind=kind)
        runs = [run_measured([sys.executable, "-c", program]) for _ in range(repeats)]
        seconds.append(min(float(run.stdout) for run in runs))
        peaks.append(round(runs[0].peak_mb))
    peer, table, series = seconds
    return [
        kind,
        round(path.stat().st_size / 2**20),
        peer,
        table / peer,
        series / peer,
        *peaks[::2],
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100,000 rows, once")
    parser.add_argument("--only", choices=KINDS, action="append", help="just this kind of file")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    rows, repeats = (100_000, 1) if arguments.quick else (10_000_000, arguments.repeats)
    header = ["File", "MB", "pandas, s", "As a table / pandas", "As series / pandas"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            [*header, "pandas, peak MB", "curvefit, peak MB"],
            (
                measure(Path(folder) / "data", kind, rows, repeats)
                for kind in arguments.only or KINDS
            ),
        )


if __name__ == "__main__":
    main()
