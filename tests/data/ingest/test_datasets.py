import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.tables import read_table, table_from
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig, Reading

NAN = np.nan


def dataset(data, **settings):
    return dataset_from(table_from(data), DataConfig(**settings))


def by_id(found):
    return {one.id: one.y.tolist() for one in found.series}


def dates(*texts):
    return np.array(texts, dtype="datetime64[us]")


def test_holes_and_absent_rows_are_filled_from_the_past_and_marked():
    found = dataset({"x": [0, 1, 2, 3, 6, 7, 8], "y": [NAN, 1, np.inf, 3, 6, 7, NAN]})
    (series,) = found.series
    assert_array_equal(series.x, range(1, 8))
    assert_array_equal(series.y, [1, 1, 3, 3, 3, 6, 7])
    assert_array_equal(series.observed, [1, 0, 1, 0, 0, 1, 1])
    notes = " ".join(found.notes)
    assert (
        "1 gap, of 2 steps" in notes and "Filled 3" in notes and "Left out 2 empty points" in notes
    )


@pytest.mark.parametrize(("x", "note"), [([3, 2, 1, 0], "reversed"), ([1, 0, 3, 2], "Sorted")])
def test_rows_are_put_in_the_order_of_x(x, note):
    found = dataset({"x": x, "y": x})
    assert by_id(found) == {"y": [0, 1, 2, 3]}
    assert note in found.notes[0]


def test_rows_are_counted_where_there_is_no_x():
    found = dataset([5.0, 6.0, 7.0])
    assert (found.x_name, found.series[0].x.tolist()) == ("row", [0, 1, 2])
    found = dataset({"id": list("abab"), "y": [1, 2, 3, 4]})
    assert [one.x.tolist() for one in found.series] == [[0, 1], [0, 1]]


@pytest.mark.parametrize("header", ["unique_id,ds,y", "id,x,y", "Unique ID,DS,Y"])
def test_interleaved_ids_stay_text_and_need_no_flags(tmp_path, header):
    path = tmp_path / "long.csv"
    path.write_text(f"{header}\n007,1,1\n7,5,2\nNA,1,3\n007,2,4\n7,6,5\n7.0,9,6\nNA,2,7\n")
    found = dataset_from(read_table(path, Reading()), DataConfig())
    assert by_id(found) == {"007": [1, 4], "7": [2, 5], "NA": [3, 7], "7.0": [6]}


def test_several_y_columns_are_series_without_their_empty_ends():
    data = {"t": range(4), "a": [NAN, 1, 2, 3], "b": [4, 5, NAN, NAN], "c": [NAN] * 4}
    found = dataset(data, y=["a", "b", "c"])
    assert by_id(found) == {"a": [1, 2, 3], "b": [4, 5]}
    assert (found.id_name, found.series[0].x[0]) == ("series", 1)
    assert any("no value: 'c'" in note for note in found.notes)


def test_a_series_in_each_row_needs_only_its_id():
    rows = [["H1", *range(6)], ["H2", 9, 8, 7, NAN, NAN, NAN]]
    found = dataset(pd.DataFrame(rows, columns=[f"V{n}" for n in range(1, 8)]), id="V1")
    assert by_id(found) == {"H1": [0, 1, 2, 3, 4, 5], "H2": [9, 8, 7]}


@pytest.mark.parametrize(
    "steps", [np.arange(1990, 1996), np.arange("2020-01-30", "2020-02-05", dtype="M8[D]")]
)
def test_years_or_dates_across_the_top_are_x(tmp_path, steps):
    path = tmp_path / "wide.csv"
    path.write_text(f"Land,Code,{','.join(map(str, steps))}\nA,a,1,2,3,4,5,7\nB,b,6,5,4,3,2,0\n")
    found = dataset_from(read_table(path, Reading()), DataConfig(id="Land"))
    assert by_id(found) == {"A": [1, 2, 3, 4, 5, 7], "B": [6, 5, 4, 3, 2, 0]}
    assert_array_equal(found.series[1].x, steps)


@pytest.mark.parametrize(
    "twin", ["São\u00a0Paulo", "Sa\u0303o Paulo", "São  Paulo", "\u200eSão Paulo"]
)
def test_ids_that_look_the_same_are_one_series(twin):
    found = dataset({"id": ["São Paulo", twin], "x": [0, 1], "y": [5, 6]})
    assert by_id(found) == {"São Paulo": [5, 6]}
    assert "on row 2" in found.notes[0]


def test_ids_in_another_letter_case_stay_apart_with_a_note():
    found = dataset({"id": list("aaAA"), "x": range(4), "y": range(4)})
    assert by_id(found) == {"a": [0, 1], "A": [2, 3]}
    assert "letter case. The first is 'A' on row 3" in found.notes[0]


