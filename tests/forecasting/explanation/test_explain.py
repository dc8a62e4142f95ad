import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit.errors import DataError, RunError

WEEK = np.array([-10, -10, -5, 0, 5, 25, -5])


def shop(seed=0, level=1.0, promo_name="promo"):
    """40% more on promotion, a typo on 10 April, and a fall to 60% from 30 May."""
    rng, days = np.random.default_rng(seed), np.arange(224)
    promo = (rng.random(224) < 0.15) * 1
    y = level * (100 + WEEK[days % 7]) * 1.4**promo * np.where(days >= 149, 0.6, 1)
    y *= np.exp(rng.normal(0, 0.02, 224)) * np.where(days == 99, 10, 1)
    date = pd.date_range("2023", periods=224)
    return pd.DataFrame({"date": date, "y": np.where(days < 210, y, np.nan), promo_name: promo})


def forecast(frame, **flags):
    return curvefit.forecast(frame, x="date", y="y", model="linear", **flags)


@pytest.fixture(scope="module")
def run():
    return forecast(shop(), known="promo")


def parts_sum(parts):
    assert list(parts)[:4] == ["id", "x", "actual", "prediction"]
    assert_allclose(parts.iloc[:, 4:].sum(axis=1), parts["prediction"], atol=1e-9)


def test_the_effect_the_typo_and_the_shift_are_found(run, cli):
    told = json.loads(cli("explain", run.run, "--json").stdout)
    promo, [typo], [shift] = told["effects"]["promo"], told["anomalies"], told["shifts"]
    assert 0.37 < promo["lower"] < 0.4 < promo["upper"] < 0.43
    assert promo["relative"] == pytest.approx(0.4, abs=0.02)
    assert promo["absolute"] == pytest.approx(0.4 * (149 * 100 + 61 * 60) / 210, rel=0.1)
    assert (typo["x"], typo["actual"]) == ("2023-04-10", pytest.approx(shop()["y"][99]))
    assert typo["expected"] == pytest.approx(typo["actual"] / 10, rel=0.06)
    assert (shift["x"], shift["size"]) == ("2023-05-30", pytest.approx(-40, abs=3))


def test_the_parts_sum_to_the_prediction_over_past_and_future(run):
    parts, frame = curvefit.explain(run).parts, shop()
    parts_sum(parts)
    assert_allclose(parts["actual"], frame["y"])
    assert_allclose(parts["prediction"][210:], run.forecast["prediction"])
    assert_allclose(parts["trend"], np.where(np.arange(224) >= 149, 60, 100), rtol=0.03)
    assert_allclose(parts["weekly season"][:7], WEEK, atol=2)
    assert_allclose(parts["promo"], parts["prediction"] * frame["promo"] * 0.4 / 1.4, atol=2)


def test_the_command_words_it_and_writes_a_table_or_a_figure(run, cli, tmp_path):
    said = cli("explain", run.run, "-o", "parts.csv").stdout
    assert re.search(r"promo adds (39|40)\.\d%, from 3\d\.\d% to 4\d\.\d%", said)
    assert re.search(r"Highest on Fridays \(\+1[45]\.\d\), lowest on (Sun|Mon)days", said)
    assert f"to average {run.forecast['prediction'].mean():.2f}" in said
    assert len(pd.read_csv(tmp_path / "parts.csv")) == 224
    cli("explain", run.run, "-o", "parts.svg")
    assert (tmp_path / "parts.svg").read_text().startswith("<?xml")
    assert "would damage" in cli("explain", run.run, "-o", run.run / "run.json", status=1).stderr


def test_a_series_that_needed_no_stage_has_its_season():
    y = 100 + WEEK[np.arange(140) % 7] + np.random.default_rng(0).normal(0, 1, 140)
    told = curvefit.explain(forecast(pd.DataFrame({"date": shop()["date"][:140], "y": y})))
    assert told.seasons["weekly season"]["Friday"] == pytest.approx(25, abs=1)
    assert told.sizes["model"].swing < 1
    assert not told.anomalies + told.shifts


@pytest.mark.parametrize(("zeros", "rows"), [(0, 4), (0, 40), (100, 40)])
def test_a_straight_line_is_all_trend_from_its_launch(zeros, rows):
    y = np.append(np.zeros(zeros), 5 + np.arange(rows))
    told = curvefit.explain(forecast(pd.DataFrame({"date": range(len(y)), "y": y}), horizon=1))
    trend = told.sizes["trend"]
    assert (trend.first, trend.last) == pytest.approx((5, 4 + rows), rel=0.1)
    assert not told.anomalies


def test_an_anomaly_too_mild_for_a_repair_is_listed():
    y = 100 + WEEK[np.arange(210) % 7] + np.random.default_rng(0).normal(0, 2, 210)
    y[[60, 150]] = 100 + WEEK[[60 % 7, 150 % 7]] + [11, -11]
    result = forecast(pd.DataFrame({"date": range(210), "y": y}))
    assert "spike" not in " ".join(result.notes)
    found = {one.x: one.expected for one in curvefit.explain(result).anomalies}
    assert found == pytest.approx({60: 105, 150: 100}, abs=2)


def test_what_was_not_repaired_is_listed_all_the_same():
    told = curvefit.explain(forecast(shop(), known="promo", repair=False))
    assert [one.x for one in (*told.anomalies, *told.shifts)] == ["2023-04-10", "2023-05-30"]
    parts_sum(told.parts)


