"""Making a new run folder, and finding earlier ones."""

import os
import platform
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Protocol

from curvefit.errors import RunError
from curvefit.progress import Monitor
from curvefit.runs.files import atomic_folder, strict_json
from curvefit.runs.folder import FORMAT, MANIFEST, Kind, Manifest, Run
from curvefit.runs.guard import input_files
from curvefit.runs.ownership import DRAFT, journaled, own_files, usual_files
from curvefit.runs.replacing import (
    CARRIED_OVER,
    is_superseded,
    predecessor,
    require_replaceable,
    take_place,
)

RUNS = Path("runs")
LIBRARIES = ("curvefit", "numpy", "pandas", "scipy", "keras", "tensorflow", "tensorflow-cpu")
RESUMABLE = ("train", "compare")
# In a run's name, so that a line with the path of one of its files fits 80 columns.
LONGEST_TITLE = 39


@contextmanager
def new_run(
    kind: Kind,
    title: str,
    out: Path | None = None,
    force: bool = False,
    fingerprint: str | None = None,
    inputs: Callable[[Run], None] | None = None,
    reads: Sequence[object] = (),
    monitor: Monitor | None = None,
) -> Iterator[Run]:
    """Claim a folder, mark it running, and hold it as `Run.working` does.

    `inputs` writes what a resume needs, before the run says that it is running. `reads` is what
    the command reads, as `require_writable` takes it. A run that replaces another is made beside
    it and swapped in when whole, so read `run.path` after the block.
    """
    sources, monitor = _sources(reads), monitor or Monitor()
    if force and out is None:
        monitor.note("--force has no effect without --out.")
    old = Run(out.resolve()) if out and force and (out / MANIFEST).exists() else None
    try:
        require_place(kind, out, force, reads)
        if out is None:
            run = Run(_unused(RUNS, f"{datetime.now():%Y%m%d-%H%M%S}-{_short(title)}"))
        elif old:
            run = Run(_unused(old.path.parent, f"{old.path.name}.new"))
        else:
            out.mkdir(parents=True, exist_ok=True)
            run = Run(out)
        with run.locked():
            _require_free(run.path, kind)
            with journaled(run.path):
                if inputs:
                    with atomic_folder(run.path) as draft:
                        inputs(Run(draft))
                manifest = _manifest(kind, title, fingerprint, _both_ways(sources, run), old)
                run.write_text(MANIFEST, strict_json(manifest))
                with run.working():
                    yield run
        take_place(run, monitor)
        run.path = out or run.path
    except OSError as error:
        raise RunError(
            f"Cannot write the run into {out or RUNS}: {error.strerror or error}. "
            "Choose another folder with --out."
        ) from error


def require_place(kind: Kind, out: Path | None, force: bool, reads: Sequence[object]) -> None:
    """What `new_run` asks of `--out`, for a job that works long before it opens its run."""
    if out and force and (out / MANIFEST).exists():
        require_replaceable(out, kind, reads)
    elif out:
        _require_free(out, kind)


def _sources(reads: Iterable[object]) -> list[Path]:
    """A run that is made from another's stored series or config descends from its data too."""
    files = list(input_files(reads))
    for file in [one for one in files if one.name in CARRIED_OVER]:
        with suppress(RunError):
            files += input_files([Run(file.parent)])
    return [path.resolve() for path in files if os.path.isfile(path)]  # noqa: PTH113


def _both_ways(sources: list[Path], run: Run) -> list[str]:
    """A run may be moved alone, or together with its data. No relative path crosses drives."""
    folder = run.path.resolve()
    near = (os.path.relpath(one, folder) for one in sources if one.drive == folder.drive)
    return [*map(str, sources), *near]


@contextmanager
def resumed_run(path: Path, kind: Kind, monitor: Monitor | None = None) -> Iterator[Run]:
    """Hold an earlier run to go on with it."""
    run = open_run(path, finished=False)
    if (found := run.manifest.kind) != kind:
        raise RunError(f"{path} was made by '{found}', not by '{kind}'. {_how_to_finish(run)}")
    try:
        with run.working(), journaled(run.path, own_files(run.path, kind)):
            if run.manifest.status == "failed":
                run.update(status="running", error=None)
            if (old := predecessor(run)) and is_superseded(run, old):
                run.update(replaces=None, replaces_created=None)
                (monitor or Monitor()).note(
                    f"{old.path} now holds another run, which stays. This one ends in {run.path}."
                )
            for draft in list(run.path.rglob(f"{DRAFT}*")):
                shutil.rmtree(draft, ignore_errors=True)
                draft.unlink(missing_ok=True)
            yield run
        take_place(run, monitor or Monitor())
    except OSError as error:
        raise RunError(
            f"Cannot write to {path}: {error.strerror or error}. Copy the run, and resume the copy."
        ) from error


