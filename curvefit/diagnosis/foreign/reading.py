"""One way to feed data to a model: the examples, what the outputs forecast, and the scaling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.diagnosis.foreign.examples import (
    ExampleSet,
    Pair,
    inputs_for,
    output_mistake,
    targets_for,
)
from curvefit.diagnosis.foreign.scalers import OuterScaling
from curvefit.diagnosis.foreign.scope import (
    regression_outputs,
    require_no_autoencoder,
    require_point_forecasts,
)
from curvefit.diagnosis.foreign.targets import TargetColumn, column_counts, find_targets, leak_notes
from curvefit.diagnosis.function import Arrays, Earlier, ModelFunction, Watcher, tapped
from curvefit.diagnosis.sample import deviation, rms
from curvefit.errors import DataError, ShapeError
from curvefit.text import counted, listed

# Enough examples to choose between readings.
MOST_TRIED = 100
# A stateful model is first run over this many earlier steps, in at least so many calls.
WARM_STEPS, LEAST_WARM_CALLS = 64, 4


@dataclass(frozen=True)
class DataReading:
    """In a stateful model, example i follows example i - `lanes`.

    A `curve` reading is of a dataset's series, on which curvefit's own baselines can be run.
    An `unlikely` one is taken only if the model shows skill on it. `gap` counts the rows between
    a window and its targets, where curvefit did the cutting.
    """

    function: ModelFunction
    examples: ExampleSet
    targets: Sequence[TargetColumn]
    name: str
    notes: tuple[str, ...] = ()
    lanes: int = 0
    curve: bool = False
    unlikely: bool = False
    gap: int | None = None
    scaling: OuterScaling = field(default_factory=lambda: OuterScaling({}, {}))

    @property
    def window(self) -> int:
        """The steps of its first sequence, or 0 where it has none."""
        past = next((one.past for one in self.targets if one.past), None)
        steps = self.examples.steps(past[0] if past else 0).shape[1]
        return steps if past or steps > 1 else 0

    @property
    def horizon(self) -> int:
        return self.targets[0].of([one[:1] for one in self.examples.targets]).shape[1]

    def inputs(self, rows: Ints) -> list[np.ndarray]:
        return [one[rows] for one in self.examples.inputs]

    def truth(self, rows: Ints) -> list[np.ndarray]:
        return [one[rows] for one in self.examples.targets]

    def outputs(
        self, rows: Ints, inputs: Arrays | None = None, watcher: Watcher | None = None
    ) -> list[Floats]:
        """In the data's units, for these examples or for other `inputs` in their place."""
        scaled = self.scaling.forward(self.inputs(rows) if inputs is None else inputs)
        return self.scaling.backward(self.function(scaled, self._earlier(rows), watcher))

    def forecasts(self, windows: Floats, watcher: Watcher | None = None) -> Floats:
        """Of a model that takes `(windows, window)` of one curve and nothing else."""
        return self._of_windows(lambda inputs: self.function(inputs, (), watcher), windows)

    def feed_back(self) -> Callable[[Floats], Floats]:
        function = self.function.compiled()
        return lambda windows: self._of_windows(function, windows)

    @cached_property
    def error(self) -> float:
        return self.error_on(self.examples.judged(MOST_TRIED))

    def error_on(self, rows: Ints, watcher: Watcher | None = None) -> float:
        """The mean squared error, where each target's mean scores 1. Constant ones are left out."""
        outputs, truth = self.outputs(rows, watcher=watcher), self.truth(rows)
        targets = [one for one in self.targets if np.ptp(one.of(truth))] or self.targets
        with np.errstate(all="ignore"):
            misses = [rms(one.of(outputs) - one.of(truth)) for one in targets]
            spreads = [deviation(one.of(truth)) for one in targets]
            return float(np.nan_to_num(np.mean(np.divide(misses, spreads) ** 2), nan=np.inf))

    def noted(self, *notes: str) -> "DataReading":
        return replace(self, notes=(*self.notes, *notes))

    def _of_windows(self, function: Callable[[Arrays], list[Floats]], windows: Floats) -> Floats:
        inputs = self.scaling.forward([windows.reshape(-1, *self.examples.inputs[0].shape[1:])])
        return self.targets[0].of(self.scaling.backward(function(inputs)))

    def _earlier(self, rows: Ints) -> Earlier:
        calls = max(WARM_STEPS // max(self.window, 1), LEAST_WARM_CALLS) if self.lanes else 0
        places = (rows - self.lanes * back for back in range(calls, 0, -1))
        return [
            (self.scaling.forward([*map(np.nan_to_num, self.inputs(one.clip(0)))]), one >= 0)
            for one in places
            if one.max() >= 0
        ]


def pair_reading(function: ModelFunction, pair: Pair) -> DataReading:
    """Of `(X, y)`, which needs no cutting."""
    inputs = inputs_for(function, pair)
    first = [one[: function.lanes or 2] for one in inputs]
    outputs, taps = tapped(function, first)
    targets = targets_for(function, pair, len(inputs[0]))
    names = regression_outputs(function, taps, outputs, targets)
    for index, (output, name) in enumerate(zip(outputs, names, strict=True)):
        if name and (mistake := output_mistake(output.shape[1:], targets[index].shape[1:])):
            require_point_forecasts(function, output, targets[index])
            raise ShapeError(mistake)
        if name:
            targets[index] = targets[index].reshape(len(inputs[0]), *output.shape[1:] or (1,))
    examples = ExampleSet(inputs, targets, column_counts(inputs))
    notes = [*pair.notes, *missing_notes(examples)]
    found = find_targets(examples, names)
    require_no_autoencoder(function, examples, found)
    notes += leak_notes(examples, found)
    if skipped := [f"'{one}'" for one in function.output_names if one not in names]:
        notes.append(f"Left out {listed(skipped)}, as its targets are classes.")
    if any(one.steps > 1 for one in found):
        notes.append("There is a target for every step, and the last step's is judged.")
    return DataReading(function, examples, found, pair.name, tuple(notes), function.lanes)


def missing_notes(examples: ExampleSet) -> list[str]:
    if not len(examples.judged(1)):
        raise DataError("Every example holds NaN or infinity. Fill or drop the missing values.")
    if not (missing := len(examples) - len(examples.complete)):
        return []
    return [
        f"Left out {counted(missing, 'example')} with NaN or infinity. In training, one of those "
        "turns every weight into NaN."
    ]
