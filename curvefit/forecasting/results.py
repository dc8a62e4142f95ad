"""The results of a training, a forecast and a comparison, as `run.json` holds them."""

from dataclasses import dataclass, field

from curvefit.diagnosis.findings import Diagnosis
from curvefit.scoring.metrics import Errors


@dataclass(frozen=True)
class TrainRecord:
    """`test` is None, and `baselines` and `series` are empty, where no series could be scored."""

    model: str
    dataset: str
    window: int
    horizon: int
    season: int
    level: float
    test_windows: int
    test: Errors | None
    baselines: dict[str, Errors]
    series: dict[str, Errors]
    """By id, where there are many."""
    peak_response: float | None
    verdict: str
    diagnosis: Diagnosis
    refit: bool
    choice: str | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ForecastRecord(TrainRecord):
    """A training's keys, where the test windows are the backtest's origins.

    `test` and `baselines` leave a hierarchy's totals out, which would count each value again.
    """

    failures: dict[str, str] = field(default_factory=dict)
    """By id, why a series has no forecast."""
    flagged: dict[str, str] = field(default_factory=dict)
    """By id, which of the warnings concerns one of many series."""


@dataclass(frozen=True)
class Result:
    """One model on one dataset: the means over its seeds and folds, and its worst verdict.

    `label` is the model's name, with the swept setting where there is one. `spread` is the
    standard deviation over the trainings, and `runs` their folders inside the comparison's.
    """

    dataset: str
    model: str
    label: str
    test: Errors | None
    spread: Errors | None
    peak_response: float | None
    verdict: str
    verdicts: dict[str, int]
    cause: str
    remedy: str | None
    runs: tuple[str, ...]
    value: float | int | str | bool | None = None
    """Of the swept setting."""


@dataclass(frozen=True)
class Lead:
    """Whether the model with the lowest MAE on a dataset really beats each other one.

    `p_values` are by label, adjusted for all the comparisons; None where they cannot be told.
    """

    dataset: str
    best: str
    p_values: dict[str, float | None]
    real: bool


@dataclass(frozen=True)
class Failure:
    run: str
    error: str


@dataclass(frozen=True)
class CompareRecord:
    results: tuple[Result, ...]
    baselines: dict[str, dict[str, Errors]]
    """By dataset, then by name."""
    seeds: int
    folds: int
    sweep: str | None = None
    """The swept setting's key."""
    leads: tuple[Lead, ...] = ()
    failures: tuple[Failure, ...] = field(default_factory=tuple)
