"""A fit's settings: from a config, flags or keywords, and as the `config.yaml` that it stores."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from curvefit.errors import ConfigError, suggestion
from curvefit.formula.language.parser import parse
from curvefit.formula.options import Options
from curvefit.formula.reading.measures import is_for_each_y
from curvefit.formula.results import Labels
from curvefit.formula.storage import SERIES
from curvefit.settings.schema import Column, Reading

# What a row may hold beside x and y. Each is a column, a number, an expression or an array.
MEASURES = ("sigma", "x_sigma", "trials")
DATA_KEYS = ("source", "x", "y", "id", *MEASURES, "range", "replicates", *Reading.model_fields)
FIT_KEYS = ("formula", *(one.name for one in fields(Options)))


@dataclass(frozen=True)
class Source:
    """`tables` are files, "-", generators' names or frames. With none, `x` and `y` are arrays."""

    tables: tuple[object, ...] = ()
    x: Any = None
    y: Any = None
    id: Any = None
    measures: Mapping[str, Any] = field(default_factory=dict)
    range: str | None = None
    reading: Reading = field(default_factory=Reading)
    several_curves: bool = False
    """Whether the settings imply them, though the columns may not have been named."""
    replicates: int | None = None
    """How many neighbouring y columns make one curve."""


@dataclass(frozen=True)
class Settings:
    source: Source
    formula: str | None
    options: Options
    config: str | os.PathLike[str] | None = None

    def as_yaml(self, labels: Labels) -> str:
        """A config that repeats the fit. Arrays and standard input are named by the run's copy."""
        source = self.source
        # Where y is a predictor, as in z = f(x, y), the response keeps its own name.
        surface = self.formula is not None and "y" in parse(self.formula).tree.names
        data: dict[str, Any] = {"source": SERIES, "y": labels.y if surface else None}
        named = [one for one in source.tables if isinstance(one, str | os.PathLike) and one != "-"]
        measures = source.measures.values()
        plain = all(isinstance(one, str | int | float) or is_for_each_y(one) for one in measures)
        if named and len(named) == len(source.tables) and plain:
            paths = [str(Path(one).resolve()) if Path(one).is_file() else str(one) for one in named]
            data = {"source": paths, "x": source.x, "y": source.y}
            if len(paths) == 1:
                y = source.y if labels.y == "y" or source.replicates else labels.y
                data = {"source": paths[0], "x": labels.x, "y": y}
            data |= {"id": source.id, **source.measures, "range": source.range}
            data |= {"replicates": source.replicates}
            data |= source.reading.model_dump(exclude_defaults=True)
        data = {key: value for key, value in data.items() if not is_unset(value)}
        config = {"data": data, "fit": {"formula": self.formula, **asdict(self.options)}}
        return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def is_unset(value: object) -> bool:
    return value is None or (isinstance(value, tuple | dict) and not value)


def settings_from(config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> Settings:
    """What is `given` overrides the config. Its keys are those of a config's two sections."""
    values = _from_config(Path(config)) if config else {}
    values |= {key: value for key, value in given.items() if not is_unset(value)}
    for key in (key for key in values if key not in (*DATA_KEYS, *FIT_KEYS)):
        raise ConfigError(f"A fit has no setting '{key}'. {suggestion(key, DATA_KEYS + FIT_KEYS)}")
    if not isinstance(formula := values.get("formula"), str | None):
        raise ConfigError(f"The formula must be text, such as 'a*x + b', but it is {formula!r}.")
    return Settings(_source(values), formula, _options(values), config)


def _from_config(path: Path) -> dict[str, Any]:
    from curvefit.settings.config_file import read_config_file

    content = read_config_file(path)[0]
    sections = content.values() if isinstance(content, dict) else [None]
    if not all(isinstance(one, dict) for one in sections) or not {*content} <= {"data", "fit"}:
        raise ConfigError(
            f"{path} is not a fit's config, which has the sections data and fit. "
            "The config.yaml of any fit is an example."
        )
    values = {k: one for part in sections for k, one in (part or {}).items() if one is not None}
    places = {name: path.parent / name for name in map(str, _several(values.get("source", SERIES)))}
    return values | {"source": [str(one) if one.exists() else n for n, one in places.items()]}


def _several(value: Any) -> tuple[Any, ...]:
    if isinstance(value, list | tuple | set):
        return tuple(value)
    return () if value is None else (value,)


def _source(values: Mapping[str, Any]) -> Source:
    try:
        reading = Reading(**{key: values[key] for key in Reading.model_fields if key in values})
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"--{first['loc'][0]}: {first['msg']}, not {first['input']!r}.") from None
    tables, within = _several(values.get("source")), values.get("range")
    if isinstance(within, list | tuple):
        within = "..".join("" if end is None else str(end) for end in within)
    x, y, id_ = (values.get(key) for key in ("x", "y", "id"))
    if tables:
        y, id_ = _several(y), _several(id_)
        if not all(isinstance(one, Column) for one in (*_several(x), *y, *id_)):
            raise ConfigError("With a file or a frame as the data, x, y and id name its columns.")
    measures = {key: values[key] for key in MEASURES if key in values}
    if is_for_each_y(sigma := measures.get("sigma")):
        measures["sigma"] = list(sigma) if len(sigma) > 1 else sigma[0]
    within = within if within is None else str(within)
    size = values.get("replicates")
    if size is not None and not (isinstance(size, int) and size >= 1 and tables):
        raise ConfigError(
            f"--replicates counts the columns of a table that make one curve, as 3, not {size!r}."
        )
    return Source(tables, x, y, id_, measures, within, reading, bool(values.get("share")), size)


def _options(values: Mapping[str, Any]) -> Options:
    try:
        bounds = {
            name: (_limit(low, -math.inf), _limit(high, math.inf))
            for name, (low, high) in values.get("bounds", {}).items()
        }
        start, fix = ({n: float(v) for n, v in values.get(k, {}).items()} for k in ("start", "fix"))
        level = float(values.get("level", Options.level))
    except (AttributeError, TypeError, ValueError):
        raise ConfigError(
            "start and fix take numbers by name, as in {'a': 1}, bounds takes pairs, as in "
            "{'a': (0, None)}, and level a number."
        ) from None
    names = (name.strip() for one in _several(values.get("share")) for name in str(one).split(","))
    return Options(
        start,
        bounds,
        fix,
        robust=bool(values.get("robust")),
        level=level,
        noise=values.get("noise", Options.noise),
        share=tuple(dict.fromkeys(filter(None, names))),
        derive=_derive(values.get("derive")),
        profile=bool(values.get("profile")),
    )


def _limit(value: Any, endless: float) -> float:
    """YAML writes infinity as .inf."""
    return endless if value is None else float(str(value).replace(".inf", "inf"))


def _derive(given: Any) -> dict[str, str]:
    if isinstance(given, Mapping):
        given = [f"{name}={text}" for name, text in given.items()]
    found: dict[str, str] = {}
    for one in _several(given):
        name, _, text = (part.strip() for part in str(one).partition("="))
        if not name.isidentifier() or not text:
            raise ConfigError(
                f"Write --derive as NAME=EXPRESSION, like 'half=tau/2', not '{one}'. "
                "A name has only letters, digits and _."
            )
        if name in found:
            raise ConfigError(f"--derive defines {name} twice. Rename one.")
        found[name] = text
    return found
