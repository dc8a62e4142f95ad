"""A model's files: `model/model.json` with `arrays.npz` if needed, or a network's `model.keras`."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from curvefit.errors import ModelError
from curvefit.runs.folder import UNREADABLE

NETWORK, NETWORK_FILE = "network", "model.keras"
BLEND = "blend"
# A flipped byte of a zip or of an array's header raises any of these.
DAMAGE = (*UNREADABLE, AttributeError, RuntimeError, SyntaxError, TokenError, zlib.error)


def save_parts(folder: Path, kind: str, **parts: Any) -> None:
    """Write arrays to `arrays.npz`, and the model's kind and its other parts to `model.json`."""
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    plain = {name: part for name, part in parts.items() if name not in arrays}
    (folder / "model").mkdir(parents=True, exist_ok=True)
    text = json.dumps({"kind": kind, **plain}, indent=2, default=np.generic.item)
    (folder / "model" / "model.json").write_text(text, encoding="utf-8")
    if arrays:
        np.savez(folder / "model" / "arrays.npz", allow_pickle=False, **arrays)


def load_parts(folder: Path, load_member: Callable[[Path], Any]) -> tuple[str, dict[str, Any]]:
    """The kind of model in `folder`, and the keywords for its spec's `load`."""
    if (folder / NETWORK_FILE).exists():
        return NETWORK, {"folder": folder}
    with reading(folder, "model.json") as file:
        parts = json.loads(file.read_bytes())
        kind = parts.pop("kind")
        members = list(parts["weights"]) if kind == BLEND else []
    if members:
        parts["members"] = {name: load_member(folder / "model" / name) for name in members}
    if (folder / "model" / "arrays.npz").exists():
        with reading(folder, "arrays.npz") as file, file.open("rb") as stream:
            parts |= np.load(stream, allow_pickle=False)
    return kind, parts


@contextmanager
def reading(folder: Path, name: str = "") -> Iterator[Path]:
    """Yield the path of one of a model's files, and report what goes wrong as damage."""
    path = folder / "model" / name
    try:
        yield path
    except DAMAGE as error:
        state = "is damaged" if path.exists() else "is missing, so the model is damaged"
        raise ModelError(f"{path} {state}. Restore it from a copy, or train again.") from error
