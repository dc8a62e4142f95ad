"""What `diagnose` and `summary` are pointed at: a run, or someone's Keras model."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.errors import ConfigError, RunError
from curvefit.progress import Monitor
from curvefit.runs.catalogue import open_run
from curvefit.runs.folder import Run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import DataConfig

MODEL_SUFFIXES = (".keras", ".h5", ".hdf5")


def run_of(subject: object | None, monitor: Monitor) -> Run | None:
    """The run that is named or, for None, the latest. None where `subject` is a Keras model."""
    if isinstance(subject, ScoredDiagnosis) and subject.run:
        subject = subject.run
    if subject is None:
        monitor.note(f"Using the latest run, {(run := open_run()).path}")
        return run
    if not isinstance(subject, str | PathLike):
        return None
    path = Path(subject)
    if path.suffix.lower() in MODEL_SUFFIXES and not path.is_dir():
        return None
    if path.is_file():
        raise RunError(f"{path} is neither a run nor a .keras or .h5 file. Data goes after --data.")
    if (path / "saved_model.pb").exists():
        raise RunError(
            f"{path} is a SavedModel, whose layers Keras 3 cannot open. Save the model with "
            "model.save('model.keras')."
        )
    return open_run(path)


def data_settings(flags: Mapping[str, Any]) -> tuple[DataConfig, int]:
    """How to read a Keras model's data, and the gap, which no model of curvefit's own has."""
    if not isinstance(gap := flags.get("gap") or 0, Integral) or int(gap) < 0:
        raise ConfigError(f"--gap counts the rows that are skipped, from 0 up, but is {gap!r}.")
    keys = {f"data.{key}": value for key, value in flags.items() if key != "gap"}
    return resolve_config(flags=keys).data, int(gap)


def keras_model_of(subject: object) -> tuple[Any, str]:
    """The model of a file, or `subject` if it is one, and what to call it."""
    from curvefit.diagnosis.keras.files import open_model, require_model

    if isinstance(subject, str | PathLike):
        return open_model(Path(subject)), str(Path(subject))
    model = require_model(subject)
    return model, model.name
