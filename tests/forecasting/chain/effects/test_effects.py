import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit.errors import ConfigError, DataError
from curvefit.forecasting.chain.regression import regress


@pytest.fixture
def promo():
    return (np.random.default_rng(1).random(364) < 0.12) * 1


@pytest.mark.parametrize("effect", [lambda y, on: y * (1 + on / 2), lambda y, on: y + 80 * on])
def test_a_switch_multiplies_or_adds_as_the_data_says(through, weekly, promo, effect):
    mean, noise = weekly(364, noise=0.01)
    promo[[351, 355]] = 1
    run = through(effect(mean * noise, promo)[:350], drivers={"promo": promo})
    assert_allclose(run.mean, effect(mean, promo)[350:], rtol=0.02)
    assert "Allowed for 'promo'" in run.notes


def test_leads_and_lags_are_followed_where_they_are_real(through, weekly, promo):
    mean, noise = weekly(364)
    promo[[0, 1, -1]], promo[355] = 0, 1
    truth = mean * 1.5**promo * 0.8 ** np.roll(promo, 2) * 0.85 ** np.roll(promo, -1)
    run = through((truth * noise)[:350], drivers={"promo": promo})
    assert_allclose(run.mean, truth[350:], rtol=0.05)
    assert sorted(term.lag for term in run.chain.stages[0].models[0].terms) == [-1, 0, 2]


def test_a_price_cut_below_any_past_price_follows_the_elasticity(through, weekly):
    mean, noise = weekly(294, noise=0.02)
    price = np.exp(np.random.default_rng(2).normal(0, 0.08, 294))
    price[280:] = 0.45
    run = through((mean * price**-1.2 * noise)[:280], drivers={"price": price})
    assert_allclose(run.mean, mean[280:] * 0.45**-1.2, rtol=0.06)
    assert "'price' is planned far outside its past range: 0.4500 on 2021-10-11" in run.warnings


def test_a_driver_that_bends_is_followed_on_both_sides(through):
    rng = np.random.default_rng(0)
    temperature = np.append(rng.uniform(-10, 30, 300), [-5, 15, 25])
    truth = 50 + 6 * np.maximum(10 - temperature, 0)
    y = (truth + rng.normal(0, 2, 303))[:300]
    run = through(y, horizon=3, season=1, drivers={"temperature": temperature})
    assert_allclose(run.mean, truth[300:], atol=7)


def test_text_categories_each_have_an_effect(through, weekly):
    mean, noise = weekly(364)
    weather = np.random.default_rng(0).choice(["dry", "rain", "snow"], 364)
    truth = mean * pd.Series(weather).map({"dry": 1, "rain": 0.8, "snow": 0.5}).to_numpy()
    assert_allclose(
        through((truth * noise)[:350], drivers={"w": weather}).mean, truth[350:], rtol=0.05
    )


def test_an_idle_driver_is_named_and_not_followed(through, weekly):
    mean, noise = weekly(364)
    junk = np.append(np.random.default_rng(5).normal(size=350), np.full(14, 1000))
    run = through((mean * noise)[:350], drivers={"junk": junk})
    assert "'junk' has no measurable effect" in run.notes
    assert_allclose(run.mean, mean[350:], rtol=0.05)


def test_of_two_drivers_that_say_the_same_one_is_followed(through, weekly, promo):
    mean, noise = weekly(364)
    run = through((mean * noise * 1.5**promo)[:350], drivers={"a": promo, "b": promo})
    assert_allclose(run.mean, (mean * 1.5**promo)[350:], rtol=0.05)


def test_a_switch_that_has_never_been_on_is_warned_of(through, weekly):
    mean, noise = weekly(154)
    run = through((mean * noise)[:140], drivers={"new": (np.arange(154) > 145) * 1})
    assert "'new' is planned as it has never been before" in run.warnings


def test_a_switch_that_is_planned_past_one_is_warned_of(through, weekly, promo):
    mean, noise = weekly(364)
    y, promo[355] = (mean * noise * 1.4**promo)[:350], 10
    assert "planned far outside its past range: 10" in through(y, drivers={"promo": promo}).warnings


def test_an_interval_widens_by_the_error_of_an_effect_that_was_seen_twice(through, weekly):
    mean, noise = weekly(364, noise=0.05)
    promo = np.isin(np.arange(364), (100, 200, 355))
    forecast = through((mean * noise * 2.0**promo)[:350], drivers={"promo": promo}).forecast()
    widths = np.ptp(forecast.at([0.05, 0.95])[0], axis=1) / forecast.mean[0] / (2 * 1.645 * 0.05)
    # The mean of two rows has half the variance of one.
    assert_allclose(widths, np.sqrt(1 + promo[350:] / 2), rtol=0.03)


