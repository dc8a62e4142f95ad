"""What every benchmark shares: timing a process, and printing a table."""

import compileall
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
PEER_PYTHON = ROOT / ".peers" / "bin" / "python"
CURVEFIT = (sys.executable, "-m", "curvefit")
RELEASE = "7ea6e71"


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    stdout: str


def run_measured(argv: Sequence[object], cwd: Path | None = None) -> Measured:
    """The wall time and peak resident memory of a command, which must succeed."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in argv], stdout=out, stderr=err, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{argv} exited with {process.returncode}:\n{err.read()[-3000:]}")
        unit = 2**20 if sys.platform == "darwin" else 2**10
        return Measured(seconds, usage.ru_maxrss / unit, out.read())


def unpack_release(folder: Path | str) -> None:
    """From this repository's history. A Python that is started in `folder` imports it."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    for root in (folder, ROOT):
        compileall.compile_dir(Path(root, "curvefit"), quiet=1)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        cells = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
