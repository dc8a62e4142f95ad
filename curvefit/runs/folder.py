"""A run folder: claimed by one process, written atomically, and whole only once it says so."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from curvefit.errors import RunError
from curvefit.runs.files import atomic, strict_json, write_text
from curvefit.runs.ownership import LOCK

FORMAT = 2
MANIFEST = "run.json"
CONFIG = "config.yaml"
UNREADABLE = (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile, zlib.error)

Kind = Literal["train", "compare", "forecast", "fit", "diagnosis"]
Record = TypeVar("Record")


@dataclass(frozen=True)
class Manifest:
    """The keys that every `run.json` has. A finished run's record stands beside them."""

    format: int
    kind: Kind
    status: Literal["running", "done", "failed"]
    created: str
    title: str
    versions: dict[str, str] = field(default_factory=dict)
    fingerprint: str | None = None
    headline: str | None = None
    error: str | None = None
    replaces: str | None = None
    """The name of the run beside this one, whose place it takes when it is done."""
    replaces_created: str | None = None
    """When that run was made, which tells it from a later one of its name."""
    inputs: tuple[str, ...] = ()
    """The files that the run was made from, each by its absolute path and by one from the run."""


class Run:
    """Reads and writes the files of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / LOCK)

    @property
    def manifest(self) -> Manifest:
        with self.reading(MANIFEST) as file:
            stored = json.loads(file.read_bytes())
            if stored["format"] > FORMAT:
                raise RunError(
                    f"{self.path} has run format {stored['format']}, and this curvefit reads up "
                    f"to format {FORMAT}. Upgrade curvefit to open it."
                )
            return TypeAdapter(Manifest).validate_python(stored)

    def record(self, kind: type[Record], name: str = MANIFEST) -> Record:
        """A JSON file as the dataclass `kind`."""
        with self.reading(name) as file:
            return TypeAdapter(kind).validate_json(file.read_bytes())

    def arrays(self, name: str) -> dict[str, Any]:
        with self.reading(name) as file, np.load(file, allow_pickle=False) as stored:
            return dict(stored)

    @contextmanager
    def reading(self, name: str, *also: type[Exception]) -> Iterator[Path]:
        """Yield a file's path, and report whatever goes wrong in reading it as damage."""
        signs: tuple[type[Exception], ...] = (*UNREADABLE, *also)
        try:
            yield self.path / name
        except signs as error:
            state = "cannot be read" if (self.path / name).exists() else "is missing"
            raise RunError(
                f"{self.path} is damaged: {name} {state}. Restore it from a copy, or run it again."
            ) from error

    def write_text(self, name: str, text: str) -> None:
        write_text(self.path / name, text)

    def write_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        with atomic(self.path / name) as draft:
            np.savez(draft, allow_pickle=False, **arrays)

    def update(self, **keys: Any) -> None:
        """Set keys of `run.json`."""
        stored = json.loads((self.path / MANIFEST).read_bytes())
        self.write_text(MANIFEST, strict_json(stored | keys))

    def finish(self, record: Any, headline: str) -> None:
        """Store the dataclass `record` and mark the run done. Call it after every other write."""
        self.update(**vars(record), headline=headline, status="done", error=None)

    @contextmanager
    def working(self) -> Iterator["Run"]:
        """Keep other processes out. An error marks the run failed; Ctrl-C leaves it running."""
        with self.locked():
            try:
                yield self
            except Exception as error:
                with suppress(OSError, RunError):
                    if self.manifest.status == "running":
                        self.update(status="failed", error=str(error))
                raise

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise RunError(
                f"Another curvefit is writing {self.path}. Wait for it, or choose another --out."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    def in_use(self) -> bool:
        """Whether a live process is writing this run."""
        try:
            with self.locked():
                return False
        except RunError:
            return True
        except OSError:
            return False
