import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.errors import ConfigError, DataError
from curvefit.forecasting.pipeline.plan import plan_forecast
from curvefit.settings.merge import resolve_config


def plan(frame, **flags):
    config = resolve_config(flags=flags)
    return plan_forecast(open_data(frame, config.data), config)


def dated(frequency, rows):
    y = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({"when": pd.date_range("1990", periods=rows, freq=frequency), "y": y})


@pytest.mark.parametrize(
    ("frequency", "rows", "said"),
    [
        ("YS", 30, "5 years"),
        ("QS", 60, "8 quarters"),
        ("MS", 100, "12 months"),
        ("W", 100, "13 weeks"),
        ("D", 200, "28 days"),
        ("B", 200, "20 working days"),
        ("h", 500, "48 hours"),
        ("15min", 1000, "96 steps of 15 minutes"),
        ("MS", 12, "4 months, a third of the history"),
    ],
)
def test_the_horizon_follows_the_step_and_is_said(frequency, rows, said):
    found = plan(dated(frequency, rows))
    assert found.horizon == int(said.split()[0])
    assert f"Chose a horizon of {said}" in found.notes[-1]


def test_a_horizon_of_one_that_was_given_is_kept():
    found = plan(dated("MS", 100), horizon=1)
    assert (found.horizon, found.notes) == (1, ())


def test_the_plan_for_the_known_inputs_sets_the_horizon():
    frame = dated("D", 105).assign(price=np.arange(105.0))
    frame.loc[100:, "y"] = np.nan
    assert plan(frame, y="y", known="price").horizon == 5
    with pytest.raises(DataError, match="try --horizon 5"):
        plan(frame, y="y", known="price", horizon=9)


def test_what_cannot_be_forecast_is_refused_with_a_remedy():
    with pytest.raises(ConfigError, match="try --horizon 33"):
        plan(dated("D", 100), horizon=100_000)
    with pytest.raises(DataError, match="2 rows"):
        plan(dated("D", 2))


def test_a_trainings_settings_are_named_as_unused():
    assert "only on train: split" in plan(dated("D", 99), split="0.6,0.2,0.2").notes[0]


def test_an_instruments_rows_are_forecast_for_one_cycle_of_their_own():
    frame = dated("2ms", 1000).assign(y=np.sin(2 * np.pi * np.arange(1000) / 37))
    assert plan(frame).horizon == 37
