"""Verdicts on forecasters written in numpy, whose faults are known by construction."""

import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from curvefit.data.generators import generate
from curvefit.data.windows import Panel
from curvefit.diagnosis.verdicts import diagnose

WINDOW, SEASON, TRAIN = 50, 25, 900


@dataclass
class Rule:
    function: object
    horizon: int = 1
    window: int = WINDOW

    def forecast(self, windows):
        values = windows.values(self.window)
        return np.broadcast_to(self.function(values), (len(values), self.horizon))


def ridge(y, horizon=1, front=lambda values: values):
    """Least squares on what `front` leaves of each window."""
    rows = sliding_window_view(y[:TRAIN], WINDOW + horizon)
    seen, targets = front(rows[:, :WINDOW]), rows[:, WINDOW:]
    centred = seen - seen.mean(axis=0)
    gram = centred.T @ centred + (1e-3 * centred.var() or 1) * np.eye(WINDOW)
    weights = np.linalg.solve(gram, centred.T @ (targets - targets.mean(axis=0)))
    return Rule(lambda v: (front(v) - seen.mean(axis=0)) @ weights + targets.mean(axis=0), horizon)


def last(horizon=1):
    return Rule(lambda values: values[:, -1:], horizon)


def seasonal(horizon=1):
    return Rule(lambda values: values[:, np.arange(horizon) % SEASON - SEASON], horizon)


def curve(kind, **options):
    return generate(kind, points=1200, **options).series[0].y


def judge(model, y, *others):
    template, horizon = generate("sine", points=len(y)).series[0], model.horizon
    panel = Panel([replace(template, id=str(n), y=one) for n, one in enumerate([y, *others])])
    baselines = {"last": last(horizon), "seasonal": seasonal(horizon)}
    if not others:
        baselines["linear"] = ridge(y, horizon)
    return diagnose(model, panel.windows(TRAIN, len(y), horizon), SEASON, baselines)


def standardised(values):
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


@pytest.mark.parametrize("horizon", [1, 25])
@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("kind", ["sine", "varying-peak", "random-peak", "square", "trend-season"])
def test_sound_models_are_healthy(kind, noise, horizon):
    y = curve(kind, noise=noise)
    assert judge(ridge(y, horizon), y).verdict == "healthy"
    assert judge(seasonal(horizon), y).verdict == "healthy"


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (3, 50_000)])
@pytest.mark.parametrize("kind", ["sine", "varying-peak"])
def test_seeing_only_high_and_low_is_frozen_peaks_at_any_scale(kind, scale, offset):
    y = offset + scale * curve(kind)
    found = judge(ridge(y, front=lambda values: 1.0 * (values > offset + 0.01 * scale)), y)
    assert (found.verdict, found.evidence["crests_response"]) == ("frozen-peaks", 0)


def test_a_cut_near_the_top_is_frozen_peaks_though_the_probes_cross_it():
    y = curve("varying-peak")
    found = judge(Rule(lambda values: 1.0 * (values[:, -25:-24] > 0.5)), y)
    assert found.evidence["crests_response"] > 0.5
    assert (found.verdict, found.evidence["levels"]) == ("frozen-peaks", 2)


def test_a_normalised_window_is_frozen_peaks_though_the_fit_is_perfect():
    y = curve("sine")
    found = judge(ridge(y, front=standardised), y)
    assert found.verdict == "frozen-peaks"
    assert found.evidence["error"] < 1e-6


def test_rescaling_each_window_does_not_hide_a_blind_network():
    y = curve("varying-peak")
    blind = ridge(curve("sine"), front=lambda values: np.sign(standardised(values)))
    found = judge(Rule(lambda v: blind.function(v) * v.std(axis=1, keepdims=True) * 2**0.5), y)
    assert found.verdict == "frozen-peaks"
    assert found.evidence["height_response"] > 0.9


def test_a_blind_model_that_trails_the_truth_is_frozen_and_not_lagging():
    found = judge(Rule(lambda values: 0.64 * np.sign(values[:, -4:-3] - 0.01)), curve("sine"))
    assert found.verdict == "frozen-peaks"


def test_a_clipped_output_is_frozen_peaks():
    y = curve("varying-peak")
    sound = ridge(y).function
    assert judge(Rule(lambda v: np.clip(sound(v), -0.2, 0.2)), y).verdict == "frozen-peaks"


@pytest.mark.parametrize(
    "function",
    [lambda v: 0.3, lambda v: 0.02 * v[:, -25:-24], lambda v: v.mean(axis=1, keepdims=True)],
)
@pytest.mark.parametrize("kind", ["sine", "trend-season"])
def test_an_output_without_the_wave_is_flat(kind, function):
    assert judge(Rule(function), curve(kind)).verdict == "flat"


def test_a_weak_output_is_flat_only_if_it_misses_most_of_the_signal():
    y = curve("sine")
    assert judge(Rule(lambda v: 0.4 * v[:, -25:-24]), y).verdict == "poor"
    assert judge(Rule(lambda v: 0.4 * v[:, -19:-18]), y).verdict == "flat"


