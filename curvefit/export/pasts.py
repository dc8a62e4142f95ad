"""`curvefit.models.pasts` as ONNX operators. Here a past is a row, and has no gaps."""

import numpy as np

from curvefit.export.graph import Value
from curvefit.models.pasts import MOST_GROWTH


class GraphScale:
    """`past` is `(batch, rows)`, and `seen`, `(rows,)`, is 0 for padding and else 1."""

    def __init__(self, past: Value, seen: Value, log: bool) -> None:
        low, high = past.along_rows("Min"), past.along_rows("Max")
        self._logged = (low > (0.0 if log else np.inf)).op("And", high > low)
        self._floor = (low < 0.0).where(-np.inf, 0.0)
        self._offset = self._logged.where(0.0, low)
        self._size = (high > low).where(high - self._offset, 1.0)
        past = (past - self._offset) / self._size
        self.past = self._logged.where(past.op("Max", np.finfo(float).tiny).op("Log"), past)
        mean = (self.past * seen).sum(1) / seen.sum(0)
        self.unit = self._size * self._logged.where(mean.op("Exp"), 1.0)

    def restored(self, values: Value) -> Value:
        """`(..., batch, horizon)`"""
        values = self._logged.where(values.op("Min", MOST_GROWTH).op("Exp"), values)
        return (values * self._size + self._offset).op("Max", self._floor)
