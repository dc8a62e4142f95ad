"""A comparison's trainings, on any executor. Each becomes a run inside the comparison's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from curvefit.data.storage import SERIES
from curvefit.errors import ModelError
from curvefit.forecasting.comparison.plan import ComparisonPlan, Splits, Training
from curvefit.forecasting.comparison.standings import LOSSES
from curvefit.forecasting.preparation import Prepared
from curvefit.forecasting.results import Failure, TrainRecord
from curvefit.forecasting.shipping import named_paths, read_named_files, with_copies
from curvefit.forecasting.storage import files_in, keep_files, load_config, save_config, save_events
from curvefit.forecasting.training.baselines import Baselines
from curvefit.forecasting.training.run import train_into
from curvefit.models.registry import fetch_weights, pretrained_specs
from curvefit.parallel import Executor, TaskFailure
from curvefit.progress import Monitor
from curvefit.runs.catalogue import new_run
from curvefit.runs.datasets import fingerprint
from curvefit.runs.folder import Run
from curvefit.settings.merge import changed
from curvefit.settings.schema import DataConfig


@dataclass(frozen=True)
class Inputs:
    """What a worker is sent once: each split with its baselines, and files' bytes by their path.

    `most_windows` has, by dataset, the test windows that its slowest model can be scored on.
    """

    splits: Mapping[tuple[int, DataConfig], tuple[Prepared, Baselines]]
    fingerprints: Sequence[str]
    files: Mapping[str, bytes]
    most_windows: Mapping[int, int]


def data_file(index: int) -> str:
    return f"plan/{index}/{SERIES}"


def train_the_rest(
    run: Run, plan: ComparisonPlan, splits: Splits, executor: Executor, monitor: Monitor
) -> list[Failure]:
    """Those that have no folder yet."""
    waiting = [one for one in plan.trainings if not (run.path / one.folder).exists()]
    done, total = len(plan.trainings) - len(waiting), len(plan.trainings)
    if done:
        monitor.note(f"Keeping the {done} of {total} trainings that were finished.")
    # Like networks follow one another, so that a worker compiles each of them once.
    waiting.sort(key=lambda one: one.label)
    monitor.advance("Trainings", done, total)
    failures = []
    inputs = _inputs(waiting, splits, executor, _most_windows(plan, splits, executor, monitor))
    for index, outcome in executor.map(train_apart, inputs, waiting):
        training, done = waiting[index], done + 1
        name = splits.datasets[training.dataset].name
        if isinstance(outcome, TaskFailure):
            failures.append(Failure(training.folder, outcome.error))
        else:
            data = (run.path / data_file(training.dataset)).read_bytes()
            keep_files(run, training.folder, outcome | {SERIES: data})
            for note in Run(run.path / training.folder).record(TrainRecord).notes:
                monitor.note(f"{name}: {note}")
        monitor.advance("Trainings", done, total, f"{training.label} on {name}")
    failures.sort(key=lambda failure: failure.run)
    if len(failures) == total:
        raise ModelError(f"Every training failed. The first: {failures[0].error}")
    return failures


def train_apart(inputs: Inputs, training: Training) -> dict[str, bytes]:
    """One training, on any machine. Gives its run's files, but for the data that the caller has."""
    shared, baselines = inputs.splits[training.dataset, training.config.data]
    with TemporaryDirectory(prefix="curvefit-") as scratch:
        config = with_copies(training.config, inputs.files, Path(scratch))
        title = f"{config.model.name} on {shared.dataset.name}"
        marked = inputs.fingerprints[training.dataset]
        with new_run("train", title, Path(scratch, "run"), fingerprint=marked) as run:
            most = inputs.most_windows.get(training.dataset)
            _, losses = train_into(run, replace(shared, config=config), baselines, Monitor(), most)
            run.write_arrays(LOSSES, {"losses": losses})
            paths = named_paths(training.config)
            save_config(run, changed(load_config(run), **paths))
            save_events(run, config, paths["data"].get("events"))
        return files_in(run.path)


def fit_baselines(splits: Sequence[Prepared], index: int) -> Baselines:
    # A copy, so that the inputs that it builds are not kept, and sent on with the trainings.
    return Baselines.fit(replace(splits[index]))


def window_limit(splits: Sequence[Prepared], index: int) -> int | None:
    """Of the pretrained models in a split's config. They learn nothing, so a fit is quick."""
    task, config = replace(splits[index]).task, splits[index].config
    fits = (
        spec.fit(task, config.model, config.training, Monitor())
        for spec in pretrained_specs(config.model)
    )
    return min(filter(None, (one.model.most_windows for one in fits)), default=None)


def _most_windows(
    plan: ComparisonPlan, splits: Splits, executor: Executor, monitor: Monitor
) -> dict[int, int]:
    """Errors compare only on the same windows. A model that cannot be had sets no limit."""
    slow = {
        (t.dataset, t.label, t.config.data): t
        for t in plan.trainings
        if pretrained_specs(t.config.model)
    }
    trainings, limits = list(slow.values()), dict[int, int]()
    if not trainings:
        return limits
    with suppress(ModelError):
        # Here, so that a download is announced before it starts, and workers do not race for it.
        fetch_weights(trainings[0].config.model, monitor)
    prepared = [replace(splits.of(t.dataset, t.config), config=t.config) for t in trainings]
    for index, limit in executor.map(window_limit, prepared, range(len(prepared))):
        if isinstance(limit, int):
            dataset = trainings[index].dataset
            limits[dataset] = min(limit, limits.get(dataset, limit))
    return limits


def _inputs(
    trainings: Sequence[Training],
    splits: Splits,
    executor: Executor,
    most_windows: Mapping[int, int],
) -> Inputs:
    needed = {(t.dataset, t.config.data): splits.of(t.dataset, t.config) for t in trainings}
    keys, prepared, fitted = list(needed), list(needed.values()), {}
    for index, baselines in executor.map(fit_baselines, prepared, range(len(keys))):
        if isinstance(baselines, TaskFailure):
            raise ModelError(f"The baselines could not be fitted: {baselines.error}")
        fitted[keys[index]] = prepared[index], baselines
    files = read_named_files(one.config for one in trainings)
    return Inputs(fitted, [fingerprint(one) for one in splits.datasets], files, most_windows)
