import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.errors import DataError

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([".591E0", "+2", "5.", "1.5D+02"], [0.591, 2, 5, 150]),
        (["1,234.5", "12,345,678", "999"], [1234.5, 12_345_678, 999]),
        (["1.234,5", "1.234", "-0,25"], [1234.5, 1234, -0.25]),
        (["1 234,5", "1\u00a0234", "1\u202f000"], [1234.5, 1234, 1000]),
        (["1'234.5", "1,23,456.5"], [1234.5, 123_456.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["100", "36.788", "13.534"], [100, 36.788, 13.534]),
        (["1 200,50 kr", "3,25 kr"], [1200.5, 3.25]),
        (["−1.5", "(2.5)", "3.5-", "1e−3"], [-1.5, -2.5, -3.5, 0.001]),
        (["$1,200.50", "-$3.25", "$(4.00)", "5.5 €"], [1200.5, -3.25, -4, 5.5]),
        (["12.5%", "3%", "0.04"], [12.5, 3, NAN]),
        (["5 mW", "6 mW", "7 MW"], [5, 6, NAN]),
        (["1", "2", "3k"], [1, 2, NAN]),
        (["1", "", "NA", "#N/A", "-", "inf", "-Infinity", "nan"], [1, *[NAN] * 7]),
        (
            ["1", "2", "3", "4", "5", "?0.2", "<0.1", "0x10", "1.2.3", "(3"],
            [1, 2, 3, 4, 5, *[NAN] * 5],
        ),
        (["1.5", "2.5", "1,23"], [1.5, 2.5, NAN]),
        (["True", "false", "YES"], [1, 0, 1]),
    ],
)
def test_reads_numbers_as_people_write_them(column, cells, values):
    assert_array_equal(column(*cells).numbers("v"), values)


@pytest.mark.parametrize("decimal", [".", ","])
def test_every_float_comes_back_exactly(column, decimal):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(2000) * 10.0 ** rng.integers(-300, 300, 2000)
    cells = [repr(value).replace(".", decimal) for value in values.tolist()]
    assert_array_equal(column(*cells).numbers("v"), values)


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [
        (["1,234", "2,345"], ","),
        (["1,234", "12"], ";"),
        *((["987", "1.234"], one) for one in ";,\t"),
    ],
)
def test_a_mark_that_may_be_either_is_refused_with_its_flag(column, cells, delimiter):
    with pytest.raises(DataError, match=r"two ways.*on line \d.*--decimal"):
        column(*cells, delimiter=delimiter).numbers("v")


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [("1,234", "comma", 1.234), ("1,234", "point", 1234), ("1.234", "comma", 1234)],
)
def test_the_flag_settles_the_mark(column, cell, decimal, value):
    assert column(cell, decimal=decimal).numbers("v")[0] == value


@pytest.mark.parametrize(
    ("text", "value"),
    [("t;v\n0,5;1.234\n", 1234), ("t;v\n0,5;1,234\n", 1.234), ('t,v\n1,"1,234"\n2,987\n', 1234)],
)
def test_other_cells_settle_the_mark_with_a_note(read, text, value):
    table = read(text)
    assert table.numbers("v")[0] == value
    assert "--decimal" in table.notes[0]


def test_a_column_that_is_mostly_text_is_refused(column):
    with pytest.raises(DataError, match=r"mostly text.*2 of 3 cells.*'low' on line 2"):
        column("low", "high", "3").numbers("v")


def test_an_instrument_s_overload_is_pointed_out(column):
    table = column("1", "9.9E+37", "3")
    table.numbers("v")
    assert "--missing=9.9e+37" in table.notes[0]
    assert_array_equal(column("1", "9.9E+37", missing=["9.9e+37"]).numbers("v"), [1, NAN])


def test_codes_for_missing_are_pointed_out_and_dropped_on_request(column):
    table = column("1", "-999.0", "3")
    assert table.numbers("v")[1] == -999
    assert "--missing=-999" in table.notes[0]
    table = column("1", "-999.0", "off", "off", "off", missing=["-999", "off"])
    assert_array_equal(table.numbers("v"), [1, NAN, NAN, NAN, NAN])
