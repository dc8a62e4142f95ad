"""What `train`, `compare` and `forecast` are given, whether by flags or by keywords."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from curvefit.data.ingest.events import event_days
from curvefit.errors import ConfigError
from curvefit.models.registry import model_spec
from curvefit.progress import Monitor
from curvefit.runs.folder import Run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import Config
from curvefit.text import listed


@dataclass(frozen=True)
class Request:
    """`future` is a plan for the known inputs that no config can name, such as a DataFrame."""

    data: object | None = None
    config: Path | None = None
    flags: Mapping[str, Any] = field(default_factory=dict)
    assignments: Sequence[str] = ()
    out: Path | None = None
    force: bool = False
    future: object | None = None

    @classmethod
    def of(
        cls,
        data: object | None,
        config: str | PathLike[str] | None,
        settings: Mapping[str, Any],
        out: str | PathLike[str] | None,
        force: bool,
    ) -> "Request":
        """From a Python caller's keywords."""
        flags = dict(settings)
        future = (
            None if isinstance(flags.get("future"), str | PathLike) else flags.pop("future", None)
        )
        if isinstance(events := flags.get("events"), pd.DataFrame):
            flags["events"] = event_days(
                events, resolve_config(flags={"dates": flags.get("dates")}).data
            )
        paths = Path(config) if config else None, Path(out) if out else None
        return cls(data, paths[0], flags, (), paths[1], force, future)

    def resolved(self, compared: Mapping[str, Any] | None = None) -> Config:
        return resolve_config(self.config, self.flags, self.assignments, compared, model_spec)

    def reads(self) -> list[object]:
        """What no output may overwrite."""
        return [self.data, self.config, self.resolved()]


def require_only_resume(**settings: object) -> None:
    if given := [name for name, value in settings.items() if value is not None]:
        raise ConfigError(f"--resume keeps the run's own settings. Leave {listed(given)} out.")


@contextmanager
def resumable(run: Run, monitor: Monitor) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        monitor.note(f"Stopped. Continue with: curvefit {run.manifest.kind} --resume {run.path}")
        raise
