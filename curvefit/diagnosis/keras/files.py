"""Opening `.keras` and `.h5` files without running code from them.

Keras documents its safe mode for `.keras` alone, and for years ignored it on `.h5`
(CVE-2025-9905). So an `.h5` is read here first, and reaches Keras only if it names nothing but
stock objects and points at no other file. In a `.keras` file, the layers that have led past safe
mode are refused too (CVE-2025-9906, CVE-2026-1462).
"""

import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import keras

import curvefit.layers  # noqa: F401 (registers the layers of curvefit's own files)
from curvefit.diagnosis.keras.watching import undisturbed
from curvefit.errors import ModelError
from curvefit.networks.stack import KINDS, keras_reason

RUN_CODE = ("Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer")
# A file can name any public function of Keras as an activation. Keras bars only some, one by one.
MODELLING = (
    *("src", "layers", "models", "activations", "ops", "random", "initializers", "regularizers"),
    *("constraints", "dtype_policies", "mixed_precision", "quantizers", "optimizers", "losses"),
    "metrics",
)
ARITHMETIC = r"keras\.(src\.)?(ops|activations)(\.\w+)?"
STOCK = {
    *KINDS,
    *("Sequential", "Functional", "Model", "InputLayer", "DTypePolicy", "FloatDTypePolicy"),
    *("Policy", "__keras_tensor__", "__tuple__", "__numpy__", "__tensor__", "TensorShape"),
    *(
        name
        for module in (keras.initializers, keras.regularizers, keras.constraints)
        for name, kind in vars(module).items()
        if isinstance(kind, type)
    ),
}


def open_model(path: Path) -> keras.Model:
    """Uncompiled, but with the name of its loss, which tells a classifier."""
    if not path.is_file():
        raise ModelError(f"There is no file {path}. Name a .keras or .h5 file, or a run's folder.")
    # A .keras file holds an HDF5 file, which h5py may find inside it.
    if not (packed := zipfile.is_zipfile(path)) and not h5py.is_hdf5(path):
        raise ModelError(f"{path} is not a Keras model. Save one with model.save('model.keras').")
    try:
        # Keras goes by a file's name, so it gets the very copy that was checked, rightly named.
        with undisturbed(), TemporaryDirectory() as folder:
            copy = shutil.copyfile(path, Path(folder, "model.keras" if packed else "model.h5"))
            loss = (_checked_archive if packed else _checked_hdf5)(copy, path)
            model = keras.saving.load_model(copy, compile=False, safe_mode=True)
    except ModelError:
        raise
    except Exception as error:
        if unknown := re.search(r"Could not locate \w+ '(.+?)'|Lambda|lambda", str(error)):
            raise _holds_code(path, unknown[1] or "Lambda") from error
        raise ModelError(
            f"Keras cannot open {path}: {keras_reason(error)} Save it again with Keras 3."
        ) from error
    require_model(model).loss = json.dumps(loss)
    return model


def _checked_archive(copy: Path, path: Path) -> Any:
    """Gives the loss."""
    with zipfile.ZipFile(copy) as archive:
        config = json.loads(archive.read("config.json"))
    for part in _dicts(config):
        if part.get("class_name") in RUN_CODE and not _is_arithmetic(part):
            raise _holds_code(path, part["class_name"])
        name = part.get("config" if part.get("class_name") == "function" else "class_name")
        package, area, *rest = (full := f"{part.get('module')}.{name}").split(".")
        if package == "keras" and rest and area not in MODELLING:
            raise _holds_code(path, full)
    return (config.get("compile_config") or {}).get("loss", "")


def _is_arithmetic(layer: dict[str, Any]) -> bool:
    """A Lambda that only names an operation or an activation of Keras holds no code."""
    function = layer["config"].get("function") if layer["class_name"] == "Lambda" else None
    return (
        isinstance(function, dict)
        and function.get("class_name") == "function"
        and re.fullmatch(ARITHMETIC, str(function.get("module"))) is not None
        and isinstance(layer["config"].get("output_shape"), list | None)
    )


def _checked_hdf5(copy: Path, path: Path) -> Any:
    """Gives the loss."""
    with h5py.File(copy, "r+") as file:
        if "model_config" not in file.attrs:
            raise ModelError(
                f"{path} holds weights or data, but no model. Save the whole of it with "
                "model.save('model.keras'), or pass the model itself from Python."
            )
        if file.visit_links(lambda name: _points_outside(file, name) or None):
            raise ModelError(
                f"{path} takes weights from another file, which curvefit does not follow. "
                "Save the model again with model.save('model.keras')."
            )
        config = json.loads(file.attrs["model_config"])
        for part in _dicts(config):
            _require_stock(path, part)
            # Keras 2 stored this with every recurrent layer, and Keras 3 refuses it.
            if part.get("time_major") is False:
                del part["time_major"]
        file.attrs["model_config"] = json.dumps(config)
        return json.loads(file.attrs.get("training_config", "{}")).get("loss", "")


def _points_outside(file: h5py.File, name: str) -> bool:
    if not isinstance(file.get(name, getlink=True), h5py.HardLink):
        return True
    return isinstance(one := file[name], h5py.Dataset) and bool(one.external or one.is_virtual)


def _dicts(config: Any) -> Iterator[dict[str, Any]]:
    if isinstance(config, dict):
        yield config
    if isinstance(config, dict | list):
        for part in config.values() if isinstance(config, dict) else config:
            yield from _dicts(part)


def _require_stock(path: Path, part: dict[str, Any]) -> None:
    if "class_name" not in part:
        return
    name, module = str(part["class_name"]), str(part.get("module") or "keras")
    package = module.partition(".")[0]
    if name.removeprefix("curvefit>") not in STOCK or package not in ("keras", "curvefit"):
        raise _holds_code(path, name)


def _holds_code(path: Path, name: str) -> ModelError:
    held = "a Lambda layer" if name == "Lambda" else f"the custom object '{name}'"
    return ModelError(
        f"{path} holds {held}, and curvefit runs no code from a file. Load it in Python, where "
        "your code is defined, and pass the model to curvefit.diagnose(model, data) or "
        "curvefit.summary(model)."
    )


def require_model(model: object) -> keras.Model:
    if not isinstance(model, keras.Model):
        raise ModelError(
            f"A {type(model).__name__} is not a model that curvefit can look into. Give a Keras 3 "
            "model, a .keras or .h5 file, or a run."
        )
    return model
