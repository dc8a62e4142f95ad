import json
import re

import pytest

MONTHS = "Title\nmonth,sales\n" + "".join(
    f"{2000 + n // 12}-{n % 12 + 1:02},{'' if n == 5 else 10 + n % 12}\n" for n in range(120)
)


def inspected(cli, *arguments, stdin=None):
    return json.loads(cli("inspect", *arguments, "--json", stdin=stdin).stdout)


def test_json_tells_how_standard_input_was_read(cli):
    found = inspected(cli, "-", stdin=MONTHS)
    assert (found["rows"], found["columns"]) == (120, ["month", "sales"])
    assert found["x"] == {
        "name": "month",
        "first": "2000-01-01",
        "last": "2009-12-01",
        "missing": 0,
    }
    assert found["y"] == {"name": "sales", "first": 10, "last": 21, "missing": 1}
    assert (found["step"], found["seasons"], found["filled"]) == ("1 month", [12], 1)
    assert "'Title' on line 1" in found["notes"][0]


def test_the_report_shows_names_as_text(cli):
    shown = cli("inspect", "-", stdin=MONTHS.replace("sales", "[red]a[/b]\x1b[2J")).stdout
    assert re.search(r"\[red\]a\[/b\]\\x1b\[2J +2 +number +1", shown)
    assert re.search(r"Seasons +12 steps", shown)


def test_an_open_choice_of_columns_gives_a_hint(cli):
    found = inspected(cli, "-", stdin="a,b,c\n1,2,3\n2,3,\n")
    assert (found["x"], found["y"], found["details"][2]["missing"]) == (None, None, 1)
    assert "--y" in found["hint"]


def test_uneven_x_is_shown_as_it_is(cli):
    found = inspected(cli, "-", stdin="x,y\n4,1\n1,2\n1,3\n2.5,4\n")
    assert (found["x"]["first"], found["x"]["last"], found["step"]) == (4, 2.5, None)
    assert "--resample" in found["hint"]


def test_dates_run_from_the_earliest(cli):
    found = inspected(cli, "-", stdin="d,y\n2020-01-02,2\n2020-01-01,1\n")
    assert (found["x"]["first"], found["y"]["first"]) == ("2020-01-01", 1)


def test_a_generator_can_be_inspected(cli):
    found = inspected(cli, "sine")
    assert (found["rows"], found["seasons"]) == (2000, [25])


def test_an_ambiguous_file_fails_until_its_flag_is_given(cli):
    text = "d,y\n01/02/2020,1\n02/02/2020,2\n"
    assert "--dates" in cli("inspect", "-", stdin=text, status=1).stderr
    assert inspected(cli, "-", "--dates", "day-first", stdin=text)["step"] == "1 day"


# File, columns, rows, then the first and last x and y, as the data's own README gives them.
PUBLIC = [
    "series/ETTh1.csv|--y OT|17420|2016-07-01T00:00:00 30.531 2018-06-26T19:00:00 9.567",
    "series/monthly-sunspots.csv||2820|1749-01-01 58 1983-12-01 33.4",
    "series/airline-passengers.csv||144|1949-01-01 112 1960-12-01 432",
    "series/daily-min-temperatures.csv||3650|1981-01-01 20.7 1990-12-31 13",
    "series/daily-min-temperatures-raw.csv||3650|1981-01-01 20.7 1990-12-31 13",
    "series/co2_mm_mlo.txt|--x 3 --y 4|787|1958.2027 315.7 2023.7083 418.51",
    "series/SN_m_tot_V2.0.csv|--x 3 --y 4|3285|1749.042 96.7 2022.705 96.3",
    "series/ecg.txt||15000|0 2044 14999 2043",
    "series/tide-halifax-2003.csv||6667|2003-01-01T05:00:00 0.57 2003-10-08T11:00:00 1.53",
    "series/santafe-laser.txt||10093|0 86 10092 100",
    "series/opsd_germany_daily.csv|--y Consumption|4383|2006-01-01 1069.184 2017-12-31 1107.11488",
    "instruments/tektronix-tbs1052c.csv|--y CH1|2000|-0.8 -1.32 0.7992 0.04",
    "instruments/tektronix-tbs1072b.csv|--x 4 --y 5|2500|0 1.84 9.996 2.28",
    "instruments/rigol-sequence.csv|--y CH2|3000|0 2 2999 2",
    "instruments/scope-cr-only.csv||10000|-5 0.04 5 0.04",
    "instruments/avantes-decimal-comma.ttt|--x Wave --y Transmittance|1453|299.87 1.8921 700 12.41",
    "instruments/hplc-utf16.csv||1944|0.002 -4.086018 12.955333 1.979351",
    "instruments/cu_metal_rt.xdi|--y mutrans|408|8779 -1.3070486 10145.86 0.24890911",
    "instruments/rheology-title-row.xlsx|--y 2|159|4.298826e-08 144.0019 122.9002 1021229",
]


@pytest.mark.parametrize("case", PUBLIC, ids=lambda case: case.split("|")[0])
def test_public_files_give_their_known_readings(cli, shared_data, case):
    file, flags, rows, ends = case.split("|")
    found = inspected(cli, shared_data / file, *flags.split())
    expected = [end if re.match(r"\d{4}-", end) else float(end) for end in ends.split()]
    assert found["rows"] == int(rows)
    assert [found[axis][end] for end in ("first", "last") for axis in "xy"] == pytest.approx(
        expected
    )


def test_nist_files_give_the_numbers_from_line_61_on(cli, shared_data):
    paths = sorted((shared_data / "nist").glob("*.dat"))
    assert len(paths) == 27
    for path in paths:
        rows = [line.split() for line in path.read_text().splitlines()[60:] if line.strip()]
        found = inspected(cli, path, "--y", "y", "--x", "2")
        assert found["rows"] == len(rows)
        assert (found["y"]["first"], found["x"]["last"]) == (float(rows[0][0]), float(rows[-1][1]))
