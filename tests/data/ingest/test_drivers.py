import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.future import known_ahead, with_future
from curvefit.data.storage import as_arrays, from_arrays
from curvefit.data.tables import table_from
from curvefit.errors import DataError

NAN = np.nan
DAYS = pd.date_range("2021-01-01", periods=4)
PLAN = pd.DataFrame(
    {"id": list("aaaabbbb"), "ds": [*DAYS, *DAYS], "y": [1, 2, NAN, NAN, 3, NAN, NAN, NAN]}
).assign(price=range(8))


def ahead(found, steps, table=None):
    found = found if table is None else with_future(found, table_from(table))
    return [one.tolist() for one in known_ahead(found, steps)]


def test_the_last_rows_are_the_future_and_are_stored(dataset):
    found = from_arrays(as_arrays(dataset(PLAN, known="price")))
    assert ahead(found, 2) == [[[2], [3]], [[5], [6]]]
    assert found.series[0].head(1).future is None
    assert not found.notes
    holed = dataset(PLAN.assign(y=[1, NAN, 2, NAN, 3, 4, NAN, NAN]), known="price")
    assert "4 cells empty" in holed.notes[0]


def test_a_plan_is_matched_by_id_and_x_and_replaces_the_old_one(dataset):
    cut = PLAN.assign(price=-PLAN.price)[::-1]
    assert ahead(dataset(PLAN, known="price"), 2, cut) == [[[-2], [-3]], [[-5], [-6]]]


def test_a_plan_with_fewer_id_columns_serves_every_series_that_agrees(dataset):
    plan = PLAN[:4].drop(columns="id")
    assert ahead(dataset(PLAN, known="price"), 2, plan) == [[[2], [3]], [[1], [2]]]
    found = dataset(PLAN.assign(area="north"), known="price", id=["area", "id"])
    assert ahead(found, 1, plan.assign(area="north")) == [[[2]], [[1]]]


def test_what_a_plan_lacks_is_named(dataset):
    found = dataset(PLAN, known="price")
    with pytest.raises(DataError, match=r"no 'price' of 'a' for 2021-01-05.*--future"):
        ahead(found, 3)
    with pytest.raises(DataError, match="no rows for the id 'a'"):
        ahead(found, 2, PLAN[4:])
    with pytest.raises(DataError, match="no 'price' of 'b' for 2021-01-02"):
        ahead(found, 2, PLAN[:4])
    with pytest.raises(DataError, match="no column 'price'"):
        ahead(found, 2, PLAN.drop(columns="price"))


def test_what_was_guessed_or_left_out_of_a_plan_is_noted(dataset):
    found = dataset(PLAN[:4].drop(columns="id"), known="price")
    plan = {"ds": DAYS[[2, 3, 3, 2]], "price": ["(7)", "8", "9", "-7"]}
    assert ahead(found, 2, plan) == [[[-7], [8]]]
    brackets, _, twice = with_future(found, table_from(plan)).notes[len(found.notes) :]
    assert "in brackets read as negative" in brackets
    assert "Not used: 1 row" in twice and "row 3" in twice


def test_without_x_the_future_follows_the_last_y(dataset):
    table = {"y": [1, 2, NAN], "price": [5, 6, 7]}
    found = dataset(table, known="price")
    assert ahead(found, 1) == ahead(found, 1, table) == [[[7]]]
    assert ahead(found, 2, {"price": [8, 9]}) == [[[8], [9]]]


def test_text_becomes_a_switch_for_each_category_but_the_commonest(dataset):
    rows = {"x": range(5), "y": [1, 2, 3, 4, NAN], "sky": ["sun", "rain", "sun", "fog", "sun"]}
    found = from_arrays(as_arrays(dataset(rows, known="sky")))
    assert found.known_names == ("sky=fog", "sky=rain")
    assert found.series[0].features.tolist() == [[0, 0], [0, 1], [0, 0], [1, 0]]
    assert ahead(found, 1, {"x": [4], "sky": ["rain"]}) == [[[0, 1]]]
    with pytest.raises(DataError, match="'hail' on row 1, which the run has never seen"):
        ahead(found, 1, {"x": [4], "sky": ["hail"]})
    with pytest.raises(DataError, match="has no 'sky' for 5"):
        ahead(found, 2, {"x": [4, 5], "sky": ["rain", ""]})


@pytest.mark.parametrize("on", [1, "yes", "x", "Easter sale"])
def test_a_switch_that_is_marked_only_where_it_is_on_is_off_elsewhere(dataset, on):
    found = dataset({"x": range(4), "y": 1.0, "promo": [None, on, None, None]}, known="promo")
    assert found.series[0].features.ravel().tolist() == [0, 1, 0, 0]


def test_a_plan_that_was_not_asked_for_is_pointed_out(dataset):
    def said(rows, **flags):
        return "give --known price" in " ".join(dataset(rows, y="y", **flags).notes)

    assert said(PLAN)
    assert not said(PLAN, known="price")
    assert not said(PLAN.assign(y=range(8)))
