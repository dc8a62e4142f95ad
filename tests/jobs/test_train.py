import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

import curvefit
from curvefit.errors import DataError
from curvefit.forecasting.storage import load_drawing
from curvefit.runs.folder import Run


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def monthly(rows=240):
    t = np.arange(rows)
    noise = np.random.default_rng(0).normal(0, 0.2, rows)
    return pd.DataFrame(
        {
            "month": pd.date_range("2000-01-01", periods=rows, freq="MS"),
            "sales": 100 + 0.1 * t + 5 * np.sin(2 * np.pi * t / 12) + noise,
        }
    )


def test_scores_and_predictions_equal_plain_numpy():
    y = np.cumsum(np.random.default_rng(1).normal(size=200))
    result = curvefit.train(y, "last", horizon=3, season=1)
    origins = np.arange(160, 198)
    actual = y[origins[:, None] + np.arange(3)]
    miss = np.abs(actual - y[origins - 1, None])
    assert result.test.mae == pytest.approx(miss.mean())
    assert result.test.mase == pytest.approx(miss.mean() / np.abs(np.diff(y[:160])).mean())
    assert result.baselines["last"].mse == pytest.approx((miss**2).mean())
    table = pd.read_csv(result.run / "predictions.csv")
    assert list(table) == ["x", "step", "actual", "prediction"]
    assert_allclose(table.actual, actual.ravel())
    assert_allclose(table.prediction, np.repeat(y[origins - 1], 3))
    assert load_drawing(Run(result.run)).test.row.tolist() == list(range(160, 200))


@pytest.mark.parametrize("model", ["linear", "dense", "auto"])
def test_changing_the_test_rows_changes_no_choice_and_no_weight(model):
    data = monthly()
    changed = data.copy()
    changed.loc[192:, "sales"] = np.random.default_rng(2).normal(-500, 900, 48)
    runs = [curvefit.train(d, model, horizon=3, epochs=3, refit=False) for d in (data, changed)]
    assert len({(run.run / "config.yaml").read_text() for run in runs}) == 1
    assert runs[0].choice == runs[1].choice
    first, second = (curvefit.predict(run.run, data).prediction for run in runs)
    assert first.tolist() == second.tolist()
    assert runs[1].test.mae > 100 * runs[0].test.mae


@pytest.mark.parametrize("model", ["linear", "dense", "auto"])
def test_the_stored_config_repeats_the_run(model):
    first = curvefit.train(monthly(), model, horizon=3, epochs=3)
    again = curvefit.train(config=first.run / "config.yaml")
    assert again.test == first.test
    stored = yaml.safe_load((first.run / "config.yaml").read_text())["data"]
    assert (stored["season"], stored["window"]) == (12, first.window)


def test_a_moved_run_continues_dates_with_its_data_gone(tmp_path):
    monthly().to_csv("sales.csv", index=False)
    run = curvefit.train("sales.csv", "linear", horizon=6).run
    (tmp_path / "sales.csv").unlink()
    moved = shutil.move(run, "elsewhere")
    forecast, truth = curvefit.predict(moved, steps=30), monthly(270)[240:]
    assert list(forecast) == ["x", "prediction", "lower", "upper"]
    assert pd.to_datetime(forecast.x).tolist() == truth.month.tolist()
    assert_allclose(forecast.prediction, truth.sales, atol=1.5)
    assert curvefit.plot(moved, "again.svg").axes


def test_intervals_of_a_random_walk_widen_as_the_root_of_the_step():
    y = np.cumsum(np.random.default_rng(3).normal(size=20_000))
    run = curvefit.train(y, "last", horizon=4).run
    for level, z in [(90, 1.645), (50, 0.674)]:
        forecast = curvefit.predict(run, steps=25, level=level)
        half = (forecast.upper - forecast.lower) / 2
        assert_allclose(half[:4], z * np.sqrt([1, 2, 3, 4]), rtol=0.12)
        assert_allclose(half[4:], z * np.sqrt(np.arange(5, 26)), rtol=0.35)


