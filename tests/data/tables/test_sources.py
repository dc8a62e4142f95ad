import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from openpyxl import Workbook

from curvefit.data.tables import read_table, sources, table_from
from curvefit.errors import DataError
from curvefit.settings.schema import Reading

TEXT = b"t,v\n1,0.5\n2,1.5\n"


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(**files):
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)

    return saved(write)


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TEXT),
        bz2.compress(TEXT),
        lzma.compress(TEXT),
        zipped(one=TEXT),
        saved(pd.DataFrame({"t": [1, 2], "v": [0.5, 1.5]}).to_parquet),
        saved(lambda file: np.save(file, np.array([[1, 0.5], [2, 1.5]], ">f4"))),
        workbook(data=[["Title"], [], ["t", "v"], [1, 0.5], [2, "1.5"], ["Total", 2]]),
    ],
    ids=["gzip", "bzip2", "xz", "zip", "parquet", "npy", "xlsx"],
)
def test_a_file_is_known_by_its_content_and_a_cut_one_is_refused(read, content):
    table = read(content)
    assert_array_equal(table.numbers(table.names[1]), [0.5, 1.5])
    with pytest.raises(DataError, match=r"table\.csv"):
        read(content[:-9])


@pytest.mark.parametrize("rows", [2, 500])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[("Température °C", one) for one in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
        ("Höhe (µm)", "cp1252"),
        ("Temp °C", "cp1252"),
        ("Año €", "cp1252"),
        ("Größe", "cp1252"),
        ("水位", "utf-8"),
    ],
)
def test_names_survive_the_usual_encodings(read, name, encoding, rows):
    text = f"t;{name}\r\n" + "".join(f"{row};{row},5\r\n" for row in range(rows))
    assert read(text.encode(encoding)).names == ("t", name)


def test_the_encoding_can_be_given(read):
    content = "t,Průtok\n1,2\n".encode("cp1250")
    assert read(content, encoding="windows-1250").names == ("t", "Průtok")
    for wrong in ("utf-8", "no-such-encoding"):
        with pytest.raises(DataError, match=wrong):
            read(content, encoding=wrong)


