"""From a config file, flags and `--set` to one checked config, and from that to its data."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from curvefit.config import Config, DataConfig, ModelConfig, Reading, TrainingConfig
from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.generators import GENERATORS, generate
from curvefit.data.series import Dataset
from curvefit.data.tables import Table, read_table, table_from
from curvefit.errors import ConfigError, DataError, suggestion
from curvefit.jobs.config_file import Key, parse_yaml, read_config_file
from curvefit.runs.datasets import SERIES, load_dataset
from curvefit.runs.folder import Run

SECTIONS = {
    "data": DataConfig.model_fields,
    "model": ModelConfig.model_fields,
    "training": TrainingConfig.model_fields,
}
DOTTED = [f"{section}.{name}" for section, names in SECTIONS.items() for name in names]
# The later section wins, so a bare `seed` is the training's.
BARE = {dotted.partition(".")[2]: dotted for dotted in DOTTED} | {"model": "model.name"}
FILE_KEYS = {"x", "y", "id", "feature", "known", "resample", *Reading.model_fields}
GENERATOR_KEYS = {"points", "period", "noise", "series", "seed"}
PATHS = (("data", "source"), ("model", "vectors"), ("model", "attributes"))


def resolve_config(
    path: Path | None = None,
    flags: Mapping[str, Any] | None = None,
    assignments: Sequence[str] = (),
    compared: Mapping[str, Any] | None = None,
) -> Config:
    """Each source beats those before it. Flags go by bare or dotted key, and None is not given."""
    settings, places = _from_file(path) if path else ({}, {})
    changes = [
        (name, value, f"--{name.rpartition('.')[2].replace('_', '-')}")
        for name, value in (flags or {}).items()
        if value is not None
    ]
    for text in assignments:
        changes.append((*parse_assignment(text), f"--set {text}"))
    changes += [(name, value, "compare") for name, value in (compared or {}).items()]
    for name, value, place in changes:
        section, key = config_key(name)
        settings.setdefault(section, {})[key] = _located(section, key, value, Path())
        places[section, key] = place
    try:
        config = Config.model_validate(settings)
    except ValidationError as error:
        raise ConfigError(_explain(error.errors()[0], places)) from None
    if ("model", "name") in places:
        from curvefit.models.registry import require_model

        require_model(config.model.name, f"{places['model', 'name']}: ")
    return config


def parse_assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ConfigError(f"'{text}' has no value. Write KEY=VALUE, such as model.units=64.")
    return name.strip(), parse_yaml(value, text)[0]


def config_key(name: str) -> tuple[str, str]:
    """The section and key that a bare or dotted name stands for."""
    dotted = BARE.get(name, name)
    if dotted not in DOTTED:
        hint = suggestion(name, DOTTED if "." in name else BARE)
        raise ConfigError(f"There is no setting called '{name}'. {hint}")
    section, _, key = dotted.partition(".")
    return section, key


def changed(config: Config, **sections: Mapping[str, Any]) -> Config:
    """`config` with other values, which are known to be good, for some keys of its sections."""
    return config.model_copy(
        update={
            name: getattr(config, name).model_copy(update=keys) for name, keys in sections.items()
        }
    )


def with_source(config: Config, data: object | None) -> Config:
    """`config` naming `data`. Arrays and standard input are named by the run's own copy."""
    if data is None:
        data = config.data.source
    named = isinstance(data, str | os.PathLike) and data != "-"
    source = _located("data", "source", data, Path()) if named else SERIES
    return changed(config, data={"source": source})


def open_data(data: object | None, config: DataConfig, like: Dataset | None = None) -> Dataset:
    """Read a file, "-", a generator's name, an array or a DataFrame. None is `config.source`.

    Columns that `config` leaves open are those of `like`, where a table has them.
    """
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
        if path.name == SERIES:
            return load_dataset(Run(path.parent))
        if path.suffix in (".yaml", ".yml"):
            raise DataError(f"{source} looks like a config, not data. Give it with --config.")
        if source != "-" and str(source) == path.stem and not path.exists():
            hint = suggestion(path.stem, GENERATORS)
            raise DataError(f"There is no file or generator called '{source}'. {hint}")
    table = open_table(source, config)
    if like:
        y = table.find(like.y_name)
        columns = {"x": config.x or table.find(like.x_name), "y": config.y or ((y,) if y else ())}
        config = config.model_copy(update=columns)
    return dataset_from(table, config)


def open_table(source: object, config: DataConfig) -> Table:
    if not isinstance(source, str | os.PathLike):
        return table_from(source, config)
    return read_table(os.fspath(source), config, () if config.id is None else (config.id,))


def _located(section: str, key: str, value: Any, folder: Path) -> Any:
    """Paths are made absolute, so that a stored config works from anywhere."""
    if (section, key) not in PATHS or not isinstance(value, str | os.PathLike):
        return value
    if key == "source":
        bare_word = Path(value).stem == value and not (folder / value).is_file()
        if bare_word:
            return value
    return os.path.abspath(folder / os.path.expanduser(value))  # noqa: PTH100, PTH111


def _from_file(path: Path) -> tuple[dict[str, Any], dict[Key, str]]:
    content, lines = read_config_file(path)
    places = {key: f"{path}, line {line}" for key, line in lines.items()}
    if not isinstance(content, dict | None):
        raise ConfigError(
            f"{path} is not a config, which has the sections data:, model: and training:. "
            "If it holds data, give it without --config."
        )
    settings: dict[str, Any] = {}
    for section, keys in (content or {}).items():
        place = places.get((section,), str(path))
        if section not in SECTIONS:
            hint = _where_it_belongs(section) or suggestion(str(section), SECTIONS)
            raise ConfigError(f"{place}: unknown section '{section}'. {hint}")
        if not isinstance(keys, dict | None):
            example = "name" if section == "model" else next(iter(SECTIONS[section]))
            raise ConfigError(
                f"{place}: '{section}' should hold keys, as in {section}: {{{example}: ...}}."
            )
        settings[section] = {
            key: _located(section, key, value, path.parent) for key, value in (keys or {}).items()
        }
    return settings, places


def _where_it_belongs(key: object) -> str | None:
    dotted = BARE.get(str(key))
    return dotted and f"It belongs in the section '{dotted.partition('.')[0]}'."


def _explain(error: ErrorDetails, places: Mapping[Key, str]) -> str:
    section, key = error["loc"][:2]
    place = places.get((section, key)) or places.get((section,), "config")
    if error["type"] in ("extra_forbidden", "invalid_key"):
        hint = _where_it_belongs(key) or suggestion(str(key), SECTIONS[str(section)])
        return f"{place}: unknown key '{section}.{key}'. {hint}"
    rule = (
        error["msg"].removeprefix("Value error, ").removeprefix("Input ").partition(", unable")[0]
    )
    message = f"{place}: {section}.{key} {rule}, but it is {error['input']!r:.80}."
    if error["type"] == "literal_error":
        hint = suggestion(str(error["input"]), error["ctx"]["expected"].split("'")[1::2])
        return f"{message} {hint}" if hint.startswith("Did") else message
    return message
