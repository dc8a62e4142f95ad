import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

import curvefit
from curvefit.data.ingest.events import read_events
from curvefit.errors import DataError
from curvefit.forecasting.new_data import open_series
from curvefit.settings.schema import DataConfig


def day(month, number):
    return (date(2024, month, number) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("2024-03-01\n", [("event", day(3, 1), day(3, 1))]),
        ("Fair,2024-03-01\n", [("Fair", day(3, 1), day(3, 1))]),
        ("date,name\n20240301,Fair\n", [("Fair", day(3, 1), day(3, 1))]),
        ("name,date\nFair,1 Mar 2024\n", [("Fair", day(3, 1), day(3, 1))]),
        (
            "holiday,ds,lower_window,upper_window\nFair,2024-03-01,-1,2\nSale,2024-04-01,0,0\n",
            [
                ("Fair", day(3, 1), day(3, 1)),
                ("Sale", day(4, 1), day(4, 1)),
                ("Fair, 1 day before", day(2, 29), day(2, 29)),
                ("Fair, 1 day after", day(3, 2), day(3, 2)),
                ("Fair, 2 days after", day(3, 3), day(3, 3)),
            ],
        ),
        ("ds,lower_window,upper_window\n2024-03-01,,\n", [("event", day(3, 1), day(3, 1))]),
        (
            "name,start,end\nSale,2024-01-05,\nFair,2024-03-01,2024-03-04\n",
            [("Sale", day(1, 5), day(1, 5)), ("Fair", day(3, 1), day(3, 4))],
        ),
    ],
)
def test_events_are_read_as_people_list_them(tmp_path, text, spans):
    (file := tmp_path / "events.csv").write_text(text)
    assert read_events(str(file), DataConfig()).spans == spans


@pytest.mark.parametrize("days", [1, -1.5, -400])
def test_a_window_is_whole_days_on_its_own_side(tmp_path, days):
    (file := tmp_path / "events.csv").write_text(f"ds,lower_window\n2024-03-01,{days}\n")
    with pytest.raises(
        DataError, match=f"has {days} in lower_window. Give whole days from 0 to -60"
    ):
        read_events(str(file), DataConfig())


def test_a_column_that_is_not_read_is_named(tmp_path):
    (file := tmp_path / "events.csv").write_text("holiday,ds,prior_scale\nFair,2024-03-01,5\n")
    [note] = read_events(str(file), DataConfig()).notes
    assert "not 'prior_scale'" in note


def test_a_resumed_comparison_has_its_events_without_their_file(tmp_path, monkeypatch):
    monkeypatch.setattr("curvefit.jobs.compare.save_figure_and_page", lambda *_: None)
    days, file = pd.date_range("2024-01-01", periods=130), tmp_path / "fairs.csv"
    fairs = pd.DataFrame({"name": "Fair", "day": days[[20, 37, 53, 70, 124]]})
    fairs.to_csv(file, index=False)
    sold = np.random.default_rng(0).normal(100, 2, 130) * (1 + days.isin(fairs.day))
    rows = pd.DataFrame({"ds": days, "y": sold})
    first = curvefit.compare("last", rows, events=file, out=tmp_path / "run")
    file.unlink()
    shutil.rmtree(first.run / "trainings")
    [result] = curvefit.compare(resume=first.run).results
    assert result.test.mae == first.results[0].test.mae < 3


def test_a_last_day_that_cannot_be_read_reaches_the_user(tmp_path):
    (file := tmp_path / "events.csv").write_text(
        "name,start,end\nFair,2024-01-05,2024-01-07\nFair,2024-02-27,2024-02-30\n"
    )
    [note] = open_series("sine", DataConfig(events=str(file))).notes
    assert note.startswith("In events.csv: Column 'end'") and "'2024-02-30' on line 3" in note


def test_a_dataframe_of_events_is_kept_in_the_run_and_serves_its_update():
    days = pd.date_range("2024-01-01", periods=130)
    fairs = pd.DataFrame({"holiday": "Fair", "ds": days[[20, 53, 87, 123]]})
    sold = np.random.default_rng(0).normal(100, 2, 130) * (1 + days.isin(fairs.ds))
    rows = pd.DataFrame({"ds": days, "y": sold})
    first = curvefit.forecast(rows[:120], events=fairs, horizon=7, model="seasonal")
    np.testing.assert_allclose(first.forecast.prediction, sold[120:127], rtol=0.12)
    later = curvefit.update(first, rows[120:122])
    np.testing.assert_allclose(later.forecast.prediction, sold[122:129], rtol=0.12)


@pytest.mark.parametrize("job", [curvefit.forecast, curvefit.train])
def test_a_run_keeps_its_events_and_an_update_reads_their_file_again(job, tmp_path, monkeypatch):
    monkeypatch.setattr("curvefit.report.figures.style.save_figure", lambda *_: None)
    days, file = pd.date_range("2024-01-01", periods=135), tmp_path / "fairs.csv"
    fairs = pd.DataFrame({"name": "Fair", "day": days[[20, 37, 53, 70, 87, 124, 127]]})
    sold = np.random.default_rng(0).normal(100, 2, 135) * (1 + days.isin(fairs.day))
    rows = pd.DataFrame({"ds": days, "y": sold})

    def high_days(forecast):
        return np.flatnonzero(forecast.prediction > 150).tolist()

    fairs[:-1].to_csv(file, index=False)
    run = job(rows[:120], events=file, horizon=7, model="seasonal", out=tmp_path / "run").run
    fairs.to_csv(file, index=False)
    assert high_days(curvefit.predict(run, steps=9)) == [4]
    assert high_days(curvefit.update(run, rows[120:122], out=tmp_path / "a").forecast) == [2, 5]

    file.unlink()
    moved = run.rename(tmp_path / "moved")
    assert high_days(curvefit.predict(moved, steps=9)) == [4]
    later = curvefit.update(moved, rows[120:122], out=tmp_path / "b")
    assert high_days(later.forecast) == [2]
    assert any("fairs.csv is gone" in note for note in later.notes)
