"""From data and a config to a task. Every choice is made from the training rows alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Bools, Ints
from curvefit.data.features.calendar import calendar_helps, with_calendar
from curvefit.data.features.seasons import choose_window, find_seasons
from curvefit.data.generators import GENERATORS
from curvefit.data.memory import memory_limit
from curvefit.data.series import Dataset
from curvefit.data.splits import Split, split_rows
from curvefit.data.storage import SERIES
from curvefit.data.task import Task
from curvefit.data.windows import Panel, Windows
from curvefit.errors import ConfigError
from curvefit.models.linear import MOST_LAGS
from curvefit.models.registry import ignored_settings, model_spec
from curvefit.settings.merge import FILE_KEYS, GENERATOR_KEYS, changed
from curvefit.settings.schema import Config, DataConfig, ModelConfig
from curvefit.text import counted, listed, some

# One horizon of every series is held, drawn and written at once.
MAX_FORECAST_VALUES = 20_000_000
# A solve holds about ten copies of the weights, and no baseline is worth more memory than this.
BYTES_A_WEIGHT, MOST_BYTES = 80, 3 * 2**30
NAMED_IN_A_NOTE = 10


@dataclass(frozen=True)
class Prepared:
    """`config` has its choices filled in, and `chosen` words those that the user left open."""

    config: Config
    dataset: Dataset
    split: Split
    seasons: tuple[int, ...]
    chosen: tuple[str, ...] = ()

    @cached_property
    def inputs(self) -> Dataset:
        return with_inputs(self.dataset, self.config)

    @cached_property
    def panel(self) -> Panel:
        """Every row, with the calendar's inputs."""
        return Panel(self.inputs.series)

    @cached_property
    def task(self) -> Task:
        known = len(self.inputs.known_names)
        return Task(
            panel=Panel(first_rows(self.inputs, self.split.validation_end).series),
            train_rows=self.split.train_end,
            window=self.config.data.window or 1,
            horizon=self.config.data.horizon,
            seasons=self.seasons,
            known=known,
            many=self.dataset.id_name is not None,
            calendar=known - len(self.dataset.known_names),
        )

    @property
    def notes(self) -> list[str]:
        chose = [f"Chose {listed(self.chosen)} from the training rows."] if self.chosen else []
        return [*self.dataset.notes, *idle_settings(self.config), *chose, *_rows_left_out(self)]

    def test_windows(self) -> Windows:
        return self.panel.windows(self.split.validation_end, self.split.test_end, self.task.horizon)

    def whole_task(self) -> Task:
        """Every row as a training row, for the refit."""
        return replace(self.task, panel=self.panel, train_rows=self.panel.lengths)


def prepare(dataset: Dataset, config: Config) -> Prepared:
    config = with_model(with_declared_window(config))
    data = config.data
    require_room(len(dataset.series), data.horizon, "--horizon")
    split = split_rows(dataset, data)
    training = first_rows(dataset, split.train_end)
    seasons = choose_seasons(training, data)
    choices = {
        "window": data.window or int(choose_window(split.train_end, data.horizon, seasons)),
        "season": seasons[0] if seasons else 1,
        "calendar": choose_calendar(training, data),
    }
    _require_memory(choices["window"], data.horizon)
    resolved = changed(config, data=choices)
    chosen = _chosen(data, resolved.data)
    # A stored config names the window, and must divide the rows as this one does.
    if not data.window and np.any(split_rows(dataset, resolved.data).train_end != split.train_end):
        return replace(prepare(dataset, resolved), chosen=chosen)
    return Prepared(resolved, dataset, split, seasons, chosen)


def choose_seasons(dataset: Dataset, config: DataConfig) -> tuple[int, ...]:
    """The one that was given comes first."""
    found = tuple(map(int, find_seasons(dataset.series, dataset.step)))
    season = config.season or (found[0] if found else 1)
    return (season, *(other for other in found if other != season)) if season > 1 else ()


def choose_calendar(dataset: Dataset, config: DataConfig) -> bool:
    if config.calendar and dataset.step.frequency is None:
        raise ConfigError(
            f"Calendar inputs need dates, but {dataset.x_name} holds numbers. "
            "Choose a column of dates with --x, or pass --no-calendar."
        )
    return calendar_helps(dataset) if config.calendar is None else config.calendar


