"""How long work tells its caller what it is doing, and keeps what it needs to resume."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

State = Mapping[str, Any]
"""Named numpy arrays."""


@dataclass(frozen=True)
class Epoch:
    epoch: int
    loss: float
    val_loss: float | None
    seconds: float


class Monitor:
    """Ignores everything. The terminal and the run folder each override a part."""

    def note(self, text: str) -> None:
        """A sentence for the user: a choice that was made, or something found in the data."""

    def advance(self, label: str, done: int, total: int, detail: str = "") -> None:
        """The work called `label` has finished `done` of at most `total` steps."""

    def checkpoint(self, key: str, state: Callable[[], State], final: bool = False) -> None:
        """Offer the state of the training `key`. It is taken now and then, and when final."""

    def recall(self, key: str) -> State | None:
        """The state that an interrupted run last kept under `key`."""
        return None


class NoteKeeper(Monitor):
    """Passes progress on to `watcher`, and holds the notes back."""

    def __init__(self, watcher: Monitor) -> None:
        self.notes: list[str] = []
        self._watcher = watcher

    def note(self, text: str) -> None:
        self.notes.append(text)

    def advance(self, label: str, done: int, total: int, detail: str = "") -> None:
        self._watcher.advance(label, done, total, detail)
