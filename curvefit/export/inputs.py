"""What an exported file takes: as tensors of its graph, and as the arrays that fill them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.export.calendar import calendar_columns, local_seconds
from curvefit.export.graph import Graph, Value


@dataclass(frozen=True)
class Inputs:
    """An input becomes part of the file when a model first asks for it.

    `dataset` lacks the calendar's columns, which the file makes from dates where `calendar` is set.
    The members of a blend may read fewer `rows` than the file's `window`.
    """

    graph: Graph
    dataset: Dataset
    calendar: bool
    window: int
    horizon: int

    def values(self, rows: int) -> Value:
        """`(batch, rows, 1)`"""
        return self._last(rows, self.graph.input("window", (self.window, 1)))

    def curve(self) -> Value:
        """`(batch, window)`"""
        return self.values(self.window).take(0, axis=2)

    def ids(self) -> Value:
        """`(batch,)`"""
        return self.graph.input("id", (), str)

    def features(self, rows: int) -> Value:
        """`(batch, rows, features)`"""
        shape = (self.window, len(self.dataset.feature_names))
        return self._last(rows, self.graph.input("features", shape))

    def known(self, rows: int) -> Value:
        """`(batch, rows + horizon, known columns)`, the calendar's last."""
        return self._last(rows + self.horizon, self._known)

    def arrays(self, windows: Windows, dtype: str) -> dict[str, np.ndarray]:
        """Every input that the file may have, for these windows."""
        panel, places = windows.panel, windows.positions(-self.window, self.horizon)
        columns, past = panel.features[places].astype(dtype), len(self.dataset.feature_names)
        arrays = {
            "window": windows.values(self.window)[:, :, None].astype(dtype),
            "id": np.array([panel.series[which].id for which in windows.which], dtype=object),
            "features": columns[:, : self.window, :past],
            "known": columns[:, :, past : past + len(self.dataset.known_names)],
        }
        if self.calendar:
            x = np.concatenate([one.x for one in panel.series])
            arrays["dates"] = local_seconds(self.dataset, x)[places]
        return arrays

    @cached_property
    def _known(self) -> Value:
        rows, parts = self.window + self.horizon, []
        if names := self.dataset.known_names:
            parts.append(self.graph.input("known", (rows, len(names))))
        if self.calendar:
            parts.append(calendar_columns(self.dataset, self.graph.input("dates", (rows,), int)))
        return self.graph.op("Concat", *parts, axis=2)

    def _last(self, rows: int, whole: Value) -> Value:
        return whole.op("Slice", [-rows], [self.window + self.horizon], [1])
