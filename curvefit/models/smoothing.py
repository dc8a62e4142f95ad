"""Exponential smoothing of many pasts at once. A past is a column, oldest row first.

NaN marks a row that was not observed, or that lies before the series' start.

    expected = level + phi trend + drift        error = y - expected
    level    = expected + alpha error           trend = phi trend + alpha beta error

The drift is a share of the slope of the whole past: a half gives the Theta method.
"""

from typing import NamedTuple

import numpy as np

from curvefit.data.arrays import Floats

# The weight of each cycle against the next in a season's shape: about six cycles count.
CYCLE_DECAY = 0.7


class Parameters(NamedTuple):
    """Each is `(smoothers, pasts)`, or broadcasts to it."""

    alpha: Floats
    beta: Floats
    phi: Floats
    drift: Floats


def smooth(past: Floats, parameters: Parameters, horizon: int) -> tuple[Floats, Floats]:
    """Forecasts `(horizon, smoothers, pasts)`, and the sums of squared one-step errors."""
    alpha, beta, phi, share = parameters
    drift, trend_rate = share * _slope(past), alpha * beta
    level, trend, squares = np.zeros((3, *drift.shape))
    seen = ~np.isnan(past)
    counts = np.cumsum(seen, axis=0)
    # The level starts as a plain mean, so it needs no starting value.
    starting, later = 1 / np.maximum(counts, 1), counts > 1
    for row, y in enumerate(np.nan_to_num(past)):
        trend *= phi
        level += trend + drift
        error = (y - level) * seen[row]
        level += np.maximum(alpha, starting[row]) * error
        error *= later[row]
        trend += trend_rate * error
        squares += error * error
    steps = np.arange(1, horizon + 1)[:, None, None]
    return level + np.cumsum(phi**steps, axis=0) * trend + steps * drift, squares


def deseasoned(past: Floats, seasons: list[int], horizon: int) -> tuple[Floats, Floats]:
    """The past less its seasons, and their sum over the horizon: `(horizon, pasts)`."""
    ahead = np.zeros((horizon, past.shape[1]))
    for season in seasons:
        if 1 < season <= len(past) / 2:
            shape = season_shape(past, season)
            past = past - shape[np.arange(-len(past), 0) % season]
            ahead += shape[np.arange(horizon) % season]
    return past, ahead


def season_shape(past: Floats, season: int) -> Floats:
    """`(season, pasts)`, from the phase that follows the past. Zero without two whole cycles.

    The shape is the decaying mean of the departures from a centred moving average. It shrinks by
    the share of it that noise explains, so a series without the season is left alone.
    """
    past = np.pad(past, ((-len(past) % season, 0), (0, 0)), constant_values=np.nan)
    cycles, half = (-1, season, past.shape[1]), season // 2
    trend = _centred_mean(past, season)
    shape = _decaying_mean((past - trend).reshape(cycles))[0]
    # No centred mean reaches the last half cycle, which is the one that matters most.
    adjusted = (past.reshape(cycles) - shape).reshape(past.shape)[::-1][:season]
    recent = np.nancumsum(adjusted, axis=0) / np.maximum(np.cumsum(~np.isnan(adjusted), axis=0), 1)
    trend[: -half - 1 : -1] = recent[half:][:half]
    shape, noise = _decaying_mean((past - trend).reshape(cycles))
    power = np.mean(shape**2, axis=0)
    enough = np.count_nonzero(~np.isnan(past), axis=0) >= 2 * season
    return shape * enough * np.maximum(power - noise, 0) / np.where(power, power, 1)


def _decaying_mean(cycles: Floats) -> tuple[Floats, Floats]:
    """The shape of `(cycles, season, pasts)` around zero, and the variance of that estimate."""
    mean, weight, squared_weight = np.zeros((3, *cycles.shape[1:]))
    squares, count = np.zeros((2, cycles.shape[2]))
    for cycle in cycles:
        seen = ~np.isnan(cycle)
        error, foreseen = np.where(seen, cycle - mean, 0), seen & (weight > 0)
        squares += np.sum(error**2 * foreseen, axis=0)
        count += foreseen.sum(axis=0)
        decay = np.where(seen, CYCLE_DECAY, 1)
        weight, squared_weight = decay * weight + seen, decay**2 * squared_weight + seen
        mean += error / np.maximum(weight, 1)
    share = np.mean(squared_weight / np.maximum(weight, 1) ** 2, axis=0)
    return mean - mean.mean(axis=0), squares / np.maximum(count, 1) * share / (1 + share)


def _centred_mean(past: Floats, span: int) -> Floats:
    """Over `span` rows, with any gap bridged by the row one span before it."""
    filled = past.copy()
    for start in range(span, len(past), span):
        cycle = filled[start : start + span]
        np.copyto(cycle, filled[start - span : start], where=np.isnan(cycle))
    sums, gaps = (
        np.cumsum(np.pad(part, ((1, 0), (0, 0))), axis=0)
        for part in (np.nan_to_num(filled), np.isnan(filled))
    )
    means = np.where(gaps[span:] == gaps[:-span], (sums[span:] - sums[:-span]) / span, np.nan)
    if span % 2 == 0:
        means = (means[1:] + means[:-1]) / 2
    return np.pad(means, ((span // 2, span // 2), (0, 0)), constant_values=np.nan)


def _slope(past: Floats) -> Floats:
    seen = ~np.isnan(past)
    rows = np.arange(len(past))[:, None] * seen
    rows = (rows - rows.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)) * seen
    return np.nansum(rows * past, axis=0) / np.maximum(np.sum(rows**2, axis=0), 0.5)
