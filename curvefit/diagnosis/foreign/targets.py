"""What each output forecasts, and which input holds its past. Both are read off the arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.foreign.examples import ExampleSet
from curvefit.diagnosis.function import Arrays

# So many examples and values tell how the arrays were cut.
MOST_EXAMPLES, MOST_VALUES = 1000, 100_000
# One array is cut from another if this share of its values is found there. Equal neighbours in
# ALL places are a copy, and not a level stretch.
MOST, ALL = 0.6, 0.99
# Targets are copies only where the window's own rate of change would have made so many differ.
LEAST_CHANGES = 4
# Fewer distinct values, such as ratings, are found anywhere by chance.
LEAST_DISTINCT = 20
# More unrelated outputs than this are taken for one curve.
MOST_COLUMNS = 12
# Columns with a correlation above this differ only by their units and by rounding.
SAME_COLUMN = 1 - 1e-9


@dataclass(frozen=True)
class TargetColumn:
    """One quantity of an output: `column` of its `columns`, at the last of its `steps`.

    `past` is the input and column that hold its earlier values. It `continues` them if it starts
    at the very next row, and `leaks` if it starts inside the window.
    """

    output: int = 0
    column: int = 0
    columns: int = 1
    steps: int = 1
    past: tuple[int, int] | None = None
    continues: bool = False
    leaks: bool = False
    name: str = ""

    def of(self, outputs: Arrays) -> Floats:
        """`(examples, horizon)`, of the model's outputs or of the targets."""
        array = outputs[self.output]
        last = array.reshape(len(array), self.steps, -1)[:, -1]
        return last.reshape(len(array), -1, self.columns)[..., self.column].astype(float)


def column_counts(inputs: Arrays) -> list[int]:
    """A row of numbers is a window of one curve where its values turn up again in other places."""

    def count(array: np.ndarray) -> int:
        if array.ndim == 1 or (row := array[:MOST_EXAMPLES])[0].size > array.shape[-1]:
            return array.shape[-1] if array.ndim > 1 else 1
        row = row.reshape(len(row), -1)
        if row.shape[1] == 1 or array.dtype.kind not in "iuf":
            return row.shape[1]
        slides = _equal(row[1:, :-1], row[:-1, 1:]) > ALL
        pairs = _pairs(row[:, :-1], row[:, 1:])
        return 1 if slides or _found(pairs[:, 0], np.unique(pairs[:, 1:])) else row.shape[1]

    return [count(array) for array in inputs]


def find_targets(examples: ExampleSet, names: Sequence[str]) -> list[TargetColumn]:
    """Of the outputs that have a name."""
    finder = _Finder(examples)
    targets = []
    for output, name in enumerate(names):
        for target in finder.targets(output) if name else ():
            parts = [f"the output '{name}'"] * (len(names) > 1)
            parts += [f"column {target.column + 1}"] * (target.columns > 1)
            targets.append(replace(target, name=", ".join(parts)))
    return targets


def leak_notes(examples: ExampleSet, targets: Sequence[TargetColumn]) -> Iterator[str]:
    """Of a regression's targets that were left among its columns, scaled or not."""
    rows, inputs = examples.complete[:MOST_EXAMPLES], examples.inputs[0]
    if inputs.ndim != 2 or examples.columns[0] == 1 or inputs.dtype.kind not in "iuf":
        return
    for target in targets[:MOST_COLUMNS]:
        values = target.of([one[rows] for one in examples.targets])[:, 0]
        if len(np.unique(values)) < LEAST_DISTINCT:
            continue
        with np.errstate(all="ignore"):
            likeness = np.abs([np.corrcoef(one, values)[0, 1] for one in inputs[rows].T])
        for column in np.flatnonzero(likeness > SAME_COLUMN)[:1]:
            yield (
                f"Column {column + 1} of the inputs is the target itself, so the scores prove "
                "nothing. Drop that column, and train again."
            )