def test_weeks_keep_their_day_when_a_holiday_moved_the_last():
    fridays = dates("2020-12-04", "2020-12-11", "2020-12-18", "2020-12-24")
    found = dataset({"x": fridays, "y": range(4)})
    assert_array_equal(found.step.after(found.series[0].x, 2), dates("2021-01-01", "2021-01-08"))


def test_decimal_years_go_on_without_the_last_row_s_rounding():
    found = dataset({"x": np.round(1990 + np.arange(120) / 12, 2), "y": range(120)})
    assert found.step.after(found.series[0].x, 4)[::3].tolist() == [2000, 2000.25]


@pytest.mark.parametrize("workbook", [False, True])
def test_a_planners_sheet_with_totals_needs_no_flag(tmp_path, workbook):
    months = pd.date_range("2020-10", periods=7, freq="MS")
    names = ["Area", "Item", "About", *(months if workbook else months.strftime("%b-%y")), "Total"]
    rows = [["north", "a"], ["", "b"], ["south", "a"], ["", "b"]]
    rows = [[*row, f"text {n}", *range(n, n + 7), 99] for n, row in enumerate(rows)]
    frame = pd.DataFrame([*rows, ["Total", "", "", *[50] * 8]], columns=names)
    path = tmp_path / ("plan.xlsx" if workbook else "plan.csv")
    (frame.to_excel if workbook else frame.to_csv)(path, index=False)
    found = dataset_from(read_table(path, Reading()), DataConfig())
    ids = ["north/a", "north/b", "south/a", "south/b"]
    assert by_id(found) == {id: list(range(n, n + 7)) for n, id in enumerate(ids)}
    assert_array_equal(found.series[0].x, months)


def test_months_down_and_years_across_are_not_taken_for_twelve_series():
    table = {"Month": ["Jan", "Feb", "Mar"]} | {str(year): [1, 2, 3] for year in range(2015, 2022)}
    with pytest.raises(DataError, match="choose with --y"):
        dataset(table)


def test_an_id_that_heads_its_rows_is_carried_down_but_a_forgotten_one_is_not():
    rows = {"x": [0, 1, 2] * 2, "y": range(6)}
    found = dataset(rows | {"id": ["b", "", "", "a", "", ""]})
    assert by_id(found) == {"b": [0, 1, 2], "a": [3, 4, 5]}
    assert "4 cells empty, and given the id above" in found.notes[0]
    assert by_id(dataset(rows | {"id": ["b", "b", "", "", "", ""]})) == {"b": [0, 1]}


@pytest.mark.parametrize("cells", [["$ -", "$1,200.50", "$ -   "], ["- €", "1.200,50 €", "-   €"]])
def test_an_accountants_dash_is_zero(cells):
    assert by_id(dataset({"x": [0, 1, 2], "y": cells})) == {"y": [0, 1200.5, 0]}


def test_full_width_digits_are_digits_but_a_power_is_not():
    found = dataset({"x": range(4), "y": ["１２．５", "3", "5²", "－４"]})
    assert by_id(found) == {"y": [12.5, 3, 3, -4]}


def test_a_year_in_each_row_is_one_monthly_series():
    months = pd.date_range("2001", periods=12, freq="MS").strftime("%b")
    table = pd.DataFrame(np.arange(24).reshape(2, 12), pd.Index([2000, 2001], name="Year"), months)
    found = dataset(table.assign(Annual=0))
    assert by_id(found) == {"y": list(range(24))}
    assert (str(found.step), found.series[0].x[-1]) == ("1 month", np.datetime64("2001-12"))


def test_many_shuffled_series_come_back_whole():
    id, x = np.divmod(np.random.default_rng(0).permutation(50_000), 5)
    found = dataset({"id": id, "x": x, "y": 10 * id + x})
    assert by_id(found) == {str(n): list(range(10 * n, 10 * n + 5)) for n in range(10_000)}


def test_inputs_are_filled_from_the_past_of_their_own_series():
    data = {"id": list("aaabbb"), "x": [0, 1, 2] * 2, "y": [1, 2, NAN, 4, 5, 6]}
    data |= {"price": [7, 8, 9, NAN, 3, NAN], "wind": [1, NAN, 1, 2, 2, 2]}
    found = dataset(data, known="price", feature="wind")
    assert (found.feature_names, found.known_names) == (("wind",), ("price",))
    assert found.series[0].features.tolist() == [[1, 7], [1, 8]]
    assert found.series[1].features.tolist() == [[2, 0], [2, 3], [2, 3]]


