"""Writing files so that a reader sees the old content or the new, never a part."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from pydantic_core import to_json

from curvefit.errors import RunError
from curvefit.runs.ownership import DRAFT, claim

FIGURES = (".png", ".svg", ".pdf")


def is_figure(path: str | os.PathLike[str] | None) -> bool:
    return Path(path or "").suffix.lower() in FIGURES


def require_figure_suffix(path: str | os.PathLike[str] | None) -> None:
    if path is not None and not is_figure(path):
        raise RunError(f"Cannot draw into {path}. End its name with .png, .svg or .pdf.")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft's path, with the same suffix. It becomes `path` if the block succeeds."""
    if path.is_char_device() or path.is_fifo():
        # A pipe or /dev/stdout is written through, never replaced.
        with _explained(path):
            yield path
        return
    target = path.resolve()
    draft = target.with_name(f"{DRAFT}{uuid4().hex[:12]}{path.suffix}")
    try:
        with _explained(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            _flush(draft)
            claim([target])
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yield a draft folder. What it holds moves into `folder` if the block succeeds."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=DRAFT, dir=folder) as name:
            draft = Path(name)
            yield draft
            files = list(filter(Path.is_file, draft.rglob("*")))
            for file in files:
                _flush(file)
            claim(folder.resolve() / file.relative_to(draft) for file in files)
            _move_into(draft, folder)


def _move_into(source: Path, folder: Path) -> None:
    """A new folder appears whole, and one that exists keeps its other files."""
    for entry in source.iterdir():
        if entry.is_dir() and (folder / entry.name).is_dir():
            _move_into(entry, folder / entry.name)
        else:
            entry.replace(folder / entry.name)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _flush(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Free some space" if error.errno == errno.ENOSPC else "Check the folder"
        raise RunError(
            f"Cannot write {path}: {error.strerror or error}. {remedy}, or write elsewhere."
        ) from error


def strict_json(value: Any) -> str:
    """Dataclasses, paths and numpy values as JSON, with null for NaN and the infinities."""
    plain = to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return json.dumps(json.loads(plain), indent=2)
