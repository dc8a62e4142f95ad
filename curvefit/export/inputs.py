"""What an exported file takes: as tensors of its graph, and as the arrays that fill them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.export.calendar import calendar_columns, local_seconds
from curvefit.export.description import ROWS, Surroundings
from curvefit.export.drivers import affine
from curvefit.export.graph import Graph, Value

END = np.iinfo(np.int64).max


@dataclass(frozen=True)
class GraphInputs:
    """An input becomes part of the file when a model first asks for it.

    `dataset` lacks the calendar's columns, which the file makes from dates. Where the `context`
    is longer than the `window`, the file takes any number of rows from the window's on. Models
    get the curve without the effects of any drivers.
    """

    graph: Graph
    dataset: Dataset
    around: Surroundings
    window: int
    context: int
    horizon: int

    @property
    def many(self) -> bool:
        return self.dataset.id_name is not None or len(self.dataset.series) > 1

    def values(self, rows: int) -> Value:
        """`(batch, rows, 1)`"""
        return _last(rows, self._values)

    def curve(self) -> Value:
        """`(batch, window)`"""
        return self.values(self.window).take(0, axis=2)

    def past(self, rows: int) -> tuple[Value, Value]:
        """`(batch, rows)`, padded with its first value, and `(rows,)`, which is 0 for padding."""
        curve = self._values.take(0, axis=2)
        places = curve.op("Shape").take(1, axis=0) + np.arange(-rows, 0)
        return curve.op("Gather", places.op("Max", 0), axis=1), (places > -1).cast(np.float64)

    def ids(self) -> Value:
        """`(batch,)`"""
        return self.graph.input("id", (), str)

    def places(self, ids: Sequence[str]) -> Value:
        """`(batch,)`: where each id stands among these, or -1."""
        return self.graph.places(self.ids(), ids, unknown=-1)

    def features(self, rows: int) -> Value:
        """`(batch, rows, features)`"""
        shape = (self.window, len(self.dataset.feature_names))
        return _last(rows, self.graph.input("features", shape))

    def known(self, rows: int) -> Value:
        """`(batch, rows + horizon, known columns)`, the calendar's last."""
        return _last(rows + self.horizon, self._known)

    def finished(self, forecast: Value) -> Value:
        """The models' forecast, with the drivers' effects and within the limits."""
        if self.around.drivers:
            factor, offset = (_last(self.horizon, one) for one in self._effects)
            negative = self._given.take(0, axis=2).along_rows("Min") < 0.0
            floor = negative.where(-np.inf, forecast.op("Min", 0.0))
            forecast = (forecast * factor + offset).op("Max", floor)
        low, high = self.around.limits
        forecast = forecast if low is None else forecast.op("Max", float(low))
        return forecast if high is None else forecast.op("Min", float(high))

    def arrays(self, dataset: Dataset, windows: Windows, dtype: str) -> dict[str, np.ndarray]:
        """Every input that the file may have, for windows of `dataset` that all have one origin."""
        rows, panel = int(windows.origin[0]), windows.panel
        places = windows.positions(-rows, self.horizon)
        columns, past = panel.features[places].astype(dtype), len(dataset.feature_names)
        first = rows - self.window
        arrays = {
            "window": windows.values(rows)[:, :, None].astype(dtype),
            "id": np.array([panel.series[which].id for which in windows.which], dtype=object),
            "features": columns[:, first:rows, :past],
            "known": columns[:, 0 if self.around.drivers else first :, past:],
        }
        if self.around.calendar:
            x = np.concatenate([one.x for one in panel.series])
            arrays["dates"] = local_seconds(dataset, x)[places[:, first:]]
        return arrays

    @cached_property
    def _given(self) -> Value:
        return self.graph.input("window", (ROWS if self.context > self.window else self.window, 1))

    @cached_property
    def _plan(self) -> Value:
        """The user's known columns. A driver's effect is taken out of every row of the curve."""
        whole = self.around.drivers and self.context > self.window
        rows = f"{ROWS} + {self.horizon}" if whole else self.window + self.horizon
        return self.graph.input("known", (rows, len(self.dataset.known_names)))

    @cached_property
    def _effects(self) -> tuple[Value, Value]:
        assert self.around.drivers
        places = self.places(self.around.drivers.ids) if self.many else None
        return affine(self.around.drivers, self._plan, places)

    @cached_property
    def _values(self) -> Value:
        given = self._given
        if not self.around.drivers:
            return given
        factor, offset = (
            one.op("Slice", [0], [-self.horizon], [1]).op("Unsqueeze", [2]) for one in self._effects
        )
        return (given - offset) / factor

    @cached_property
    def _known(self) -> Value:
        rows, parts = self.window + self.horizon, []
        if self.dataset.known_names and self.around.model_reads_known:
            parts.append(_last(rows, self._plan))
        if self.around.calendar:
            parts.append(calendar_columns(self.dataset, self.graph.input("dates", (rows,), int)))
        return self.graph.op("Concat", *parts, axis=2)


def _last(rows: int, whole: Value) -> Value:
    return whole.op("Slice", [-rows], [END], [1])
