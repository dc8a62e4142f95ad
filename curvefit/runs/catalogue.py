"""Making a new run folder, and finding earlier ones."""

import platform
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from os import PathLike
from pathlib import Path

from curvefit.errors import RunError
from curvefit.runs.files import atomic_folder, strict_json
from curvefit.runs.folder import FORMAT, MANIFEST, Kind, Manifest, Run

RUNS = Path("runs")
LIBRARIES = ("curvefit", "numpy", "pandas", "scipy", "keras", "tensorflow", "tensorflow-cpu")
# What --force replaces. Any other file in the folder is the user's own, and stays.
RUN_FILES = re.compile(
    r"(run|network)\.json|config\.yaml|model(\.keras)?|(series|drawing|intervals|points|errors)\.npz"
    r"|(predictions|history)\.csv|plot\.png|report\.html|refit|checkpoints|plan|trainings"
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
    replaces = _replaceable(out) if out and force and (out / MANIFEST).exists() else None
    try:
        if out is None:
            run = Run(_unused(RUNS, f"{datetime.now():%Y%m%d-%H%M%S}-{slug(title)}"))
        elif replaces:
            run = Run(_unused(out.resolve().parent, f"{replaces}.new"))
        else:
            _require_free(out)
            out.mkdir(parents=True, exist_ok=True)
            run = Run(out)
        with run.locked():
            _require_free(run.path)
            if inputs:
                with atomic_folder(run.path) as draft:
                    inputs(Run(draft))
            created = datetime.now(UTC).isoformat(timespec="microseconds")
            manifest = Manifest(
                FORMAT, kind, "running", created, title, _versions(), fingerprint, replaces=replaces
            )
            run.write_text(MANIFEST, strict_json(manifest))
            with run.working():
                yield run
        _take_place(run)
        run.path = out or run.path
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
        _take_place(run)
    except OSError as error:
        raise RunError(
            f"Cannot write to {path}: {error.strerror or error}. Copy the run, and resume the copy."
        ) from error


def slug(title: str) -> str:
    """Users' text as a part of a file name."""
    return re.sub(r"[^\w]+", "-", title.lower()).strip("-")[:48] or "run"


def open_run(path: str | PathLike[str] | None = None, finished: bool = True) -> Run:
    """The run at `path`, a folder or a name under `runs/`, or else the latest finished one."""
    if path is None:
        if done := [one for one in describe_runs() if one.status == "done"]:
            return Run(done[-1].run)
        raise RunError(
            f"There is no finished run in {RUNS}/. Name a run's folder, or make one: "
            "curvefit train sine"
        )
    path = Path(path)
    run = Run(RUNS / path if not path.exists() and (RUNS / path).exists() else path)
    if not (run.path / MANIFEST).exists():
        raise RunError(f"{path} is not a run: it has no {MANIFEST}. 'curvefit runs' lists them.")
    manifest = run.manifest
    if finished and manifest.status != "done":
        if manifest.kind == "fit":
            cure = "Run the fit again."
        else:
            cure = f"Continue it with: curvefit {manifest.kind} --resume {run.path}"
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


def _require_free(folder: Path) -> None:
    if (folder / MANIFEST).exists():
        raise RunError(f"{folder} already holds a run. Choose another --out, or add --force.")
    names = [entry.name for entry in folder.iterdir()] if folder.is_dir() else []
    if clash := [n for n in names if RUN_FILES.fullmatch(n) and not n.startswith(".")]:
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


def _replaceable(out: Path) -> str:
    """The name of the run `out`. Reading its manifest refuses another program's run.json."""
    if Run(out).manifest and Path.cwd().is_relative_to(out.resolve()):
        raise RunError(f"--force cannot replace {out} from inside it. Change to another folder.")
    return out.resolve().name


def _take_place(run: Run) -> None:
    """Swap a finished run in for the one that it replaces, if any. The user's own files stay."""
    if not (name := run.manifest.replaces):
        return
    new = run.path.resolve()
    old, aside = new.with_name(name), new.with_name(f"{new.name}.old")
    run.update(replaces=None)
    # A run that was moved or renamed since no longer stands beside the one that it was to replace.
    if not (new.name.startswith(f"{name}.new") and (old / MANIFEST).exists()):
        return
    if Run(old).in_use():
        raise RunError(f"Another curvefit is writing {old}, so this run was left in {new}.")
    old.rename(aside)
    new.rename(old)
    for entry in aside.iterdir():
        if not RUN_FILES.fullmatch(entry.name):
            entry.rename(old / entry.name)
    shutil.rmtree(aside)
    run.path = old