def test_a_workbook_gives_its_longest_table_unless_a_sheet_is_named(read):
    days = [["day", "v"], [date(2020, 1, 2), 1.234], [datetime(2020, 1, 2, 6), 987]]
    content = workbook(about=[["Read me"]] * 5, short=[["t", "v"], [1, 7]], Days=days)
    table = read(content, decimal="comma")
    assert_array_equal(table.numbers("v"), [1.234, 987])
    assert_array_equal(table.axis("day"), np.array(["2020-01-02", "2020-01-02T06"], "M8[us]"))
    assert "--sheet" in table.notes[0]
    assert read(content, sheet="SHORT").numbers("v") == read(content, sheet="2").numbers("v") == 7
    with pytest.raises(DataError, match="'about', 'short', 'Days'"):
        read(content, sheet="other")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "empty"),
        (b'[{"x": 1, "y": 2}]', "JSON"),
        (zipped(a=TEXT, b=TEXT), "2 files"),
        (saved(lambda file: np.save(file, np.array([{}]))), "NumPy array"),
        (saved(lambda file: np.save(file, np.zeros((2, 2, 2)))), "not a table"),
        (b"1," * 20_001, "limit of 20,000"),
        (b"1" * 1_000_001, "limit of 1,000,000"),
    ],
    ids=range(7),
)
def test_refuses_what_is_not_a_table(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unpacking(read, monkeypatch, pack):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    with pytest.raises(DataError, match="limit"):
        read(pack(b"1\n" * 1000))


def test_a_wrong_path_suggests_the_nearest_file(tmp_path):
    (tmp_path / "tides.csv").touch()
    with pytest.raises(DataError, match=r"Did you mean 'tides\.csv'"):
        read_table(tmp_path / "tide.csv", Reading())
    with pytest.raises(DataError, match="is a folder"):
        read_table(tmp_path, Reading())


def test_a_series_gives_its_index_as_x_and_is_left_unchanged():
    days = pd.date_range("2020-06-01", periods=3, tz="Europe/Berlin", name="day")
    series = pd.Series([1, np.inf, 3], days, name="v")
    table = table_from(series)
    assert (table.names, table.timezone("day")) == (("day", "v"), "Europe/Berlin")
    assert table.axis("day")[0] == np.datetime64("2020-05-31T22")
    assert_array_equal(table.numbers("v"), [1, np.nan, 3])
    assert series.iloc[1] == np.inf


def test_an_index_of_years_is_x_and_masked_values_are_missing():
    assert_array_equal(table_from(pd.Series([5, 6], [1990, 1991])).axis("x"), [1990, 1991])
    assert table_from(pd.Series([5, 6])).names == ("y",)
    assert_array_equal(table_from(np.ma.array([1, 2], mask=[0, 1])).numbers("y"), [1, np.nan])


def test_a_frame_s_columns_keep_their_meaning():
    frame = pd.DataFrame(
        {
            "id": pd.Categorical(["007", "7"]),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
            "day": [date(2020, 1, 1), None],
            "count": pd.array([1, None], "Int64"),
            "open": [True, False],
        }
    )
    table = table_from(frame)
    assert list(table.text("id")) == ["007", "7"]
    assert table.axis("month")[1] == np.datetime64("2020-02")
    assert_array_equal(table.axis("day"), np.array(["2020-01-01", "NaT"], "M8[us]"))
    assert_array_equal([table.numbers("count"), table.numbers("open")], [[1, np.nan], [1, 0]])


@pytest.mark.parametrize("level", [1, 5, 9])
def test_bzip2_is_read_at_any_level(read, level):
    assert len(read(bz2.compress(b"t,v\n1,2\n3,4\n", level))) == 2


def test_a_compressed_file_is_refused_without_being_held(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 20_000_000)
    monkeypatch.setattr(sources, "PIECE_BYTES", 100_000)
    packed = gzip.compress(b"1\n" * 15_000_000, 1)
    tracemalloc.start()
    with pytest.raises(DataError, match="limit"):
        read(packed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_a_sheet_that_is_asked_of_another_kind_of_file_is_named_as_unused(read):
    parquet = pd.DataFrame({"t": [1, 2], "v": [0.5, 1.5]}).to_parquet()
    for content in (TEXT, gzip.compress(TEXT), parquet):
        assert read(content).notes == ()
        [note] = read(content, sheet="March").notes
        assert note.endswith("format: sheet.")
    assert read(parquet, block=2, encoding="cp1250").notes[0].endswith("block and encoding.")


def test_floats_that_are_codes_keep_their_digits():
    ids = table_from({"ean": [4006381333931.0, np.nan, 7.0]}).text("ean")
    assert ids.tolist() == ["4006381333931", "", "7"]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"v": [Decimal("1.234"), Decimal(987), None]}),
        pd.DataFrame({"v": [1.234, 987, pd.NA]}, dtype=object),
        pa.table({"v": [Decimal("1.234"), Decimal(987), None]}).to_pandas(
            types_mapper=pd.ArrowDtype
        ),
        pa.table({"v": [1.234, 987, None]}),
        [{"v": 1.234}, {"v": 987}, {}],
    ],
)
def test_numbers_in_any_container_keep_their_name_and_value(data):
    assert_array_equal(table_from(data).numbers("v"), [1.234, 987, np.nan])


def test_text_in_a_frame_that_may_hold_thousands_gets_a_note():
    table = table_from({"v": ["8.342", "12.500"]})
    assert table.numbers("v").tolist() == [8.342, 12.5]
    assert "--decimal comma" in table.notes[0]


def test_a_first_row_of_full_width_digits_is_data(read):
    assert read("t,v\n０．５,4\n1.5,3\n2.5,2\n").numbers("t").tolist() == [0.5, 1.5, 2.5]


def test_a_binary_file_is_called_so(read):
    with pytest.raises(DataError, match="is not text"):
        read(b"ARROW1\0\0\xff\xff\x88\x03\0\0")
