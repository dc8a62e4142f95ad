"""A reading as the samples that verdicts are drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.windows import Windows
from curvefit.diagnosis.foreign.examples import some_of
from curvefit.diagnosis.foreign.reading import DataReading
from curvefit.diagnosis.foreign.targets import ALL, TargetColumn
from curvefit.diagnosis.function import Watcher
from curvefit.diagnosis.probes import lower_crests
from curvefit.diagnosis.sample import (
    LATER_STEPS,
    MOST_TRACED,
    Batch,
    ScoredSample,
    Taps,
    centre_and_spread,
    sample_size,
)
from curvefit.diagnosis.windows import batches, sampled, window_sample
from curvefit.models.protocol import Predictor


@dataclass(frozen=True)
class CurveModel:
    """A `curve` reading as a `Predictor`."""

    reading: DataReading
    window: int
    horizon: int

    def forecast(self, windows: Windows, watcher: Watcher | None = None) -> Floats:
        parts = [windows] if watcher else windows.chunks(self.window)
        return np.concatenate(
            [self.reading.forecasts(one.values(self.window), watcher) for one in parts]
        )

    def sample(
        self, windows: Windows, season: int, baselines: Mapping[str, Predictor], traced: Windows
    ) -> ScoredSample:
        windows = sampled(windows, self)
        taps = Taps(
            batches(self, self.forecast, windows, traced),
            lambda rows, watcher: self.forecast(windows[rows], watcher),
            self.reading.examples.targets[0][0].size,
        )
        sample = window_sample(self, windows, season, baselines)
        return replace(sample, taps=taps, driven=False, feed_back=self.reading.feed_back)


def example_sample(
    reading: DataReading,
    target: TargetColumn,
    judged: Ints,
    predicted: Floats,
    baselines: dict[str, Floats],
) -> ScoredSample:
    """`predicted` and `baselines` are the forecasts of the examples `judged`."""
    examples = reading.examples
    width = sum(one[0].size for one in examples.inputs)
    places = some_of(np.arange(len(judged)), sample_size(width))
    rows = judged[places]
    truth = target.of(examples.targets)
    values = np.empty((len(rows), 0))
    if target.past:
        values = examples.steps(target.past[0])[rows, :, target.past[1]].astype(float)
    centre, spread = centre_and_spread(np.zeros(len(rows), int), np.hstack([values, truth[rows]]))
    in_order = _is_in_order(reading, target, truth)
    alone = target.past is not None and width == values.shape[1] and not reading.lanes

    def scaled(array: Floats) -> Floats:
        return (array - centre) / spread

    def respond(chosen: Ints, windows: Floats) -> Floats:
        return target.of(
            reading.outputs(rows[chosen], _changed(reading, target, rows[chosen], windows))
        )

    def forecast(chosen: Ints, watcher: Watcher) -> Floats:
        return target.of(reading.outputs(rows[chosen], watcher=watcher))

    def batch(chosen: Ints, windows: Floats) -> Batch:
        return _batch(reading, target, rows[chosen], windows, min(MOST_TRACED, 4 * len(rows)))

    after = rows[:, None] + 1 + np.arange(LATER_STEPS)
    later = np.where(in_order & (after < len(truth)), truth[after % len(truth), -1], np.nan)
    known = truth[examples.complete]
    return ScoredSample(
        centre=centre,
        spread=spread,
        series=np.zeros(len(rows), int),
        values=scaled(values),
        actual=scaled(truth[rows]),
        later=scaled(later),
        predicted=scaled(predicted[places]),
        baselines={name: scaled(one[places]) for name, one in baselines.items()},
        stretches=[known[-4000:, 0]] if in_order else [],
        extremes=(known.min(), known.max()),
        driven=not alone,
        leaks=target.leaks,
        respond=respond if target.past else None,
        feed_back=reading.feed_back if alone and target.continues else None,
        taps=Taps(
            batch,
            None if reading.function.unbounded else forecast,
            examples.targets[target.output][0].size,
        ),
    )


def _is_in_order(reading: DataReading, target: TargetColumn, truth: Floats) -> bool:
    """Whether each example's window is the one before, moved on by a row."""
    if target.past is None:
        return False
    windows = reading.examples.steps(target.past[0])[:1000, :, target.past[1]]
    if windows.shape[1] == 1:
        return len(windows) > 1 and bool(
            np.isclose(windows[1:, 0], truth[:1000, 0][:-1]).mean() > 0.9
        )
    return len(windows) > 1 and bool(np.mean(windows[1:, :-1] == windows[:-1, 1:]) > ALL)


def _changed(
    reading: DataReading, target: TargetColumn, rows: Ints, windows: Floats
) -> list[np.ndarray]:
    """The inputs of `rows`, with `windows` for the target's past."""
    assert target.past
    inputs, (input, column) = reading.inputs(rows), target.past
    steps = reading.examples.steps(input)[rows].astype(float)
    steps[:, :, column] = windows
    inputs[input] = steps.reshape(inputs[input].shape)
    return inputs


def _batch(
    reading: DataReading, target: TargetColumn, probed: Ints, windows: Floats, most: int
) -> Batch:
    """Where a target has no past, every input that is no id has its extremes drawn in."""
    examples, real = reading.examples, some_of(reading.examples.complete, most)
    rows = np.concatenate([real, probed, probed])
    inputs = reading.inputs(rows)
    numeric = [n for n, one in enumerate(inputs) if one.dtype.kind in "biuf"]
    moved = [n for n in numeric if np.any(inputs[n] % 1)] or numeric
    if target.past:
        moved = [target.past[0]]
    for input in moved:
        inputs[input] = inputs[input].astype(float)
        if target.past:
            changed = _changed(reading, target, probed, windows)[input]
        else:
            columns = inputs[input].reshape(-1, examples.columns[input])
            changed = lower_crests(columns, axis=0).reshape(inputs[input].shape)[-len(probed) :]
        inputs[input][-len(probed) :] = changed
    # The trace starts with what the model is handed, behind any scaler.
    values = reading.scaling.forward(inputs)[moved[0]] if moved else np.zeros((len(rows), 1))
    return Batch(values, len(real), lambda watcher: reading.outputs(rows, inputs, watcher))
