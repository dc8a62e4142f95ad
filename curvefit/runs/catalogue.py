"""Making a new run folder, and finding earlier ones."""

import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path

from curvefit.errors import RunError
from curvefit.runs.files import strict_json
from curvefit.runs.folder import FORMAT, MANIFEST, Kind, Manifest, Run

RUNS = Path("runs")
LIBRARIES = ("curvefit", "numpy", "pandas", "scipy", "keras")
# What --force replaces. Any other file in the folder is the user's own, and stays.
RUN_FILES = re.compile(
    r"run\.json|config\.yaml|model(\.keras)?|(series|drawing|intervals|points|errors)\.npz"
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
) -> Iterator[Run]:
    """Claim a folder, mark it running, and hold it as `Run.working` does.

    A run that replaces another is made beside it and swapped in when whole, so read `run.path`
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


def slug(title: str) -> str:
    """Users' text as a part of a file name."""
    return re.sub(r"[^\w]+", "-", title.lower()).strip("-")[:48] or "run"


def open_run(path: Path | None = None, finished: bool = True) -> Run:
    """The run at `path`, a folder or a name under `runs/`, or else the latest finished one."""
    if path is None:
        for run, manifest in reversed(list_runs()):
            if isinstance(manifest, Manifest) and manifest.status == "done":
                return run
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


def list_runs(folder: Path = RUNS) -> list[tuple[Run, Manifest | RunError]]:
    """Each run with its manifest, oldest first, after those that cannot be opened."""
    found: list[tuple[Run, Manifest | RunError]] = []
    for path in sorted(folder.glob(f"*/{MANIFEST}")):
        run = Run(path.parent)
        try:
            found.append((run, run.manifest))
        except RunError as error:
            found.append((run, error))
    return sorted(found, key=lambda pair: pair[1].created if isinstance(pair[1], Manifest) else "")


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
