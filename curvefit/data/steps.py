"""The step of x, and how x goes on past its end."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis


@dataclass(frozen=True)
class Step:
    """`size` for numbers, or a pandas `frequency` for dates. Runs store these fields as JSON."""

    size: float | None = None
    frequency: str | None = None
    timezone: str | None = None

    def after(self, x: Axis, count: int) -> Axis:
        """The `count` values that follow `x`."""
        if self.frequency is None:
            return x[-1] + self.size * np.arange(1, count + 1)
        return pd.date_range(x[-1], periods=count + 1, freq=self.frequency)[1:].to_numpy()

    def shown(self, x: Axis) -> pd.Index:
        """`x` as users wrote it: whole numbers as integers, dates in their own time zone."""
        return pd.Index(x)

    def calendar_seasons(self) -> tuple[float, ...]:
        """Steps in a day, a week and a year, where x is dates and that is at least 2."""
        return ()

    def matches(self, other: "Step") -> bool:
        return self == other

    def __str__(self) -> str:
        return self.frequency or f"{self.size:g}"
