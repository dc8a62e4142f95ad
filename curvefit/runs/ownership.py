"""Which files in a run's folder the run wrote. All others are the user's own, and are never lost.

While a run is held, each write into its folder is first added to its journal.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from curvefit.errors import RunError

JOURNAL = ".written"
LOCK = ".lock"
DRAFT = ".draft-curvefit-"
# Drawn again on request, after the run is done.
PLOT = "plot.png"

_COMMON = r"run\.json|config\.yaml|plot\.png"
_MODEL = r"(refit/)?(model/[^/]+/)*(model\.keras|network\.json|model/(model\.json|arrays\.npz))"
_TRAINING = (
    rf"{_COMMON}|{_MODEL}|(series|drawing|intervals)\.npz|(predictions|history)\.csv"
    r"|event-days\.json|(refit/)?chain\.json|checkpoints/[0-9a-f]{16}\.npz"
)
# What a run of each kind is known to write: a run of format 1 has no journal, and a clash with a
# user's file is better found before the work than after it.
_USUAL = {
    "train": _TRAINING,
    "forecast": rf"{_COMMON}|(series|outlook)\.npz|(event-days|update)\.json"
    rf"|parts/\d+/({_MODEL}|part\.npz|chain\.json)",
    "compare": rf"{_COMMON}|report\.html|plan/(plan\.json|\d+/series\.npz)"
    rf"|trainings/[^/]+/({_TRAINING}|errors\.npz)",
    "fit": rf"{_COMMON}|series\.npz|predictions\.csv|model/curves\.json",
}
_FOLDERS = ("model", "refit", "checkpoints", "plan", "trainings", "parts")
_held: set[Path] = set()


def is_usual(kind: str, name: str) -> bool:
    """Whether a run of `kind` writes a file of this relative name."""
    return re.fullmatch(_USUAL.get(kind, _COMMON), name) is not None


def usual_files(folder: Path, kind: str) -> set[str]:
    """The files in `folder` with a name that a run of `kind` writes."""
    paths = [*folder.glob("*"), *(one for name in _FOLDERS for one in (folder / name).rglob("*"))]
    names = (path.relative_to(folder).as_posix() for path in paths)
    return {name for name in names if is_usual(kind, name)}


def own_files(folder: Path, kind: str) -> set[str]:
    """The relative names of what the run in `folder` wrote."""
    journal = folder / JOURNAL
    written = _entries(journal) if journal.exists() else usual_files(folder, kind)
    # Each training of a comparison is a run too, whose figure is drawn on request.
    plots = {name.replace("run.json", PLOT) for name in written if name.endswith("/run.json")}
    return written | plots | {PLOT, JOURNAL, LOCK}


def other_entries(folder: Path, own: set[str], prefix: str = "") -> Iterator[str]:
    """The files that are not `own`, and the folders that hold nothing that is."""
    for entry in (folder / prefix).iterdir():
        name = prefix + entry.name
        if name in own or entry.name.startswith(DRAFT):
            continue
        if entry.is_dir() and not entry.is_symlink() and any(n.startswith(f"{name}/") for n in own):
            yield from other_entries(folder, own, f"{name}/")
        else:
            yield name


@contextmanager
def journaled(folder: Path, own: Iterable[str] = ()) -> Iterator[None]:
    """Record the writes into `folder`, after the names that are its `own` already."""
    root = folder.resolve()
    draft = root / f"{DRAFT}journal"
    draft.write_text(_lines(own), encoding="ascii")
    draft.replace(root / JOURNAL)
    _held.add(root)
    try:
        yield
    finally:
        _held.discard(root)


def claim(targets: Iterable[Path]) -> None:
    """Call before writing these resolved paths. Those in a held run become its own."""
    targets = list(targets)
    for root in tuple(_held):
        names = [one.relative_to(root).as_posix() for one in targets if one.is_relative_to(root)]
        names = [name for name in names if DRAFT not in name]
        known = _entries(root / JOURNAL) if names else set()
        new = [name for name in names if name not in known]
        if taken := [name for name in new if os.path.lexists(root / name)]:
            raise RunError(
                f"The run would overwrite {root / taken[0]}, which it did not write. "
                "Move that file, or choose another --out."
            )
        if new:
            with (root / JOURNAL).open("a", encoding="ascii") as journal:
                journal.write(_lines(new))


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{json.dumps(name)}\n" for name in sorted(names))


def _entries(journal: Path) -> set[str]:
    # A last line that a full disk cut short names a file that was never written.
    lines = re.findall(rb'^"(?:[^"\\\n]|\\.)*"(?=\r?$)', journal.read_bytes(), re.MULTILINE)
    return set(map(json.loads, lines))