def test_levels_of_many_series_do_not_pass_for_variation():
    y = curve("sine")
    level = Rule(lambda values: values.mean(axis=1, keepdims=True).round())
    assert judge(level, y, 1000 + y, 50 * y - 7).verdict == "flat"
    assert judge(seasonal(), y, 1000 + y, 50 * y - 7).verdict == "healthy"


@pytest.mark.parametrize(
    ("model", "lag"),
    [
        (last(), 1),
        (last(6), 1),
        (Rule(lambda values: 0.98 * values[:, -3:-2], 4), 3),
        (Rule(lambda values: values[:, -6:], 6), 6),
    ],
)
def test_repeating_recent_values_is_lagging(model, lag):
    found = judge(model, curve("varying-peak", noise=0.02))
    assert (found.verdict, found.evidence["lag"]) == ("lagging", lag)


@pytest.mark.parametrize(
    "function",
    [
        lambda v: np.nan,
        lambda v: np.where(v[:, -1:] > 0.99, np.inf, 0),
        lambda v: 1e3 * v[:, -1:],
        lambda v: 1e300 * v[:, -1:],
    ],
)
@pytest.mark.parametrize("kind", ["sine", "noise"])
def test_nan_and_explosions_are_diverged(kind, function):
    found = judge(Rule(function), curve(kind))
    assert (found.verdict, found.is_fault) == ("diverged", True)
    assert all(value is None or np.isfinite(value) for value in found.evidence.values())


@pytest.mark.parametrize("seed", range(8))
def test_data_without_signal_goes_before_flat_and_lagging(seed):
    assert judge(Rule(lambda v: 0.0), curve("noise", seed=seed)).verdict == "no-signal"
    assert judge(last(), curve("random-walk", seed=seed)).verdict == "no-signal"


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_horizons_do_not_make_luck_a_signal(seed):
    assert judge(last(24), curve("random-walk", seed=seed)).verdict == "no-signal"


def test_a_slight_but_real_signal_is_not_called_a_random_walk():
    steps = np.random.default_rng(0).standard_normal(4001)
    y = np.cumsum(steps[1:] - 0.3 * steps[:-1])
    assert judge(ridge(y), y).verdict == "healthy"


@pytest.mark.parametrize("level", [0.0, 0.1, 5e4])
def test_constant_data_has_no_signal(level):
    found = judge(Rule(lambda v: level * 1.0001 + 1e-4), np.full(1200, level))
    assert (found.verdict, found.is_fault) == ("no-signal", False)
    assert "constant" in found.cause


def test_a_flat_model_is_to_blame_on_a_random_walk_that_the_last_value_follows():
    assert judge(Rule(lambda v: 0.0), curve("random-walk")).verdict == "flat"


def test_shrinking_toward_the_mean_of_noisy_data_is_no_fault():
    y = curve("sine", noise=2)
    found = judge(Rule(lambda v: (v[:, -25:-24] + v[:, :1]) / 10), y)
    assert found.evidence["variation"] < 0.2
    assert not found.is_fault


def test_a_model_that_is_merely_worse_is_said_to_be():
    y = curve("varying-peak")
    assert "worse" not in judge(ridge(y), y).cause
    found = judge(seasonal(), y)
    assert found.verdict == "healthy"
    assert "worse than the 'linear' baseline" in found.cause


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_handful_of_windows_accuses_no_sound_model(count):
    y = curve("varying-peak", noise=0.02)[: TRAIN + count]
    assert not judge(ridge(y), y).is_fault


@pytest.mark.parametrize("ceiling", [0.3, 0.7, 0.9, 1])
@pytest.mark.parametrize("period", [3, 4, 5, 6, 8, 12, 25])
def test_tied_values_accuse_no_copy_of_the_season(period, ceiling):
    y = np.clip(curve("sine", period=period), -ceiling, ceiling)
    for window in (period, 3 * period):
        model = Rule(lambda values: values[:, -period:][:, :1], window=window)
        assert judge(model, y[: TRAIN + 10]).verdict == "healthy"


def test_a_model_may_ignore_its_window_where_a_known_column_drives_the_curve():
    class FromColumn(Rule):
        def forecast(self, windows):
            return 5 * windows.panel.features[windows.positions(0, 1), 0]

    noise, driver = generate("noise", points=500, series=2).series
    panel = Panel([replace(noise, y=5 * driver.y + noise.y, features=driver.y[:, None])])
    found = diagnose(FromColumn(None), panel.windows(100, 500, 1), 1, {"last": last()})
    assert (found.verdict, found.evidence["height_response"]) == ("healthy", 0)


def test_the_work_is_two_bounded_calls_however_long_the_data():
    y, sizes = generate("sine", points=200_000).series[0].y, []
    judge(Rule(lambda values: sizes.append(len(values)) or values[:, -25:-24]), y)
    assert len(sizes) == 2
    assert max(sizes) <= 400


def test_verdicts_need_no_tensorflow():
    code = "import sys, curvefit.jobs.diagnose; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
