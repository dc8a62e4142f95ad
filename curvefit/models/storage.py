"""The `model/` folder of whatever is not a network: `model.json`, and `arrays.npz` if needed."""

import json
from pathlib import Path
from typing import Any

import numpy as np


def save_parts(folder: Path, kind: str, **parts: Any) -> None:
    """Write arrays to `arrays.npz`, and the model's kind and its other parts to `model.json`."""
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    plain = {name: part for name, part in parts.items() if name not in arrays}
    (folder / "model").mkdir(parents=True, exist_ok=True)
    (folder / "model" / "model.json").write_text(json.dumps({"kind": kind, **plain}, indent=2))
    if arrays:
        np.savez(folder / "model" / "arrays.npz", allow_pickle=False, **arrays)


def load_parts(folder: Path) -> tuple[str, dict[str, Any]]:
    """The kind and the parts that `save_parts` wrote."""
    parts = json.loads((folder / "model" / "model.json").read_text())
    if (folder / "model" / "arrays.npz").exists():
        with np.load(folder / "model" / "arrays.npz") as arrays:
            parts |= arrays
    return parts.pop("kind"), parts
