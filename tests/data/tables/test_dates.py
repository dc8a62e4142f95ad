from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.errors import DataError


def dates(*texts):
    return np.array(texts, dtype="datetime64[us]")


SPELLINGS = {
    "2020-03-25": [
        "2020/3/25", "2020.03.25", "25/03/2020", "3/25/2020", "25.03.2020", "25-03-2020",
        "25 Mar 2020", "25-MAR-20", "25MAR2020", "March 25, 2020", "Wed, 25th March 2020",
        "25. März 2020", "25 de marzo de 2020", "2020-Mar-25", "2020年3月25日", "2020-W13-3",
        "20200325", "3/25/20", "Mi, 25.03.2020", "2020 Mar 25", "2020. 03. 25.",
    ],
    "2020-04-01": [
        "2020-04", "2020/4", "04/2020", "Apr 2020", "Apr-20", "2020 APR", "2020M04", "202004",
        "2020Q2", "Q2 2020", "2020-Q2", "2Q2020", "2Q20", "Q2 20", "2020Q02",
    ],
    "2020-03-25T15:04:05": [
        "2020-03-25T15:04:05", "2020-03-25 15:04:05Z", "3/25/2020 3:04:05 PM", "20200325150405",
        "20200325 15:04:05", "20200325T150405", "20200325T160405+0100", "20200325_150405",
        "Wed Mar 25 15:04:05 2020", "Wed Mar 25 16:04:05 CET 2020", "2020-03-25_15-04-05",
        "25/Mar/2020:16:04:05 +0100", "25MAR2020:15:04:05", "15:04:05 25/03/2020",
        "2020-03-25T16:04:05+01:00", "2020-03-25 10:04:05 -0500", "25.03.2020, 16:04:05 CET",
        "2020-03-25 20:34:05+05:30", "2020-03-25 17:04:05 GMT+2",
    ],
    "2020-03-25T00:04:05.25": ["2020-03-25 00:04:05,25", "3/25/2020 12:04:05.250 am"],
    "2020-03-05T15:00": [
        "Thu Mar  5 15:00:00 2020", "20200305T1500Z", "2020030515", "2020-03-05T15",
        "2020/3/5 3 PM", "5.3.2020 15.00", "5.3.2020 15:00 Uhr", "2020-03-05 15h00",
        "05.03.2020 15:00 - 05.03.2020 16:00", "2020-03-05 15:00:00:000",
    ],
    "2020-03-26": ["2020-03-25 24:00"],
    "1500-03-25": ["1500-03-25", "25/03/1500"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("cell", "moment"), [(cell, moment) for moment, cells in SPELLINGS.items() for cell in cells]
)
def test_reads_dates_as_people_write_them(column, cell, moment):
    assert_array_equal(column(cell).axis("v"), dates(moment))


def test_one_row_settles_the_order_for_all(column):
    assert column("01/02/2020", "13/02/2020").axis("v")[0] == dates("2020-02-01")
    assert column("01/02/2020", "01/13/2020").axis("v")[0] == dates("2020-01-02")


def test_an_open_order_is_refused_until_the_flag_settles_it(column):
    cells = ("01/02/2020", "01/03/2020")
    with pytest.raises(DataError, match=r"'01/02/2020' on line 2.*--dates"):
        column(*cells).axis("v")
    assert column(*cells, dates="day-first").axis("v")[1] == dates("2020-03-01")
    assert column(*cells, dates="month-first").axis("v")[1] == dates("2020-01-03")


def test_both_orders_in_one_column_are_refused(column):
    with pytest.raises(DataError, match=r"day first in '13/01/2020'.*month first"):
        column("13/01/2020", "01/14/2020", "02/03/2020").axis("v")


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (["2011/12", "2012/13"], "2011", "2012"),
        (["Dec-49", "Jan-60"], "1949-12", "1960-01"),
        (["31/12/99", "01/01/00"], "1999-12-31", "2000-01-01"),
        (["21-01-30", "21-01-31"], "2021-01-30", "2021-01-31"),
        (["01.02.2020", "01.03.2020"], "2020-02-01", "2020-03-01"),
    ],
)
def test_a_guess_is_noted(column, cells, first, last):
    table = column(*cells)
    assert_array_equal(table.axis("v"), dates(first, last))
    assert "line 2" in table.notes[0]


def test_a_day_that_does_not_exist_is_missing_with_a_note(column):
    table = column("2021-02-27", "2021-02-28", "2021-02-30", "")
    assert_array_equal(table.axis("v"), dates("2021-02-27", "2021-02-28", "NaT", "NaT"))
    assert "'2021-02-30' on line 4" in table.notes[0]


@pytest.mark.parametrize(
    ("cells", "zone"),
    [
        (["2021-03-28T01:00+01:00", "2021-03-28T03:00+02:00"], "Europe/Berlin"),
        (["2021-11-07 01:00 EDT", "2021-11-07 01:00 EST"], "America/New_York"),
        (["2021-03-28T01:00+05:30", "2021-03-28T02:00+05:30"], "UTC+05:30"),
    ],
)
def test_offsets_give_true_hours_and_a_zone(column, cells, zone):
    table = column(*cells)
    assert np.diff(table.axis("v")) == np.timedelta64(1, "h")
    assert table.timezone("v") == zone


