"""Train one model on one dataset, or finish a training that was interrupted."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.data.ingest.opening import with_source
from curvefit.display import Stored, python_monitor
from curvefit.forecasting.new_data import open_series, totalled
from curvefit.forecasting.preparation import Prepared, prepare
from curvefit.forecasting.request import Request, require_only_resume, resumable
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.storage import load_config, save_inputs
from curvefit.forecasting.training.baselines import Baselines
from curvefit.forecasting.training.run import train_into
from curvefit.progress import Monitor
from curvefit.report.saving import draw_run
from curvefit.runs.catalogue import new_run, resumed_run
from curvefit.runs.datasets import fingerprint, load_dataset
from curvefit.runs.folder import Run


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
    resume: str | PathLike[str] | None = None,
    **settings: Any,
) -> TrainResult:
    """Train `model` on a file, a generator's name, an array or a DataFrame, and store the run.

    `settings` are config keys without their section, such as `horizon=12` or `y="sales"`.
    `resume` finishes a stopped run instead.
    """
    if resume is not None:
        require_only_resume(data=data, model=model, config=config, out=out, **settings)
        return resume_training(resume, python_monitor())
    request = Request.of(data, config, settings | {"model": model}, out, force)
    return start_training(request, python_monitor())


def start_training(request: Request, monitor: Monitor) -> TrainResult:
    config = request.resolved()
    dataset = totalled(open_series(request.data, config.data, request.future), config.data)
    prepared = prepare(dataset, with_source(config, request.data))
    with new_run(
        "train",
        f"{config.model.name} on {dataset.name}",
        request.out,
        request.force,
        fingerprint(dataset),
        inputs=lambda run: save_inputs(run, dataset, prepared.config),
        reads=request.reads(),
        monitor=monitor,
    ) as run:
        _train(run, prepared, monitor)
    return TrainResult(**vars(run.record(TrainRecord)), run=run.path)


def resume_training(stopped: str | PathLike[str], monitor: Monitor) -> TrainResult:
    with resumed_run(Path(stopped), "train", monitor) as run:
        if run.manifest.status == "done":
            monitor.note(f"{run.path} was already finished.")
        else:
            _train(run, prepare(load_dataset(run), load_config(run)), monitor)
    return TrainResult(**vars(run.record(TrainRecord)), run=run.path)


def _train(run: Run, prepared: Prepared, monitor: Monitor) -> None:
    with resumable(run, monitor):
        train_into(run, prepared, Baselines.fit(prepared), monitor)
    draw_run(run, monitor)
