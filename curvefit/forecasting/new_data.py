"""Other data for a trained run: read as the run's own was, and held to the same step and shape."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from curvefit.data.ingest.opening import open_data
from curvefit.data.series import Dataset
from curvefit.errors import DataError
from curvefit.forecasting.storage import load_config
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import DataConfig


def reading_like(run: Run, flags: Mapping[str, Any] | None = None) -> DataConfig:
    """The run's data settings, under `flags`."""
    given = resolve_config(flags=flags).data.model_dump(exclude_unset=True)
    return load_config(run).data.model_copy(update=given)


def data_like(run: Run, data: object, flags: Mapping[str, Any] | None = None) -> Dataset:
    own, config = load_dataset(run), reading_like(run, flags)
    new = open_data(data, config, like=own)
    if not new.step.matches(own.step):
        raise DataError(
            f"{new.name} steps by {new.step}, but the run was trained on steps of {own.step}. "
            "Give data of that step, or train on the new data."
        )
    if _shape(new) != _shape(own):
        raise DataError(
            f"{new.name} has {_shape(new)}, but the run was trained on {_shape(own)}. "
            "Choose the columns with --y and --id, or train on the new data."
        )
    if new.y_name.casefold() != own.y_name.casefold() and not (flags or {}).get("y"):
        note = f"Took '{new.y_name}' of {new.name} for the run's '{own.y_name}'."
        return replace(new, notes=(*new.notes, note))
    return new


def _shape(dataset: Dataset) -> str:
    inputs = len(dataset.feature_names) + len(dataset.known_names)
    series = "one series" if dataset.id_name is None else "series with ids"
    return f"{series} and {inputs} other inputs" if inputs else series
