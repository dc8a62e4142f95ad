"""Train several models on the same windows, and say which did best and which collapsed."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from curvefit.data.series import Dataset
from curvefit.display import Stored, python_monitor
from curvefit.errors import ConfigError, ModelError
from curvefit.forecasting.comparison.plan import Choices, Plan, Training, make_plan
from curvefit.forecasting.comparison.standings import LOSSES, standings
from curvefit.forecasting.preparation import prepare
from curvefit.forecasting.results import CompareRecord, Failure, TrainRecord
from curvefit.forecasting.storage import load_config, load_training, save_config
from curvefit.forecasting.stored import StoredComparison
from curvefit.forecasting.training import train_into
from curvefit.jobs.train import resumable, training_run
from curvefit.parallel import Executor, TaskFailure, open_executor
from curvefit.progress import Monitor
from curvefit.runs.catalogue import new_run, resumed_run
from curvefit.runs.datasets import SERIES, fingerprint, load_dataset, save_dataset
from curvefit.runs.files import atomic_folder, strict_json
from curvefit.runs.folder import Run
from curvefit.settings.merge import changed, resolve_config
from curvefit.text import listed

PLAN = "plan/plan.json"


@dataclass(frozen=True, kw_only=True)
class CompareResult(CompareRecord, Stored):
    """What `curvefit compare --json` prints. `run` is the folder that holds it."""

    run: Path


@dataclass(frozen=True)
class Inputs:
    """What is sent to a worker once: the data, and the vector files' bytes by their path."""

    datasets: Sequence[Dataset]
    files: Mapping[str, bytes]


def compare(
    models: Sequence[str],
    data: object | None = None,
    *,
    config: str | PathLike[str] | None = None,
    seeds: int = 1,
    folds: int = 1,
    sweep: tuple[str, Sequence[Any]] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
    **settings: Any,
) -> CompareResult:
    """Compare `models` on `data`, or on the sine and the varying-peak wave.

    `sweep` is a key and its values, such as `("model.levels", [2, 64])`. The rest is as in `train`.
    """
    names = [models] if isinstance(models, str) else models
    choices = Choices(
        names, data, Path(config) if config else None, settings, (), seeds, folds, sweep
    )
    with open_executor(jobs, scheduler) as executor:
        return start_comparison(
            choices, Path(out) if out else None, force, executor, python_monitor()
        )


def start_comparison(
    choices: Choices, out: Path | None, force: bool, executor: Executor, monitor: Monitor
) -> CompareResult:
    plan, datasets = make_plan(choices)

    def inputs(run: Run) -> None:
        base = resolve_config(choices.config, choices.flags, choices.assignments)
        source = plan.trainings[0].config.data.source
        save_config(
            run, changed(base, data={"source": _data_file(0) if source == SERIES else source})
        )
        run.write_text(PLAN, strict_json(plan))
        for index, dataset in enumerate(datasets):
            save_dataset(run, dataset, _data_file(index))

    names = list(dict.fromkeys(dataset.name for dataset in datasets))
    title = f"{' vs '.join(choices.models)} on {listed(names)}"
    marks = ",".join(map(fingerprint, datasets))
    with new_run("compare", title, out, force, marks, inputs) as run:
        record = _complete(run, plan, datasets, executor, monitor)
    return CompareResult(**vars(record), run=run.path)


def resume_comparison(path: Path, executor: Executor, monitor: Monitor) -> CompareResult:
    """Trainings that are finished are kept, and those that failed are tried again."""
    with resumed_run(path, "compare") as run:
        plan = run.record(Plan, PLAN)
        datasets = [load_dataset(run, _data_file(index)) for index in range(plan.datasets)]
        record = _complete(run, plan, datasets, executor, monitor)
    return CompareResult(**vars(record), run=run.path)


