"""Evenly stepped series: what every forecaster learns from."""

from dataclasses import dataclass, field, replace

from curvefit.data.arrays import Axis, Bools, Floats
from curvefit.data.steps import Step

ID_SEPARATOR = "/"


@dataclass(frozen=True)
class Series:
    """One curve. `x`, `y` and `observed` are `(rows,)`, and `features` is `(rows, inputs)`.

    `y` and `features` are finite: a gap is filled from the past, and `observed` is False there.
    `future` holds the known inputs of the steps after the last row, as far as they were given:
    `(steps, known inputs)`, with NaN for a value that was not. `drivers`, `(rows, drivers)`, are
    known inputs whose estimated effects have been taken out of `y`. They may explain what is left.
    """

    id: str
    x: Axis
    y: Floats
    observed: Bools
    features: Floats
    future: Floats | None = None
    drivers: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    def head(self, rows: int) -> "Series":
        return replace(
            self,
            x=self.x[:rows],
            y=self.y[:rows],
            observed=self.observed[:rows],
            features=self.features[:rows],
            future=self.future if rows >= len(self) else None,
            drivers=None if self.drivers is None else self.drivers[:rows],
        )


@dataclass(frozen=True)
class Dataset:
    """Series of one step. Their features are `feature_names`, then `known_names`.

    `id_name` is None for a lone curve, whose id is its y column's name. Where several columns
    make the ids, they are `id_names`, and an id joins their cells as "north/3". `id_parts` has
    the cells of those ids that splitting would get wrong.

    `categories` lists the levels of each input column of text. The first is the reference, and
    each other one is an input of 0 and 1 named "column=level". `dtypes` gives pandas's name for
    the type that the x and id columns came in, where it is known. `left_out` says, by id, why a
    series could not be read. `stopped` counts, by id, the zeros that continue a series which
    ended before the others that it is totalled with.
    """

    series: tuple[Series, ...]
    step: Step
    name: str
    x_name: str
    y_name: str
    id_name: str | None = None
    feature_names: tuple[str, ...] = ()
    known_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    id_names: tuple[str, ...] = ()
    id_parts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    dtypes: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    stopped: dict[str, int] = field(default_factory=dict)

    @property
    def id_columns(self) -> tuple[str, ...]:
        """The columns that name a series: none, one or several."""
        return self.id_names or ((self.id_name,) if self.id_name else ())

    def parts(self, id: str) -> tuple[str, ...]:
        """The cell of each of the `id_columns`. A total's "north/*" splits like any id."""
        if not self.id_names:
            return (id,)
        return self.id_parts.get(id) or tuple(id.split(ID_SEPARATOR, len(self.id_names) - 1))

    def column_of(self, input_name: str) -> str:
        """The user's column that an input was read from: "weather" for "weather=rain"."""
        columns = (one for one in self.categories if input_name.startswith(f"{one}="))
        return next(columns, input_name)
