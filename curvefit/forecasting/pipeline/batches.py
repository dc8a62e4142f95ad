"""All of a dataset's series, a part at a time, on any executor. One bad series stops no other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.series import Dataset
from curvefit.errors import ConfigError, ModelError
from curvefit.forecasting.outlook import Backtest, Outlook
from curvefit.forecasting.pipeline.part import Learned, forecast_part
from curvefit.forecasting.pipeline.plan import Plan
from curvefit.forecasting.pipeline.stored import part_folder, save_part
from curvefit.forecasting.preparation import some_series
from curvefit.forecasting.shipping import read_named_files, with_copies
from curvefit.forecasting.storage import files_in, keep_files
from curvefit.forecasting.totals.reconciliation import reconcile
from curvefit.models.distribution import LEVELS, Distribution
from curvefit.parallel import Executor, TaskFailure
from curvefit.parallel.tasks import failure
from curvefit.progress import Monitor, NoteKeeper
from curvefit.runs.folder import Run
from curvefit.text import counted

# A part's size never depends on the workers, so neither does the forecast. A large part shares
# out the fixed cost of fitting, which is nothing beside a pretrained model's cost for each series.
PART_SERIES, PRETRAINED_PART_SERIES, PART_ROWS = 2000, 500, 1_000_000
# After so many series of one part have failed, the fault is not theirs, and the search ends.
MOST_FAILURES = 20
MOST_NOTES_SHOWN = 8


@dataclass(frozen=True)
class Part:
    """`series` index the whole dataset. `earlier` is what an update keeps for them."""

    series: Ints
    dataset: Dataset
    earlier: Learned | None = None

    def halves(self) -> list["Part"]:
        """Each is backtested afresh."""
        places = np.array_split(np.arange(len(self.series)), 2)
        return [Part(self.series[one], some_series(self.dataset, one)) for one in places]


@dataclass(frozen=True)
class Outcome:
    """What comes back of a part: its `outlook` and its `files`, or the `error` that it ended in."""

    series: Ints
    outlook: Outlook | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    choice: str | None = None
    unlike: Ints | int = 0
    error: str = ""


@dataclass(frozen=True)
class Gathered:
    """`firsts` are the first series of each part that was stored, and `failures` are by id.

    `unlike` has, for each series, the last rows that are unlike the rest.
    """

    outlook: Outlook
    firsts: Ints
    failures: dict[str, str]
    notes: list[str]
    warnings: list[str]
    choice: str | None
    unlike: Ints


def split_into_parts(dataset: Dataset, series: Ints, plan: Plan) -> list[Part]:
    """Of about equal size."""
    rows = sum(len(dataset.series[index]) for index in series)
    most = PRETRAINED_PART_SERIES if plan.config.model.pretrained else PART_SERIES
    count = min(max(-(-len(series) // most), -(-rows // PART_ROWS)), len(series))
    places = np.array_split(series, count) if count else []
    return [Part(one, some_series(dataset, one)) for one in places]


def forecast_parts(
    dataset: Dataset,
    parts: Sequence[Part],
    plan: Plan,
    executor: Executor | None,
    monitor: Monitor,
    run: Run | None = None,
) -> Gathered:
    """Each part's files go into `run` as it ends. With no executor, the work is done here."""
    if len(dataset.series) > PRETRAINED_PART_SERIES and plan.config.model.pretrained:
        monitor.note(
            f"The pretrained model is slow for {len(dataset.series):,} series. --no-pretrained is "
            "many times quicker, and --jobs shares the work among the cores."
        )
    outcomes, done = [], 0
    for outcome in _outcomes(parts, plan, executor, monitor):
        if run and outcome.outlook:
            keep_files(run, part_folder(outcome.series[0]), outcome.files)
        outcomes.append(replace(outcome, files={}))
        if len(parts) > 1:
            monitor.advance("Series", done := done + len(outcome.series), len(dataset.series))
    outcomes.sort(key=lambda one: one.series[0])
    good = [one for one in outcomes if one.outlook]
    if not good:
        subject = "No series could be forecast. The first" if dataset.id_name else "No forecast"
        raise ModelError(f"{subject}: {outcomes[0].error}")

    notes = list(dict.fromkeys(note for one in good for note in one.notes))
    for note in notes[:MOST_NOTES_SHOWN]:
        monitor.note(note)
    if more := notes[MOST_NOTES_SHOWN:]:
        monitor.note(f"{len(more):,} more notes are in --json and in 'curvefit report'.")
    outlooks = [one.outlook or _blank(len(one.series), plan.horizon) for one in outcomes]
    outlook = Outlook.joined(outlooks, np.concatenate([one.series for one in outcomes]))
    unlike = np.zeros(len(dataset.series), dtype=int)
    for one in good:
        unlike[one.series] = one.unlike
    return Gathered(
        outlook=reconcile(dataset, outlook) if plan.config.data.totals else outlook,
        firsts=np.array([one.series[0] for one in good]),
        failures={dataset.series[i].id: o.error for o in outcomes if o.error for i in o.series},
        notes=notes,
        warnings=list(dict.fromkeys(warning for one in good for warning in one.warnings)),
        choice=_choice(good),
        unlike=unlike,
    )


