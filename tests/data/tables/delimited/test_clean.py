"""The quick way through a long file must agree with the careful one."""

import pytest
from numpy.testing import assert_array_equal

from curvefit.data.tables import read_table
from curvefit.data.tables.delimited import clean
from curvefit.settings.schema import Reading

ROWS = "".join(f"007,2020-01-{n % 28 + 1:02},{n / 7}\n" for n in range(1200))
HEAD = "Title\nshop,day,v\n"
LAST = "7,2020-02-01,0.5\n"

# The file, and whether the quick way should take it.
FILES = {
    "plain": (HEAD + ROWS + LAST, True),
    "byte-order mark and CRLF": (
        "\ufeff" + (HEAD + ROWS + LAST + "\n\n").replace("\n", "\r\n"),
        True,
    ),
    "trailing separators": ((HEAD + ROWS).replace("\n", ",\n"), True),
    "missing value": (HEAD + ROWS + "7,2020-02-01,NA\n" + LAST, True),
    "padded id": (HEAD + ROWS + " " + LAST, True),
    "rows that get shorter": (HEAD + ROWS + LAST * 5000, True),
    "ids that differ in case": (HEAD + ROWS + "a,2020-02-01,1\nA,2020-02-01,1\n", True),
    "empty row": (HEAD + ROWS + "\n" + LAST, False),
    "unreadable value": (HEAD + ROWS + "7,2020-02-01,?0.2\n" + LAST, False),
    "footer": (HEAD + ROWS + "Total,,9.5\n", False),
    "full row of totals": (HEAD + ROWS + "Total,2020-02-01,9.5\n", False),
    "carriage returns": ((HEAD + ROWS).replace("\n", "\r"), False),
    "a late letter of cp1252": (HEAD + ROWS + "\udce9" + LAST, False),
    "an early one": ("\udce9" + HEAD + ROWS, False),
    "comment": (HEAD + ROWS + "# paused\n" + LAST, False),
    "quote in an id": (HEAD + ROWS + '"a""b",2020-02-01,1\n' + LAST, False),
}


@pytest.mark.parametrize(("text", "quick"), FILES.values(), ids=FILES)
def test_both_ways_give_the_same_table(tmp_path, monkeypatch, text, quick):
    path = tmp_path / "long.csv"
    path.write_bytes(text.encode(errors="surrogateescape"))
    careful = read_table(path, Reading(), ["shop"])
    monkeypatch.setattr(clean, "FEWEST_BYTES", 0)
    monkeypatch.setattr(clean, "HEAD_BYTES", 1000)
    monkeypatch.setattr(clean, "PIECE_BYTES", 3000)
    assert (clean.read_clean(path, Reading(), ["shop"]) is not None) == quick
    table = read_table(path, Reading(), ["shop"])
    assert list(table.places.numbers) == list(careful.places.numbers)
    assert list(table.text("shop")) == list(careful.text("shop"))
    assert_array_equal(table.axis("day"), careful.axis("day"))
    assert_array_equal(table.numbers("v"), careful.numbers("v"))
    assert table.names == careful.names
    # The quick way does not keep the spelling of a missing cell.
    assert list(table.notes) == [note.replace("'NA' ", "") for note in careful.notes]


def test_codes_and_a_given_decimal_mark_survive_the_quick_way(tmp_path, monkeypatch):
    monkeypatch.setattr(clean, "FEWEST_BYTES", 0)
    path = tmp_path / "long.csv"
    path.write_text("n,shop,item,v\n" + "1,007,12345678901234567,1.234\n" * 200)
    table = clean.read_clean(path, Reading(decimal="comma"), [])
    assert table.distinct(["shop", "item"]) == [("007", "12345678901234567")]
    assert set(table.numbers("v")) == {1234}


@pytest.mark.parametrize(("last", "value"), [("1.234", 1234), ("987", 987)])
def test_a_point_that_comes_late_among_whole_numbers_may_group_thousands(
    tmp_path, monkeypatch, last, value
):
    monkeypatch.setattr(clean, "FEWEST_BYTES", 0)
    monkeypatch.setattr(clean, "HEAD_BYTES", 1000)
    path = tmp_path / "long.csv"
    path.write_text("n;v\n" + "1;856\n" * 500 + f"2;\n3;{last}\n")
    table = read_table(path, Reading(decimal="comma"))
    assert_array_equal(table.numbers("v")[-3:], [856, float("nan"), value])
    assert bool(table.parsed) == (value == 987)