def test_intervals_hold_for_a_price_far_from_any_that_was_tried(through, weekly):
    held = []
    for seed in range(60):
        mean, noise = weekly(147, noise=0.05, seed=seed)
        price = np.exp(np.random.default_rng(100 + seed).normal(0, 0.02, 147))
        price[140:] = 0.7
        y = mean * noise * price**-1.2
        bounds = (
            through(y[:140], horizon=7, drivers={"price": price}).forecast().at([0.05, 0.95])[0]
        )
        held.append((bounds[:, 0] < y[140:]) & (y[140:] < bounds[:, 1]))
    assert 0.8 < np.mean(held) < 0.97


def test_the_last_step_leads_up_to_what_is_planned_after_it(through, weekly, promo):
    mean, noise = weekly(364)
    promo[350:] = np.arange(14) == 7
    truth = mean * 1.5**promo * 0.7 ** np.append(promo[1:], 0)
    run = through((truth * noise)[:350], horizon=7, drivers={"promo": promo})
    assert_allclose(run.mean, truth[350:357], rtol=0.05)


@pytest.mark.parametrize("parted", [False, True])
@pytest.mark.parametrize("partner", ["advert", "Saturday"])
def test_a_plan_that_parts_a_driver_from_its_partner_is_warned_of(
    through, weekly, promo, partner, parted
):
    mean, noise = weekly(364)
    promo = promo if partner == "advert" else (np.arange(364) % 7 == 5) * 1
    drivers = {"promo": promo.copy()} | ({"advert": promo} if partner == "advert" else {})
    drivers["promo"][351] ^= parted
    run = through((mean * noise * 1.4**promo)[:350], drivers=drivers)
    assert "The past does not tell the effect of" in run.notes
    assert ("the plan parts them" in run.warnings) == parted


def test_a_series_that_has_never_sold_borrows_no_effect(through, weekly, promo):
    mean, noise = weekly(364)
    promo[355], date = 1, pd.date_range("2021", periods=364)
    y = np.where(np.arange(364) < 350, mean * noise + 50 * promo, np.nan)
    shops = [
        pd.DataFrame({"date": date, "y": y * size, "promo": promo, "id": size})
        for size in (0, 1, 2)
    ]
    assert not through(pd.concat(shops), id="id", known=("promo",)).mean.any()


def test_a_series_with_no_past_promotion_borrows_from_the_others(through, weekly):
    frames, days = [], np.arange(154)
    for shop in range(6):
        mean, noise = weekly(154, level=10 * 3**shop, seed=shop)
        on = (days == 145) | ((days % 17 == shop) & (days < 140) & (shop > 0))
        y = np.where(days < 140, mean * noise * 1.6**on, np.nan)
        date = pd.date_range("2022", periods=154)
        frames.append(pd.DataFrame({"shop": f"s{shop}", "date": date, "y": y, "promo": on * 1}))
    run = through(pd.concat(frames), id="shop", known="promo")
    assert run.mean[5] / run.mean[12] == pytest.approx(1.6, abs=0.05)
    assert not run.warnings


@pytest.mark.parametrize(("place", "step"), [("de-by", "D"), ("DE", "W-MON")])
def test_a_moving_feast_and_the_day_after_are_forecast(through, place, step):
    mondays = pd.to_datetime(["2018-04-02", "2019-04-22", "2020-04-13", "2021-04-05", "2022-04-18"])
    days = pd.date_range("2018-01-01", "2022-04-24")
    truth = pd.Series(100 - 70.0 * days.isin(mondays) + 30 * days.shift(-1).isin(mondays), days)
    truth = truth.resample(step, closed="left", label="left").sum()
    y = truth + np.random.default_rng(0).normal(0, 1.5, len(truth))
    run = through(y.to_numpy()[:-10], 10, 1, step, "2018-01-01", holidays=place)
    assert_allclose(run.mean, truth[-10:], atol=7)


def test_a_closing_day_is_forecast_and_does_not_upset_the_rest(through, weekly):
    mean, noise = weekly(1092)
    days = pd.date_range("2021-01-04", periods=1092)
    truth = mean * ~((days.month == 12) & (days.day == 25))
    assert_allclose(through((truth * noise)[:-14], holidays="GB").mean, truth[-14:], atol=6)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"holidays": "Atlantis"}, "no country 'Atlantis'"),
        ({"holidays": "DE-XX"}, "no region 'XX'"),
    ],
)
def test_an_unknown_place_is_refused(through, weekly, flags, message):
    with pytest.raises(ConfigError, match=message):
        through(weekly(50)[0], **flags)


def test_holidays_need_dates(through):
    with pytest.raises(ConfigError, match="--holidays needs dates"):
        through(pd.DataFrame({"date": range(30), "y": 1.0}), holidays="US")


