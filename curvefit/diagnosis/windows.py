"""The sample of a model that forecasts windows of series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Series
from curvefit.data.windows import Panel, Windows
from curvefit.diagnosis.function import Watcher
from curvefit.diagnosis.sample import (
    LATER_STEPS,
    MOST_SAMPLED,
    MOST_TRACED,
    Batch,
    ScoredSample,
    Taps,
    centre_and_spread,
    sample_size,
)
from curvefit.models.naive import Naive
from curvefit.models.protocol import Forecaster, Network, Predictor

# A series' level and spread come from at least this many rows before each window's end.
CONTEXT = 64
# What the test for noise reads.
MOST_SERIES, MOST_ROWS = 8, 4000


def sampled(windows: Windows, model: Predictor, most: int = MOST_SAMPLED) -> Windows:
    return windows.sample(sample_size(model.window + model.horizon, most))


def window_sample(
    model: Predictor, windows: Windows, season: int, baselines: Mapping[str, Predictor]
) -> ScoredSample:
    """Of all of `windows`, with no taps."""
    context, horizon = windows.values(max(model.window, CONTEXT)), model.horizon
    centre, spread = centre_and_spread(windows.which, context)
    truth, panel = windows.targets(horizon + LATER_STEPS), windows.panel
    chosen = np.unique(windows.sample(MOST_SERIES).which)

    def scaled(values: Floats) -> Floats:
        return (values - centre) / spread

    return ScoredSample(
        centre=centre,
        spread=spread,
        series=windows.which,
        values=scaled(context[:, -model.window :]),
        actual=scaled(truth[:, :horizon]),
        later=scaled(truth[:, horizon:]),
        predicted=scaled(model.forecast(windows)),
        baselines={name: scaled(one.forecast(windows)) for name, one in baselines.items()},
        stretches=[panel.series[index].y[-MOST_ROWS:] for index in chosen],
        extremes=(panel.y.min(), panel.y.max()),
        season=season,
        season_ago=scaled(Naive(season, horizon, season).forecast(windows)) if season > 1 else None,
        driven=bool(panel.series[0].features.size),
        respond=lambda rows, values: model.forecast(with_values([windows[rows]], values, horizon)),
    )


def forecaster_sample(
    model: Predictor,
    windows: Windows,
    season: int,
    baselines: Mapping[str, Predictor],
    traced: Windows | None = None,
) -> ScoredSample:
    """Of one of curvefit's models, with taps if it has a network. The trace follows `traced`."""
    affordable = model.most_windows if isinstance(model, Forecaster) else None
    windows = sampled(windows, model, min(affordable or MOST_SAMPLED, MOST_SAMPLED))
    sample = window_sample(model, windows, season, baselines)
    if affordable:
        # The probes would cost more forecasts than the scores did.
        return replace(sample, respond=None)
    if not isinstance(model, Forecaster) or not (network := first_network(model)):
        return sample

    def run(batch: Windows, watcher: Watcher) -> None:
        from curvefit.diagnosis.keras.watching import watched

        with watched(network.keras_model, watcher, len(batch)):
            network.keras_model(network.inputs(batch), training=False)

    batch = batches(network, run, windows, windows if traced is None else traced)
    return replace(sample, taps=Taps(batch, whole=len(model.parts()) == 1))


def first_network(model: Forecaster) -> Network | None:
    """The model itself, or one of a blend's members."""
    return next((part for part in model.parts() if isinstance(part, Network)), None)


def batches(
    model: Predictor, run: Callable[[Windows, Watcher], object], windows: Windows, traced: Windows
) -> Callable[[Ints, Floats], Batch]:
    """`Taps.batch` for the sample of `windows`."""

    def batch(rows: Ints, changed: Floats) -> Batch:
        real, probed, length = sampled(traced, model, MOST_TRACED), windows[rows], changed.shape[1]
        values = np.concatenate([real.values(length), probed.values(length), changed])
        every = with_values([real, probed, probed], values, model.horizon)
        return Batch(values[:, -model.window :], len(real), lambda watcher: run(every, watcher))

    return batch


def with_values(parts: Sequence[Windows], values: Floats, horizon: int) -> Windows:
    """The windows of `parts`, all of one panel, with their ids and features but other values."""
    panel, window = parts[0].panel, values.shape[1]
    places = np.concatenate([part.positions(-window, horizon) for part in parts])
    y, observed, features = panel.y[places], panel.observed[places], panel.features[places]
    y[:, :window] = values
    series = []
    for index, which in enumerate(np.concatenate([part.which for part in parts])):
        source = panel.series[which]
        x = source.x[places[index] - panel.starts[which]]
        series.append(Series(source.id, x, y[index], observed[index], features[index]))
    return Panel(series).at(np.full(len(series), window))
