import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_trainings_quantiles_never_cross_and_agree_with_its_interval():
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    run = curvefit.train(walk, "last", horizon=2)
    rows = curvefit.predict(run, steps=6, quantiles="99.5,5,50,30,95", output="rows.tsv")
    assert list(rows)[4:] == ["q5", "q30", "q50", "q95", "q99.5"]
    assert (np.diff(rows.iloc[:, 4:], axis=1) > 0).all()
    assert_allclose(rows[["q5", "q50", "q95"]], rows[["lower", "prediction", "upper"]])
    assert_allclose(pd.read_csv("rows.tsv", sep="\t"), rows)


def test_another_plan_gives_another_scenario_and_runs_no_model(monkeypatch):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"day": pd.date_range("2024", periods=203), "promo": rng.random(203) < 0.2}
    )
    frame["sales"] = 100 + 50 * frame.promo + rng.normal(size=203)
    plan = frame[200:][["day"]]
    run = curvefit.forecast(
        frame[:200], y="sales", known="promo", future=plan.assign(promo=False), pretrained=False
    )
    monkeypatch.setattr("curvefit.models.blend.Blend.distribution", None)
    assert_allclose(curvefit.predict(run).prediction, 100, atol=2)
    scenario = curvefit.predict(run, future=plan.assign(promo=[True, False, True])[:2], steps=2)
    assert_allclose(scenario.prediction, [150, 100], atol=2)
    assert (scenario.upper - scenario.lower < 10).all()


def test_flags_of_another_kind_of_run_are_named(cli):
    pd.DataFrame({"x": range(30), "y": 2.0 * np.arange(30) + np.tile([0, 0.01], 15)}).to_csv(
        "line.csv", index=False
    )
    cli("train", "line.csv", "--model", "last", "--out", "trained")
    cli("fit", "line.csv", "a*x+b", "--out", "fitted")
    assert "formula takes --inverse" in cli("predict", "trained", "--inverse", 3, status=1).stderr
    assert "--sum-by adds up" in cli("predict", "fitted", "--sum-by", "all", status=1).stderr
    assert "only on a forecast: --future" in cli("predict", "fitted", "--future", "f.csv").stderr
    assert "Leave --at out" in cli("predict", "fitted", "--inverse", 3, "--at", 1, status=1).stderr
    assert curvefit.predict("fitted", inverse=21).x[0] == pytest.approx(10.5, abs=0.01)
    assert curvefit.predict("fitted", at=4).prediction[0] == pytest.approx(8, abs=0.01)


def test_an_incomplete_period_names_the_steps_that_complete_it(cli):
    days = pd.DataFrame({"day": pd.date_range("2023-10-01", "2024-01-20"), "n": 2.0})
    run = curvefit.forecast(days, model="last", horizon=14, pretrained=False).run
    assert "--steps 40 reaches its end" in cli("predict", run, "--sum-by", "month").stderr
    assert "steps=40" in curvefit.predict(run, sum_by="month").attrs["notes"][-1]
    totals = curvefit.predict(run, sum_by="month", steps=40)
    assert totals.prediction.tolist() == [62, 58]
    assert totals.complete.all()


def test_the_bounds_of_a_sum_of_counts_are_whole():
    sold = np.random.default_rng(0).poisson(2, 200)
    total = curvefit.predict(curvefit.forecast(sold, horizon=7), sum_by="all")
    lower, upper = total.loc[0, ["lower", "upper"]]
    assert (lower % 1, upper % 1) == (0, 0)
    assert_allclose([lower, upper], [8, 20], atol=3)


@pytest.mark.parametrize("period", ["all", "month"])
def test_the_far_tails_of_a_sum_keep_to_zero_and_the_limits(period):
    amounts = np.random.default_rng(0).beta(0.5, 0.5, 180)
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=180), "share": amounts})
    for limits in (None, (0, 1)):
        run = curvefit.forecast(days, model="last", horizon=2, limits=limits)
        total = curvefit.predict(run, sum_by=period, level=99.99).iloc[0]
        assert total.lower >= total.actual
    assert total.upper <= total.actual + 2
