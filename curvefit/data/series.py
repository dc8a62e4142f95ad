"""Evenly stepped series: what every forecaster learns from."""

from dataclasses import dataclass, replace

from curvefit.data.arrays import Axis, Bools, Floats
from curvefit.data.steps import Step


@dataclass(frozen=True)
class Series:
    """One curve. `x`, `y` and `observed` are `(rows,)`, and `features` is `(rows, inputs)`.

    `y` and `features` are finite: a gap is filled from the past, and `observed` is False there.
    """

    id: str
    x: Axis
    y: Floats
    observed: Bools
    features: Floats

    def __len__(self) -> int:
        return len(self.y)

    def head(self, rows: int) -> "Series":
        return replace(
            self,
            x=self.x[:rows],
            y=self.y[:rows],
            observed=self.observed[:rows],
            features=self.features[:rows],
        )


@dataclass(frozen=True)
class Dataset:
    """Series of one step. Their features are `feature_names`, then `known_names`.

    `id_name` is None for a lone curve, whose id is its y column's name.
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
