"""The files that a config names travel as bytes, so that a worker needs no shared disk."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from curvefit.errors import ConfigError
from curvefit.settings.merge import changed
from curvefit.settings.schema import Config

# The settings that name a file which a worker must read.
FILES = {"model": {"vectors", "attributes"}, "data": {"events"}}


def named_paths(config: Config) -> dict[str, dict[str, str]]:
    """By section and key."""
    sections = config.model_dump(include=FILES)  # type: ignore[arg-type]
    return {
        section: {key: path for key, path in keys.items() if isinstance(path, str)}
        for section, keys in sections.items()
    }


def read_named_files(configs: Iterable[Config]) -> dict[str, bytes]:
    """By path."""
    paths = {p for one in configs for keys in named_paths(one).values() for p in keys.values()}
    try:
        return {path: Path(path).read_bytes() for path in paths}
    except OSError as error:
        raise ConfigError(
            f"Cannot read {error.filename}: {error.strerror}. "
            "Check model.vectors, model.attributes and --events."
        ) from error


def with_copies(config: Config, files: Mapping[str, bytes], folder: Path) -> Config:
    """`config` naming copies of its `files`, which are written into `folder`."""
    for section, keys in named_paths(config).items():
        for key, path in keys.items():
            copy = folder / key / Path(path).name
            copy.parent.mkdir()
            copy.write_bytes(files[path])
            config = changed(config, **{section: {key: str(copy)}})
    return config
