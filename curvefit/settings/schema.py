"""The schema of a config. None means "choose from the training rows" or "the model's default"."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

EventDays = dict[str, tuple[tuple[date, date], ...]]
"""Each event's first and last days, by its name."""


def _refuse_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _split_at_commas(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _one_or_several(value: Any) -> Any:
    if isinstance(value, list | tuple) and len(value) < 2:
        return value[0] if value else None
    return value


def _as_ends(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.count(":") != 1:
        raise ValueError("should be LOW:HIGH, such as 0:100, or 0: for no upper limit")
    return [end.strip() or None for end in value.split(":")]


def _as_numbers(value: Any) -> Any:
    return [value] if isinstance(value, int | float) else _split_at_commas(value)


Whole = Annotated[int, BeforeValidator(_refuse_truth_value)]
Number = Annotated[float, BeforeValidator(_refuse_truth_value)]
Seed = Annotated[Whole, Field(ge=0, lt=2**31)]
Column = str | int
"""A column's name, or its number from 1."""
Columns = Annotated[tuple[Column, ...], BeforeValidator(_as_list)]
Percents = Annotated[
    tuple[Annotated[Number, Field(gt=0, lt=100)], ...], BeforeValidator(_as_numbers)
]
Aggregate = Literal["sum", "mean", "last", "min", "max", "count"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Reading(Section):
    """What settles a file that can be read in more than one way. Each key is also a flag."""

    sheet: str | int | None = None
    block: Annotated[Whole, Field(ge=1)] | Literal["all"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    delimiter: str | None = None
    encoding: str | None = None
    missing: Annotated[tuple[str | float, ...], BeforeValidator(_as_list)] = ()


class DataConfig(Reading):
    source: str | None = None
    x: Column | None = None
    y: Columns = ()
    id: Annotated[Column | tuple[Column, ...] | None, BeforeValidator(_one_or_several)] = None
    feature: Columns = ()
    known: Columns = ()
    calendar: bool | None = None
    resample: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    aggregate: Aggregate | None = None

    future: str | None = None
    holidays: Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)] = ()
    """Countries or regions, such as US or DE-BY."""
    events: str | EventDays | None = None
    limits: Annotated[tuple[Number | None, Number | None] | None, BeforeValidator(_as_ends)] = None
    repair: bool | None = None
    totals: bool = False

    window: Whole | None = Field(None, ge=1, le=100_000)
    horizon: Whole = Field(1, ge=1, le=100_000)
    season: Whole | None = Field(None, ge=1, le=1_000_000)
    split: Annotated[tuple[Number, ...] | None, BeforeValidator(_split_at_commas)] = None
    fold: tuple[Whole, Whole] | None = None
    """Rolling origin k of K, as `compare --folds` sets it."""

    # These apply where the source is a generator's name.
    points: Whole = Field(2000, ge=2, le=100_000_000)
    period: Number = Field(25, ge=2)
    noise: Number = Field(0, ge=0)
    series: Whole = Field(1, ge=1, le=1_000_000)
    seed: Seed = 0

    def __hash__(self) -> int:
        """Events may be a dict, which has no hash."""
        return hash(tuple(value for key, value in self if key != "events"))

    @property
    def ids(self) -> tuple[Column, ...]:
        """The id columns, from the widest level to the narrowest."""
        if self.id is None:
            return ()
        return self.id if isinstance(self.id, tuple) else (self.id,)

    @field_validator("limits")
    @classmethod
    def _low_below_high(cls, limits: tuple[float | None, float | None] | None) -> Any:
        low, high = limits or (None, None)
        if low is not None and high is not None and low >= high:
            raise ValueError("should have its lower limit first, such as 0:100")
        return None if low is None and high is None else limits

    @field_validator("split")
    @classmethod
    def _three_parts(cls, split: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if split is None:
            return None
        adds_up = abs(sum(split) - 1) < 1e-6 or all(part.is_integer() for part in split)
        if len(split) == 3 and split[0] > 0 and min(split) >= 0 and adds_up:
            return split
        raise ValueError(
            "should be three parts (train, validation, test): fractions that add up to 1, "
            "such as 0.7,0.1,0.2, or row counts, such as 800,100,100"
        )

    @field_validator("fold")
    @classmethod
    def _one_of_the_folds(cls, fold: tuple[int, int] | None) -> tuple[int, int] | None:
        if fold and not 1 <= fold[0] <= fold[1]:
            raise ValueError("should be a fold's number and the count of folds, such as [2, 3]")
        return fold


class ModelConfig(Section):
    name: str = "auto"
    units: Whole | None = Field(None, ge=1, le=100_000)
    depth: Whole | None = Field(None, ge=1, le=32)
    levels: Whole | None = Field(None, ge=1, le=1_000_000)
    patch: Whole | None = Field(None, ge=1)
    dropout: Number = Field(0, ge=0, lt=1)
    log: bool | None = None
    anchor: Literal["none", "mean", "last", "season"] | None = None
    layers: tuple[dict[str, dict[str, Any] | None] | str, ...] = ()
    members: Annotated[tuple[str, ...], BeforeValidator(_split_at_commas)] = ()
    """The models that `auto` may try. Empty is all of them."""
    pretrained: bool | None = None
    vectors: str | None = None
    attributes: str | None = None
    fine_tune: bool = False
    unknown: Literal["zeros", "error"] = "zeros"
    repeated: Literal["error", "first"] = "error"
    """What becomes of a key that the file of vectors has twice."""


class TrainingConfig(Section):
    epochs: Whole | None = Field(None, ge=1, le=1_000_000)
    steps: Whole | None = Field(None, ge=1, le=10_000_000)
    """Batches an epoch. None is a pass over the training windows, capped for very long data."""
    batch_size: Whole | None = Field(None, ge=1, le=1_000_000)
    patience: Whole | None = Field(None, ge=0)
    learning_rate: Number | None = Field(None, gt=0)
    schedule: Literal["constant", "cosine"] | None = None
    loss: Literal["mse", "mae"] | None = None
    seed: Seed = 0
    refit: bool | None = None
    time_budget: Number | None = Field(None, gt=0)
    level: Number = Field(90, gt=1, lt=100)
    quantiles: Percents = ()

    @field_validator("quantiles")
    @classmethod
    def _not_fractions(cls, quantiles: tuple[float, ...]) -> tuple[float, ...]:
        if quantiles and max(quantiles) < 1:
            raise ValueError("should be in percent, such as 10,50,90")
        return quantiles


class Config(Section):
    data: DataConfig = DataConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
