"""From a config file, flags and `--set` to one checked config."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from curvefit.errors import ConfigError, suggestion
from curvefit.settings.config_file import Key, parse_yaml, read_config_file
from curvefit.settings.schema import Config, DataConfig, ModelConfig, Reading, TrainingConfig

SECTIONS = {
    "data": DataConfig.model_fields,
    "model": ModelConfig.model_fields,
    "training": TrainingConfig.model_fields,
}
DOTTED = [f"{section}.{name}" for section, names in SECTIONS.items() for name in names]
# The later section wins, so a bare `seed` is the training's.
BARE = {dotted.partition(".")[2]: dotted for dotted in DOTTED} | {"model": "model.name"}
FILE_KEYS = {"x", "y", "id", "feature", "known", "resample", "aggregate", *Reading.model_fields}
GENERATOR_KEYS = {"points", "period", "noise", "series", "seed"}
PATHS = (
    ("data", "source"),
    ("data", "future"),
    ("data", "events"),
    ("model", "vectors"),
    ("model", "attributes"),
)


def resolve_config(
    path: Path | None = None,
    flags: Mapping[str, Any] | None = None,
    assignments: Sequence[str] = (),
    compared: Mapping[str, Any] | None = None,
    check_model: Callable[[str, str], object] | None = None,
) -> Config:
    """Each source beats those before it. Flags go by bare or dotted key, and None is not given.

    `check_model` is handed a model's name that was given, and the place to cite if it is unknown.
    """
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
        settings.setdefault(section, {})[key] = located(section, key, value, Path())
        places[section, key] = place
    try:
        config = Config.model_validate(settings)
    except ValidationError as error:
        raise ConfigError(_explain(error.errors()[0], places)) from None
    if check_model and ("model", "name") in places:
        check_model(config.model.name, f"{places['model', 'name']}: ")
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


def named_files(settings: Mapping[str, Any]) -> Iterator[Path]:
    """The files that a config's sections name."""
    for section, key in PATHS:
        named = (settings.get(section) or {}).get(key) or ()
        if not isinstance(named, Mapping):
            yield from map(Path, [named] if isinstance(named, str) else named)


def located(section: str, key: str, value: Any, folder: Path) -> Any:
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
            key: located(section, key, value, path.parent) for key, value in (keys or {}).items()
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