def test_a_change_that_stays_has_the_sum_of_its_lags():
    rng = np.random.default_rng(0)
    price = np.exp(rng.normal(0, 0.1, 157))
    y = 100 * price**-2 * np.roll(price, 1) ** 0.8 * np.exp(rng.normal(0, 0.02, 157))
    frame = pd.DataFrame({"date": range(157), "y": y, "price": price})[1:]
    frame.loc[150:, "y"] = np.nan
    effects = curvefit.explain(forecast(frame, known="price")).effects
    assert {name: round(one.elasticity, 1) for name, one in effects.items()} == {
        "price, kept up": -1.2,
        "price": -2,
        "price, 1 step after": 0.8,
    }


def test_a_panel_has_its_mean_effect_and_each_series_its_own():
    frames = [shop(seed, 10.0**seed, "trend").assign(shop=f"s{seed}") for seed in range(3)]
    result = forecast(pd.concat(frames), id="shop", known="trend")
    whole, one = curvefit.explain(result), curvefit.explain(result, ids="s2")
    assert whole.effects["trend"].relative == pytest.approx(0.4, abs=0.01)
    assert [len(whole.anomalies), len(one.anomalies)] == [3, 1]
    assert set(one.parts["id"]) == {"s2"}
    assert {"trend", "trend (effect)"} < set(whole.parts)
    parts_sum(whole.parts)
    with pytest.raises(DataError, match="no forecast of a series 's7'"):
        curvefit.explain(result, ids="s7")


def test_totals_keep_a_switch_a_switch_and_stay_out_of_the_average():
    rng, frames = np.random.default_rng(0), []
    for item in "abc":
        promo = (rng.random(147) < 0.1) * 1
        y = np.append(rng.poisson(300 * 1.5 ** promo[:140]), np.full(7, np.nan))
        frames.append(pd.DataFrame({"item": item, "date": range(147), "y": y, "promo": promo}))
    told = curvefit.explain(forecast(pd.concat(frames), id="item", known="promo", totals=True))
    assert told.effects["promo"].switch
    assert told.effects["promo"].relative == pytest.approx(0.5, abs=0.04)
    assert told.sizes["trend"].last == pytest.approx(300, rel=0.03)
    assert set(told.parts["id"]) == {"a", "b", "c", "*"}


def test_a_fault_in_one_series_is_not_listed_again_for_its_total():
    y = np.random.default_rng(0).poisson(300, (2, 100))
    y[0, 50] *= 9
    rows = pd.DataFrame({"item": np.repeat(["a", "b"], 100), "date": [*range(100)] * 2})
    result = forecast(rows.assign(y=y.ravel()), id="item", totals=True)
    assert [(one.id, one.x) for one in curvefit.explain(result).anomalies] == [("a", 50)]
    assert [one.x for one in curvefit.explain(result, ids="*").anomalies] == [50]


def test_a_zero_among_small_counts_with_a_driver_is_no_anomaly():
    rng = np.random.default_rng(0)
    price = rng.uniform(1, 2, 307)
    y = np.append(rng.poisson(6 / price[:300] ** 2), np.full(7, np.nan))
    frame = pd.DataFrame({"date": range(307), "y": y, "price": price})
    assert not curvefit.explain(forecast(frame, known="price")).anomalies


def test_a_series_that_goes_negative_has_effects_in_its_own_units():
    rng = np.random.default_rng(0)
    heat = rng.normal(size=125)
    y = np.append((3 * heat + rng.normal(0, 0.5, 125))[:120], np.full(5, np.nan))
    told = curvefit.explain(
        forecast(pd.DataFrame({"date": range(125), "y": y, "heat": heat}), known="heat")
    )
    effect = told.effects["heat"]
    assert effect.relative is None
    assert 2.8 < effect.lower < effect.absolute < effect.upper < 3.2
    assert not told.anomalies


def test_a_training_of_format_1_is_explained_and_a_fit_is_not(root, tmp_path):
    for name in ("linear", "fit"):
        shutil.copytree(root / "tests/runs/format-1" / name, tmp_path / name)
    parts = curvefit.explain(tmp_path / "linear").parts
    parts_sum(parts)
    future = curvefit.predict(tmp_path / "linear")["prediction"]
    assert_allclose(parts["prediction"][parts["actual"].isna()], future)
    with pytest.raises(RunError, match="explain takes a forecast or a training"):
        curvefit.explain(tmp_path / "fit")


def test_a_switch_that_closes_takes_away_all():
    frame = shop().assign(strike=lambda rows: rows.index.isin([40, 41, 90, 215]) * 1)
    frame["y"] *= 1 - frame["strike"]
    told = curvefit.explain(forecast(frame, known=["promo", "strike"]))
    assert told.effects["strike"].relative == pytest.approx(-1)
    assert "strike takes away all" in str(told)
    parts_sum(told.parts)
    assert_allclose(told.parts.loc[[40, 215], ["prediction", "model"]], 0, atol=1e-9)


def test_a_driver_named_holidays_is_not_averaged_with_the_public_ones():
    told = curvefit.explain(forecast(shop(promo_name="holidays"), known="holidays", holidays="US"))
    assert told.effects["holidays"].relative == pytest.approx(0.4, abs=0.03)


def test_a_disruption_is_one_finding_and_not_an_anomaly_a_day():
    frame = shop()[:149].drop(columns="promo")
    frame["y"] = np.random.default_rng(0).normal(100, 2, 149)
    frame.loc[60:89, "y"] *= np.linspace(0.2, 1, 30)
    told = curvefit.explain(forecast(frame))
    assert [(one.kind, one.x) for one in told.closures] == [("disruption", "2023-03-02")]
    assert not told.shifts and len(told.anomalies) <= 1