def test_events_of_one_name_teach_each_other(through, weekly, tmp_path):
    (file := tmp_path / "events.csv").write_text(
        "event;from;to\nFair;20.02.2021;24.02.2021\nFair;15.06.2021;17.06.2021\n"
        "Strike;30.04.2021;\nFair;13.10.2021;15.10.2021\nStrike;18.10.2021;\n"
    )
    mean, noise = weekly(294, noise=0.01)
    mean[[*range(47, 52), *range(162, 165), *range(282, 285)]] *= 1.4
    mean[[116, 287]] *= 0.5
    assert_allclose(through((mean * noise)[:280], events=str(file)).mean, mean[280:], rtol=0.04)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,size\nFair,3\n", "no columns of dates"),
        ("name,start,end\nFair,2021-03-05,2021-03-01\n", "Event 1 of events.csv runs from"),
    ],
)
def test_a_bad_file_of_events_is_named(through, weekly, tmp_path, text, message):
    (file := tmp_path / "events.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        through(weekly(50)[0], events=str(file))


@pytest.mark.parametrize("offset", [pd.offsets.MonthEnd(), pd.offsets.BMonthEnd()])
def test_a_peak_at_each_months_end_is_found_unasked(through, weekly, offset):
    mean, noise = weekly(398)
    days = pd.date_range("2021-01-04", periods=398)
    truth = mean + 150 * days.map(offset.is_on_offset).to_numpy()
    assert_allclose(through((truth * noise)[:-14]).mean, truth[-14:], rtol=0.12)


def test_monthly_totals_follow_the_length_of_the_month(through):
    days = pd.date_range("2017", periods=40, freq="MS").days_in_month.to_numpy()
    y = 10 * days * np.random.default_rng(0).normal(1, 0.004, 40)
    assert_allclose(through(y[:36], 4, 1, "MS", "2017").mean, [310, 290, 310, 300], rtol=0.01)


@pytest.mark.parametrize("persistence", [0, 0.8, 1])
def test_intervals_hold_under_autocorrelated_errors(persistence):
    rng, rows, held = np.random.default_rng(0), 200, []
    lags = np.subtract.outer(np.arange(rows), np.arange(rows))
    echo = np.tril(float(persistence) ** np.abs(lags))
    for _ in range(150):
        on = np.repeat(rng.random(rows // 10) < 0.4, 10) * 1.0
        y = 2 * on + echo @ rng.normal(size=rows)
        fit = regress(y, np.ones(rows, bool), np.arange(rows)[:, None], on[:, None], robust=True)
        held.append(abs(fit.coefficients[1] - 2) < 1.645 / np.sqrt(fit.precision[0, 0]))
    assert 0.84 < np.mean(held) < 0.96


def test_a_shift_of_level_does_not_distort_a_price_effect(through, weekly):
    mean, noise = weekly(214, noise=0.015)
    price = np.exp(0.02 * np.random.default_rng(3).standard_normal(214).cumsum())
    price[200:] = 0.8 * price[199]
    truth = mean * price**-1.7 * np.where(np.arange(214) < 180, 1, 0.2)
    run = through((truth * noise)[:200], drivers={"price": price})
    assert_allclose(run.mean, truth[200:], rtol=0.04)


def test_the_zeros_before_a_launch_lend_a_promotion_no_leads_or_lags(through, weekly):
    mean, noise = weekly(714, noise=0.05)
    promo = (np.random.default_rng(0).random(714) < 0.3) * 1
    truth = mean * 1.8**promo * (np.arange(714) >= 679)
    run = through((truth * noise)[:700], drivers={"promo": promo})
    assert_allclose(run.mean, truth[700:], rtol=0.12)


@pytest.mark.parametrize("step", ["D", "W-MON"])
def test_the_days_of_an_events_window_are_followed(through, tmp_path, step):
    x = pd.date_range("2021-01-04", periods=214, freq=step)
    starts = x[[20, 61, 103, 150, 203]]
    rows = pd.DataFrame({"holiday": "Fair", "ds": starts, "lower_window": 0, "upper_window": 20})
    rows.to_csv(file := tmp_path / "events.csv", index=False)
    since = np.array([(x - start).days for start in starts])
    # Daily, the effect fades. Three whole weeks share one.
    sizes = 60 - 2 * since * (step == "D")
    truth = 100 + (sizes * ((since >= 0) & (since <= 20))).sum(axis=0)
    y = (truth + np.random.default_rng(0).normal(0, 1, 214))[:200]
    run = through(y, season=1, step=step, events=str(file))
    assert_allclose(run.mean, truth[200:], atol=3)
    assert "Allowed for 'Fair'." in run.notes


@pytest.mark.parametrize("years", [2, 3])
def test_a_holiday_multiplies_though_the_season_and_the_noise_add(through, years):
    days = pd.date_range(end="2023-06-04", periods=365 * years + 60)
    times = np.arange(len(days))
    mean = 100 + 60 * times / len(days) + 20 * np.sin(2 * np.pi * times / 7)
    mean *= np.where((days.month == 5) & (days.day > 24) & (days.day_of_week == 0), 0.3, 1)
    y = mean + np.random.default_rng(0).normal(0, 0.5, len(days))
    assert_allclose(through(y[:-14], start=days[0], holidays="US").mean, mean[-14:], rtol=0.04)
