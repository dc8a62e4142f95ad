"""Writing files so that a reader sees the old content or the new, never a part."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from curvefit.errors import RunError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft's path, with the same suffix. It becomes `path` if the block succeeds."""
    draft = path.with_name(f".draft-{os.getpid()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        raise RunError(
            f"Cannot write {path}: {error.strerror or error}. Free some space, or write elsewhere."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def strict_json(value: Any) -> str:
    """Dataclasses, paths and numpy values as JSON, with null for NaN and the infinities."""
    plain = to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return json.dumps(json.loads(plain), indent=2)
