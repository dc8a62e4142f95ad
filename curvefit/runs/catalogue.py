"""Making a new run folder, and finding earlier ones."""

import platform
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path

from curvefit.errors import RunError
from curvefit.runs.files import atomic_folder, strict_json
from curvefit.runs.folder import FORMAT, MANIFEST, Kind, Manifest, Run

RUNS = Path("runs")
LIBRARIES = ("curvefit", "numpy", "pandas", "scipy", "keras")
# What --force replaces. Any other file in the folder is the user's own, and stays.
RUN_FILES = re.compile(
    r"(run|network)\.json|config\.yaml|model(\.keras)?|(series|drawing|intervals|points|errors)\.npz"
    r"|(predictions|history)\.csv|plot\.png|report\.html|refit|checkpoints|data|trainings"
    r"|\.lock|\.draft-.*"
)


@contextmanager
def new_run(
    kind: Kind,
    title: str,
    out: Path | None = None,
    force: bool = False,
    fingerprint: str | None = None,
    inputs: Callable[[Run], None] | None = None,
) -> Iterator[Run]:
    """Claim a folder, mark it running, and hold it as `Run.working` does.

    `inputs` writes what a resume needs, before the run says that it is running. A run that
    replaces another is made beside it and swapped in when whole, so read `run.path`
    after the block.
    """
    replacing = out is not None and force and (out / MANIFEST).exists()
    try:
        if out is None:
            run = Run(_unused(RUNS, f"{datetime.now():%Y%m%d-%H%M%S}-{slug(title)}"))
        elif replacing:
            run = Run(_unused(out.resolve().parent, f"{out.resolve().name}.new"))
        else:
            _require_free(out)
            out.mkdir(parents=True, exist_ok=True)
            run = Run(out)
        with run.locked():
            _require_free(run.path)
            versions = {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES}
            created = datetime.now(UTC).isoformat(timespec="microseconds")
            manifest = Manifest(FORMAT, kind, "running", created, title, versions, fingerprint)
            if inputs:
                with atomic_folder(run.path) as draft:
                    inputs(Run(draft))
            run.write_text(MANIFEST, strict_json(manifest))
            with run.working():
                yield run
        if out is not None and replacing:
            _swap(run.path, out.resolve())
            run.path = out
    except OSError as error:
        raise RunError(
            f"Cannot write the run into {out or RUNS}: {error.strerror or error}. "
            "Choose another folder with --out."
        ) from error


@contextmanager
def resumed_run(path: Path, kind: Kind) -> Iterator[Run]:
    """Hold an earlier run to go on with it."""
    run = open_run(path, finished=False)
    if (found := run.manifest.kind) != kind:
        cure = "Run the fit again" if found == "fit" else f"Use: curvefit {found} --resume {path}"
        raise RunError(f"{path} was made by '{found}', not by '{kind}'. {cure}")
    try:
        with run.working():
            if run.manifest.status == "failed":
                run.update(status="running", error=None)
            for draft in list(run.path.rglob(".draft-*")):
                shutil.rmtree(draft, ignore_errors=True)
                draft.unlink(missing_ok=True)
            yield run
    except OSError as error:
        raise RunError(
            f"Cannot write to {path}: {error.strerror or error}. Copy the run, and resume the copy."
        ) from error


def slug(title: str) -> str:
    """Users' text as a part of a file name."""
    return re.sub(r"[^\w]+", "-", title.lower()).strip("-")[:48] or "run"


def open_run(path: Path | None = None, finished: bool = True) -> Run:
    """The run at `path`, a folder or a name under `runs/`, or else the latest finished one."""
    if path is None:
        if done := [one for one in describe_runs(RUNS) if one.status == "done"]:
            return Run(done[-1].run)
        raise RunError(
            f"There is no finished run in {RUNS}/. Name a run's folder, or make one: "
            "curvefit train sine"
        )
    run = Run(RUNS / path if not path.exists() and (RUNS / path).exists() else path)
    if not (run.path / MANIFEST).exists():
        raise RunError(f"{path} is not a run: it has no {MANIFEST}. 'curvefit runs' lists them.")
    manifest = run.manifest
    if finished and manifest.status != "done":
        state = f"failed ({manifest.error})" if manifest.error else "is not finished"
        cure = (
            "Run it again."
            if manifest.kind == "fit"
            else (f"Continue it with: curvefit {manifest.kind} --resume {run.path}")
        )
        raise RunError(f"The run {run.path} {state}. {cure}")
    return run


@dataclass(frozen=True)
class Listing:
    """`status` is the manifest's, or `stopped` where no process is at work, or `unreadable`."""

    run: Path
    kind: Kind | None
    status: str
    created: str
    summary: str


def describe_runs(folder: Path) -> list[Listing]:
    """Oldest first."""
    found = [_listing(Run(path.parent)) for path in sorted(folder.glob(f"*/{MANIFEST}"))]
    return sorted(found, key=lambda one: one.created)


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


def _require_free(folder: Path) -> None:
    if (folder / MANIFEST).exists():
        raise RunError(f"{folder} already holds a run. Choose another --out, or add --force.")
    names = [entry.name for entry in folder.iterdir()] if folder.is_dir() else []
    if clash := [n for n in names if RUN_FILES.fullmatch(n) and not n.startswith(".")]:
        raise RunError(
            f"{folder} is not a run, and a run would overwrite its {clash[0]}. "
            "Choose a new folder with --out."
        )


def _swap(new: Path, old: Path) -> None:
    if Run(old).in_use():
        raise RunError(f"Another curvefit is writing {old}, so this run was left in {new}.")
    for entry in old.iterdir():
        if not RUN_FILES.fullmatch(entry.name):
            entry.rename(new / entry.name)
    aside = new.with_name(f"{new.name}.old")
    old.rename(aside)
    new.rename(old)
    shutil.rmtree(aside)
