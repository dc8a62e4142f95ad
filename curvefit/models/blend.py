"""A weighted mean of other models' forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Forecaster
from curvefit.models.storage import BLEND, save_parts
from curvefit.progress import Monitor


@dataclass(frozen=True)
class Blend(Forecaster):
    """`weights` are by member, and add up to 1.

    `floor` is 0 where the curve has never been negative, and no forecast then goes below it.
    `seeds` says from how many seeds a network is refitted; they share its weight.
    """

    kind = BLEND

    members: dict[str, Forecaster]
    weights: dict[str, float]
    floor: float | None = None
    seeds: dict[str, int] = field(default_factory=dict)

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

    def unknown_ids(self, ids: Sequence[str]) -> list[str]:
        return max((one.unknown_ids(ids) for one in self.parts()), key=len)

    def parts(self) -> Sequence[Forecaster]:
        return tuple(self.members.values())

    def refit(self, task: Task, monitor: Monitor) -> "Blend":
        members, weights = {}, {}
        for name, member in self.members.items():
            count = self.seeds.get(name, 1)
            for number in range(count):
                label = f"{name}-{number + 1}" if count > 1 else name
                members[label] = (_reseeded(member, number) if number else member).refit(
                    task, monitor
                )
                weights[label] = self.weights[name] / count
        return Blend(members, weights, floor_of(task))

    def save(self, folder: Path) -> None:
        save_parts(folder, self.kind, weights=self.weights, floor=self.floor, seeds=self.seeds)
        for name, member in self.members.items():
            (folder / "model" / name).mkdir(exist_ok=True)
            member.save(folder / "model" / name)


def floor_of(task: Task) -> float | None:
    return 0.0 if task.panel.y.min() >= 0 else None


def _reseeded(network: Forecaster, number: int) -> Forecaster:
    """The same network, but its refit starts from another seed."""
    from curvefit.models.network import NetworkModel

    assert isinstance(network, NetworkModel)
    training = network.description.refit
    seed = int(np.random.default_rng([training.seed, number]).integers(2**31))
    description = replace(network.description, refit=training.model_copy(update={"seed": seed}))
    return NetworkModel(description, network.keras_model)
