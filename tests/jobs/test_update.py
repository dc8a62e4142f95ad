import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import curvefit
from curvefit.errors import CurvefitError

COLUMNS = {"x": "day", "y": "sold", "id": ["area", "item"]}
DAYS = pd.date_range("2024-01-01", periods=80)


def sales(ids=(("north", 1), ("north", 2), ("south", 1))):
    rng, week = np.random.default_rng(0), np.sin(2 * np.pi * np.arange(len(DAYS)) / 7)
    return pd.concat(
        pd.DataFrame(
            {
                "area": area,
                "item": item,
                "day": DAYS,
                "sold": 30 * item + 5 * week + rng.normal(size=len(DAYS)),
            }
        )
        for area, item in ids
    )


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    rows, out = sales(), tmp_path_factory.mktemp("update") / "first"
    settings = {"horizon": 7, "level": 80, "totals": True, "pretrained": False, "model": "linear"}
    return curvefit.forecast(rows[rows.index < 75], out=out, **settings, **COLUMNS)


def contents(run):
    return {file: file.read_bytes() for file in run.rglob("[!.]*") if file.is_file()}


def assert_adds_up(forecast):
    by_id = forecast.pivot(index="x", columns="id", values="prediction")
    np.testing.assert_allclose(by_id["north/*"], by_id["north/1"] + by_id["north/2"])
    np.testing.assert_allclose(by_id["*/*"], by_id["north/*"] + by_id["south/*"])


@pytest.mark.parametrize("start", [0, 75], ids=["whole", "alone"])
def test_the_last_forecast_is_scored_and_the_next_starts_at_the_new_end(cli, first, start):
    rows, before = sales(), contents(first.run)
    rows[rows.index >= start].to_csv("new.csv", index=False)
    told = json.loads(cli("update", first.run, "new.csv", "--json").stdout)

    met = first.forecast.merge(rows.astype({"item": str}))
    errors = met.prediction - met.sold
    assert told["previous"]["points"] == len(met) == 15
    assert told["previous"]["mae"] == pytest.approx(errors.abs().mean())
    assert told["previous"]["wape"] == pytest.approx(errors.abs().sum() / met.sold.sum())
    assert told["previous"]["bias"] == pytest.approx(errors.sum() / met.sold.sum())
    assert told["previous"]["coverage"] == pytest.approx(
        met.sold.between(met.lower, met.upper).mean()
    )
    assert (told["level"], told["revised"], told["stopped_ids"]) == (80, [], [])
    forecast = curvefit.predict(told["run"])
    assert list(forecast.x.unique()) == list(pd.date_range("2024-03-21", periods=7))
    assert_adds_up(forecast)
    assert contents(first.run) == before


def test_revisions_new_ids_and_stopped_ids_are_named(cli, first):
    rows = sales([("north", 1), ("north", 2), ("west", 4)])
    rows.iloc[3, 3] = 99.5
    rows.to_csv("new.csv", index=False)
    said = " ".join(cli("update", first.run, "new.csv", "--out", "next").stdout.split())
    assert "1 past value: north/1 at 2024-01-04" in said
    assert "New ids west/4 Stopped south/1" in said
    assert "to 99.5)" in curvefit.report("next").read_text(encoding="utf-8")


def test_totals_add_up_at_any_number_of_steps_and_over_time(first):
    assert_adds_up(curvefit.predict(first))
    assert_adds_up(longer := curvefit.predict(first, steps=20))
    months = curvefit.predict(first, steps=20, sum_by="month")
    assert_adds_up(months)
    rows, whole = sales(), longer[(longer.id == "*/*") & (longer.x < "2024-04")]
    past = rows.sold[(rows.day >= "2024-03") & (rows.index < 75)].sum()
    assert months[months.id == "*/*"].prediction.iloc[0] == pytest.approx(
        past + whole.prediction.sum()
    )


def test_dates_that_could_be_read_two_ways_are_read_as_they_follow_on(cli):
    rows = sales([("north", 1)])[["day", "sold"]]
    rows[62:66].to_csv("new.csv", index=False, date_format="%d/%m/%Y")
    result = curvefit.update(curvefit.forecast(rows[:62], model="last", horizon=1), "new.csv")
    assert result.forecast.day[0] == DAYS[66]


def test_a_training_is_updated_too(cli, root):
    rows = pd.read_csv(root / "data" / "co2.csv")
    trained = curvefit.train(rows[-120:-3], "linear", horizon=6)
    result = curvefit.update(trained, rows[-3:])
    errors = curvefit.predict(trained).prediction[:3] - rows.co2[-3:].to_numpy()
    assert result.previous.mae == pytest.approx(errors.abs().mean())
    assert str(result.forecast.month[0]).startswith("2002-01")


def test_an_update_that_would_change_the_old_run_or_nothing_is_refused(cli, first):
    rows = sales()
    with pytest.raises(CurvefitError, match="as it is"):
        curvefit.update(first, rows, out=first.run, force=True)
    with pytest.raises(CurvefitError, match="nothing to update"):
        curvefit.update(first, rows[rows.index < 75])
    with pytest.raises(CurvefitError, match="keeps the run's settings"):
        curvefit.update(first, rows, horizon=3)
    assert not list(Path().iterdir())


def test_an_id_column_that_was_found_with_no_flag_is_found_again():
    rows = sales([("north", 1), ("south", 2)]).drop(columns="item")
    result = curvefit.update(curvefit.forecast(rows[rows.index < 79], model="last"), rows.loc[[79]])
    assert result.forecast.groupby("area").prediction.first().tolist() == rows.sold[79].tolist()


