"""A series or a table, cut into examples in each way that a model's shapes allow."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from curvefit.data.splits import DEFAULT_SPLIT
from curvefit.diagnosis.foreign.cuts import Cut, OpenedData, cuts, numeric_columns
from curvefit.diagnosis.foreign.examples import ExampleSet, output_mistake
from curvefit.diagnosis.foreign.reading import DataReading, missing_notes
from curvefit.diagnosis.foreign.scope import require_numbers
from curvefit.diagnosis.foreign.targets import TargetColumn
from curvefit.diagnosis.function import ModelFunction, tapped
from curvefit.errors import CurvefitError, DataError, ModelError, ShapeError
from curvefit.settings.schema import DataConfig
from curvefit.text import counted, listed

# Of longer data, only the end is cut into windows.
MOST_VALUES, MOST_EXAMPLES, LEAST_EXAMPLES = 2_000_000, 20_000, 200
AS_ARRAYS = "give (X, y) as in training: from Python, or in an .npz file."

Sizes = tuple[int, ...]


def table_readings(function: ModelFunction, source: OpenedData, gap: int) -> list[DataReading]:
    """The likeliest first. The targets start `gap` rows after the row that follows a window."""
    config, shape = source.config, _input_shape(function, source.config)
    given, taps = tapped(function, [np.zeros((function.lanes or 2, *shape))])
    outputs = [one.shape[1:] for one in given]
    require_numbers(function, taps, shape)
    if not (found := list(cuts(source, shape, sum(map(math.prod, outputs))))):
        raise _no_columns(source, shape)
    if gap and not (found := [cut for cut in found if cut.steps]):
        raise ShapeError("The model takes single rows, and no window. Leave --gap out.")
    plans = [(cut, *plan) for cut in found for plan in _horizons(cut, outputs)]
    if not plans:
        shapes = " and ".join(str((None, *one)) for one in outputs)
        raise ShapeError(
            f"The model gives {shapes}, which is no forecast of the data's columns. Name its "
            f"targets with --y, or {AS_ARRAYS}"
        )
    if "horizon" in config.model_fields_set:
        if not (asked := [plan for plan in plans if plan[2] == config.horizon]):
            raise ShapeError(
                f"The model's shapes make the horizon {plans[0][2]}, so leave --horizon out, or "
                f"change the model. {output_mistake(outputs[0], (config.horizon,)) or ''}"
            )
        plans = asked
    readings = [
        reading
        for cut, steps, horizon in plans
        for lanes in _lanes(function.lanes, cut.steps)
        if (reading := _reading(function, cut, shape, steps, horizon, lanes, config, gap))
    ]
    if not readings:
        cut, _, horizon = plans[0]
        skipped = f"{gap} skipped, " if gap else ""
        raise DataError(
            f"{cut.name} has {np.bincount(cut.series).max()} rows, but one of the model's windows "
            f"needs {cut.steps + gap + horizon} ({cut.steps} in, {skipped}{horizon} out). Give a "
            "longer series."
        )
    return readings


def _input_shape(function: ModelFunction, config: DataConfig) -> Sizes:
    port, *others = function.ports
    if others:
        raise ShapeError(
            f"The model takes {1 + len(others)} inputs, and a table is one. If curvefit trained "
            f"it, name its run's folder. Otherwise {AS_ARRAYS}"
        )
    if port.dtype == "string":
        raise ModelError(
            f"The model takes text, and a series is none. If it gives numbers, {AS_ARRAYS}"
        )
    shape = port.shape if port.shape is not None else (None, 1 + len(config.feature))
    if None in shape and config.window is None:
        raise ShapeError(
            f"The model takes {(None, *shape)}, of any length. Give one with --window."
        )
    # A window may come as subsequences, of which one length is free.
    free = iter([(config.window or 0) // math.prod(one or 1 for one in shape[:-1])])
    return tuple(one or next(free, None) or 1 for one in shape)


def _no_columns(source: OpenedData, shape: Sizes) -> CurvefitError:
    size, window = math.prod(shape), source.config.window
    if window and size % window == 0 and size not in shape:
        size //= shape[-1]
    if window and window != size:
        return ShapeError(f"The model takes windows of {size}, not {window}. Leave --window out.")
    names = numeric_columns(source.table, source.config) if source.table is not None else []
    if source.problem and len(names) == size > 1:
        return DataError(f"{source.problem} If its rows are the model's inputs, {AS_ARRAYS}")
    if source.problem and (size in shape or shape[-1] == 1):
        return source.problem
    has = (
        f"{counted(len(names), 'column')} of numbers: {listed(names[:20])}"
        if names[1:]
        else "one curve"
    )
    return ShapeError(
        f"The model takes {(None, *shape)}, that is {shape[-1]} columns a step, but the data has "
        f"{has}. Choose them with --feature and --y, or {AS_ARRAYS}"
    )


def _horizons(cut: Cut, outputs: Sequence[Sizes]) -> Iterator[tuple[int, int]]:
    """The steps that have an output of their own, and the horizon of each."""
    columns, left = divmod(cut.targets.shape[1], len(outputs))
    shape = outputs[0]
    if left or len({math.prod(one) for one in outputs}) > 1:
        return
    size = math.prod(shape)
    laid_out = size % columns == 0 and (size in (1, *shape) or shape[-1] == columns)
    if laid_out and (cut.steps or size == columns):
        yield 1, size // columns
    if shape[:1] == (cut.steps,) and cut.steps > 1 and size // cut.steps % columns == 0:
        yield cut.steps, size // cut.steps // columns


def _lanes(batch: int, steps: int) -> list[int]:
    """The rows between a stateful model's window and the one whose state it inherits.

    That is a batch of consecutive windows, one row, or the whole window.
    """
    return list(dict.fromkeys([batch, 1, steps])) if batch and steps else [0]


def _reading(
    function: ModelFunction,
    cut: Cut,
    shape: Sizes,
    steps: int,
    horizon: int,
    lanes: int,
    config: DataConfig,
    gap: int,
) -> DataReading | None:
    """None where the data is too short for it."""
    most = np.clip(MOST_VALUES // math.prod(shape), LEAST_EXAMPLES, MOST_EXAMPLES)
    if cut.steps:
        reach = gap + horizon
        origins = np.arange(cut.steps, len(cut.series) - reach + 1)
        origins = origins[cut.series[origins - cut.steps] == cut.series[origins + reach - 1]]
        origins = origins[-most:, None]
        past, ahead = origins + np.arange(-cut.steps, 0), origins + np.arange(gap, reach)
        held_out = origins[:, 0] >= _test_start(len(cut.series), config)
        first = min(int(np.sum(~held_out)), len(origins) - 1)
    else:
        past = ahead = np.arange(len(cut.series))[:, None]
        first = 0
    if not len(past):
        return None
    count = len(function.output_names)
    columns = cut.targets.shape[1] // count
    # Only the last step is judged, so the others' targets are left as copies of it.
    wanted = [np.repeat(one[:, None], steps, 1) for one in np.split(cut.targets[ahead], count, 2)]
    examples = ExampleSet(
        [cut.inputs[past].reshape(-1, *shape)], wanted, [cut.inputs.shape[1]], first
    )
    pasts = [None if own is None else (0, own) for own in cut.pasts]
    targets = [
        TargetColumn(n // columns, n % columns, columns, steps, past, continues=not gap, name=name)
        for n, (past, name) in enumerate(zip(pasts, cut.target_names, strict=True))
    ]
    notes = [*cut.notes, *missing_notes(examples)]
    if steps > 1:
        notes.append("The model forecasts at every step, and its last step's forecast is judged.")
    curve, skipped = cut.curve and not (function.lanes or gap), gap if cut.steps else None
    return DataReading(
        function, examples, targets, cut.name, tuple(notes), lanes, curve, cut.unlikely, skipped
    )


def _test_start(rows: int, config: DataConfig) -> int:
    parts = config.split or DEFAULT_SPLIT
    return int(sum(parts[:2]) * (1 if sum(parts) > 1.5 else rows))
