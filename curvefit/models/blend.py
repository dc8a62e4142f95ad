"""A weighted mean of other models' forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.combining import combined, extremes, tamed
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import Forecaster
from curvefit.models.storage import BLEND, save_parts
from curvefit.progress import Monitor


@dataclass(frozen=True)
class Blend(Forecaster):
    """`weights` are by member, and add up to 1. The series `ids` have `own` ones instead,
    `(series, members)`.

    `floor` is 0 where the training rows were never negative. No forecast then goes below it,
    unless its own past has. A `robust` blend leaves a member out where it is wild. `spreads` narrow
    a member's quantiles to the blend's smaller errors, and `seeds` says from how many seeds a
    member is refitted: they share its weight.
    """

    kind = BLEND

    members: dict[str, Forecaster]
    weights: dict[str, float]
    floor: float | None = None
    seeds: dict[str, int] = field(default_factory=dict)
    robust: bool = False
    spreads: dict[str, float] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    own: Floats | None = None

    @property
    def window(self) -> int:
        return max(member.window for member in self.parts())

    @property
    def horizon(self) -> int:
        return self.parts()[0].horizon

    @property
    def context(self) -> int:
        return max(member.context for member in self.parts())

    @property
    def most_windows(self) -> int | None:
        return min(filter(None, (one.most_windows for one in self.parts())), default=None)

    @property
    def weight_table(self) -> Floats:
        """`(series + 1, members)`: a row for each of the `ids`, and the last for any other."""
        common = np.array([[self.weights[name] for name in self.members]], dtype=float)
        return common if self.own is None else np.vstack([self.own, common])

    def parts(self) -> Sequence[Forecaster]:
        return tuple(self.members.values())

    def unknown_ids(self, ids: Sequence[str]) -> list[str]:
        return max((one.unknown_ids(ids) for one in self.parts()), key=len)

    def forecast(self, windows: Windows) -> Floats:
        means = [Distribution(one.forecast(windows)) for one in self.parts()]
        return self.combine(means, windows).mean

    def distribution(self, windows: Windows) -> Distribution:
        return self.combine([one.distribution(windows) for one in self.parts()], windows)

    def combine(self, forecasts: Sequence[Distribution], windows: Windows) -> Distribution:
        """From each member's forecast of the `windows`."""
        places = {name: place for place, name in enumerate(self.ids)}
        rows = np.array([places.get(one.id, -1) for one in windows.panel.series])
        weights, past = self.weight_table[rows[windows.which]].T, extremes(windows, self.context)
        if self.robust:
            weights = tamed(weights, np.array([one.mean for one in forecasts]), past)
        spreads = np.array([self.spreads.get(name, 1.0) for name in self.members])
        total = combined(forecasts, weights, spreads)
        if self.floor is None:
            return total
        floor = np.where(past[1] >= self.floor, self.floor, -np.inf)
        return total.map(lambda values: np.maximum(values, floor))

    def refit(self, task: Task, monitor: Monitor) -> "Blend":
        members, weights, columns = {}, {}, []
        for place, (name, member) in enumerate(self.members.items()):
            count = self.seeds.get(name, 1)
            for number in range(count):
                label = f"{name}-{number + 1}" if count > 1 else name
                members[label] = (member.reseeded(number) if number else member).refit(
                    task, monitor
                )
                weights[label] = self.weights[name] / count
                columns.append(self.weight_table[:-1, place] / count)
        own = None if self.own is None else np.column_stack(columns)
        floor = floor_of(task)
        return replace(self, members=members, weights=weights, floor=floor, seeds={}, own=own)

    def save(self, folder: Path) -> None:
        parts = dict(vars(self))
        members = parts.pop("members")
        save_parts(
            folder, self.kind, **parts | {"weights": {one: self.weights[one] for one in members}}
        )
        for name, member in members.items():
            (folder / "model" / name).mkdir(exist_ok=True)
            member.save(folder / "model" / name)


def floor_of(task: Task) -> float | None:
    return 0.0 if task.panel.y.min() >= 0 else None