def _short(title: str) -> str:
    """In whole words where it can be."""
    name = slug(title)
    if len(name) <= LONGEST_TITLE:
        return name
    return name[: LONGEST_TITLE + 1].rpartition("-")[0] or name[:LONGEST_TITLE]


def slug(title: str) -> str:
    """Users' text as a part of a file name."""
    return re.sub(r"[^\w]+", "-", title.lower()).strip("-")[:48] or "run"


class HasRun(Protocol):
    """A result, which stands for the run that holds it."""

    @property
    def run(self) -> Path | None: ...


RunLike = str | PathLike[str] | HasRun


def open_run(path: RunLike | None = None, finished: bool = True) -> Run:
    """The run of a result, a folder or a name under `runs/`, or else the latest finished one."""
    if path is None:
        if done := [one for one in describe_runs() if one.status == "done"]:
            return Run(done[-1].run)
        raise RunError(
            f"There is no finished run in {RUNS}/. Name a run's folder, or make one: "
            "curvefit train sine"
        )
    folder = path if isinstance(path, str | PathLike) else getattr(path, "run", None)
    if folder is None:
        raise RunError(f"A {type(path).__name__} has no run. Give a run's folder, or use --out.")
    path = Path(folder)
    run = Run(RUNS / path if not path.exists() and (RUNS / path).exists() else path)
    if not (run.path / MANIFEST).exists():
        raise RunError(f"{path} is not a run: it has no {MANIFEST}. 'curvefit runs' lists them.")
    manifest = run.manifest
    if finished and manifest.status != "done":
        cure = _how_to_finish(run)
        if manifest.error:
            cure = f"{manifest.error}\nIf the cause was in the settings, start anew. {cure}"
        state = "failed:" if manifest.error else "is not finished."
        raise RunError(f"The run {run.path} {state} {cure}")
    return run


@dataclass(frozen=True)
class Listing:
    """`status` is the manifest's, or `stopped` where no process is at work, or `unreadable`."""

    run: Path
    kind: Kind | None
    status: str
    created: str
    summary: str


def describe_runs(folder: Path | None = None) -> list[Listing]:
    """Oldest first: the runs in `folder`, or those in `runs/` and in the current folder."""
    places = [folder] if folder else [RUNS, Path()]
    found = [_listing(Run(path.parent)) for one in places for path in one.glob(f"*/{MANIFEST}")]
    return sorted(found, key=lambda one: (one.created, one.run))


def _listing(run: Run) -> Listing:
    try:
        manifest = run.manifest
    except RunError as error:
        return Listing(run.path, None, "unreadable", "", str(error))
    status = "stopped" if manifest.status == "running" and not run.in_use() else manifest.status
    summary = ": ".join(filter(None, (manifest.title, manifest.headline or manifest.error)))
    return Listing(run.path, manifest.kind, status, manifest.created, " ".join(summary.split()))


def _unused(parent: Path, name: str) -> Path:
    """Make a folder. mkdir succeeds for one process only, so two never share it."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        path = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _require_free(folder: Path, kind: Kind) -> None:
    if (folder / MANIFEST).exists():
        raise RunError(f"{folder} already holds a run. Choose another --out, or add --force.")
    if clash := sorted(usual_files(folder, kind)):
        raise RunError(
            f"{folder} is not a run, and a run would overwrite its {clash[0]}. "
            "Choose a new folder with --out."
        )


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


def _manifest(
    kind: Kind, title: str, fingerprint: str | None, inputs: list[str], old: Run | None
) -> Manifest:
    return Manifest(
        format=FORMAT,
        kind=kind,
        status="running",
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        title=title,
        versions=_versions(),
        fingerprint=fingerprint,
        replaces=old.path.name if old else None,
        replaces_created=old.manifest.created if old else None,
        inputs=tuple(dict.fromkeys(inputs)),
    )


def _how_to_finish(run: Run) -> str:
    if (kind := run.manifest.kind) in RESUMABLE:
        return f"Continue it with: curvefit {kind} --resume {run.path}"
    return f"Run the {kind} again."