def test_a_column_of_times_joins_its_dates(read):
    table = read("Date;Time;v\n25/03/2020;23:30;1\n26/03/2020;00:30;2\n")
    assert_array_equal(table.axis("Date"), dates("2020-03-25T23:30", "2020-03-26T00:30"))


@pytest.mark.parametrize(
    "text", ["Year,Month,v\n2019,12,1\n2020,1,2\n", "yr mo day v\n2019 Dec 1 5\n2020 Jan 1 6\n"]
)
def test_columns_of_year_month_and_day_join_into_dates(read, text):
    table = read(text)
    assert_array_equal(table.axis(table.names[0]), dates("2019-12", "2020-01"))


@pytest.mark.parametrize(
    ("text", "moments"),
    [
        ("Year,Quarter,v\n2019,Q4,1\n2020,Q1,2\n", ["2019-10", "2020-01"]),
        ("year,month,day,hour,minute,v\n2020,1,2,3,5,1\n", ["2020-01-02T03:05"]),
        ("Year,KW,v\n2020,53,1\n2021,1,2\n2021,2,3\n", ["2020-12-28", "2021-01-04", "2021-01-11"]),
        ("Year,Period,v\n2019,M12,1\n2020,M01,2\n", ["2019-12", "2020-01"]),
        ("Year,Quarter,Month,Day,v\n2020,Qtr 1,March,9,1\n", ["2020-03-09"]),
        ("Year,Month,v\n2020,Jan,1\n,Feb,2\n,Mar,3\n", ["2020-01", "2020-02", "2020-03"]),
        ("Month,v\n43831,1\n43862,2\n", ["2020-01", "2020-02"]),
        ("week,v\n2020-01-06/2020-01-12,1\n", ["2020-01-06"]),
        ("week,v\n13.01.2020 - 19.01.2020,1\n", ["2020-01-13"]),
        ("t,v\nMon Jan 06 2020 10:00:00 GMT+0100 (Central Time),1\n", ["2020-01-06T09"]),
        ("Date,Hour,v\n2020-01-01,23,1\n2020-01-01,24,2\n", ["2020-01-01T23", "2020-01-02"]),
        ("Date,Hour,v\n2020-01-01,23,1\n2020-01-02,14,2\n", ["2020-01-01", "2020-01-02"]),
        ("Date,v\n1871.09,1\n1871.1,2\n1872.01,3\n", ["1871-09", "1871-10", "1872-01"]),
        ("Monat;v\n12.2019;1\n01.2020;2\n", ["2019-12", "2020-01"]),
        ("quarter,v\n2019.4,1\n2020.1,2\n", ["2019-10", "2020-01"]),
        ("week,v\n202053,1\n202101,2\n", ["2020-12-28", "2021-01-04"]),
        ("week,v\n2020-12,1\n2020-13,2\n", ["2020-03-16", "2020-03-23"]),
        ("date,v\n200131,1\n200201,2\n", ["2020-01-31", "2020-02-01"]),
        ("date,v\n01312020,1\n02012020,2\n", ["2020-01-31", "2020-02-01"]),
        ("Mon Jan  6 10:00:00 2020 1.5\n", ["2020-01-06T10"]),
        ("2020-01-06 1030\n2020-01-07 1045\n", ["2020-01-06", "2020-01-07"]),
        ("t v\n2020-01-06 10.25\n2020-01-07 11.50\n", ["2020-01-06", "2020-01-07"]),
    ],
)
def test_names_and_neighbours_tell_what_digits_mean(read, text, moments):
    table = read(text)
    assert_array_equal(table.axis(table.names[0]), dates(*moments))


@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_the_parts_of_a_date_may_stand_in_any_order(read, order):
    rows = [("Year", "Month", "Day"), ("2019", "12", "3"), ("2020", "1", "2")]
    table = read("".join(",".join([*(row[at] for at in order), f"{row[2]}0\n"]) for row in rows))
    assert_array_equal(table.axis("Year"), dates("2019-12-03", "2020-01-02"))


def test_millimetres_beside_a_year_are_no_months(read):
    assert_array_equal(read("year,mm\n2019,812\n2020,640\n").axis("year"), [2019, 2020])


@pytest.mark.parametrize("x", [[2020.0, 2020.08, 2020.17], [60101, 60102], [1, 2, 3]])
def test_decimal_years_julian_dates_and_counts_stay_numbers(read, x):
    assert_array_equal(read("date,v\n" + "".join(f"{one},1\n" for one in x)).axis("date"), x)


def test_days_with_no_year_do_not_pass_for_years(column):
    with pytest.raises(DataError, match="days with no year"):
        column("Jan 29", "Jan 30", "Jan 31", "Feb 01").axis("v")


def test_elapsed_times_run_on(column):
    assert_array_equal(column("0:00", "24:00", "120:00").axis("v") / 3600, [0, 24, 120])
    assert_array_equal(column("00:59.5", "01:00.0").axis("v"), [59.5, 60])


def test_times_alone_count_seconds_through_midnight(column):
    assert_array_equal(column("23:59:59", "00:00:01").axis("v"), [86_399, 86_401])


def test_serial_numbers_are_dates_only_under_a_date_s_name(read):
    table = read("Date,n\n43831,43831\n43831.5,43832\n")
    assert_array_equal(table.axis("Date"), dates("2020-01-01", "2020-01-01T12"))
    assert_array_equal(table.axis("n"), [43831, 43832])
