"""What decides a network's shape, and what an architecture must supply."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from curvefit.settings.schema import ModelConfig


@dataclass(frozen=True)
class Blueprint:
    """All that a network's layers depend on. It holds no data, so one network serves many tasks.

    `features` and `known` count the columns known up to now and ahead. `vector` is the width of a
    series' vector. Where vectors are fine-tuned, `tuned` is (table rows, rows for one series).
    """

    settings: ModelConfig
    window: int
    horizon: int
    season: int = 1
    features: int = 0
    known: int = 0
    vector: int = 0
    tuned: tuple[int, int] | None = None

    def text(self) -> str:
        """Equal for equal blueprints, also after their settings have been written and read.

        Stored checkpoints are found by it, so it leaves out the settings that came after format 1.
        """
        settings = self.settings.model_dump(exclude={"pretrained", "repeated"})
        return json.dumps(vars(self) | {"settings": settings}, sort_keys=True, default=str)


@dataclass(frozen=True)
class Traits:
    """What defaults are chosen from: the task's sizes, and facts about its training rows.

    `windows` counts the training windows. `drifts` says that the level or the swing moves, so that
    later windows will lie where training has not been.
    """

    window: int
    horizon: int
    season: int = 1
    windows: int = 1
    series: int = 1
    drifts: bool = False


@dataclass(frozen=True)
class Architecture:
    """`body` takes a scaled window `(batch, window, 1)` to any shape; the head is added to that.

    `defaults` gives keys of `model` and `training`. `by_range` asks for the training range on -1
    to 1, the same for every window, and so rules out an anchor. `chain` counts the recurrent
    steps that a window takes one after another, where a batch may be cut in halves.
    """

    body: Callable[[Any, Blueprint], Any]
    defaults: Callable[[Traits], Mapping[str, Any]] = lambda traits: {}
    by_range: Callable[[ModelConfig], bool] = lambda settings: False
    chain: Callable[[ModelConfig, int], int] = lambda settings, window: 0
