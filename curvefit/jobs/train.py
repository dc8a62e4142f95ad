"""Train one model on one dataset, or finish a training that was interrupted."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.data.ingest.opening import open_data, with_source
from curvefit.display import Stored, python_monitor
from curvefit.forecasting.preparation import Prepared, prepare
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.storage import load_config, save_config
from curvefit.forecasting.training import train_into
from curvefit.progress import Monitor
from curvefit.runs.catalogue import new_run, resumed_run
from curvefit.runs.datasets import fingerprint, load_dataset, save_dataset
from curvefit.runs.folder import Run
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import Config


@dataclass(frozen=True, kw_only=True)
class TrainResult(TrainRecord, Stored):
    """What `curvefit train --json` prints. `run` is the folder that holds it."""

    run: Path


def train(
    data: object | None = None,
    model: str | None = None,
    *,
    config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    **settings: Any,
) -> TrainResult:
    """Train `model` on a file, a generator's name, an array or a DataFrame, and store the run.

    `settings` are config keys without their section, such as `horizon=12` or `y="sales"`.
    """
    resolved = resolve_config(Path(config) if config else None, settings | {"model": model})
    return start_training(data, resolved, Path(out) if out else None, force, python_monitor())


def start_training(
    data: object | None, config: Config, out: Path | None, force: bool, monitor: Monitor
) -> TrainResult:
    prepared = prepare(open_data(data, config.data), with_source(config, data))
    with training_run(prepared, out, force) as run, resumable(run, monitor):
        record, _ = train_into(run, prepared, monitor)
    return TrainResult(**vars(record), run=run.path)


def resume_training(path: Path, monitor: Monitor) -> TrainResult:
    with resumed_run(path, "train") as run, resumable(run, monitor):
        if run.manifest.status == "done":
            monitor.note(f"{run.path} was already finished.")
        else:
            train_into(run, prepare(load_dataset(run), load_config(run)), monitor)
    return TrainResult(**vars(run.record(TrainRecord)), run=run.path)


@contextmanager
def training_run(prepared: Prepared, out: Path | None, force: bool = False) -> Iterator[Run]:
    """A new run that holds all that a resume needs."""

    def inputs(run: Run) -> None:
        save_dataset(run, prepared.dataset)
        save_config(run, prepared.config)

    title = f"{prepared.config.model.name} on {prepared.dataset.name}"
    with new_run("train", title, out, force, fingerprint(prepared.dataset), inputs) as run:
        yield run


@contextmanager
def resumable(run: Run, monitor: Monitor) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        monitor.note(f"Stopped. Continue with: curvefit {run.manifest.kind} --resume {run.path}")
        raise
