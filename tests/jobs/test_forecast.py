import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import curvefit
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.runs.folder import Run


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def monthly(rows=96, noise=1.0):
    t = np.arange(rows)
    errors = np.random.default_rng(0).normal(0, noise, rows)
    sales = 100 + 0.5 * t + 10 * np.sin(2 * np.pi * t / 12) + errors
    return pd.DataFrame({"month": pd.date_range("2015", periods=rows, freq="MS"), "sales": sales})


def forecast(data, **settings):
    return curvefit.forecast(data, pretrained=False, **settings)


def backtest(result):
    return StoredForecast(Run(result.run)).outlook.backtest


@pytest.fixture(scope="module")
def result():
    return forecast(monthly(), quantiles=[95, 5, 50, 0.1])


def test_the_command_needs_no_flag_and_leads_with_the_forecast(cli):
    monthly().to_csv("sales.csv", index=False)
    done = cli("forecast", "sales.csv", "--no-pretrained", "-o", "next.csv")
    assert "Chose a horizon of 12 months" in done.stderr
    places = [done.stdout.index(one) for one in ("2023-01-01", "WAPE", "Bias", "seasonal baseline")]
    assert places == sorted(places)
    assert max(map(len, done.stdout.splitlines())) <= 80
    rows = pd.read_csv("next.csv")
    assert list(rows) == ["month", "prediction", "lower", "upper"]
    assert_allclose(rows.prediction, monthly(108, noise=0).sales[96:], atol=2.5)
    assert [one.name for one in Path("runs").glob("*/*.png")] == ["plot.png"]
    assert "overwrite the data" in cli("forecast", "sales.csv", "-o", "sales.csv", status=1).stderr


def test_the_json_has_the_keys_of_train(cli):
    own, trained = (
        json.loads(cli(command, "sine", "--set", "model=last", "--json").stdout)
        for command in ("forecast", "train")
    )
    assert own.keys() >= trained.keys() >= {"warnings"}
    assert own["test"].keys() >= {"wape", "bias"}


def test_quantiles_never_cross_and_agree_with_the_interval_and_with_predict(result):
    rows = result.forecast
    assert list(rows)[4:] == ["q0.1", "q5", "q50", "q95"]
    assert (np.diff(rows.iloc[:, 4:], axis=1) > 0).all()
    assert_allclose(rows[["q5", "q95"]], rows[["lower", "upper"]])
    assert_frame_equal(curvefit.predict(result), rows.rename(columns={"month": "x"}))
    narrow = curvefit.predict(result, level=50, steps=3, quantiles="25")
    assert_allclose(narrow.q25, narrow.lower)
    assert (narrow.lower > rows.lower[:3]).all()


def test_the_scores_are_those_of_the_stored_backtest_against_the_untouched_values(result):
    paths, y = backtest(result), monthly().sales.to_numpy()
    rows = paths.origin[:, None] + np.arange(12)
    error = paths.prediction - y[rows]
    assert result.test.wape == pytest.approx(np.abs(error).sum() / y[rows].sum())
    assert result.test.bias == pytest.approx(error.sum() / y[rows].sum())
    assert result.baselines["seasonal"].mae == pytest.approx(np.abs(y[rows - 12] - y[rows]).mean())
    assert result.warnings == ()


def test_no_origins_forecast_or_interval_knows_a_later_row(result):
    paths, changed = backtest(result), monthly()
    cut = paths.origin[-2]
    changed.loc[cut:, "sales"] += np.random.default_rng(1).normal(0, 1, 96 - cut)
    other, earlier = backtest(forecast(changed)), paths.origin <= cut
    for name in ("prediction", "lower", "upper"):
        assert_allclose(vars(other)[name][earlier], vars(paths)[name][earlier])
    assert not np.allclose(other.prediction[-1], paths.prediction[-1])


def test_the_stored_config_repeats_the_forecast(result):
    assert_frame_equal(
        curvefit.forecast(config=result.run / "config.yaml").forecast, result.forecast
    )


def test_python_leaves_no_folder_and_keeps_the_users_names_and_types():
    frame = pd.concat([monthly(30).assign(store=store) for store in (7, 10)])
    frame["month"] = frame.month.dt.to_period("M")
    rows = forecast(frame, id="store", horizon=2, model="last").forecast
    assert rows.store.tolist() == [7, 7, 10, 10]
    assert rows.month.tolist() == [pd.Period("2017-07"), pd.Period("2017-08")] * 2
    assert not list(Path().iterdir())


