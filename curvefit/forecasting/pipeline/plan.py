"""The choices that all of a forecast's series share: the horizon, the seasons and the inputs."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.features.seasons import choose_window
from curvefit.data.ingest.future import known_ahead, planned_steps
from curvefit.data.series import Dataset
from curvefit.data.steps import DAY, Step
from curvefit.errors import ConfigError, DataError, ModelError
from curvefit.forecasting.chain import adjusted_sample
from curvefit.forecasting.preparation import (
    choose_calendar,
    choose_seasons,
    idle_settings,
    require_room,
)
from curvefit.models import auto
from curvefit.models.registry import fetch_weights
from curvefit.models.search import WITHOUT_PRETRAINED
from curvefit.progress import Monitor
from curvefit.settings.merge import changed
from curvefit.settings.schema import Config
from curvefit.text import counted, listed

FEWEST_ROWS = 3
# By the months in a step: a year of months, two years of quarters, five years.
HORIZON_BY_MONTHS = {1: 12, 2: 6, 3: 8, 4: 6, 6: 4}
YEARS, WEEKS, DAYS, HOURS, UNDATED = 5, 13, 28, 48, 10
LONGEST_DEFAULT = 288
# In seconds. Finer rows are an instrument's, whose cycles are their own and not the day's.
FINEST_CALENDAR = 60
# A horizon may pass the length of the history only up to this many steps.
FAR_HORIZON = 1000
# Every member holds 21 quantiles for each step and origin.
LONGEST_HORIZON = 10_000
# What divides a training's rows, which a backtest on rolling origins has no use for.
TRAINING_KEYS = {"data": {"split", "fold"}, "training": {"refit"}}


@dataclass(frozen=True)
class Plan:
    """`config` has its choices filled in."""

    config: Config
    seasons: tuple[int, ...]
    notes: tuple[str, ...]

    @property
    def horizon(self) -> int:
        return self.config.data.horizon

    @property
    def season(self) -> int:
        return self.seasons[0] if self.seasons else 1


def plan_forecast(
    dataset: Dataset, config: Config, flag: str = "--horizon", monitor: Monitor | None = None
) -> Plan:
    """What can be refused is refused here, before any fit. `flag` has set the horizon."""
    lengths = np.array([len(one) for one in dataset.series])
    notes = [*dataset.notes, *idle_settings(config, chained=True), *_training_settings(config)]
    seasons = choose_seasons(adjusted_sample(dataset, config), config.data)
    horizon = config.data.horizon
    if "horizon" not in config.data.model_fields_set:
        horizon, reason = default_horizon(dataset, seasons)
        notes.append(f"Chose a horizon of {dataset_steps(dataset, horizon)}{reason}.")
    _require_history(dataset, int(lengths.max()), horizon, flag)
    require_room(len(dataset.series), horizon, flag)
    if dataset.known_names:
        known_ahead(dataset, horizon, flag)
    resolved = changed(
        config,
        data={
            "horizon": horizon,
            "season": seasons[0] if seasons else 1,
            "window": config.data.window or int(choose_window(lengths * 2 // 3, horizon, seasons)),
            "calendar": choose_calendar(dataset, config.data),
        },
        model={"pretrained": config.model.pretrained is not False},
    )
    blends = config.model.name == auto.SPEC.name and not config.model.members
    if blends and not resolved.model.pretrained:
        notes.append(WITHOUT_PRETRAINED)
    try:
        # Here, so that a download is announced before it starts, and workers do not race for it.
        fetch_weights(resolved.model, monitor or Monitor())
    except ModelError as error:
        if not blends:
            raise
        notes.append(f"{WITHOUT_PRETRAINED} {error}")
        resolved = changed(resolved, model={"pretrained": False})
    return Plan(resolved, seasons, tuple(notes))


def default_horizon(dataset: Dataset, seasons: tuple[int, ...]) -> tuple[int, str]:
    """With the end of a sentence that says why."""
    planned = planned_steps(dataset)
    if dataset.known_names and planned:
        return planned, ", as far as the known inputs go"
    usual = min(_usual_horizon(dataset.step, seasons), LONGEST_DEFAULT)
    supported = max(int(np.median([len(one) for one in dataset.series])) // 3, 1)
    reason = ", a third of the history" if supported < usual else ""
    return min(usual, supported), f"{reason}; --horizon changes it"


def dataset_steps(dataset: Dataset, count: int) -> str:
    """'12 months', or '12 steps of 15 minutes'."""
    step = replace(dataset.step, schedule=())
    size, _, unit = str(step).partition(" ")
    if size == "1" and unit and "," not in unit:
        return counted(count, f"open {unit}" if dataset.step.schedule else unit)
    return counted(count, "step") + (f" of {step}" if unit else "")


def _usual_horizon(step: Step, seasons: tuple[int, ...]) -> int:
    if step.frequency is None or step.span < FINEST_CALENDAR:
        return max(seasons[0], UNDATED) if seasons else UNDATED
    if step.months:
        return HORIZON_BY_MONTHS.get(step.months, YEARS)
    if step.span > DAY:
        return WEEKS
    # Rows in a day or, of daily rows, in a week: both follow the hours and days that are open.
    cycle = round(next(iter(step.calendar_seasons()), 1))
    if step.span == DAY:
        return cycle * DAYS // 7
    return min(2 * cycle, max(cycle, HOURS))


def _require_history(dataset: Dataset, rows: int, horizon: int, flag: str) -> None:
    subject = f"The longest series of {dataset.name}" if dataset.id_name else dataset.name
    if rows < FEWEST_ROWS:
        raise DataError(
            f"{subject} has {counted(rows, 'row')}, and a forecast needs at least {FEWEST_ROWS}. "
            "Give a longer history."
        )
    if horizon > max(rows, FAR_HORIZON):
        raise ConfigError(
            f"{flag} {horizon} reaches further than the history, and nothing could be said of "
            f"it. {subject} has {counted(rows, 'row')}: try {flag} {max(rows // 3, 1)}."
        )
    if horizon > LONGEST_HORIZON:
        raise ConfigError(
            f"{flag} {horizon} passes the limit of {LONGEST_HORIZON:,} steps. Lower it, or take "
            "longer steps with --resample."
        )


def _training_settings(config: Config) -> list[str]:
    given = config.model_dump(include=TRAINING_KEYS, exclude_defaults=True)  # type: ignore[arg-type]
    keys = [key for section in given.values() for key in section]
    return [f"No effect on a forecast, only on train: {listed(keys)}."] if keys else []
