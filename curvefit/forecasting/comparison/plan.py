"""The trainings that a comparison is made of: datasets × models × swept values × folds × seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from curvefit.data.ingest.opening import with_source
from curvefit.data.series import Dataset
from curvefit.errors import ConfigError
from curvefit.forecasting.new_data import open_series, totalled
from curvefit.forecasting.preparation import Prepared, prepare, with_declared_window, with_model
from curvefit.forecasting.request import Request
from curvefit.runs.catalogue import slug
from curvefit.settings.config_file import parse_yaml
from curvefit.settings.merge import changed, config_key
from curvefit.settings.schema import Config, DataConfig

# Together they show the collapse: a model can be perfect on the first and blind on the second.
DEFAULT_CURVES = ("sine", "varying-peak")
MAX_TRAININGS = 10_000
# Data keys that cut or describe the same rows, so that one reading serves all their values.
SAME_ROWS = {"window", "horizon", "season", "split", "fold", "calendar"}


@dataclass(frozen=True)
class Choices:
    """What the user asked to compare. `sweep` is a config key and the values to try."""

    models: Sequence[str]
    seeds: int = 1
    folds: int = 1
    sweep: tuple[str, Sequence[Any]] | None = None


@dataclass(frozen=True)
class Training:
    """`folder` lies inside the comparison's, and `dataset` is an index into the plan's."""

    folder: str
    dataset: int
    label: str
    value: bool | int | float | str | None
    config: Config


@dataclass(frozen=True)
class ComparisonPlan:
    datasets: int
    seeds: int
    folds: int
    sweep: str | None
    trainings: tuple[Training, ...]

    @property
    def same_targets(self) -> bool:
        """Whether all models on a dataset forecast the same values, so that errors compare."""
        section, _, key = (self.sweep or "").partition(".")
        return section != "data" or key in ("window", "calendar", "feature", "known")

    def with_events(self, file: str, days: object) -> "ComparisonPlan":
        """With the `days` that the events' `file` held, which may have changed or gone since."""
        trainings = (
            replace(one, config=changed(one.config, data={"events": days}))
            if one.config.data.events == file
            else one
            for one in self.trainings
        )
        return replace(self, trainings=tuple(trainings))


class Splits:
    """A plan's datasets, each prepared once for each way in which the trainings divide it."""

    def __init__(self, datasets: Sequence[Dataset] = ()) -> None:
        self.datasets = list(datasets)
        self._prepared: dict[tuple[int, DataConfig], Prepared] = {}

    def of(self, dataset: int, config: Config) -> Prepared:
        """Its config has the data's choices filled in. The rest of that is not `config`'s."""
        key = (dataset, with_declared_window(config).data)
        if key not in self._prepared:
            prepared = replace(prepare(self.datasets[dataset], config), chosen=())
            self._prepared[key] = self._prepared.setdefault(
                (dataset, prepared.config.data), prepared
            )
        return self._prepared[key]


def parse_sweep(text: str) -> tuple[str, list[Any]]:
    """`model.levels=1,2,4` as the key and its values."""
    key, _, values = text.partition("=")
    if not values:
        raise ConfigError(f"--sweep {text} has no values. Write it as model.levels=1,2,4.")
    return key.strip(), [parse_yaml(value, "--sweep")[0] for value in values.split(",")]


def make_plan(choices: Choices, request: Request) -> tuple[ComparisonPlan, Splits]:
    """Every config is checked against its data here, before any training starts."""
    sources = [request.data]
    if request.data is None and request.resolved().data.source is None:
        sources = list(DEFAULT_CURVES)
    key, values = choices.sweep or (None, [None])
    sweep = key and ".".join(config_key(key))
    if sweep in ("data.source", "model.name"):
        raise ConfigError(
            f"{sweep} cannot be swept. List the models, and compare each dataset apart."
        )
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not all(isinstance(value, str | int | float | None) for value in values):
        raise ConfigError(f"A sweep of {sweep} takes plain values, as in model.levels=1,2,4.")
    models, values = list(dict.fromkeys(choices.models)), list(dict.fromkeys(values))
    _check_size(len(sources) * len(models) * len(values), choices)

    splits, readings = Splits(), dict[tuple[int, str], int]()
    trainings: list[Training] = []
    for (number, source), model, value in product(enumerate(sources), models, values):
        swept = {sweep: value} if sweep else {}
        config = request.resolved({"model.name": model} | swept)
        reading = (number, config.data.model_dump_json(exclude=SAME_ROWS))
        if (index := readings.setdefault(reading, len(readings))) == len(splits.datasets):
            opened = open_series(source, config.data, request.future)
            splits.datasets.append(totalled(opened, config.data))
        dataset = splits.datasets[index]
        # No forecast past the end is reported, so a refit is made only when asked for.
        config = changed(
            with_source(config, source), training={"refit": bool(config.training.refit)}
        )
        label = f"{model} {sweep.partition('.')[2]}={value}" if sweep else model
        for fold in range(1, choices.folds + 1):
            folded = changed(config, data={"fold": (fold, choices.folds)})
            data = splits.of(index, folded if choices.folds > 1 else config).config.data
            resolved = with_model(config.model_copy(update={"data": data}))
            for seed in range(config.training.seed, config.training.seed + choices.seeds):
                name = f"{len(trainings) + 1:03}-{slug(dataset.name)}-{slug(label)}"
                seeded = changed(resolved, training={"seed": seed % 2**31})
                trainings.append(Training(f"trainings/{name}", index, label, value, seeded))
    plan = ComparisonPlan(len(readings), choices.seeds, choices.folds, sweep, tuple(trainings))
    return plan, splits


def _check_size(variants: int, choices: Choices) -> None:
    if min(variants, choices.seeds, choices.folds) < 1:
        raise ConfigError(
            "There is nothing to compare. Name models, as in 'curvefit compare embedding lstm', "
            "with at least one seed, fold and swept value."
        )
    if (count := variants * choices.seeds * choices.folds) > MAX_TRAININGS:
        raise ConfigError(
            f"That is {count:,} trainings, past the limit of {MAX_TRAININGS:,}. "
            "Lower --seeds or --folds."
        )
