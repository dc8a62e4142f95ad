import numpy as np
import pytest

from curvefit.data.ingest.columns import Columns, choose_columns
from curvefit.data.tables import table_from
from curvefit.errors import DataError

RISING, CURVE, WORDS = [1, 2, 3, 4], [5, 3, 8, 2], list("aabb")
DAYS = np.arange("2020-01-01", "2020-01-05", dtype="datetime64[D]")


@pytest.mark.parametrize(
    ("data", "asked", "chosen"),
    [
        ({"a": CURVE}, {}, (None, "a", None)),
        ({"a": RISING, "b": CURVE}, {}, ("a", "b", None)),
        ({"y": RISING, "x": CURVE}, {}, ("x", "y", None)),
        ({"level": CURVE, "when": DAYS}, {}, ("when", "level", None)),
        ({"level": CURVE, "time": RISING}, {}, ("time", "level", None)),
        ({"": RISING, "a": RISING, "b": CURVE}, {}, ("a", "b", None)),
        ({"x": RISING, "y": CURVE, "sigma": CURVE}, {}, ("x", "y", None)),
        ({"id": RISING, "x": RISING, "y": CURVE}, {}, ("x", "y", None)),
        ({"shop": WORDS, "day": DAYS, "sales": CURVE}, {"id": 1}, ("day", "sales", "shop")),
        ({"a": RISING, "b": CURVE, "c": CURVE}, {"y": ["C"]}, ("a", "c", None)),
        ({"a": RISING, "b": CURVE, "c": CURVE}, {"inputs": ["b"]}, ("a", "c", None)),
        ({"Year": RISING, "Month": RISING, "b": CURVE}, {}, ("Year", "b", None)),
        ({"a": RISING, "b": CURVE}, {"x": "none", "y": [2]}, (None, "b", None)),
    ],
)
def test_a_plain_choice_needs_no_flag(data, asked, chosen):
    x, y, id = chosen
    assert choose_columns(table_from(data), **asked) == Columns(x, (y,), id)


@pytest.mark.parametrize(
    ("data", "asked", "message"),
    [
        ({"a": RISING, "b": CURVE, "c": CURVE}, {}, "--y.*1 'a', 2 'b', 3 'c'"),
        ({"a": CURVE, "b": CURVE, "c": CURVE}, {"y": ["c"]}, "--x none"),
        ({"a": DAYS, "b": DAYS, "c": CURVE}, {"y": ["c"]}, "2 columns of dates"),
        ({"a": WORDS, "b": CURVE}, {}, "mostly text.*--id"),
        ({"a": RISING, "b": CURVE}, {"x": 1, "y": ["a"]}, "chosen twice"),
        ({"x": RISING, "y": CURVE}, {"inputs": ["y"]}, "only 'x' for y"),
        ({"year": RISING, "sales": CURVE}, {"id": "sales"}, "only 'year' for y"),
    ],
)
def test_any_other_is_refused_with_the_flag_to_give(data, asked, message):
    with pytest.raises(DataError, match=message):
        choose_columns(table_from(data), **asked)


def test_x_does_not_pass_for_the_curve_beside_an_empty_y():
    assert choose_columns(table_from({"a": RISING, "b": [""] * 4})).y == ("b",)


@pytest.mark.parametrize(
    ("shop", "id"), [(list("aaaabbbb"), "shop"), (list("abcdefga"), None), (["a"] * 8, None)]
)
def test_the_id_is_found_beside_remarks_unless_it_differs_by_chance(shop, id):
    remarks = [f"note {row}" for row in range(8)]
    data = {"day": [*DAYS, *DAYS], "remark": remarks, "shop": shop, "sales": [*CURVE, *CURVE]}
    assert choose_columns(table_from(data)) == Columns("day", ("sales",), id)


@pytest.mark.parametrize(
    ("name", "times"),
    [("year", range(2001, 2009)), ("month", range(202001, 202009)), ("week", range(1, 9))],
)
@pytest.mark.parametrize("shops", [["a", "b"], [7, 9]])
def test_numbers_with_a_calendars_name_are_the_x_of_many_series(name, times, shops):
    data = {"shop": np.repeat(shops, 8), name: [*times] * 2, "sales": np.arange(16.0) ** 2}
    assert choose_columns(table_from(data)) == Columns(name, ("sales",), "shop")


def test_a_time_of_day_in_digits_names_no_series():
    data = {"date": DAYS.repeat(3), "time": [600, 1200, 1800] * 4, "load": np.arange(12.0)}
    with pytest.raises(DataError, match="choose with --y"):
        choose_columns(table_from(data))


@pytest.mark.parametrize("name", ["month_no", "Fiscal period", "season", "hr"])
def test_a_smaller_unit_of_time_names_no_series(name):
    data = {"year": np.repeat(range(2001, 2005), 4), name: RISING * 4, "sales": np.arange(16.0)}
    with pytest.raises(DataError, match="choose with --y"):
        choose_columns(table_from(data))


@pytest.mark.parametrize("part", ["week", "month"])
@pytest.mark.parametrize("order", [1, -1])
def test_where_each_year_is_a_series_its_weeks_or_months_are_x(part, order):
    times = [("year", np.repeat([2020, 2021], 4)), (part, RISING * 2)][::order]
    table = table_from(dict(times, sales=np.arange(8.0)))
    assert choose_columns(table, id="year") == Columns(part, ("sales",), "year")


@pytest.mark.parametrize(("part", "a_year"), [("week", 52), ("month", 12)])
def test_a_count_that_goes_on_into_the_next_year_is_no_part_of_a_date(part, a_year):
    counts = np.arange(a_year + 5)
    table = table_from({part: counts + 1, "year": 2020 + counts // a_year, "sales": counts**2})
    assert choose_columns(table, y=["sales"]).x == part


@pytest.mark.parametrize(("years", "y"), [([2001, 2002, 2003, 2004], "week"), ([2001] * 4, "kW")])
def test_what_was_measured_in_each_year_is_no_part_of_its_date(years, y):
    table = table_from({"year": years, y: CURVE})
    assert choose_columns(table) == Columns("year", (y,), None)
    assert table.axis("year").tolist() == years
