"""The window as a sequence of cycles, so that the recurrent layer takes one step a cycle."""

import math
from typing import Any

from keras import layers

from curvefit.layers import Cycles, Expand, FirstSeq, LastSeq, Pooling
from curvefit.layers.last_elements import LastElements
from curvefit.networks.blueprint import Architecture, Blueprint, Traits

# Where a window holds more cycles than this, only its deeper troughs cut it.
MOST_CYCLES = 24
# A curve with no season is cut as if the window held this many.
CYCLES_WITHOUT_SEASON = 4
# What a cycle hands back to its points. It is copied to each, so it is kept narrow.
CONTEXT_WIDTH = 2
# The head reads the points of this many seasons one by one, and older ones through their cycles.
RECENT_SEASONS = 2
# More than the most, and the head drowns in weights.
FEWEST_RECENT, MOST_RECENT = 32, 96
MIXING_UNITS = 64
# A step costs in proportion to the window, so the budget is in steps times points.
TRAINING_POINTS, FEWEST_STEPS, MOST_STEPS = 200_000, 400, 1600


def body(window: Any, blueprint: Blueprint) -> Any:
    settings, length = blueprint.settings, blueprint.window
    period = _period(blueprint)
    cycles = Cycles(period, name="cycles")(window)

    describers = [
        Pooling("max", "to_sequence", name="cycle_peak"),
        Pooling("avg", "to_sequence", name="cycle_mean"),
        FirstSeq("to_sequence", name="cycle_first"),
        LastSeq("to_sequence", name="cycle_last"),
    ]
    described = [describe(cycles)["values"] for describe in describers]
    lengths = layers.Rescaling(1 / period, name="cycle_length")(cycles["sub_lengths"])
    described.append(layers.Reshape((-1, 1), name="length_column")(lengths))
    states = layers.Concatenate(name="cycle_summary")(described)
    for number in range(1, (settings.depth or 1) + 1):
        states = layers.LSTM(settings.units, return_sequences=True, name=f"lstm_{number}")(states)

    def by_cycle(values: Any) -> dict[str, Any]:
        return {"values": values, "lengths": cycles["lengths"]}

    context = by_cycle(layers.Dense(CONTEXT_WIDTH, name="context")(states))
    by_point = Expand("from_sequence", name="point_context")((context, cycles))
    recent = min(
        length, MOST_RECENT, max(RECENT_SEASONS * period, blueprint.horizon, FEWEST_RECENT)
    )
    points = layers.Cropping1D((length - recent, 0), name="recent_points")(window)
    points = layers.Flatten(name="flat_points")(points)
    around = LastElements(recent, name="recent_context")(by_point)
    around = layers.Flatten(name="flat_context")(around)
    state = LastSeq(name="last_state")(by_cycle(states))

    x = layers.Concatenate(name="points_in_context")([points, around, state])
    x = layers.Dense(MIXING_UNITS, activation="relu", name="dense")(x)
    if settings.dropout:
        x = layers.Dropout(settings.dropout, name="dropout")(x)
    return layers.Concatenate(name="with_points")([x, points])


def _period(blueprint: Blueprint) -> int:
    window, season = blueprint.window, blueprint.season
    usual = season if season > 1 else window // CYCLES_WITHOUT_SEASON
    return min(window, max(usual, math.ceil(window / MOST_CYCLES), 2))


def defaults(traits: Traits) -> dict[str, Any]:
    # The anchor "season" would take away the very cycles that this network reads.
    anchor = "last" if traits.drifts and traits.window > 1 else "none"
    steps = min(max(TRAINING_POINTS // traits.window, FEWEST_STEPS), MOST_STEPS)
    return {"units": 16, "depth": 1, "anchor": anchor, "learning_rate": 0.006, "total_steps": steps}


ARCHITECTURE = Architecture(body, defaults)