@pytest.mark.parametrize("resample", [None, "2"])
@pytest.mark.parametrize("seed", range(5))
def test_no_row_depends_on_a_later_one(seed, resample):
    rng = np.random.default_rng(seed)
    x = np.flatnonzero(rng.random(200) > 0.2)
    values = np.where(rng.random((2, len(x))) < 0.3, NAN, rng.random((2, len(x))))
    before, after = (
        dataset({"x": x, "y": y, "f": f}, feature="f", resample=resample).series[0]
        for y, f in (values, values + 5 * (x >= 100))
    )
    past = before.x < 100
    assert_array_equal(before.y[past], after.y[past])
    assert_array_equal(before.features[past], after.features[past])
    assert (before.y[~past] != after.y[~past]).any()


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 1, 1, 2], "repeats x in 1 row: row 2 and row 3"),
        ([1, 2, 3, 5, 7, 10], "unevenly"),
        ([0, 1, 2, 3.5, 4.5], "unevenly.*row 4"),
        (np.cumsum(np.random.default_rng(0).uniform(0.8, 1.2, 200)), "unevenly"),
        (np.logspace(0, 1, 50), "unevenly"),
        ([0, 1, 2, 3, 1e9], "longest gap.*row 5"),
    ],
)
def test_uneven_or_repeated_x_is_refused_with_its_remedy(x, message):
    with pytest.raises(DataError, match=f"{message}.*--resample"):
        dataset({"x": x, "y": np.ones(len(x))})


def test_series_of_different_steps_are_refused():
    x = [*range(20), *range(0, 35, 7)]
    with pytest.raises(DataError, match="unevenly"):
        dataset({"id": ["a"] * 20 + ["b"] * 5, "x": x, "y": x})


def test_local_times_lose_only_the_hour_that_repeats():
    x = pd.date_range("2021-10-30", periods=72, freq="h", tz="Europe/Berlin").tz_localize(None)
    found = dataset({"x": x, "y": range(72)})
    assert (len(found.series[0]), str(found.step)) == (71, "1 hour")
    assert "clocks go back" in found.notes[0]


def test_resampling_averages_each_step_and_leaves_empty_ones_unobserved():
    (series,) = dataset({"x": [0.1, 0.15, 0.3, 0.42], "y": [1, 3, 5, 7]}, resample=0.1).series
    assert series.x.tolist() == [0.1, 0.2, 0.3, 0.4]
    assert (series.y.tolist(), series.observed.tolist()) == ([2, 2, 5, 7], [1, 0, 1, 1])


@pytest.mark.parametrize(
    ("asked", "rule"),
    [("1D", "D"), ("90min", "90min"), ("1month", "MS"), ("Q", "QS"), ("auto", "h")],
)
@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Kolkata"])
def test_resampled_dates_agree_with_pandas(asked, rule, zone):
    rng = np.random.default_rng(0)
    times = pd.Timestamp("2021-02-01", tz="UTC") + pd.to_timedelta(
        np.cumsum(rng.integers(2000, 5000, 3000)), "s"
    )
    series = pd.Series(rng.random(3000), times.tz_convert(zone))
    found = dataset(series, resample=asked)
    means = series.resample(rule).mean()
    assert list(found.step.shown(found.series[0].x)) == list(means.index)
    np.testing.assert_allclose(found.series[0].y, means.ffill())


def test_resampling_repeated_x_keeps_its_steps():
    (series,) = dataset({"x": [0.5, 0.5, 1.5, 2.5], "y": [1, 3, 4, 5]}, resample="auto").series
    assert (series.x.tolist(), series.y.tolist()) == ([0.5, 1.5, 2.5], [2, 4, 5])


@pytest.mark.parametrize(
    ("x", "asked"),
    [([0, 1], "1h"), ([0, 1], "0"), (dates("2020", "2021"), "5"), ([0, 1], "1e-300")],
)
def test_a_step_that_does_not_suit_x_is_refused(x, asked):
    with pytest.raises(DataError, match="--resample"):
        dataset({"x": x, "y": [1, 2]}, resample=asked)


def test_text_beside_x_and_y_is_a_remark_or_names_the_series():
    found = dataset({"t": [0, 1, 2], "remark": ["", "late", "ok"], "v": [5, 6, 7]})
    assert by_id(found) == {"v": [5, 6, 7]}
    days = dates("2020-01-01", "2020-01-02")
    found = dataset({"shop": list("aabb"), "sold": range(4), "day": [*days, *days]})
    assert by_id(found) == {"a": [0, 1], "b": [2, 3]}
    with pytest.raises(DataError, match="choose with --y"):
        dataset({"dose": [1, 2, 1, 2], "drug": list("aabb"), "effect": range(4)})


def test_a_wide_frames_numbers_are_not_read_again_as_text(dataset):
    wide = {"shop": ["a", "b"]} | {str(year): [1.234, 987.0] for year in range(2010, 2018)}
    assert [one.y[0] for one in dataset(wide).series] == [1.234, 987]
