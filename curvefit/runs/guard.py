"""The one check before a command writes a file that the user named."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from curvefit.errors import RunError
from curvefit.runs.folder import CONFIG, MANIFEST, UNREADABLE, Run
from curvefit.runs.ownership import PLOT, is_usual, own_files
from curvefit.settings.merge import named_files
from curvefit.settings.schema import Config

REDRAWN = (PLOT, "report.html")
HEADER_BYTES = 1000


def require_writable(
    output: str | os.PathLike[str] | None, *inputs: object, redraw: bool = False
) -> None:
    """Refuse an output that is an input or a run's own file, by whatever path it is reached.

    An input is a path, a config, a run (for the files that it was made from) or a list of those.
    Anything else, such as a DataFrame or None, is passed over. With `redraw`, the figure and the
    page of a run among the inputs may be made again.
    """
    if output is None:
        return
    path = Path(output)
    if os.path.isdir(path):  # noqa: PTH112 (it is False, not an error, for an impossible name)
        raise RunError(f"{path} is a folder. Name a file with -o.")
    if any(same_file(path, one) for one in input_files(inputs)):
        raise RunError(f"-o {path} would overwrite the data or another input. Name another file.")
    runs = [one for one in inputs if isinstance(one, Run)]
    if os.path.isfile(path) and any(_may_be_source(path.resolve(), run) for run in runs):  # noqa: PTH113
        raise RunError(
            f"-o {path} would overwrite what may be the run's data, as it was made from a file of "
            "that name. Name another file."
        )
    shown = [run.path.resolve() for run in runs if redraw]
    target = Path(os.path.realpath(path))
    redrawn = target.name in REDRAWN and target.parent in shown
    for folder in () if redrawn else target.parents:
        if _belongs_to_run(target, folder):
            raise RunError(f"-o {path} would damage the run {folder}. Name another file.")
    if os.path.isfile(path) and not os.access(path, os.W_OK):  # noqa: PTH113
        raise RunError(f"{path} is read-only. Name another file with -o, or allow writing to it.")


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.is_file() and one.samefile(other)
    except (OSError, ValueError):
        return False


def input_files(inputs: Iterable[object]) -> Iterator[Path]:
    for one in inputs:
        if isinstance(one, str | os.PathLike):
            # Standard input may be a file that the shell opened.
            yield Path("/dev/stdin" if one == "-" else os.path.expanduser(one))  # noqa: PTH111
        elif isinstance(one, Run):
            yield from _sources(one)
        elif isinstance(one, list | tuple):
            yield from input_files(one)
        elif isinstance(one, Config):
            yield from named_files(one.model_dump())


def _sources(run: Run) -> Iterator[Path]:
    """What a run was made from. Format 1 names it in the config alone."""
    yield from (run.path / one for one in run.manifest.inputs)
    with suppress(*UNREADABLE, AttributeError, yaml.YAMLError):
        settings = yaml.safe_load((run.path / CONFIG).read_bytes())
        yield from (run.path / one for one in named_files(settings))


def _may_be_source(file: Path, run: Run) -> bool:
    """Whether it has the name of a file that the run was made from, which may have moved.

    Format 1 has no paths from the run, so it cannot tell that its whole project was copied. It
    can tell an earlier prediction from the data that it finds, by their headers.
    """
    namesakes = [one for one in _sources(run) if one.name == file.name]
    if not (found := [one for one in namesakes if os.path.isfile(one)]):  # noqa: PTH113
        return bool(namesakes)
    return run.manifest.format == 1 and (not _is_prediction(file) or _is_prediction(found[0]))


def _is_prediction(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as content:
        return b"prediction" in content.readline(HEADER_BYTES)
    return False


def _belongs_to_run(target: Path, folder: Path) -> bool:
    if not os.path.isfile(folder / MANIFEST):  # noqa: PTH113
        return False
    try:
        kind = Run(folder).manifest.kind
    except RunError:
        # Another program's run.json, or a run too new or too damaged to say what it holds.
        return target.name == MANIFEST
    name, own = target.relative_to(folder).as_posix(), own_files(folder, kind)
    # Comparing files, not names, covers a disk that ignores case.
    return is_usual(kind, name) or any(same_file(target, folder / one) for one in own)
