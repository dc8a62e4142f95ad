"""A weighted mean of other models' forecasts."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Forecaster
from curvefit.models.storage import save_parts
from curvefit.progress import Monitor


@dataclass(frozen=True)
class Blend:
    """`weights` are by member, the heaviest first, and add up to 1.

    `floor` is 0 where the curve has never been negative, and no forecast then goes below it.
    """

    members: dict[str, Forecaster]
    weights: dict[str, float]
    floor: float | None = None

    @property
    def window(self) -> int:
        return max(member.window for member in self.members.values())

    @property
    def horizon(self) -> int:
        return next(iter(self.members.values())).horizon

    def forecast(self, windows: Windows) -> Floats:
        total = np.zeros((len(windows), self.horizon))
        for name, member in self.members.items():
            total += self.weights[name] * member.forecast(windows)
        return total if self.floor is None else np.maximum(total, self.floor)

    def refit(self, task: Task, monitor: Monitor) -> "Blend":
        members = {name: member.refit(task, monitor) for name, member in self.members.items()}
        return replace(self, members=members, floor=floor_of(task))

    def save(self, folder: Path) -> None:
        save_parts(folder, "blend", weights=self.weights, floor=self.floor)
        for name, member in self.members.items():
            (folder / "model" / name).mkdir(exist_ok=True)
            member.save(folder / "model" / name)


def floor_of(task: Task) -> float | None:
    return 0.0 if task.panel.y.min() >= 0 else None