def forecast_apart(
    plan: Plan, part: Part, watcher: Monitor | None = None
) -> list[Outcome] | ConfigError:
    """A part that fails is halved, until the series at fault stand alone."""
    outcomes: list[Outcome] = []
    waiting, failures = [part], 0
    while waiting:
        one = waiting.pop()
        try:
            outcomes.append(_forecast(plan, one, NoteKeeper(watcher or Monitor())))
        except ConfigError as error:
            return error
        except Exception as error:  # Whatever one series provokes must not stop the others.
            if len(one.series) > 1 and failures < MOST_FAILURES:
                waiting += one.halves()
            else:
                failures += 1
                outcomes.append(Outcome(one.series, error=failure(error).error))
    return outcomes


def _outcomes(
    parts: Sequence[Part], plan: Plan, executor: Executor | None, monitor: Monitor
) -> Iterator[Outcome]:
    # The first part shows its own progress, since it may wait for a download.
    here = (forecast_apart(plan, one, None if at else monitor) for at, one in enumerate(parts))
    results: Iterable[tuple[int, list[Outcome] | ConfigError | TaskFailure]] = enumerate(here)
    if executor:
        results = executor.map(_on_worker, (plan, read_named_files([plan.config])), parts)
    for index, result in results:
        if isinstance(result, ConfigError):
            raise result
        if isinstance(result, TaskFailure):
            result = [Outcome(parts[index].series, error=result.error)]
        yield from result


def _on_worker(shared: tuple[Plan, dict[str, bytes]], part: Part) -> list[Outcome] | ConfigError:
    plan, files = shared
    with TemporaryDirectory(prefix="curvefit-") as scratch:
        config = with_copies(plan.config, files, Path(scratch))
        return forecast_apart(replace(plan, config=config), part)


def _forecast(plan: Plan, part: Part, monitor: NoteKeeper) -> Outcome:
    made = forecast_part(part.dataset, plan, monitor, part.earlier)
    with TemporaryDirectory(prefix="curvefit-") as scratch:
        save_part(Path(scratch), part.series, made)
        files = files_in(Path(scratch))
    said = monitor.notes, made.warnings, made.learned.choice
    return Outcome(part.series, made.outlook, files, *said, made.unlike)


def _choice(outcomes: Sequence[Outcome]) -> str | None:
    """Each part makes its own. That of the first stands for them."""
    first = outcomes[0]
    if not first.choice or all(one.choice == first.choice for one in outcomes):
        return first.choice
    whose = f"For a part of {counted(len(first.series), 'series')}"
    return f"{whose}, {first.choice[0].lower()}{first.choice[1:]}"


def _blank(series: int, horizon: int) -> Outlook:
    quantiles = np.full((series, horizon, len(LEVELS)), np.nan)
    return Outlook(Distribution(quantiles[..., 0], quantiles), Backtest.empty(horizon))
