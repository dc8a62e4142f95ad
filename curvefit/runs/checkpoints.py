"""The monitor of a run in progress: it keeps the notes, and the state that a resume starts from."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress

from curvefit.progress import Monitor, State
from curvefit.runs.folder import Run

CHECKPOINTS = "checkpoints"
LEAST_SECONDS_BETWEEN = 1.0
# Waiting this many times as long as the last write took holds checkpoints to 2% of the time.
WAIT_PER_WRITE = 50


class RunMonitor(Monitor):
    def __init__(self, run: Run, watcher: Monitor) -> None:
        self._run, self._watcher = run, watcher
        self._due = time.monotonic() + LEAST_SECONDS_BETWEEN
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self._watcher.note(text)

    def advance(self, label: str, done: int, total: int, detail: str = "") -> None:
        self._watcher.advance(label, done, total, detail)

    def checkpoint(self, key: str, state: Callable[[], State], final: bool = False) -> None:
        start = time.monotonic()
        if final or start >= self._due:
            self._run.write_arrays(_file(key), state())
            end = time.monotonic()
            self._due = end + max(LEAST_SECONDS_BETWEEN, WAIT_PER_WRITE * (end - start))

    def recall(self, key: str) -> State | None:
        return self._run.arrays(_file(key)) if (self._run.path / _file(key)).exists() else None


def discard_checkpoints(run: Run) -> None:
    with suppress(OSError):
        for file in (run.path / CHECKPOINTS).glob("[0-9a-f]" * 16 + ".npz"):
            file.unlink()
        (run.path / CHECKPOINTS).rmdir()


def _file(key: str) -> str:
    return f"{CHECKPOINTS}/{hashlib.sha256(key.encode()).hexdigest()[:16]}.npz"
