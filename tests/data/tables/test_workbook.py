import io
import zipfile
from contextlib import contextmanager
from datetime import date

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from curvefit.errors import DataError


@contextmanager
def workbook(**options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        yield book, file


def fill(sheet, rows, top=0, left=0):
    for number, row in enumerate(rows, top):
        sheet.write_row(number, left, row)


def test_a_hidden_sheet_is_read_only_by_name(read):
    with workbook() as (book, file):
        fill(book.add_worksheet("Sales"), [("t", "sold"), (1, 5), (2, 6)])
        fill(old := book.add_worksheet("Old"), [("t", "was"), *enumerate(range(20))])
        old.hide()
    table = read(file.getvalue())
    assert (table.names, "'Old' (hidden)" in table.notes[0]) == (("t", "sold"), True)
    assert read(file.getvalue(), sheet="old").names == ("t", "was")


@pytest.mark.parametrize("ids", [("north", "south"), (7, 8)])
def test_a_merged_id_belongs_to_each_of_its_rows(read, ids):
    with workbook() as (book, file):
        sheet = book.add_worksheet()
        sheet.merge_range(0, 1, 1, 3, "Sales by shop")
        fill(sheet, [("shop", "t", "y"), *[("", t % 3, t) for t in range(6)]], 3, 1)
        sheet.merge_range(4, 1, 6, 1, ids[0])
        sheet.merge_range(7, 1, 9, 1, ids[1])
    table = read(file.getvalue())
    assert list(table.text("shop")) == [str(one) for one in np.repeat(ids, 3)]
    # A merged number may be a total, which a sum would then count three times.
    assert any("merged" in note for note in table.notes) != isinstance(ids[0], str)


@pytest.mark.parametrize("mac", [False, True])
@pytest.mark.parametrize("shown", ["hh:mm", "[h]:mm"])
def test_24_o_clock_is_the_next_midnight(read, shown, mac):
    with workbook(date_1904=mac) as (book, file):
        sheet = book.add_worksheet()
        day, clock = (book.add_format({"num_format": one}) for one in ("yyyy-mm-dd", shown))
        sheet.write_row(0, 0, ["Date", "Time", "Load"])
        for row in range(48):
            sheet.write_datetime(row + 1, 0, date(2024, 1, 1 + row // 24), day)
            sheet.write_number(row + 1, 1, (row % 24 + 1) / 24, clock)
            sheet.write_number(row + 1, 2, row)
    assert_array_equal(
        read(file.getvalue()).axis("Date"),
        np.arange("2024-01-01T01", "2024-01-03T01", dtype="M8[h]"),
    )


def test_a_sheet_of_several_blocks_is_read_one_at_a_time(read):
    with workbook() as (book, file):
        sheet = book.add_worksheet()
        for scan in (0, 1):
            fill(sheet, [[f"Scan {scan}"], ("t", "v"), *[(t, scan) for t in range(5)]], 9 * scan)
    with pytest.raises(DataError, match="2: rows 12 to 16, under 'Scan 1'"):
        read(file.getvalue())
    assert read(file.getvalue(), block=2).numbers("v").tolist() == [1] * 5


def test_an_opendocument_sheet_is_read(read):
    def row(*cells):
        kinds = {str: 'string"><text:p>{}</text:p>', float: 'float" office:value="{}">'}
        inner = (kinds[type(one)].format(one) for one in cells)
        cells = (f'<table:table-cell office:value-type="{one}</table:table-cell>' for one in inner)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    rows = row("t", "level") + row(1.0, 2.5) + row(2.0, 3.5)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Tide">{rows}</table:table>')
    assert read(content.getvalue()).numbers("level").tolist() == [2.5, 3.5]