def test_intervals_cover_heavy_tails_in_series_of_every_size():
    rng = np.random.default_rng(4)
    wave = np.sin(2 * np.pi * np.arange(1500) / 20)
    columns = {f"e{p}": 10.0**p * (wave + 0.2 * rng.standard_t(3, 1500)) for p in range(-3, 5)}
    result = curvefit.train(pd.DataFrame(columns), "linear", y=list(columns), horizon=5)
    assert 0.86 <= result.test.coverage <= 0.94
    assert all(0.8 <= errors.coverage <= 0.97 for errors in result.series.values())


def test_a_series_too_short_to_score_is_forecast_with_a_rough_interval():
    result = curvefit.train([3.0, 4, 6, 5, 7, 8, 7, 9], "last", horizon=4)
    assert result.test is None
    assert any("not scored" in note for note in result.notes)
    assert any("Too little data to calibrate" in note for note in result.notes)
    forecast = curvefit.predict(result.run)
    assert forecast.prediction.tolist() == [9] * 4
    assert ((forecast.lower < 8) & (forecast.upper > 10)).all()


@pytest.mark.parametrize("model", ["seasonal", "linear", "dense", "auto"])
def test_a_constant_with_gaps_forecasts_its_constant(model):
    y = np.full(120, 50_000.25)
    y[[5, 60, 110]] = np.nan
    result = curvefit.train(y, model, horizon=2, epochs=2)
    assert result.verdict == "no-signal"
    assert_allclose(curvefit.predict(result.run, steps=5).prediction, 50_000.25, rtol=1e-7)
    assert pd.read_csv(result.run / "predictions.csv").x.nunique() == 23


def test_many_series_keep_their_ids_and_a_short_one_is_named(cli):
    wave = 5 + np.sin(2 * np.pi * np.arange(300) / 10)
    lengths = {"007": (300, 1e6), "7": (200, 1e-3), "NA": (4, 1)}
    frames = [
        pd.DataFrame({"shop": name, "t": np.arange(rows), "sales": size * wave[:rows]})
        for name, (rows, size) in lengths.items()
    ]
    pd.concat(frames).to_csv("shops.csv", index=False)
    trained = cli(
        "train", "shops.csv", "--id", "shop", "--model", "linear", "--horizon", 5, "--json"
    )
    assert set(json.loads(trained.stdout)["series"]) == {"007", "7"}
    assert "Shorter than the window" in trained.stderr
    forecast = curvefit.predict().set_index("id")
    assert forecast.index.unique().tolist() == list(lengths)
    assert_allclose(forecast.prediction["007"], 1e6 * wave[:5], rtol=1e-2)
    assert_allclose(forecast.prediction["7"], 1e-3 * wave[:5], rtol=1e-2)
    assert np.isfinite(forecast.loc["NA"].to_numpy(float)).all()


@pytest.mark.parametrize("model", ["linear", "dense"])
def test_a_known_input_is_used_and_a_feature_never_leaks_its_future(model):
    price = np.random.default_rng(5).normal(size=1205)
    table = pd.DataFrame({"t": np.arange(1205), "price": price, "sales": 10 - 2 * price})
    past, settings = table[:1200], {"x": "t", "y": "sales", "window": 4, "horizon": 2}
    assert curvefit.train(past, model, feature="price", **settings).test.r2 < 0.05
    known = curvefit.train(past, model, known="price", **settings)
    assert known.test.r2 > 0.95
    forecast = curvefit.predict(known.run, future=table[["t", "price"]], steps=5)
    assert_allclose(forecast.prediction, table.sales[1200:], atol=0.8)
    with pytest.raises(DataError, match=r"price for the next 2 steps.*future="):
        curvefit.predict(known.run)


def test_new_data_of_another_step_or_too_short_is_refused_with_both():
    run = curvefit.train(monthly(), "seasonal", window=24).run
    daily = monthly().assign(month=pd.date_range("2000-01-01", periods=240))
    with pytest.raises(DataError, match=r"steps by .*day.* steps of .*month"):
        curvefit.predict(run, daily)
    with pytest.raises(DataError, match="has 10 rows, but the run's window needs 24"):
        curvefit.predict(run, monthly(10))


