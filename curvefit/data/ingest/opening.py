"""From whatever the user names as data to its table, or to its series."""

import os
from dataclasses import replace
from pathlib import Path

from curvefit.data.generators import GENERATORS, generate
from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.ingest.future import with_future
from curvefit.data.series import Dataset
from curvefit.data.storage import SERIES, read_dataset
from curvefit.data.tables import Table, read_table, table_from
from curvefit.errors import DataError, suggestion
from curvefit.settings.merge import FILE_KEYS, GENERATOR_KEYS, changed, located
from curvefit.settings.schema import Config, DataConfig
from curvefit.text import listed


def with_source(config: Config, data: object | None) -> Config:
    """`config` naming `data`. Arrays and standard input are named by the run's own copy."""
    if data is None:
        data = config.data.source
    named = isinstance(data, str | os.PathLike) and data != "-"
    source = located("data", "source", data, Path()) if named else SERIES
    return changed(config, data={"source": source})


def open_data(
    data: object | None, config: DataConfig, like: Dataset | None = None, lenient: bool = False
) -> Dataset:
    """Read a file, "-", a generator's name, an array or a DataFrame. None is `config.source`.

    Columns that `config` leaves open are those of `like`, where a table has them. If `lenient`,
    a few faulty series of many are left out with a note.
    """
    dataset = open_source(data, config)
    if isinstance(dataset, Table):
        table = dataset
        if like:
            y = table.find(like.y_name)
            x, ys = config.x or table.find(like.x_name), config.y or ((y,) if y else ())
            ids = tuple(filter(None, map(table.find, like.id_columns))) if len(ys) < 2 else ()
            config = config.model_copy(update={"x": x, "y": ys, "id": config.ids or ids or None})
        dataset = dataset_from(table, config, like, lenient)
    elif like is None and isinstance(data, str | os.PathLike) and Path(data).name == SERIES:
        dataset = _as_stored(dataset, config)
    return dataset if config.future is None or like else planned(dataset, config.future, config)


def _as_stored(dataset: Dataset, config: DataConfig) -> Dataset:
    """A run's series were read long ago, so what says how to read a file comes too late."""
    given = list(config.model_dump(include=FILE_KEYS, exclude_defaults=True))
    note = f"No effect on {SERIES}, which is used as it was stored: {listed(given)}."
    return replace(dataset, notes=(*dataset.notes, note)) if given else dataset


def planned(dataset: Dataset, future: object, config: DataConfig) -> Dataset:
    """`dataset` with the known inputs of the file or DataFrame `future`, as a new scenario."""
    # The plan is another file, so the data's choice of a sheet, block or column says nothing of it.
    reading = config.model_copy(update={"sheet": None, "block": None, "id": None})
    own_file = isinstance(future, str | os.PathLike) and str(future) == config.source
    table = open_table(future, config if own_file else reading)
    return with_future(dataset, table, resampled=config.resample not in (None, "auto"))


def open_source(data: object | None, config: DataConfig) -> Dataset | Table:
    """The series of a generator or of a run, or else a table."""
    source = config.source if data is None else data
    if source is None:
        raise DataError(
            "No data was given. Name a file or a generator, as in 'curvefit train sine', "
            "or set data.source in the config."
        )
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if isinstance(source, str) and source in GENERATORS and not path.is_file():
            return generate(source, **config.model_dump(include=GENERATOR_KEYS))
        if path.name == SERIES and (stored := read_dataset(path)):
            return stored
        if path.suffix in (".yaml", ".yml"):
            raise DataError(f"{source} looks like a config, not data. Give it with --config.")
        if source != "-" and str(source) == path.stem and not path.exists():
            hint = suggestion(path.stem, GENERATORS)
            raise DataError(f"There is no file or generator called '{source}'. {hint}")
    return open_table(source, config)


def open_table(source: object, config: DataConfig) -> Table:
    if not isinstance(source, str | os.PathLike):
        return table_from(source, config)
    return read_table(os.fspath(source), config, config.ids)
