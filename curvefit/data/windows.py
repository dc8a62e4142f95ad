"""Windows as positions in the series. Values are gathered only when, and as far as, asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints
from curvefit.data.series import Series

# Values gathered at once: large enough to hide Python's overhead, small beside any laptop's memory.
CHUNK_VALUES = 2_000_000


class Panel:
    """Series laid end to end. Series `i` fills `starts[i] : starts[i] + lengths[i]`."""

    def __init__(self, series: Sequence[Series]) -> None:
        self.series = tuple(series)
        self.lengths: Ints = np.array([len(one) for one in self.series])
        self.starts: Ints = np.cumsum(self.lengths) - self.lengths

    @cached_property
    def y(self) -> Floats:
        return self._joined("y")

    @cached_property
    def observed(self) -> Bools:
        return self._joined("observed")

    @cached_property
    def features(self) -> Floats:
        return self._joined("features")

    def _joined(self, field: str) -> np.ndarray:
        parts = [getattr(one, field) for one in self.series]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def windows(self, first: Ints | int, end: Ints | int, horizon: int) -> "Windows":
        """Every window whose `horizon` targets lie in rows `first` to `end` of its series."""
        first = np.broadcast_to(first, self.lengths.shape)
        counts = np.maximum(np.minimum(end, self.lengths) - horizon + 1 - first, 0)
        which = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        origin = np.arange(len(which), dtype=np.int32)
        origin += np.repeat((first - (np.cumsum(counts) - counts)).astype(np.int32), counts)
        return Windows(self, which, origin)

    def at(self, origins: Ints) -> "Windows":
        """One window for each series."""
        return Windows(self, np.arange(len(self.series)), np.asarray(origins))


@dataclass(frozen=True)
class Windows:
    """Window `i` ends just before row `origin[i]` of series `which[i]`, its first target.

    A window that reaches past an end of its series repeats that end, so none holds another's rows.
    """

    panel: Panel
    which: Ints
    origin: Ints

    def __len__(self) -> int:
        return len(self.origin)

    def __getitem__(self, index: slice | Ints | Bools) -> "Windows":
        return Windows(self.panel, self.which[index], self.origin[index])

    def positions(self, start: int, stop: int) -> Ints:
        """Places in the panel's arrays of rows origin + `start` to + `stop`: `(windows, rows)`."""
        rows = self.origin[:, None] + np.arange(start, stop)
        np.clip(rows, 0, self.panel.lengths[self.which, None] - 1, out=rows)
        rows += self.panel.starts[self.which, None]
        return rows

    def values(self, window: int) -> Floats:
        """`(windows, window)`"""
        return self.panel.y[self.positions(-window, 0)]

    def targets(self, horizon: int) -> Floats:
        """`(windows, horizon)`, NaN where a target was filled in or lies past the end."""
        places = self.positions(0, horizon)
        inside = self.origin[:, None] + np.arange(horizon) < self.panel.lengths[self.which, None]
        return np.where(self.panel.observed[places] & inside, self.panel.y[places], np.nan)

    def sample(self, count: int) -> "Windows":
        """At most `count` windows, in order."""
        return self[self.sample_places(count)]

    def sample_places(self, count: int) -> slice | Ints:
        """Drawn at random, as a stride could alias a season."""
        if len(self) <= count:
            return slice(None)
        return np.sort(np.random.default_rng(0).choice(len(self), count, replace=False))

    def chunks(self, width: int) -> Iterator["Windows"]:
        """Consecutive parts, each small enough to gather `width` values for every window."""
        size = max(1, CHUNK_VALUES // width)
        return (self[start : start + size] for start in range(0, len(self), size))
