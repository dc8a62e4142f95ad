"""Where a scaler applies: to which inputs, and whether the targets were scaled with it too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.diagnosis.foreign.examples import ExampleSet, some_of
from curvefit.diagnosis.foreign.scalers import KINDS, NONE, Affine, OuterScaling, ScalerColumns
from curvefit.diagnosis.foreign.targets import TargetColumn
from curvefit.errors import ConfigError
from curvefit.scoring.metrics import unit_of

MOST_FITTED = 20_000
# In a scaler of the whole table, the targets are sought last, and then at so many other places.
MOST_PLACES = 16


def scalings(
    examples: ExampleSet, targets: Sequence[TargetColumn], scaler: Any, y_scaler: Any
) -> Iterator[OuterScaling]:
    """The ways in which training may have used the scalers, the likeliest first."""
    every = examples.complete
    training = every[every < examples.first_judged]
    named = scaler in tuple(KINDS) or y_scaler in tuple(KINDS)
    # As many people fit a scaler on all their rows as on the training rows.
    for rows in [training, every] if named and len(training) else [every]:
        rows = some_of(rows, MOST_FITTED)
        inputs = _of_inputs(examples, targets, scaler, rows)
        if y_scaler is not None:
            yield OuterScaling(inputs, _of_outputs(examples, targets, y_scaler, rows))
            continue
        outputs = _like_inputs(examples, targets, scaler, inputs, rows)
        ways = [OuterScaling(inputs, outputs)] * bool(outputs) + [OuterScaling(inputs, {})]
        # A scaler with a column for each input, and none to spare, was made for the inputs.
        taken = sum(len(part.picked) for part in inputs.values())
        theirs = not named and all(part.width <= taken for part in inputs.values())
        yield from ways[::-1] if theirs and not any(one.past for one in targets) else ways
        whole = not named and all(part.width == taken + len(targets) for part in inputs.values())
        if whole and outputs and not any(one.past for one in targets):
            yield from (_targets_at(ways[0], place) for place in range(min(taken, MOST_PLACES)))


def _targets_at(last: OuterScaling, place: int) -> OuterScaling:
    """With the targets' columns moved from the scaler's end to `place`."""
    width = next(iter(last.inputs.values())).width
    end = place + sum(len(part.picked) for part in last.outputs.values())
    columns = [*range(place), *range(end, width), *range(place, end)]

    def moved(parts: dict[int, ScalerColumns]) -> dict[int, ScalerColumns]:
        return {
            n: replace(one, picked=[columns[k] for k in one.picked]) for n, one in parts.items()
        }

    return OuterScaling(moved(last.inputs), moved(last.outputs))


def _of_inputs(
    examples: ExampleSet, targets: Sequence[TargetColumn], scaler: Any, rows: Ints
) -> dict[int, ScalerColumns]:
    if scaler in (None, NONE):
        return {}
    pasts = {target.past[0] for target in targets if target.past}
    numbers = [n for n, one in enumerate(examples.inputs) if one.dtype.kind in "iuf"]
    # Among several inputs, whole numbers are ids.
    scaled = [n for n in numbers if n in pasts or np.any(examples.inputs[n][rows] % 1)] or numbers
    counts = {n: examples.columns[n] for n in scaled}
    if isinstance(scaler, str):
        return {
            n: _fitted(scaler, examples.inputs[n][rows].reshape(-1, count))
            for n, count in counts.items()
        }
    total = sum(counts.values())
    width = getattr(scaler, "n_features_in_", total)
    if width > 1 and width in (total, total + len(targets)):
        return _side_by_side(scaler, width, counts)
    fits = [n for n in scaled if width in (1, counts[n], examples.inputs[n][0].size)]
    if not fits:
        raise _wrong_width("--scaler", width, "inputs", total)
    return {
        n: ScalerColumns(scaler, width, range(width))
        for n in [n for n in fits if n in pasts] or fits
    }


def _of_outputs(
    examples: ExampleSet, targets: Sequence[TargetColumn], scaler: Any, rows: Ints
) -> dict[int, ScalerColumns]:
    if scaler == NONE:
        return {}
    counts = {target.output: target.columns for target in targets}
    if isinstance(scaler, str):
        return {
            n: _fitted(scaler, examples.targets[n][rows].reshape(-1, k)) for n, k in counts.items()
        }
    width = getattr(scaler, "n_features_in_", len(targets))
    if width == len(targets):
        return _side_by_side(scaler, width, counts)
    if not all(width in (1, examples.targets[n][0].size) for n in counts):
        raise _wrong_width("--y-scaler", width, "targets", len(targets))
    return {n: ScalerColumns(scaler, width, range(width)) for n in counts}


def _like_inputs(
    examples: ExampleSet,
    targets: Sequence[TargetColumn],
    scaler: Any,
    inputs: dict[int, ScalerColumns],
    rows: Ints,
) -> dict[int, ScalerColumns]:
    """The targets under the inputs' scaler: as their own past is, or else as its last columns."""
    if not inputs:
        return {}
    pasts = [one.past for one in targets if one.past and one.past[0] in inputs]
    if len(pasts) == len(targets):
        outputs: dict[int, ScalerColumns] = {}
        for target, (input, column) in zip(targets, pasts, strict=True):
            part = inputs[input]
            earlier = outputs[target.output].picked if target.output in outputs else ()
            picked = [*earlier, part.picked[column % len(part.picked)]]
            outputs[target.output] = ScalerColumns(part.scaler, part.width, picked)
        return outputs
    if isinstance(scaler, str):
        return _of_outputs(examples, targets, scaler, rows)
    width = next(iter(inputs.values())).width
    counts = {target.output: target.columns for target in targets}
    return (
        _side_by_side(scaler, width, counts, width - len(targets)) if width >= len(targets) else {}
    )


def _side_by_side(
    scaler: Any, width: int, counts: dict[int, int], first: int = 0
) -> dict[int, ScalerColumns]:
    ends = first + np.cumsum([*counts.values()])
    pairs = zip(counts.items(), ends, strict=True)
    return {n: ScalerColumns(scaler, width, range(end - count, end)) for (n, count), end in pairs}


def _fitted(kind: str, rows: Floats) -> ScalerColumns:
    unit = unit_of(np.abs(rows).max(axis=0).astype(float))
    offset, scale = (unit * one for one in KINDS[kind](rows / unit))
    return ScalerColumns(Affine(offset, np.where(scale > 0, scale, 1)), len(unit), range(len(unit)))


def _wrong_width(flag: str, width: int, end: str, columns: int) -> ConfigError:
    return ConfigError(
        f"{flag} was fitted to {width} columns, but the model's {end} have {columns}. Give the "
        "scaler that was used on them in training."
    )
