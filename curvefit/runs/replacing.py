"""`--force`: a new run is made beside the old one, and takes its place when it is whole."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from curvefit.errors import RunError
from curvefit.progress import Monitor
from curvefit.runs.folder import CONFIG, MANIFEST, Run
from curvefit.runs.guard import input_files, same_file
from curvefit.runs.ownership import other_entries, own_files, usual_files

# A run may be made again from these, as the new one stores what they hold.
CARRIED_OVER = (CONFIG, "series.npz")
# What `report` and `plot --id` leave in a run. They stay, but would pass for the new run's.
PAGES_AND_FIGURES = re.compile(r"report\.html|plot-.+\.png")


def require_replaceable(out: Path, kind: str, reads: Sequence[object]) -> None:
    """Reading the manifest refuses another program's run.json."""
    own = own_files(out, Run(out).manifest.kind)
    if Path.cwd().is_relative_to(out.resolve()):
        raise RunError(f"--force cannot replace {out} from inside it. Change to another folder.")
    for run in (one for one in reads if isinstance(one, Run)):
        if run.path.resolve().is_relative_to(out.resolve()):
            raise RunError(
                f"--force would delete the run {run.path}, which this command reads. "
                "Choose another --out."
            )
    inputs = list(filter(os.path.isfile, input_files(reads)))
    for name in sorted(own.difference(CARRIED_OVER)):
        if any(same_file(out / name, one) for one in inputs):
            raise RunError(
                f"--force would delete {out / name}, which this command reads. "
                "Choose another --out, or read a copy."
            )
    if clash := sorted(usual_files(out, kind) - own):
        raise RunError(
            f"The new run would overwrite {out / clash[0]}, which the old run did not write. "
            "Move that file, or choose another --out."
        )


def predecessor(run: Run) -> Run | None:
    """The run that `run` was made to replace, or whichever has since taken its name."""
    name, new = run.manifest.replaces, run.path.resolve()
    # A run that was moved or renamed no longer stands beside the one that it was to replace.
    if name and new.name.startswith(f"{name}.new") and (new.with_name(name) / MANIFEST).exists():
        return Run(new.with_name(name))
    return None


def is_superseded(run: Run, old: Run) -> bool:
    """Whether `old` is no longer the run that `run` set out to replace."""
    manifest, created = run.manifest, old.manifest.created
    if manifest.replaces_created is None:
        return created > manifest.created
    return created != manifest.replaces_created


def take_place(run: Run, monitor: Monitor) -> None:
    """Swap a finished run in for the one that it replaces, if any. The user's own files stay."""
    if not run.manifest.replaces:
        return
    old, new = predecessor(run), run.path.resolve()
    superseded = old is not None and is_superseded(run, old)
    run.update(replaces=None, replaces_created=None)
    if old is None:
        return
    if superseded or old.in_use():
        raise RunError(f"Another curvefit has written to {old.path}, so this run is in {new}.")
    kept = list(other_entries(old.path, own_files(old.path, old.manifest.kind)))
    if clash := [name for name in kept if os.path.lexists(new / name)]:
        raise RunError(
            f"The new run would overwrite {old.path / clash[0]}, which the old run did not "
            f"write. So the old run stays, and the new one is in {new}."
        )
    aside = Path(mkdtemp(prefix=f"{old.path.name}.old-", dir=new.parent)) / old.path.name
    old.path.rename(aside)
    new.rename(old.path)
    for name in kept:
        (old.path / name).parent.mkdir(parents=True, exist_ok=True)
        (aside / name).rename(old.path / name)
    shutil.rmtree(aside.parent)
    run.path = old.path
    for name in filter(PAGES_AND_FIGURES.fullmatch, sorted(kept)):
        monitor.note(f"Kept {name} from the old run's folder. It does not show the new run.")
