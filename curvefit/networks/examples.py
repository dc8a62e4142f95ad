"""A task as the few arrays from which the compiled loop gathers its windows."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.features.scaling import Scaling, scaled
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.errors import DataError
from curvefit.networks.blueprint import Blueprint

Arrays = Mapping[str, np.ndarray]

# Enough windows to rank epochs, and few enough to cost little beside one.
VALIDATION_WINDOWS = 4096
VALIDATION_VALUES = 2**22
# A new shape means compiling again, so arrays are padded to a power of two, and to at least these.
FEWEST_ROWS = 2**14
FEWEST_SERIES = 2**6
# A nearly exact series must not drown the others.
MOST_EMPHASIS = 10.0
# Keeps an absurd outlier, and its square, finite in float32.
LARGEST_SCALED = 1e12


@dataclass(frozen=True)
class Validation:
    inputs: Arrays
    targets: Floats
    weights: Floats


@dataclass(frozen=True)
class Examples:
    """`rows` has an entry for each row of the panel, and `series` one for each series.

    Of `rows`, "values" and "features" are scaled, and "weights" is 0 where a value was filled in.
    Of `series`, "start" is its first row, and the others are inputs of the network.
    """

    windows: Windows
    rows: Arrays
    series: Arrays
    validation: Validation | None

    def digest(self) -> int:
        """Tells one task from another."""
        checksum = zlib.crc32(self.windows.origin.data)
        for array in (*self.rows.values(), *self.series.values()):
            checksum = zlib.crc32(array.data, checksum)
        return checksum


def training_windows(task: Task) -> Windows:
    """The full windows; of a series that has none, those of its later half, padded."""
    last = task.train_rows - task.horizon
    first = np.where(last >= task.window, task.window, np.maximum((last + 1) // 2, 1))
    windows = task.panel.windows(first, task.train_rows, task.horizon)
    if not len(windows):
        raise DataError(
            f"No series has more than {task.horizon} training rows, so none can teach "
            f"--horizon {task.horizon}. Lower it, or give longer series."
        )
    return windows


def examples_of(
    task: Task, windows: Windows, blueprint: Blueprint, scaling: Scaling, by_series: Arrays
) -> Examples:
    """`by_series` holds the network's inputs that depend on the series alone."""
    panel = task.panel
    scales = scaling.scales(panel.at(task.train_rows))
    size = _bucket(int(panel.lengths.sum()), FEWEST_ROWS)
    values, weights = np.zeros((2, size), dtype=np.float32)
    for one, start, scale in zip(panel.series, panel.starts, scales, strict=True):
        values[start : start + len(one)] = _narrow(scaled(one.y, scale, scaling.log))
    weights[: len(panel.observed)] = panel.observed
    if len(panel.series) > 1:
        weights[: len(panel.observed)] *= np.repeat(_emphasis(task, values), panel.lengths)
    rows = {"values": values, "weights": weights}
    if scaling.features:
        rows["features"] = padded(_scaled_features(panel.features, scaling.features), size)

    count = _bucket(len(panel.series), FEWEST_SERIES)
    series = {"start": panel.starts.astype(np.int32), **by_series}
    series = {name: padded(array, count) for name, array in series.items()}

    width = (task.window + task.horizon) * (1 + len(scaling.features))
    held = task.validation().sample(max(1, min(VALIDATION_WINDOWS, VALIDATION_VALUES // width)))
    targets = held.positions(0, task.horizon)
    if not weights[targets].any():
        return Examples(windows, rows, series, None)
    inputs = scaled_inputs(raw_inputs(held, blueprint), scales[held.which], scaling)
    inputs |= {name: array[held.which] for name, array in by_series.items()}
    return Examples(windows, rows, series, Validation(inputs, values[targets], weights[targets]))


def raw_inputs(windows: Windows, blueprint: Blueprint) -> dict[str, np.ndarray]:
    """The curve and its other columns. Only known columns are read from the origin on."""
    past, columns = blueprint.features, windows.panel.features
    inputs = {"window": windows.values(blueprint.window)[:, :, None]}
    if past:
        inputs["features"] = columns[windows.positions(-blueprint.window, 0), :past]
    if blueprint.known:
        inputs["known"] = columns[windows.positions(-blueprint.window, blueprint.horizon), past:]
    return inputs


def scaled_inputs(raw: Arrays, scales: Floats, scaling: Scaling) -> dict[str, np.ndarray]:
    inputs = {"window": _narrow(scaled(raw["window"], scales[:, None], scaling.log))}
    if "features" in raw:
        own = scaling.features[: raw["features"].shape[-1]]
        inputs["features"] = _scaled_features(raw["features"], own)
    if "known" in raw:
        inputs["known"] = _scaled_features(
            raw["known"], scaling.features[-raw["known"].shape[-1] :]
        )
    return inputs


def _scaled_features(columns: Floats, scales: tuple[tuple[float, float, float], ...]) -> Floats:
    _, centre, spread = np.array(scales).T
    return _narrow((columns - centre) / spread)


def _narrow(values: Floats) -> Floats:
    return np.clip(values, -LARGEST_SCALED, LARGEST_SCALED, out=values).astype(np.float32)


def _emphasis(task: Task, values: Floats) -> Floats:
    """A weight for each series, so that its errors count against its own usual change."""
    changes = np.zeros(len(task.train_rows), dtype=np.float32)
    for index, (start, rows) in enumerate(zip(task.panel.starts, task.train_rows, strict=True)):
        y, lag = values[start : start + rows], task.season if rows > 2 * task.season else 1
        changes[index] = np.abs(y[lag:] - y[:-lag]).mean() if rows > lag else 0
    usual = np.median(changes[changes > 0]) if changes.any() else 1
    changes[changes == 0] = usual
    return np.clip(usual / changes, 1 / MOST_EMPHASIS, MOST_EMPHASIS)


def _bucket(count: int, least: int) -> int:
    return max(least, 1 << (count - 1).bit_length())


def padded(array: np.ndarray, size: int) -> np.ndarray:
    longer = np.zeros((size, *array.shape[1:]), dtype=array.dtype)
    longer[: len(array)] = array
    return longer
