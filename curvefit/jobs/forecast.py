"""Forecast every series of a table, with intervals and a backtest that says what they are worth."""

import atexit
import shutil
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pandas as pd

from curvefit.data.ingest.future import without_discontinued
from curvefit.data.ingest.opening import with_source
from curvefit.data.series import Dataset
from curvefit.display import Stored, python_monitor
from curvefit.forecasting.new_data import open_series, totalled
from curvefit.forecasting.pipeline.batches import forecast_parts, split_into_parts
from curvefit.forecasting.pipeline.carrying import carried_parts
from curvefit.forecasting.pipeline.plan import plan_forecast
from curvefit.forecasting.pipeline.record import forecast_record, headline
from curvefit.forecasting.pipeline.stored import StoredForecast, save_outlook
from curvefit.forecasting.request import Request
from curvefit.forecasting.results import ForecastRecord
from curvefit.forecasting.storage import save_inputs
from curvefit.parallel import open_executor
from curvefit.progress import Monitor
from curvefit.report.saving import draw_run
from curvefit.runs.catalogue import new_run
from curvefit.runs.datasets import fingerprint
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable
from curvefit.runs.outputs import require_table_suffix, write_table
from curvefit.settings.schema import Config


@dataclass(frozen=True, kw_only=True)
class ForecastResult(ForecastRecord, Stored):
    """What `curvefit forecast --json` prints. `run` is the folder that holds it."""

    run: Path

    @property
    def forecast(self) -> pd.DataFrame:
        """The rows that `-o` writes, under the data's own names and types for id and x."""
        return StoredForecast(Run(self.run)).rows()


@dataclass(frozen=True)
class Work:
    """Where the parts are forecast, and whether the run gets its figure."""

    jobs: int = 1
    scheduler: str | None = None
    draw: bool = True


def forecast(
    data: object | None = None,
    *,
    output: str | PathLike[str] | None = None,
    config: str | PathLike[str] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    **settings: Any,
) -> ForecastResult:
    """Forecast a DataFrame, an array or a file. The rows are in the result's `forecast`.

    `settings` are the command's flags, such as `horizon=12`, `known="price"` or `pretrained=False`.
    Without `out`, the run lies in a temporary folder until Python exits.
    """
    request = Request.of(data, config, settings, out or temporary_run(), force)
    return start_forecast(request, output, Work(jobs, scheduler, bool(out)), python_monitor())


def start_forecast(
    request: Request, output: str | PathLike[str] | None, work: Work, monitor: Monitor
) -> ForecastResult:
    require_table_suffix(output)
    require_writable(output, *request.reads())
    config = request.resolved()
    dataset = open_series(request.data, config.data, request.future, lenient=True)
    if not config.data.totals:
        dataset = without_discontinued(dataset)
    result = forecast_dataset(dataset, with_source(config, request.data), request, work, monitor)
    if output is not None:
        # Only now does the run exist, and the output may not be one of its files either.
        require_writable(output, Run(result.run))
        write_table(result.forecast, output)
    return result


def forecast_dataset(
    dataset: Dataset,
    config: Config,
    request: Request,
    work: Work,
    monitor: Monitor,
    earlier: StoredForecast | None = None,
    beside: Mapping[str, str] | None = None,
) -> ForecastResult:
    """Into the run that `request` names. The series of `earlier` keep its choices and backtest.

    `beside` are further files for the run, as text by name.
    """
    dataset = totalled(dataset, config.data)
    plan = plan_forecast(dataset, config, monitor=monitor)
    for note in plan.notes:
        monitor.note(note)
    # A blend whose pretrained member cannot be had today must be chosen again.
    if earlier and earlier.config.model.pretrained == plan.config.model.pretrained:
        parts = carried_parts(earlier, dataset, plan)
    else:
        parts = split_into_parts(dataset, np.arange(len(dataset.series)), plan)
    apart = work.jobs != 1 or work.scheduler
    with (
        open_executor(work.jobs, work.scheduler, monitor) if apart else nullcontext() as executor,
        new_run(
            "forecast",
            f"forecast of {dataset.name}",
            request.out,
            request.force,
            fingerprint(dataset),
            inputs=lambda run: save_inputs(run, dataset, plan.config),
            reads=[*request.reads(), earlier and earlier.run],
            monitor=monitor,
        ) as run,
    ):
        gathered = forecast_parts(dataset, parts, plan, executor, monitor, run)
        record = forecast_record(dataset, plan, gathered)
        save_outlook(run, gathered.outlook, gathered.firsts)
        for name, text in (beside or {}).items():
            run.write_text(name, text)
        run.finish(record, headline(dataset, record))
        if work.draw:
            draw_run(run, monitor)
    return ForecastResult(**vars(record), run=run.path)


def temporary_run() -> str:
    """A folder that goes when Python exits."""
    return mkdtemp(dir=_scratch())


def is_temporary(run: Run) -> bool:
    return run.path.is_relative_to(_scratch())


@cache
def _scratch() -> str:
    folder = mkdtemp(prefix="curvefit-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