def test_intervals_of_many_walks_have_their_true_width_at_each_step_and_size():
    sizes = 10.0 ** np.linspace(-3, 3, 60)
    y = (np.random.default_rng(2).normal(size=(150, 60)).cumsum(axis=0) + 100) * sizes
    frame = pd.DataFrame(y).add_prefix("s")
    found = forecast(frame, y=list(frame), x="none", horizon=4, season=1)
    half = (found.forecast.upper - found.forecast.lower).to_numpy().reshape(60, 4) / 2
    assert_allclose((half / sizes[:, None]).mean(axis=0), 1.645 * np.sqrt([1, 2, 3, 4]), rtol=0.2)
    assert 0.84 <= found.test.coverage <= 0.96


def test_twelve_points_get_a_backtest_and_a_caveat():
    found = forecast([10.0, 12, 13, 15, 18, 19, 22, 23, 26, 27, 30, 31])
    assert found.test_windows >= 2
    assert any("With only 12 rows" in warning for warning in found.warnings)
    assert_allclose(found.forecast.prediction, 33 + 2 * np.arange(4), rtol=0.15)


def test_three_points_get_a_forecast_that_is_called_a_guess():
    found = forecast([3.0, 5, 4])
    assert found.test is None
    assert "guess" in found.warnings[0]
    assert found.forecast.lower[0] < 3.5 < 4.5 < found.forecast.upper[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_the_size_of_the_values_changes_nothing_else(result, size):
    found = forecast(monthly().assign(sales=lambda frame: frame.sales * size))
    figures = ["prediction", "lower", "upper"]
    assert_allclose(found.forecast[figures] / size, result.forecast[figures], rtol=0.01)
    assert found.test.wape == pytest.approx(result.test.wape, rel=0.1)


def test_a_line_that_has_crossed_zero_goes_on_falling():
    line = 40 - 0.5 * np.arange(112) + np.random.default_rng(3).normal(0, 0.3, 112)
    trained = curvefit.train(line[:100], horizon=12, members="last,linear,smoother")
    for rows in (forecast(line[:100], horizon=12).forecast, curvefit.predict(trained)):
        assert np.abs(rows.prediction - line[100:]).mean() < 1
        assert (rows.upper - rows.lower).mean() < 5


def test_more_steps_or_other_data_are_backtested_anew():
    run = forecast(monthly(), horizon=3, model="seasonal")
    assert_array_equal(curvefit.predict(run, steps=12).prediction, monthly().sales[-12:])
    assert_array_equal(curvefit.predict(run, monthly(60)).prediction, monthly(60).sales[-12:-9])


def test_a_sum_of_counts_takes_its_interval_from_the_joint_errors():
    days = pd.date_range("2020", periods=600)
    frame = pd.DataFrame({"day": days, "n": np.random.default_rng(4).poisson(30, 600)})
    for run in (forecast(frame, horizon=14), curvefit.train(frame, "linear", horizon=14)):
        total = curvefit.predict(run, sum_by="all").iloc[0]
        assert total.prediction == pytest.approx(420, rel=0.05)
        assert 50 < total.upper - total.lower < 100


@pytest.mark.parametrize("job", [forecast, curvefit.train])
def test_totals_add_up(job):
    frame = pd.concat(
        monthly(48).assign(area=area, item=item, sales=lambda f, k=item: f.sales ** (1 + k / 10))
        for area, item in [("north", 1), ("north", 2), ("south", 3)]
    )
    run = job(frame, id=["area", "item"], totals=True, horizon=2, model="smoother")
    rows = curvefit.predict(run).pivot(index="x", columns="id", values="prediction")
    assert_allclose(rows["north/1"] + rows["north/2"], rows["north/*"])
    assert_allclose(rows["north/*"] + rows["south/3"], rows["*/*"])


@pytest.mark.parametrize("command", [["forecast"], ["train"], ["compare", "last", "--data"]])
def test_a_figure_that_fails_does_not_lose_the_run(cli, monkeypatch, command):
    monkeypatch.setattr("curvefit.report.figures.sheet.Sheet.__init__", lambda *_, **__: 1 / 0)
    done = cli(*command, "sine", "--set", "model=last", "--out", "r")
    assert "its figure could not be drawn" in done.stderr
    assert "Figure:" not in done.stdout
    assert json.loads(Path("r/run.json").read_text())["status"] == "done"


def test_a_forecast_does_not_import_tensorflow():
    script = (
        "import sys, curvefit; curvefit.forecast('sine', pretrained=False, noise=0.2, horizon=2);"
        "sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_new_series_gets_an_interval_and_an_unreadable_one_is_reported():
    frames = [monthly(40).assign(id=f"s{at}") for at in range(10)]
    frames += [monthly(1).assign(id="new"), monthly(40).iloc[[*range(40), 7]].assign(id="twice")]
    found = forecast(pd.concat(frames), id="id", horizon=1, members="last,smoother")
    assert list(found.failures) == ["twice"]
    assert any(warning.endswith("as rough: new.") for warning in found.warnings)
    new = found.forecast.set_index("id").loc["new"]
    assert new.upper - new.lower > 1


def test_a_narrow_interval_on_a_large_level_is_printed_with_enough_digits(cli):
    y = 250_000 + np.random.default_rng(5).normal(0, 0.1, 60)
    pd.DataFrame({"y": y}).to_csv("level.csv", index=False)
    printed = cli("forecast", "level.csv", "--horizon", 1, "--set", "model=last").stdout
    assert f"{y[-1]:,.1f}"[:-1] in printed


def test_a_series_that_earns_a_warning_needs_attention():
    frames = {f"s{at}": monthly() for at in range(4)}
    frames["s2"].loc[80:, "sales"] += np.random.default_rng(1).normal(0, 40, 16)
    found = forecast(pd.concat(frames, names=["id"]).reset_index(0), members="last,smoother")
    assert found.flagged == {"s2": "recent change"}
    assert "1 of 4 series needs attention</span>: s2" in found._repr_html_()
    assert "`horizon` changes it" in found._repr_html_()


def test_a_series_whose_forecast_lies_in_the_past_is_named():
    frames = {"old": monthly(40), "late": monthly(47), "a": monthly(48), "b": monthly(48)}
    found = forecast(pd.concat(frames, names=["id"]).reset_index(0), horizon=3, model="seasonal")
    assert "The rows of old end long before the others'" in " ".join(str(found).split())


def shops(**sizes):
    days, rng = pd.date_range("2024-01-01", periods=140), np.random.default_rng(0)
    sold = {shop: size + rng.normal(size=len(days)) for shop, size in sizes.items()}
    return pd.concat(pd.DataFrame({"shop": k, "day": days, "sold": v}) for k, v in sold.items())


@pytest.mark.parametrize("job", [forecast, curvefit.train])
@pytest.mark.parametrize("size", [8, 100])
def test_a_shop_adds_nothing_to_a_total_on_the_days_when_it_is_closed(job, size):
    rows = shops(a=size, b=100)
    rows = rows[(rows.shop != "a") | (rows.day.dt.day_of_week != 6)]
    result = job(rows, id="shop", totals=True, horizon=7, model="smoother")
    days = curvefit.predict(result).pivot(index="x", columns="id", values="prediction")
    assert_allclose(days["*"], days.a.fillna(0) + days.b)
    assert_allclose(days["*"], [100 + size] * 6 + [100], atol=3)
    may = curvefit.predict(result, sum_by="month").set_index("id")
    actual = rows[rows.day >= "2024-05"].groupby("shop").sold.sum()
    assert_allclose(may.actual, [*actual, actual.sum()])
    assert not any("held at" in note for note in result.notes)
    book = pd.read_excel(curvefit.report(result, "r.xlsx"), None, engine="calamine")
    assert len(book["Forecast"]) == 20
    assert_allclose(book["Series"].set_index("Series")["Forecast total"]["a"], days.a.sum())


def test_a_shop_that_has_stopped_adds_nothing_to_the_forecast_total():
    rows = shops(a=100, b=100, c=50)
    rows = rows[(rows.shop != "a") | (rows.index < 135)]
    found = forecast(rows, id="shop", totals=True, horizon=7, members="smoother").forecast
    assert not found[found.shop == "a"][["prediction", "lower", "upper"]].any(axis=None)
    assert_allclose(found.prediction[7:], np.repeat([100, 50, 150], 7), atol=2)


def test_the_furthest_quantiles_cross_neither_zero_nor_a_limit():
    rows = pd.DataFrame({"y": np.random.default_rng(0).normal(8, 2, 140)})
    result = forecast(rows, horizon=2, limits=":15", members="smoother", quantiles=[1e-4, 99.9999])
    assert_array_equal(result.forecast[["q0.0001", "q99.9999"]], [[0, 15]] * 2)


def test_long_ids_keep_every_digit_in_a_workbook():
    rows = shops(a=1, b=2)
    rows["shop"] = rows.shop.map({"a": 10**17 + 1, "b": 10**17 + 2})
    forecast(rows, id="shop", horizon=1, model="last", output="next.xlsx")
    ids = pd.read_excel("next.xlsx", engine="calamine", dtype=str).shop
    assert ids.tolist() == ["100000000000000001", "100000000000000002"]


def test_more_steps_change_none_that_the_run_has_forecast(result):
    issued, longer = curvefit.predict(result), curvefit.predict(result, steps=result.horizon + 5)
    assert len(longer) == len(issued) + 5
    assert_frame_equal(longer[: len(issued)], issued)
