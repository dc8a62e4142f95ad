import numpy as np
import pytest
from scipy import stats

from curvefit.scoring.significance import SIGNIFICANCE, lead_p_values

TRIALS = 600


def equal_models(rng, origins, horizon, models=2, seeds=1, luck=0.0):
    """Errors that overlap as those of `horizon`-step forecasts do."""
    shocks = rng.normal(size=(models, seeds, origins + horizon)).cumsum(axis=2)
    losses = np.abs(shocks[..., horizon:] - shocks[..., :-horizon])
    losses *= rng.lognormal(0, luck, (models, seeds, 1))
    return {str(model): loss for model, loss in enumerate(losses)}


@pytest.mark.parametrize(
    ("origins", "horizon", "models", "seeds", "luck"),
    [(40, 1, 2, 1, 0), (100, 12, 2, 1, 0), (300, 6, 5, 1, 0), (1000, 1, 2, 5, 0.1)],
)
def test_equal_models_are_called_different_about_one_time_in_twenty(
    origins, horizon, models, seeds, luck
):
    rng = np.random.default_rng(0)
    trials = (equal_models(rng, origins, horizon, models, seeds, luck) for _ in range(TRIALS))
    alarms = [min(lead_p_values(one, horizon)[1].values()) < SIGNIFICANCE for one in trials]
    assert 0.02 <= np.mean(alarms) <= 0.08


def test_a_real_lead_is_found():
    rng, found = np.random.default_rng(1), []
    for _ in range(100):
        losses = equal_models(rng, 800, 4, models=3)
        best, p_values = lead_p_values(losses | {"2": 0.7 * losses["2"]}, 4)
        found.append(best == "2" and max(p_values.values()) < SIGNIFICANCE)
    assert np.mean(found) >= 0.95


def test_a_plain_lead_is_found_where_errors_rise_and_fall_with_a_smooth_wave():
    t = np.arange(400)
    flat = np.abs((0.6 + 0.4 * np.sin(t / 28)) * np.sin(2 * np.pi * t / 25))[None]
    losses = {"flat": flat, "close": flat / 30} | dict.fromkeys("abc", flat / 2)
    assert lead_p_values(losses, horizon=1)[1]["flat"] < 0.001


def test_one_seed_gives_the_cosine_t_test_written_out():
    rng = np.random.default_rng(2)
    better, worse = rng.uniform(1, 2, 100), rng.uniform(1.1, 2.1, 100)
    difference, count = worse - better, 8
    cosines = np.cos(np.pi * np.outer(np.arange(1, count + 1), np.arange(0.5, 100) / 100))
    variance = np.mean(2 / 100 * (cosines @ difference) ** 2)
    expected = 2 * stats.t.sf(10 * difference.mean() / np.sqrt(variance), count)
    result = lead_p_values({"worse": worse[None], "better": better[None]}, horizon=1)
    assert result == ("better", {"worse": pytest.approx(expected)})


def test_errors_that_are_steady_in_time_give_welchs_test_over_the_seeds():
    better, worse = np.array([1.0, 1.2, 1.1]), np.array([1.3, 1.9, 1.4, 1.5])
    losses = {"better": np.outer(better, np.ones(64)), "worse": np.outer(worse, np.ones(64))}
    expected = stats.ttest_ind(worse, better, equal_var=False).pvalue
    assert lead_p_values(losses, horizon=1)[1] == {"worse": pytest.approx(expected)}


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1e30])
def test_the_units_do_not_matter(scale):
    losses = equal_models(np.random.default_rng(3), 200, 3, models=3, seeds=2)
    scaled = {label: scale * loss for label, loss in losses.items()}
    assert lead_p_values(scaled, 3)[1] == pytest.approx(lead_p_values(losses, 3)[1])


@pytest.mark.parametrize(("origins", "horizon"), [(0, 1), (1, 1), (8, 1), (18, 12)])
def test_too_few_origins_give_no_p_value(origins, horizon):
    losses = {"a": np.ones((1, origins)), "b": np.full((1, origins), 2.0)}
    assert lead_p_values(losses, horizon) == ("a", {"b": None})


def test_the_same_errors_are_no_lead_even_after_rounding():
    loss = np.random.default_rng(4).uniform(size=(1, 200))
    assert lead_p_values({"a": loss, "b": loss, "c": loss * (1 + 1e-8)}, 1)[1] == {"b": 1, "c": 1}
    assert lead_p_values({"a": 0 * loss, "b": 0 * loss}, 1)[1] == {"b": 1}


def test_unscored_origins_are_skipped_and_a_diverged_model_never_wins():
    losses = equal_models(np.random.default_rng(5), 100, 1)
    best, p_values = lead_p_values(losses, 1)
    gapped = {label: np.insert(loss, [3, 50], np.nan, axis=1) for label, loss in losses.items()}
    result = lead_p_values({"diverged": np.full((1, 102), np.nan)} | gapped, 1)
    assert result == (best, pytest.approx(p_values | {"diverged": None}))
