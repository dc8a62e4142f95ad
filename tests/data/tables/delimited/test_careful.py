import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.errors import DataError

NAN = np.nan
ROWS = "1,0.5\n2,1.5\n3,2.5\n4,3.5\n"


def spaced(separator):
    return ROWS.replace(",", separator)


SAME_TABLE = {
    "plain": "t,v\n" + ROWS,
    "carriage returns": ("t,v\n" + ROWS).replace("\n", "\r"),
    "doubled line ends": ("t,v\n" + ROWS).replace("\n", "\r\r\n"),
    "padded names": " t , v \n" + spaced(", "),
    "quotes after spaces": 't, "v"\n1, "0.5"\n2, "1.5"\n3, "2.5"\n4, "3.5"',
    "decimal commas": "t;v\n" + spaced(";").replace(".", ","),
    "spaces and decimal commas": "t v\n" + spaced(" ").replace(".", ","),
    "lined-up tabs": "t\t\tv\n1\t\t0.5\n2\t1.5\n3\t2.5\n4\t3.5",
    "markdown": "| t | v |\n|---|---|\n" + "".join(f"|{r}|\n" for r in spaced("|").split()),
    "declared separator": "sep=;\nt;v\n" + spaced(";"),
    "title with a comma": "Tides, Halifax\nt,v\n" + ROWS,
    "padded title": "Tides,\n,\nt,v\n" + ROWS,
    "settings": "Gain,2\nOffset,0.5\nRate,100\nPoints,4\nMode,fast\nt,v\n" + ROWS,
    "numbers among the settings": "Scope\n4,1\nt,v\n" + ROWS,
    "count above": "4\nt,v\n" + ROWS,
    "units": "t,v\ns,mV\n" + ROWS,
    "unknown units": "t,v\nticks,furlongs\n" + ROWS,
    "dashes for units": "t,v\n-,-\n" + ROWS,
    "logger's header": "TOA5,CR1000\nt,v\nTS,m/s\n,Avg\n" + ROWS,
    "commented header": "# made today\n# t,v\n" + ROWS,
    "commented header over spaces": "# a b c\n#  t   v\n" + spaced("   "),
    "label before the names": "Data: t v\n" + spaced(" "),
    "comment under the header": "t,v\n# first run\n" + ROWS,
    "comments inside": "t,v\n1,0.5\n# 9,9\n2,1.5\n# paused\n3,2.5\n4,3.5\n",
    "header again": "t,v\n1,0.5\n2,1.5\nt,v\n3,2.5\n4,3.5\n",
    "message inside": "t,v\n1,0.5\nsensor reset\n2,1.5\n3,2.5\n4,3.5\n",
    "empty rows": "t,v\n\n1,0.5\n,\n2,1.5\n  \n3,2.5\n4,3.5\n,\n\n",
    "trailing separators": "t,v\n" + ROWS.replace("\n", ",\n"),
    "some trailing separators": "t,v,\n1,0.5,,\n2,1.5\n3,2.5,\n4,3.5\n",
    "remark beside": "t,v\n1,0.5\n2,1.5,checked\n3,2.5\n4,3.5\n",
    "totals": "t,v\n" + ROWS + "Total,8\nMean,2\n",
    "footer": "t,v\n" + ROWS + "\n4 rows selected\nSource: me, myself, and I\n",
    "logger's padding": "t,v\n" + ROWS + "\0\0\0\x1a",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_reads_the_same_table_however_it_is_laid_out(read, text):
    table = read(text)
    assert_array_equal(table.numbers("t"), [1, 2, 3, 4])
    assert_array_equal(table.numbers("v"), [0.5, 1.5, 2.5, 3.5])


def test_notes_count_what_was_skipped_and_give_the_first_line(read):
    table = read("Title\n\nt,v\n1,0.5\n\n2,?0.2\n# a\n# b\n3,2.5\n4,3.5\nTotal,9\n")
    assert_array_equal(table.numbers("v"), [0.5, NAN, 2.5, 3.5])
    assert table.notes == (
        "Skipped 2 lines above the data. The first is 'Title' on line 1.",
        "Skipped 1 line left empty. The first is line 5.",
        "Skipped 2 lines of text among the data. The first is '# a' on line 7.",
        "Skipped 1 line below the data. The first is 'Total 9' on line 11.",
        "Column 'v': 1 cell read as missing, not being a number. The first is '?0.2' on line 6.",
    )


def test_a_clean_table_has_no_notes(read):
    table = read("t,v\n" + ROWS + "\n\n")
    table.numbers("v")
    assert table.notes == ()


@pytest.mark.parametrize(
    ("text", "names", "last"),
    [
        (ROWS, ("column 1", "column 2"), [0.5, 1.5, 2.5, 3.5]),
        ("1,\n2,?\n3,4.5\n4,5.5\n5,6\n", ("column 1", "column 2"), [NAN, NAN, 4.5, 5.5, 6]),
        (",220.0\n" + ROWS, ("column 1", "220.0"), [0.5, 1.5, 2.5, 3.5]),
        ("nm,220,254\n1,2,3\n2,3,4\n", ("nm", "220", "254"), [3, 4]),
        ("a,a\n1,2\n2,3\n", ("a (column 1)", "a (column 2)"), [2, 3]),
        ('t,"Level\n(m)"\n1,2\n2,3\n', ("t", "Level (m)"), [2, 3]),
        ("Time (s) Level (m)\n1 2.5\n2 3.5\n", ("Time (s)", "Level (m)"), [2.5, 3.5]),
        ("Wave length   Mean count\n1   2.5\n2   3.5\n", ("Wave length", "Mean count"), [2.5, 3.5]),
        ("date time v\n2020-01-01 10:00 2\n2020-01-01 11:00 3\n", ("date time", "v"), [2, 3]),
        ("day v\n5 Jan 2020 12\n6 Jan 2020 13\n", ("day", "v"), [12, 13]),
        ('"t" "v"\n"1" 5 2.5\n"2" 6 3.5\n', ("column 1", "t", "v"), [2.5, 3.5]),
        ("id,v\n#1,2\n#1,3\n#2,4\n", ("id", "v"), [2, 3, 4]),
        ("id,v\na,2\na,?3\nb,4\nb,\n", ("id", "v"), [2, NAN, 4, NAN]),
        ("id,v\nab,1\nab,2\n7,3\n7,4\n7,5\n7,6\nc,7\nc,8\n", ("id", "v"), range(1, 9)),
        ("id,t,v\nab,1,1\n7,1,2\n7,2,3\n7,3,4\nc,1,5\nTotal,,15", ("id", "t", "v"), range(1, 6)),
        ("id,t,v\na,1,1\na,2,2\nTotal,1,3\nTotal,2,4\n", ("id", "t", "v"), range(1, 5)),
        ("shop,v\na,1\nb,2\nTotal,3\n", ("shop", "v"), [1, 2]),
        ("0,1\n0.0,2.5\n0.5,3.5\n", ("0", "1"), [2.5, 3.5]),
        ("0,1\n0.1,0.9\n0.2,0.8\n", ("column 1", "column 2"), [1, 0.9, 0.8]),
        ("1. 2. 20\n2. 3. 21\n", ("column 1", "column 2", "column 3"), [20, 21]),
        ("id,v\nBox 1042 2020 a,1\nBox 1042 2020 a,2\n", ("id", "v"), [1, 2]),
        ("t,a,b\n1,2\n2,3\n3,4,5\n", ("t", "a", "b"), [NAN, NAN, 5]),
        ("t,a,b\n1,2\n2,3\n", ("t", "a", "b"), [NAN, NAN]),
        ("t\ta\tb\n1\t\t3\n2\t5\t\n3\t\t4\n", ("t", "a", "b"), [3, NAN, 4]),
        ("t a b\n1 2 3\n2   4\n3 4 5\n", ("t", "a", "b"), [3, NAN, 5]),
        ("t,v\n1,2\n", ("t", "v"), [2]),
        ("v\n1\n?2\nerror\n4\n5\n6\n", ("v",), [1, NAN, NAN, 4, 5, 6]),
        ("v\n?0.2\n1\n2\n", ("v",), [NAN, 1, 2]),
        ('v\n1\n""\n\n3\n', ("v",), [1, NAN, 3]),
        ("v\n1\n  \n3\n", ("v",), [1, 3]),
        ("v\nm\n1\n2\nTotal: 3\n", ("v",), [1, 2]),
        ("Sea level\n1,5\n0,25\n1,75\n", ("Sea level",), [1.5, 0.25, 1.75]),
        ("1,5\n2,05\n3\n", ("column 1",), [1.5, 2.05, 3]),
        ("1,5\n2,7\n3,4\n", ("column 1", "column 2"), [5, 7, 4]),
        ("a,b\n3,5\n2,7\n3,4\n", ("a", "b"), [5, 7, 4]),
        ("300 500\n200 700\n300 400\n", ("column 1", "column 2"), [500, 700, 400]),
        ("v\n1,234.5\n2,000.25\n1,100.75\n", ("v",), [1234.5, 2000.25, 1100.75]),
    ],
)
def test_finds_the_names_and_keeps_each_row_in_its_place(read, text, names, last):
    table = read(text)
    assert table.names == names
    assert_array_equal(table.numbers(names[-1]), last)


def test_samples_with_names_after_those_with_numbers_are_no_footer(read):
    table = read("sample,plate,od\n007,p,4\n008,p,3\nblank,q,5\nQC,q,6\nMean,all,4.5\n")
    assert_array_equal(table.numbers("od"), [4, 3, 5, 6])


def test_settings_beside_the_data_cost_no_rows(read):
    table = read("Length,4,,0,1.5,\nSource,CH1,,1,2.5,\n,,,2,3.5,\n,,,3,4.5,\n,,,4,5.5,\n")
    assert_array_equal(table.numbers("column 5"), [1.5, 2.5, 3.5, 4.5, 5.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,v\n1,999\n2,998\n3,1,001\n4,997\n", "Line 4 .* 3 cells where 2"),
        ("t,v\n1,999,\n2,998,\n3,1,001,\n4,997,\n", "Line 4 .* 3 cells where 2"),
        ("t,v\n5,1,999\n6,1,998\n7,997\n", "Line 2 .* 3 cells where 2"),
        ("t,v\n2020-01-01,1,5\n2020-01-02,2,5\n", "Line 2 .* 3 cells where 2"),
        ("t,v,remark\n1,999,\n2,1,001,\n3,998,\n", "Line 3 .* 4 cells where 3"),
        ("t,a,b\n1,2,3\n2,2,3\nt,b,a\n3,3,2\n4,3,2\n", "Another table begins on line 4"),
        ("3,5\n2,7\n3,4\n", "one number or two.*--decimal comma"),
        ("t,v\n" + ROWS + '5,"1\n' + "6,1\n" * 40_000, "Line 6 .* quote"),
        ("t,v\n" + ROWS + '5,"1\n6,2\n7,3\n', "Line 6 .* quote"),
        ("1,234\n2,345\n", "one number or two.*--decimal point"),
        ('"t,v"\n"1,2"\n"2,3"\n', "in quotes as a whole"),
        ("t,v\n", "no rows of numbers"),
        ("only words\nand more words\n", "no rows of numbers"),
    ],
    ids=lambda value: value[:24],
)
def test_refuses_what_would_be_misread(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_flags_settle_one_number_or_two(read):
    assert_array_equal(read("3,5\n2,7\n", decimal="comma").numbers("column 1"), [3.5, 2.7])
    assert_array_equal(read("3,5\n2,7\n", delimiter=",").numbers("column 2"), [5, 7])
    assert_array_equal(read("a~b\n1~2\n2~3\n", delimiter="~").numbers("b"), [2, 3])


def test_a_remark_over_several_lines_is_noted(read):
    table = read("t,v,remark\n" + ROWS + '5,1,"wet\nand windy"\n6,4\n')
    assert "1 row ran over several lines, inside quotes. The first is on line 6." in table.notes


def test_odd_rows_far_past_the_sample_are_still_found(read):
    table = read("t,v\n" + "1,2\n" * 5000 + "# note\n1,x\n" + "1,2\n" * 5000)
    assert (len(table), np.isnan(table.numbers("v")).sum()) == (10_001, 1)
    assert "line 5002" in table.notes[0]
    assert "'x' on line 5003" in table.notes[1]


@pytest.mark.parametrize(("selector", "name"), [
    ("level (m)", "Level (m)"), (" LEVEL ", "Level (m)"), (2, "Level (m)"), ("2", "Level (m)"),
    ("1", "1"), ("level\u00a0(m)\u200b", "Level (m)"), (1, "t"), (2020, "2020"),
])  # fmt: skip
def test_columns_go_by_name_in_any_case_or_by_number(read, selector, name):
    assert read("t,Level (m),1,2020\n1,2,3,4\n2,3,4,5\n").column(selector, "--y") == name


def test_an_unknown_or_doubled_name_lists_the_columns(read):
    table = read("t,level,a,a\n1,2,3,4\n")
    with pytest.raises(DataError, match=r"Did you mean 'level'.*1 't', 2 'level'"):
        table.column("levle", "--y")
    with pytest.raises(DataError, match="fits 2 columns"):
        table.column("a", "--y")


def test_units_come_from_their_row_or_from_the_cells(read):
    assert read("t,v,n\n[s],mV,-\n1,2,3\n2,3,4\n").units == {"t": "s", "v": "mV"}
    table = read("t,v\n1,2 mV\n2,3 mV\n")
    table.numbers("v")
    assert table.units == {"v": "mV"}
