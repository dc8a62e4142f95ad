from statistics import NormalDist

import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.scoring.inflation import independent_errors, learn_inflation

SHARE = np.array([0.9])
Z = NormalDist().inv_cdf(0.95)


def backtest(deviations, origins=40, seed=0):
    """Normal errors of `deviations`, (series, steps), against intervals for a deviation of 1."""
    series, steps = deviations.shape
    which = np.repeat(np.arange(series), origins)
    origin = np.tile(np.arange(origins) * steps, series)
    errors = np.random.default_rng(seed).normal(0, deviations[which])
    return np.abs(errors)[..., None] / Z, SHARE, which, origin


def factors(deviations, origins=40, seed=0):
    found = learn_inflation(
        *backtest(deviations, origins, seed),
        np.full(len(deviations), origins * deviations.shape[1]),
    )
    return found.cells * found.levels


def test_ample_errors_give_each_series_and_step_its_true_deviation():
    deviations = np.outer([0.5, 1, 2, 3], np.sqrt(np.arange(1, 7)))
    assert_allclose(factors(deviations, origins=600), deviations, rtol=0.15)


def test_a_few_errors_leave_right_intervals_nearly_alone():
    found = [factors(np.ones((1, 3)), origins=3, seed=seed).mean() for seed in range(50)]
    assert np.std(np.log(found)) < 0.15


def test_a_few_errors_still_mend_intervals_that_are_plainly_wrong():
    assert factors(np.full((1, 3), 30.0), origins=3).mean() > 10


def test_errors_from_the_origin_on_are_never_read():
    scores, *rest = backtest(np.ones((2, 4)))
    before = np.array([50, 82])
    targets = rest[2][:, None] + np.arange(4)
    spoiled = np.where((targets >= before[rest[1], None])[..., None], 1e6, scores)
    clean, other = (learn_inflation(one, *rest, before) for one in (scores, spoiled))
    assert np.array_equal(clean.cells * clean.levels, other.cells * other.levels)


def test_recent_errors_count_more_than_old_ones():
    scores, *rest = backtest(np.ones((1, 1)), origins=400)
    growth = np.repeat([1.0, 3.0], [350, 50])[:, None, None]
    late, early = (
        learn_inflation(scores * one, *rest, np.array([400])) for one in (growth, growth[::-1])
    )
    assert late.levels > 1.4 * early.levels


def test_a_row_that_many_paths_reach_counts_once():
    scored = np.ones((5, 4), dtype=bool)
    worth = independent_errors(np.zeros(5, int), np.arange(5), scored, 2)
    assert worth == pytest.approx([8 / 4**0.5, 0])


def test_the_prior_stands_until_there_are_errors_and_then_gives_way():
    errors = backtest(np.full((1, 1), 0.5), origins=5000)
    assert learn_inflation(*errors, np.array([0])).levels == 1
    assert learn_inflation(*errors, np.array([5000])).levels == pytest.approx(0.5, abs=0.03)


def test_a_few_errors_put_intervals_right_that_are_plainly_wrong_but_one_shock_is_no_such_case():
    scores, *rest = backtest(np.ones((1, 4)), origins=4)
    shock = np.array([1, 40, 1, 1])[:, None, None]
    wrong, shocked = (learn_inflation(scores * one, *rest, np.array([16])) for one in (40, shock))
    assert 20 < wrong.levels < 60
    assert shocked.levels < 1.5