class _Finder:
    def __init__(self, examples: ExampleSet) -> None:
        width = max(one[0].size for one in examples.inputs)
        rows = examples.complete[: max(min(MOST_EXAMPLES, MOST_VALUES // width), 50)]
        self._targets = [one[rows] for one in examples.targets]
        self._windows = {
            (input, column): window
            for input, array in enumerate(examples.inputs)
            if array.dtype.kind in "iuf"
            for steps in [array[rows].reshape(len(rows), -1, examples.columns[input])]
            for column, window in enumerate(np.moveaxis(steps.astype(np.float32), 2, 0))
        }
        self._values = cache(lambda past: np.unique(self._windows[past]))
        self._neighbours = cache(
            lambda past: np.unique(_pairs(self._windows[past][:, :-1], self._windows[past][:, 1:]))
        )

    def targets(self, output: int) -> Iterator[TargetColumn]:
        array = self._targets[output]
        first = self._placed(TargetColumn(output))
        steps, width = 1, array.shape[-1]
        if self._is_stepwise(array, first):
            steps, width = array.shape[1], array[0, 0].size
        whole = self._placed(TargetColumn(output, steps=steps))
        if width == 1 or ((array.ndim == 2 or steps > 1) and self._is_one_curve(whole)):
            yield whole
        else:
            yield from (
                self._placed(TargetColumn(output, one, width, steps)) for one in range(width)
            )

    def _is_stepwise(self, array: np.ndarray, first: TargetColumn) -> bool:
        """Whether there is a target for each step of the window, and not for the steps after."""
        same = [one for one in self._windows.values() if one.shape[1] == array.shape[1] > 1]
        if not same or first.continues:
            return False
        lead = array.reshape(*array.shape[:2], -1)[..., 0]
        shifted = (max(_equal(lead[:, :-1], one[:, 1:]), _equal(lead, one)) > ALL for one in same)
        return array.ndim > 2 or any(shifted)

    def _is_one_curve(self, whole: TargetColumn) -> bool:
        values = whole.of(self._targets)
        if _equal(values[1:, 0], values[:-1, 1]) > ALL:
            return True
        if whole.past is None:
            return values.shape[1] > MOST_COLUMNS
        return _found(_pairs(values[:, 0], values[:, 1]), self._neighbours(whole.past))

    def _placed(self, target: TargetColumn) -> TargetColumn:
        values = target.of(self._targets).astype(np.float32)
        first, windows = values[:, 0], self._windows.items()
        if not np.ptp(first):
            return target
        for past, window in windows:
            same = _equal(first, window[:, -1])
            if _equal(first[:-1], window[1:, -1]) > max(ALL, same) or (
                same < ALL and _found(_pairs(window[:, -1], first), self._neighbours(past))
            ):
                return replace(target, past=past, continues=True)
        for past, window in windows:
            inside = window if _is_aperiodic(window) else window[:, -values.shape[1] :]
            if window.shape[1] > 1 and any(_is_copy(first, one, window) for one in inside.T):
                return replace(target, past=past, leaks=True)
        near = [
            past for past, one in windows if one.shape[1] > 1 and _found(first, self._values(past))
        ]
        distances = {past: np.abs(self._windows[past][:, -1] - first).mean() for past in near}
        return replace(target, past=min(distances, key=distances.__getitem__, default=None))


def _is_aperiodic(window: Floats) -> bool:
    """Whether these are overlapping windows of a curve that never repeats itself exactly.

    On one that does, a later value equals an early one of the window, with no leak.
    """
    if not _found(window[:, 0], window[:, 1:]):
        return False
    within = np.mean(window[:, :-1] == window[:, -1:], axis=0).max() > ALL
    return not within and len(np.unique(window, axis=0)) > MOST * len(window)


def _is_copy(targets: Floats, column: Floats, window: Floats) -> bool:
    """A curve that seldom changes repeats its last value nearly always, with no leak."""
    if (same := _equal(targets, column)) <= ALL:
        return False
    changes = 1 - _equal(window[:, 1:], window[:, :-1])
    return changes * len(targets) > LEAST_CHANGES * (1 + (1 - same) * len(targets))


def _pairs(first: Floats, second: Floats) -> np.ndarray:
    return first.astype(np.float32) + 1j * second.astype(np.float32)


def _equal(one: Floats, other: Floats) -> float:
    return float(np.mean(one.astype(np.float32) == other.astype(np.float32))) if one.size else 0


def _found(values: np.ndarray, among: np.ndarray) -> bool:
    distinct = np.unique(values)
    return len(distinct) >= LEAST_DISTINCT and np.isin(distinct, among).mean() > MOST
