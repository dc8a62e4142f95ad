"""What a model is given to learn from. It holds no test row, so no model can look at one."""

from dataclasses import dataclass

from curvefit.data.arrays import Ints
from curvefit.data.windows import Panel, Windows


@dataclass(frozen=True)
class Task:
    """Of each series, the first `train_rows` are for training and the rest for validation.

    A series may be shorter than the window, and may have no validation rows. `seasons` lists the
    seasons found, the main one first. `many` says that the series have ids, and `known` how many
    of the last feature columns are known ahead.
    """

    panel: Panel
    train_rows: Ints
    window: int
    horizon: int
    seasons: tuple[int, ...] = ()
    known: int = 0
    many: bool = False

    @property
    def season(self) -> int:
        return self.seasons[0] if self.seasons else 1

    def training(self) -> Windows:
        """The full windows whose targets are training rows."""
        return self.panel.windows(self.window, self.train_rows, self.horizon)

    def validation(self) -> Windows:
        return self.panel.windows(self.train_rows, self.panel.lengths, self.horizon)
