"""From data and a config to a task. Every choice is made from the training rows alone."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.features.calendar import calendar_helps, with_calendar
from curvefit.data.features.seasons import choose_window, find_seasons
from curvefit.data.generators import GENERATORS
from curvefit.data.series import Dataset
from curvefit.data.splits import Split, split_rows
from curvefit.data.task import Task
from curvefit.data.windows import Panel, Windows
from curvefit.errors import ConfigError
from curvefit.models.registry import ignored_settings, model_spec
from curvefit.runs.datasets import SERIES
from curvefit.settings.merge import FILE_KEYS, GENERATOR_KEYS, changed
from curvefit.settings.schema import Config, ModelConfig, Section
from curvefit.text import counted, listed

# One horizon of every series is held, drawn and written at once.
MAX_FORECAST_VALUES = 20_000_000
NAMED_IN_A_NOTE = 10


@dataclass(frozen=True)
class Prepared:
    """`config` has its choices filled in. `panel` holds every row, with the calendar's inputs."""

    config: Config
    dataset: Dataset
    panel: Panel
    split: Split
    task: Task
    notes: tuple[str, ...]

    def test_windows(self) -> Windows:
        return self.panel.windows(self.split.validation_end, self.split.test_end, self.task.horizon)

    def whole_task(self) -> Task:
        """Every row as a training row, for the refit."""
        return replace(self.task, panel=self.panel, train_rows=self.panel.lengths)


def prepare(dataset: Dataset, config: Config) -> Prepared:
    config = changed(config, data={"window": config.data.window or _declared_window(config.model)})
    data = config.data
    for name in (config.model.name, *config.model.members):
        model_spec(name)
    require_room(len(dataset.series), data.horizon, "--horizon")
    split = split_rows(dataset, data)
    training = _head(dataset, split.train_end)

    found = find_seasons(training.series, dataset.step)
    season = data.season or (found[0] if found else 1)
    seasons = (season, *(other for other in found if other != season)) if season > 1 else ()
    window = data.window or choose_window(split.train_end, data.horizon, seasons)
    calendar = calendar_helps(training) if data.calendar is None else data.calendar
    refit = config.training.refit
    refit = model_spec(config.model.name).refits if refit is None else refit
    resolved = changed(
        config,
        data={"window": int(window), "season": int(season), "calendar": bool(calendar)},
        training={"refit": refit},
    )

    inputs = with_inputs(dataset, resolved)
    task = Task(
        panel=Panel(_head(inputs, split.validation_end).series),
        train_rows=split.train_end,
        window=int(window),
        horizon=data.horizon,
        seasons=seasons,
        known=len(inputs.known_names),
        many=dataset.id_name is not None,
    )
    notes = (
        *dataset.notes,
        *_idle_settings(config),
        *ignored_settings(config),
        *_choices(config, resolved),
        *_rows_left_out(dataset, split, task, config),
    )
    return Prepared(resolved, dataset, Panel(inputs.series), split, task, notes)


def with_inputs(dataset: Dataset, config: Config) -> Dataset:
    """The data as models see it. Calendar inputs follow from x, so runs do not store them."""
    if not config.data.calendar:
        return dataset
    if dataset.step.frequency is None:
        raise ConfigError(
            f"Calendar inputs need dates, but {dataset.x_name} holds numbers. "
            "Choose a column of dates with --x, or pass --no-calendar."
        )
    return with_calendar(dataset)


def require_room(series: int, steps: int, flag: str) -> None:
    if series * steps > MAX_FORECAST_VALUES:
        raise ConfigError(
            f"{flag} {steps} for {series:,} series passes the limit of {MAX_FORECAST_VALUES:,} "
            f"forecast values. Lower {flag}."
        )


def named(dataset: Dataset, chosen: np.ndarray) -> str:
    """The ids where the mask `chosen` holds, for a note."""
    ids = [dataset.series[index].id for index in np.flatnonzero(chosen)]
    more = [f"{len(ids) - NAMED_IN_A_NOTE} more"] if len(ids) > NAMED_IN_A_NOTE else []
    return listed(ids[:NAMED_IN_A_NOTE] + more)


def _declared_window(model: ModelConfig) -> int | None:
    """The `input_length` of a custom stack's first layer, where it is one length."""
    first = model.layers[0] if model.name == "custom" and model.layers else None
    arguments = next(iter(first.values()), None) if isinstance(first, dict) else None
    length = (arguments or {}).get("input_length")
    return length if isinstance(length, int) and length > 0 else None


def _head(dataset: Dataset, rows: np.ndarray) -> Dataset:
    heads = (one.head(count) for one, count in zip(dataset.series, rows, strict=True))
    return replace(dataset, series=tuple(heads))


def _choices(given: Config, resolved: Config) -> list[str]:
    data, chosen = resolved.data, []
    if given.data.window is None:
        chosen.append(f"window {data.window}")
    if given.data.season is None:
        chosen.append("no season" if data.season == 1 else f"season {data.season}")
    if given.data.calendar is None and data.calendar:
        chosen.append("calendar inputs")
    return [f"Chose {listed(chosen)} from the training rows."] if chosen else []


def _idle_settings(config: Config) -> list[str]:
    """Settings that were given and can have no effect."""
    idle: list[tuple[str, Section, set[str]]] = []
    if config.data.source in GENERATORS:
        idle.append(("a generated curve", config.data, FILE_KEYS))
    elif config.data.source != SERIES:
        idle.append(("a file", config.data, GENERATOR_KEYS))
    return [
        f"No effect on {subject}: {listed(list(given))}."
        for subject, section, keys in idle
        if (given := section.model_dump(include=keys, exclude_defaults=True))
    ]


def _rows_left_out(dataset: Dataset, split: Split, task: Task, config: Config) -> list[str]:
    notes = []
    if (short := split.train_end < task.window).any():
        notes.append(
            f"Shorter than the window of {task.window}, so padded and forecast with what the other "
            f"series teach: {named(dataset, short)}."
        )
    if (unscored := split.test_end - split.validation_end < task.horizon).any():
        subject = named(dataset, unscored) if task.many else dataset.name
        notes.append(
            f"Forecast but not scored: {subject}. To score, --window and --split must leave "
            f"{counted(task.horizon, 'test row')} after the training rows."
        )
    lengths = np.array([len(one) for one in dataset.series])
    if (unused := int((lengths - split.test_end).max())) and config.data.fold is None:
        notes.append(
            f"--split gives row counts, which leave the last {counted(unused, 'row')} unscored. "
            "For shares of all rows, write fractions such as 0.7,0.1,0.2."
        )
    return notes