def test_a_huge_predictions_file_is_sampled_and_the_scores_are_not(monkeypatch):
    whole = curvefit.train("chirp", "last", horizon=5)
    monkeypatch.setattr("curvefit.forecasting.evaluation.KEPT_VALUES", 100)
    monkeypatch.setattr("curvefit.data.windows.CHUNK_VALUES", 1000)
    sampled = curvefit.train("chirp", "last", horizon=5)
    assert vars(sampled.test) | {"coverage": whole.test.coverage} == pytest.approx(vars(whole.test))
    table = pd.read_csv(sampled.run / "predictions.csv")
    assert len(table) == len(table.merge(pd.read_csv(whole.run / "predictions.csv"))) == 100
    assert any("sample of 20 test windows" in note for note in sampled.notes)


def test_a_gap_over_the_validation_rows_does_not_spoil_the_model():
    y = curvefit.generate("sine", 300, period=12, noise=0.08).y.to_numpy(copy=True)
    y[208:240] = np.nan
    result = curvefit.train(y, "linear", window=12)
    assert (
        pd.read_csv(result.run / "predictions.csv")[12:].eval("abs(actual - prediction)").mean()
        < 0.1
    )
    assert any("no validation rows" in note for note in result.notes)


def test_intervals_widen_for_data_unlike_the_runs(cli):
    cli("train", "sine", "--model", "seasonal")
    cli("generate", "sine", "--noise", 0.3, "-o", "noisy.csv")
    assert "unlike the run's data" in cli("predict", "--data", "noisy.csv", "-o", "f.csv").stderr
    forecast = pd.read_csv("f.csv")
    assert forecast.upper[0] - forecast.prediction[0] == pytest.approx(
        1.645 * 0.3 * 2**0.5, rel=0.2
    )
    assert "overwrite the data" in cli("predict", "--data", "f.csv", "-o", "f.csv", status=1).stderr


def test_counts_never_get_a_negative_bound():
    counts = np.random.default_rng(6).poisson(0.5, 300)
    forecast = curvefit.predict(curvefit.train(counts, "linear", horizon=3).run)
    assert forecast.lower.tolist() == [0, 0, 0]


def test_settings_without_effect_and_unscored_rows_are_named():
    notes = curvefit.train("sine", "last", y="z", units=4, split="70,10,20").notes
    assert notes[:2] == ("No effect on a generated curve: y.", "No effect on last: units.")
    assert any("last 1,900 rows unscored" in note for note in notes)


def test_a_column_named_like_a_number_survives_in_the_stored_config():
    monthly().rename(columns={"sales": "1e3"}).to_csv("a.csv", index=False)
    first = curvefit.train("a.csv", "last", y="1e3")
    assert curvefit.train(config=first.run / "config.yaml").test == first.test


def test_new_data_is_read_by_the_runs_own_column_names():
    run = curvefit.train(monthly(), "last").run
    wider = monthly().assign(sales=7.0, costs=1.0)
    assert curvefit.predict(run, wider).prediction.tolist() == [7]


def test_a_blend_with_vectors_is_diagnosed_and_counts_unknown_ids(cli, root):
    cli(
        "train",
        "--config",
        root / "configs" / "shops.yaml",
        "--model",
        "auto",
        "--epochs",
        2,
        "--no-refit",
    )
    week = pd.read_csv(root / "data" / "new-shops.csv")
    week[week.shop == week.shop[0]].assign(shop="nowhere").to_csv("new.csv", index=False)
    assert "1 of 1 ids are unknown" in cli("predict", "--data", "new.csv", "--id", "shop").stderr
    assert "head" in [
        row.layer
        for row in curvefit.diagnose(
            curvefit.train(config=root / "configs" / "shops.yaml", epochs=2).run
        ).trace
    ]


def test_a_stacks_input_length_is_its_window():
    layers = [{"Embedding": {"input_dim": 100, "output_dim": 4, "input_length": 10}}]
    assert curvefit.train("sine", "custom", layers=layers, epochs=1).window == 10
