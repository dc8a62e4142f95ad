"""What a model is given to learn from. It holds no test row, so no model can look at one."""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.windows import Panel, Windows


@dataclass(frozen=True)
class Task:
    """Of each series, the first `train_rows` are for training and the rest for validation.

    A series may be shorter than the window, and may have no validation rows. `seasons` lists the
    seasons found, the main one first. `many` says that the series have ids, and `known` how many
    of the last feature columns are known ahead. The last `calendar` of those follow from the dates.

    `origins` are the rolling origins at which to try models, in place of the validation windows.
    They may stand on another panel, whose series have the same ids, and all follow `train_rows`.
    """

    panel: Panel
    train_rows: Ints
    window: int
    horizon: int
    seasons: tuple[int, ...] = ()
    known: int = 0
    many: bool = False
    calendar: int = 0
    origins: Windows | None = None

    @property
    def season(self) -> int:
        return self.seasons[0] if self.seasons else 1

    def training(self) -> Windows:
        """The full windows whose targets are training rows."""
        return self.panel.windows(self.window, self.train_rows, self.horizon)

    def validation(self) -> Windows:
        """Those with at least one observed target: on the others, any two models would tie."""
        windows = self.panel.windows(self.train_rows, self.panel.lengths, self.horizon)
        if self.panel.observed.all():
            return windows
        seen = np.append(0, np.cumsum(self.panel.observed))
        first = self.panel.starts[windows.which] + windows.origin
        return windows[seen[first + self.horizon] > seen[first]]