def _complete(
    run: Run, plan: Plan, datasets: Sequence[Dataset], executor: Executor, monitor: Monitor
) -> CompareRecord:
    with resumable(run, monitor):
        failures = _train_the_rest(run, plan, datasets, executor, monitor)
    if len(failures) == len(plan.trainings):
        raise ModelError(f"Every training failed. The first: {failures[0].error}")
    record = standings(run, plan, failures)

    from curvefit.report.comparison.document import save_figure_and_page

    stored = StoredComparison(record, lambda folder: load_training(Run(run.path / folder)))
    save_figure_and_page(stored, run)
    verdicts = dict.fromkeys(result.verdict for result in record.results)
    run.finish(record, headline=f"{len(plan.trainings)} trainings: {', '.join(verdicts)}")
    return record


def _train_the_rest(
    run: Run, plan: Plan, datasets: Sequence[Dataset], executor: Executor, monitor: Monitor
) -> list[Failure]:
    waiting = [one for one in plan.trainings if not (run.path / one.folder).exists()]
    done, total = len(plan.trainings) - len(waiting), len(plan.trainings)
    if done:
        monitor.note(f"Keeping the {done} of {total} trainings that were finished.")
    # Like networks follow one another, so that a worker compiles each of them once.
    waiting.sort(key=lambda one: one.label)
    inputs = Inputs(datasets, _vector_files(waiting))
    failures = []
    monitor.advance("Trainings", done, total)
    for index, outcome in executor.map(train_apart, inputs, waiting):
        training, done = waiting[index], done + 1
        if isinstance(outcome, TaskFailure):
            failures.append(Failure(training.folder, outcome.error))
        else:
            _keep(run, training, outcome)
            record = Run(run.path / training.folder).record(TrainRecord)
            for note in record.notes:
                monitor.note(f"{record.dataset}: {note}")
        monitor.advance(
            "Trainings", done, total, f"{training.label} on {datasets[training.dataset].name}"
        )
    return sorted(failures, key=lambda failure: failure.run)


def train_apart(inputs: Inputs, training: Training) -> dict[str, bytes]:
    """One training, on any machine. Gives its run's files, but for the data that the caller has."""
    with TemporaryDirectory(prefix="curvefit-") as scratch:
        paths = training.config.model.model_dump(
            include={"vectors", "attributes"}, exclude_none=True
        )
        copies = {key: Path(scratch, key, Path(path).name) for key, path in paths.items()}
        for key, copy in copies.items():
            copy.parent.mkdir()
            copy.write_bytes(inputs.files[paths[key]])
        config = changed(training.config, model={key: str(copy) for key, copy in copies.items()})
        prepared = prepare(inputs.datasets[training.dataset], config)
        with training_run(prepared, Path(scratch, "run")) as run:
            _, losses = train_into(run, prepared, Monitor(), draw=False)
            run.write_arrays(LOSSES, {"losses": losses})
            save_config(run, changed(load_config(run), model=paths))
        files = (file for file in run.path.rglob("[!.]*") if file.is_file() and file.name != SERIES)
        return {file.relative_to(run.path).as_posix(): file.read_bytes() for file in files}


def _keep(run: Run, training: Training, files: Mapping[str, bytes]) -> None:
    """A training's folder appears whole or not at all, which is how a resume knows what is done."""
    folder = run.path / training.folder
    with atomic_folder(folder.parent) as draft:
        for name, content in files.items():
            file = draft / folder.name / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        shutil.copyfile(run.path / _data_file(training.dataset), draft / folder.name / SERIES)


def _vector_files(trainings: Sequence[Training]) -> dict[str, bytes]:
    models = [one.config.model for one in trainings]
    paths = {path for model in models for path in (model.vectors, model.attributes) if path}
    try:
        return {path: Path(path).read_bytes() for path in paths}
    except OSError as error:
        raise ConfigError(
            f"Cannot read {error.filename}: {error.strerror}. "
            "Check model.vectors and model.attributes."
        ) from error


def _data_file(index: int) -> str:
    return f"plan/{index}/{SERIES}"
