"""The arrays that a training's figure needs beside its data, kept in `drawing.npz`."""

from dataclasses import dataclass

from curvefit.data.arrays import Floats, Ints


@dataclass(frozen=True)
class Track:
    """Forecasts laid along the series, sorted by series and row. All arrays are `(points,)`.

    `which` is a series' index, and `row` may lie past that series' end. The bounds are NaN where
    no interval could be calibrated.
    """

    which: Ints
    row: Ints
    prediction: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Drawing:
    """`train_end`, `validation_end` and `test_end` are `(series,)` row counts.

    `test` covers the test rows once, with forecasts made back to back, a horizon at a time.
    `future` is one horizon past each series' end, and is empty where that needs future inputs.
    The peaks are `(peaks,)`, taken from `test`.
    """

    train_end: Ints
    validation_end: Ints
    test_end: Ints
    test: Track
    future: Track
    true_peaks: Floats
    predicted_peaks: Floats
