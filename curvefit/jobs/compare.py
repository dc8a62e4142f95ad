"""Train several models on the same windows, and say which did best and which collapsed."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from curvefit.data.storage import SERIES
from curvefit.display import Stored, python_monitor
from curvefit.forecasting.comparison.plan import (
    Choices,
    ComparisonPlan,
    Splits,
    make_plan,
    parse_sweep,
)
from curvefit.forecasting.comparison.standings import standings
from curvefit.forecasting.comparison.trainings import data_file, train_the_rest
from curvefit.forecasting.request import Request, require_only_resume, resumable
from curvefit.forecasting.results import CompareRecord
from curvefit.forecasting.storage import (
    events_file,
    load_comparison,
    load_config,
    save_config,
    save_events,
)
from curvefit.parallel import Executor, open_executor
from curvefit.progress import Monitor
from curvefit.report.comparison.document import save_figure_and_page
from curvefit.report.saving import sparing_the_run
from curvefit.runs.catalogue import new_run, resumed_run
from curvefit.runs.datasets import fingerprint, load_dataset, save_dataset
from curvefit.runs.files import strict_json
from curvefit.runs.folder import Run
from curvefit.settings.merge import changed
from curvefit.text import listed

PLAN = "plan/plan.json"


@dataclass(frozen=True, kw_only=True)
class CompareResult(CompareRecord, Stored):
    """What `curvefit compare --json` prints. `run` is the folder that holds it."""

    run: Path


def compare(
    models: Sequence[str] = (),
    data: object | None = None,
    *,
    config: str | PathLike[str] | None = None,
    seeds: int = 1,
    folds: int = 1,
    sweep: tuple[str, Sequence[Any]] | str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    resume: str | PathLike[str] | None = None,
    **settings: Any,
) -> CompareResult:
    """Compare `models` on `data`, or on the sine and the varying-peak wave.

    `sweep` is a key and its values, such as `("model.levels", [2, 64])`. The rest is as in `train`.
    """
    monitor = python_monitor()
    with open_executor(jobs, scheduler, monitor) as executor:
        if resume is not None:
            plan = {"seeds": seeds, "folds": folds, "sweep": sweep, "models": models or None}
            plan = {name: value for name, value in plan.items() if value != 1}
            require_only_resume(data=data, config=config, out=out, **plan, **settings)
            return resume_comparison(resume, executor, monitor)
        names = [models] if isinstance(models, str) else models
        choices = Choices(
            names, seeds, folds, parse_sweep(sweep) if isinstance(sweep, str) else sweep
        )
        request = Request.of(data, config, settings, out, force)
        return start_comparison(choices, request, executor, monitor)


def start_comparison(
    choices: Choices, request: Request, executor: Executor, monitor: Monitor
) -> CompareResult:
    plan, splits = make_plan(choices, request)

    def inputs(run: Run) -> None:
        source = plan.trainings[0].config.data.source
        source = data_file(0) if source == SERIES else source
        save_config(run, changed(request.resolved(), data={"source": source}))
        save_events(run, request.resolved())
        run.write_text(PLAN, strict_json(plan))
        for index, dataset in enumerate(splits.datasets):
            save_dataset(run, dataset, data_file(index))

    names = list(dict.fromkeys(dataset.name for dataset in splits.datasets))
    title = f"{' vs '.join(choices.models)} on {listed(names)}"
    marks = ",".join(map(fingerprint, splits.datasets))
    with new_run(
        "compare", title, request.out, request.force, marks, inputs, request.reads(), monitor
    ) as run:
        record = _complete(run, plan, splits, executor, monitor)
    return CompareResult(**vars(record), run=run.path)


def resume_comparison(
    stopped: str | PathLike[str], executor: Executor, monitor: Monitor
) -> CompareResult:
    """Trainings that are finished are kept, and those that failed are tried again."""
    with resumed_run(Path(stopped), "compare", monitor) as run:
        plan = run.record(ComparisonPlan, PLAN)
        if file := events_file(run):
            plan = plan.with_events(file, load_config(run).data.events)
        splits = Splits([load_dataset(run, data_file(index)) for index in range(plan.datasets)])
        record = _complete(run, plan, splits, executor, monitor)
    return CompareResult(**vars(record), run=run.path)


def _complete(
    run: Run, plan: ComparisonPlan, splits: Splits, executor: Executor, monitor: Monitor
) -> CompareRecord:
    with resumable(run, monitor):
        failures = train_the_rest(run, plan, splits, executor, monitor)
    record = standings(run, plan, failures)
    verdicts = dict.fromkeys(result.verdict for result in record.results)
    run.finish(record, headline=f"{len(plan.trainings)} trainings: {', '.join(verdicts)}")
    with sparing_the_run(monitor):
        save_figure_and_page(load_comparison(run), run)
    return record
