"""The data that a job is given: for a new run, or for an old one, whose step and shape it keeps."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.data.ingest.events import read_events
from curvefit.data.ingest.opening import open_data, planned
from curvefit.data.series import Dataset
from curvefit.data.storage import SERIES
from curvefit.errors import DataError
from curvefit.forecasting.storage import load_config
from curvefit.forecasting.totals.hierarchy import with_totals, without_totals
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import DataConfig


def open_series(
    data: object | None, config: DataConfig, future: object | None = None, lenient: bool = False
) -> Dataset:
    """`future` is a plan for the known inputs that no config can name, such as a DataFrame.

    If `lenient`, a few unreadable series are left out, unless totals would then be short of them.
    """
    dataset = open_data(data, config, lenient=lenient and not config.totals)
    source = config.source if data is None else data
    if config.totals and isinstance(source, str | PathLike) and Path(source).name == SERIES:
        dataset = without_totals(dataset)
    if config.events:
        events = read_events(config.events, config)
        dataset = replace(dataset, notes=(*dataset.notes, *events.notes))
    return dataset if future is None else planned(dataset, future, config)


def totalled(dataset: Dataset, config: DataConfig) -> Dataset:
    return with_totals(dataset, config) if config.totals else dataset


def with_plan(
    run: Run, dataset: Dataset, future: object | None, flags: Mapping[str, Any]
) -> Dataset:
    """`dataset` under the plan `future`, or else its own.

    A run that stored no plan looks for one at the end of its data file, as that is today.
    """
    reading = reading_like(run, flags)
    if future is not None:
        bottom = without_totals(dataset) if reading.totals else dataset
        return totalled(planned(bottom, future, reading), reading)
    unplanned = dataset.known_names and all(one.future is None for one in dataset.series)
    if unplanned and reading.source != SERIES and Path(reading.source or "").is_file():
        with suppress(DataError):
            return planned(dataset, reading.source, reading)
    return dataset


def reading_like(run: Run, flags: Mapping[str, Any] | None = None) -> DataConfig:
    """The run's data settings, under `flags`."""
    given = resolve_config(flags=flags).data.model_dump(exclude_unset=True)
    return load_config(run).data.model_copy(update=given)


def data_like(run: Run, data: object, flags: Mapping[str, Any] | None = None) -> Dataset:
    own, config = load_dataset(run), reading_like(run, flags)
    new = totalled(rows_like(own, data, config, bool((flags or {}).get("y"))), config)
    if not new.step.matches(own.step):
        raise DataError(
            f"{new.name} steps by {new.step}, but the run was trained on steps of {own.step}. "
            "Give data of that step, or train on the new data."
        )
    return new


def rows_like(own: Dataset, data: object, config: DataConfig, y_was_chosen: bool) -> Dataset:
    """`data` with the columns of `own`, at whatever step it has.

    If `own` went on without a few unreadable series, so does this.
    """
    new = open_data(data, config, like=own, lenient=bool(own.left_out))
    if _shape(new) != _shape(own):
        raise DataError(
            f"{new.name} has {_shape(new)}, but the run was trained on {_shape(own)}. "
            "Choose the columns with --y and --id, or train on the new data."
        )
    if new.y_name.casefold() != own.y_name.casefold() and not y_was_chosen:
        note = f"Took '{new.y_name}' of {new.name} for the run's '{own.y_name}'."
        return replace(new, notes=(*new.notes, note))
    return new


def _shape(dataset: Dataset) -> str:
    inputs = len(dataset.feature_names) + len(dataset.known_names)
    series = "one series" if dataset.id_name is None else "series with ids"
    return f"{series} and {inputs} other inputs" if inputs else series
