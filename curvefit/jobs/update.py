"""Score a run's forecast against new rows, and forecast from their end into a new run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.data.ingest.future import known_ahead, planned_steps
from curvefit.display import python_monitor
from curvefit.errors import ConfigError
from curvefit.forecasting.new_data import totalled
from curvefit.forecasting.pipeline.plan import dataset_steps
from curvefit.forecasting.request import Request
from curvefit.forecasting.updating.earlier import Earlier
from curvefit.forecasting.updating.review import REVIEW, Review, review
from curvefit.jobs.forecast import (
    ForecastResult,
    Work,
    forecast_dataset,
    is_temporary,
    temporary_run,
)
from curvefit.progress import Monitor
from curvefit.runs.catalogue import RunLike, open_run
from curvefit.runs.files import strict_json
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable
from curvefit.runs.outputs import require_table_suffix, write_table
from curvefit.settings.merge import FILE_KEYS, changed


@dataclass(frozen=True, kw_only=True)
class UpdateResult(ForecastResult, Review):
    """What `curvefit update --json` prints: the new forecast's keys, and the review's."""


def update(
    run: RunLike,
    new: object,
    *,
    output: str | PathLike[str] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    **settings: Any,
) -> UpdateResult:
    """`new` holds the new rows, alone or with the old ones. The run itself stays as it is.

    `settings` are `future`, and those that say how to read `new`, such as `y="sales"`. Without
    `out`, the new run goes under `runs/`, or into a temporary folder if `run` lies in one.
    """
    earlier = open_run(run)
    passing = out is None and is_temporary(earlier)
    request = Request.of(new, None, settings, temporary_run() if passing else out, force)
    work = Work(jobs, scheduler, draw=not passing)
    return start_update(earlier, request, output, work, python_monitor())


def start_update(
    run: Run, request: Request, output: str | PathLike[str] | None, work: Work, monitor: Monitor
) -> UpdateResult:
    _require_same_settings(request.flags)
    _require_elsewhere(request.out, run)
    require_table_suffix(output)
    require_writable(output, run, *request.reads())

    earlier = Earlier.of(run)
    found, config = earlier.with_rows(
        request.data, request.flags.get("future", request.future), request.flags
    )
    dataset, choices = found.dataset, earlier.choices
    if dataset.known_names:
        whole, horizon = totalled(dataset, config.data), config.data.horizon
        if 0 < (steps := planned_steps(whole)) < horizon:
            # The earlier models were fitted for a whole horizon, and so cannot be kept.
            config, choices = changed(config, data={"horizon": steps}), None
            note = (
                f"The plan reaches only {dataset_steps(dataset, steps)} ahead, so the horizon is "
                f"cut from {horizon} to that. Give a longer plan with --future to keep it."
            )
            dataset = replace(dataset, notes=(*dataset.notes, note))
        known_ahead(whole, config.data.horizon, "")
    told = review(run, earlier.last, found)
    if earlier.choices is None:
        monitor.note(f"{run.path} is a training, so this first update backtests its model anew.")
    result = forecast_dataset(
        dataset,
        config,
        request,
        work,
        monitor,
        choices,
        beside={REVIEW: strict_json(told)},
    )
    if output is not None:
        require_writable(output, Run(result.run))
        write_table(result.forecast, output)
    return UpdateResult(**vars(result), **vars(told))


def _require_same_settings(flags: Mapping[str, Any]) -> None:
    if stray := [name for name in flags if name not in {*FILE_KEYS, "future"}]:
        raise ConfigError(
            f"An update keeps the run's settings, so leave --{stray[0]} out. To change one, "
            "forecast the whole data afresh."
        )


def _require_elsewhere(out: Path | None, run: Run) -> None:
    if out and out.resolve().is_relative_to(run.path.resolve()):
        raise ConfigError(f"An update leaves {run.path} as it is. Choose another --out.")
