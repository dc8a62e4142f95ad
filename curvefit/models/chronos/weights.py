"""Finding the published weights: in a folder of the user's, in the hub's cache, or by download."""

import io
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from curvefit.errors import ModelError
from curvefit.models.chronos.encoder import Encoder
from curvefit.progress import Monitor

REPOSITORY, REVISION = "amazon/chronos-2", "915ec4364a8c2ad819c5cbfaf17fb092943969b0"
PUBLISHED = f"{REPOSITORY}@{REVISION}"
CONFIG, TENSORS = "config.json", "model.safetensors"
FOLDER_VARIABLE = "CURVEFIT_CHRONOS"
# Without a network, the forecast should go on at once.
ANSWER_SECONDS = 5
MEGABYTE = 1_000_000


def chosen_weights() -> str:
    """What a run names: the folder that the user points to, or else the pinned revision."""
    folder = os.environ.get(FOLDER_VARIABLE)
    return str(Path(folder).expanduser().absolute()) if folder else PUBLISHED


def weights_folder(weights: str, monitor: Monitor) -> Path:
    """Where `weights` lie, once they have been downloaded if need be."""
    if folder := os.environ.get(FOLDER_VARIABLE) or (
        weights if Path(weights).is_absolute() else ""
    ):
        return Path(folder).expanduser()
    repository, revision = weights.split("@")
    found = _fetched(repository, revision, monitor)
    if isinstance(found, str):
        raise ModelError(
            f"The weights of {REPOSITORY} could not be downloaded ({found}). Connect once, or set "
            f"{FOLDER_VARIABLE} to a folder that holds them."
        )
    return found


@lru_cache(maxsize=1)
def open_encoder(folder: Path) -> Encoder:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        encoder = Encoder(json.loads((folder / CONFIG).read_bytes()), load_file(folder / TENSORS))
        encoder.sizes["quantiles"], encoder.weights["output_patch_embedding.hidden_layer.bias"]
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise ModelError(
            f"{folder} does not hold a sound {CONFIG} and {TENSORS} of Chronos-2. Fetch them "
            f"again: hf download {REPOSITORY} --revision {REVISION} --force-download"
        ) from error
    return encoder


def _fetched(repository: str, revision: str, monitor: Monitor) -> Path | str:
    """The weights' folder in the hub's cache, or why they cannot be had."""
    import huggingface_hub as hub
    from huggingface_hub import constants

    held = [
        hub.try_to_load_from_cache(repository, one, revision=revision) for one in (CONFIG, TENSORS)
    ]
    if all(isinstance(path, str) for path in held):
        return Path(str(held[0])).parent
    telemetry_off, constants.HF_HUB_DISABLE_TELEMETRY = constants.HF_HUB_DISABLE_TELEMETRY, True
    try:
        url = hub.hf_hub_url(repository, TENSORS, revision=revision)
        size = hub.get_hf_file_metadata(url, token=False, timeout=ANSWER_SECONDS).size or 0
        monitor.note(
            f"Downloading the pretrained model {repository} ({size / MEGABYTE:.0f} MB, once) from "
            "huggingface.co. None of your data is sent. --no-pretrained goes without it."
        )
        options: dict[str, Any] = {"revision": revision, "token": False}
        hub.hf_hub_download(repository, TENSORS, tqdm_class=_bar(monitor, size), **options)
        path = hub.hf_hub_download(repository, CONFIG, tqdm_class=_bar(Monitor(), 0), **options)
    except Exception as error:  # The hub's errors, its HTTP client's and the disk's share no type.
        return getattr(error, "strerror", None) or "no answer from huggingface.co"
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = telemetry_off
    return Path(path).parent


def _bar(monitor: Monitor, size: int) -> Any:
    """A progress bar for the hub, which draws nothing and tells the monitor."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, name: str = "", **keywords: Any) -> None:
            super().__init__(*arguments, **keywords | {"file": io.StringIO(), "disable": False})

        def display(self, *arguments: Any, **keywords: Any) -> None:
            done, total = min(int(self.n), size) // MEGABYTE, max(size // MEGABYTE, 1)
            monitor.advance("Downloading", done, total, "MB")

    return Bar