def with_model(config: Config) -> Config:
    """With its models' names checked, and the model's own default for the refit."""
    spec, *_ = map(model_spec, (config.model.name, *config.model.members))
    refit = config.training.refit
    return changed(config, training={"refit": spec.refits if refit is None else refit})


def with_declared_window(config: Config) -> Config:
    """A custom stack's `input_length` stands for a window that is not given."""
    return changed(config, data={"window": config.data.window or _declared_window(config.model)})


def with_inputs(dataset: Dataset, config: Config) -> Dataset:
    """The data as models see it. Calendar inputs follow from x, so runs do not store them."""
    return with_calendar(dataset) if config.data.calendar else dataset


def without_known(dataset: Dataset) -> Dataset:
    if not dataset.known_names:
        return dataset
    kept = len(dataset.feature_names)
    series = (replace(one, features=one.features[:, :kept], future=None) for one in dataset.series)
    return replace(dataset, series=tuple(series), known_names=())


def first_rows(dataset: Dataset, rows: Ints) -> Dataset:
    heads = (one.head(count) for one, count in zip(dataset.series, rows, strict=True))
    return replace(dataset, series=tuple(heads))


def some_series(dataset: Dataset, which: Ints) -> Dataset:
    return replace(dataset, series=tuple(dataset.series[index] for index in which))


def require_room(series: int, steps: int, flag: str) -> None:
    if series * steps > MAX_FORECAST_VALUES:
        raise ConfigError(
            f"{flag} {steps} for {series:,} series passes the limit of {MAX_FORECAST_VALUES:,} "
            f"forecast values. Lower {flag}."
        )


def named(dataset: Dataset, chosen: Bools, most: int = NAMED_IN_A_NOTE) -> str:
    """The ids where the mask `chosen` holds, for a note."""
    return some([dataset.series[index].id for index in np.flatnonzero(chosen)], most)


def idle_settings(config: Config, chained: bool = False) -> list[str]:
    """Notes on the settings that were given and can have no effect.

    Where the model is `chained`, the stages around it take the known inputs, whatever it reads.
    """
    generated = config.data.source in GENERATORS
    keys = FILE_KEYS if generated else GENERATOR_KEYS if config.data.source != SERIES else set()
    given = list(config.data.model_dump(include=keys, exclude_defaults=True))
    subject = "a generated curve" if generated else "a file"
    ignored = ignored_settings(changed(config, data={"known": ()}) if chained else config)
    return [f"No effect on {subject}: {listed(given)}."] * bool(given) + ignored


def _require_memory(window: int, horizon: int) -> None:
    """Every training has the linear baseline beside it, with a weight for each input and step."""
    needed = BYTES_A_WEIGHT * min(window, MOST_LAGS) * horizon
    if needed > min(MOST_BYTES, memory_limit() // 2):
        raise ConfigError(
            f"--horizon {horizon} would take about {needed / 2**30:.1f} GB, with a window of "
            f"{window:,}. Train a shorter --horizon and go further with "
            "'curvefit predict --steps', or take longer steps with --resample."
        )


def _declared_window(model: ModelConfig) -> int | None:
    """The `input_length` of the first layer, where the model reads layers and it is one length."""
    layers = model.layers if "layers" in model_spec(model.name).settings else ()
    first = layers[0] if layers else None
    arguments = next(iter(first.values()), None) if isinstance(first, dict) else None
    length = (arguments or {}).get("input_length")
    return length if isinstance(length, int) and length > 0 else None


def _chosen(given: DataConfig, data: DataConfig) -> tuple[str, ...]:
    chosen = []
    if given.window is None:
        chosen.append(f"window {data.window}")
    if given.season is None:
        chosen.append("no season" if data.season == 1 else f"season {data.season}")
    if given.calendar is None and data.calendar:
        chosen.append("calendar inputs")
    return tuple(chosen)


def _rows_left_out(prepared: Prepared) -> list[str]:
    dataset, split, task, notes = prepared.dataset, prepared.split, prepared.task, []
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
    unused = int((prepared.panel.lengths - split.test_end).max())
    if unused and prepared.config.data.fold is None:
        notes.append(
            f"--split gives row counts, which leave the last {counted(unused, 'row')} unscored. "
            "For shares of all rows, write fractions such as 0.7,0.1,0.2."
        )
    return notes