def test_the_overall_scores_leave_totals_out_and_the_report_leads_with_them(cli, first):
    bottom = [errors.mae for id_, errors in first.series.items() if "*" not in id_]
    assert first.test.mae == pytest.approx(np.mean(bottom))
    assert curvefit.plot(first).axes[0].get_title("left") == "*/* (total)"
    sheets = pd.read_excel(curvefit.report(first, "r.xlsx"), None, header=None, engine="calamine")
    assert len(sheets["Forecast"]) == 1 + len(first.forecast)
    assert sheets["Scores"].iloc[1:3, 0].tolist() == ["Model", "this forecast"]


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_new_id_of_a_few_rows_gets_a_forecast_with_an_interval(count):
    rows = sales([("north", 1), ("north", 2), ("west", 4)])
    old = curvefit.forecast(rows[(rows.area == "north") & (rows.index < 75)], horizon=3, **COLUMNS)
    result = curvefit.update(old, rows[rows.index >= np.where(rows.area == "west", 80 - count, 75)])
    new = result.forecast[result.forecast.area == "west"]
    assert result.failures == {}
    np.testing.assert_allclose(new.prediction, [120] * 3, atol=15)
    assert (new.upper - new.lower > 2).all()


def test_a_plan_is_used_up_and_a_new_one_takes_its_place():
    rows = sales([("north", 1)]).assign(promo=np.random.default_rng(1).random(80) < 0.3)
    rows = rows.assign(sold=rows.sold + 20 * rows.promo)[["day", "sold", "promo"]]
    plan = rows[["day", "promo"]]
    old = curvefit.forecast(rows[:70], y="sold", known="promo", future=plan[70:77])
    with pytest.raises(CurvefitError, match=r"no 'promo' for 2024-03-18.*end of the data\.$"):
        curvefit.update(old, rows[70:77])
    shorter = curvefit.update(old, rows[70:73])
    assert "the horizon is cut from 7" in " ".join(shorter.notes)
    np.testing.assert_allclose(shorter.forecast.prediction, rows.sold[73:77], atol=4)
    result = curvefit.update(old, rows[70:73], future=plan[73:])
    np.testing.assert_allclose(result.forecast.prediction, rows.sold[73:], atol=4)


def test_each_update_reads_the_plans_file_again_and_a_stopped_id_keeps_its_old_plan(tmp_path):
    rows = sales([("north", 1), ("south", 1)]).drop(columns="item")
    rows = rows.assign(promo=np.random.default_rng(1).random(160) < 0.3)
    rows, file = rows.assign(sold=rows.sold + 20 * rows.promo), tmp_path / "plan.csv"
    rows[rows.index >= 70].drop(columns="sold").to_csv(file, index=False)
    settings = {"y": "sold", "id": "area", "known": "promo", "members": "smoother", "horizon": 3}
    result = curvefit.forecast(rows[rows.index < 70], future=file, **settings)
    south, north = result.forecast.prediction[3:], rows[rows.area == "north"]
    for day, promo in [(70, False), (71, True)]:
        north[day + 1 :].drop(columns="sold").assign(promo=promo).to_csv(file, index=False)
        result = curvefit.update(result, north[day : day + 1])
    usual = (north.sold - 20 * north.promo)[72:75]
    np.testing.assert_allclose(result.forecast.prediction[:3], usual + 20, atol=4)
    np.testing.assert_allclose(result.forecast.prediction[3:], south, atol=1)


def test_an_unreadable_series_stops_no_update_and_is_forecast_once_it_is_mended():
    rows = sales([("north", item) for item in range(1, 12)])
    faulty = pd.concat([rows, rows[:1].assign(sold=0)])
    old = curvefit.forecast(faulty[faulty.index < 75], model="last", **COLUMNS)
    assert list(curvefit.update(old, faulty).failures) == list(old.failures) == ["north/1"]
    assert curvefit.update(old, rows).failures == {}


def test_a_late_entry_in_a_ledger_does_not_empty_the_days_after_it():
    orders = pd.DataFrame({"day": DAYS.repeat(2), "amount": np.arange(160.0)})
    old = curvefit.forecast(orders[:140], resample="D", aggregate="sum", model="last")
    with pytest.raises(CurvefitError, match="none for 4 steps that had some, such as 2024-03-07"):
        curvefit.update(old, pd.concat([orders[130:131], orders[140:]]))


def test_a_series_of_a_total_that_had_stopped_comes_back_with_no_revision():
    rows = sales()
    early = rows[rows.index < np.where(rows.area == "south", 20, 75)]
    old = curvefit.forecast(early, model="last", totals=True, **COLUMNS)
    assert curvefit.update(old, rows).revised == ()
    result = curvefit.update(old, rows[rows.index >= 75])
    assert (result.forecast.prediction > 0).all()


def test_update_after_update_widens_the_intervals_to_a_new_noise_and_not_far_past_it():
    count, t = 150, np.arange(80)
    steps = np.random.default_rng(0).normal(size=(count, len(t))) * np.where(t < 56, 1, 3)
    y = 1000 + steps.cumsum(axis=1)
    rows = pd.DataFrame({"id": np.arange(count).repeat(80), "t": np.tile(t, count), "y": y.ravel()})
    settings = {"id": "id", "horizon": 18, "model": "last", "season": 1, "repair": False}
    result, widths = curvefit.forecast(rows[rows.t < 56], **settings), []
    for first in range(56, 80, 2):
        result = curvefit.update(result, rows[rows.t.between(first, first + 1)])
        widths.append((result.forecast.upper - result.forecast.lower).mean())
    true = 2 * 1.645 * 3 * np.sqrt(np.arange(1, 19)).mean()
    assert max(widths) < 1.5 * true
    assert widths[-1] > 0.8 * true
