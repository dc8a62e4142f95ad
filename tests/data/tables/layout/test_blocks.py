import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.data.tables import read_table
from curvefit.errors import DataError
from curvefit.settings.schema import Reading

X = [np.arange(30.0), np.arange(40.0, 5, -1), np.arange(10.0, 35)]


def rows(x, y=1, mark=","):
    return "".join(f"{one:g}{mark}{y + one % 3 / 8}\n" for one in x)


SCANS = {
    "comments": "t,v\n" + "".join(f"# scan {n}\n{rows(x, n)}" for n, x in enumerate(X)),
    "titles": "".join(f"Scan {n}\nt,v\n{rows(x, n)}" for n, x in enumerate(X)),
    "settings": "".join(f"Run,{n}\nGain,5\n\nt,v\n{rows(x, n)}\n" for n, x in enumerate(X)),
    "headers": "".join(f"t;v\n{rows(x, n, ';')}".replace(".", ",") for n, x in enumerate(X)),
    "empty lines": "# t v\n" + "\n\n".join(rows(x, n, " ") for n, x in enumerate(X)),
    "one empty line": "t\tv\n" + "\n".join(rows(x, n, "\t") for n, x in enumerate(X)),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("kind", SCANS)
def test_scans_are_refused_listed_and_read_one_at_a_time(read, kind, ending):
    text = SCANS[kind].replace("\n", ending)
    with pytest.raises(DataError, match=r"(?s)3 blocks.*--block N.*  3: lines \d+ to \d+"):
        read(text)
    for n, x in enumerate(X):
        table = read(text, block=n + 1)
        assert table.names == ("t", "v")
        assert_array_equal([table.numbers("t"), table.numbers("v")], [x, n + x % 3 / 8])
        assert text.splitlines()[table.places.numbers[0] - 1].startswith(f"{x[0]:g}")
    with pytest.raises(DataError, match="no block 4"):
        read(text, block=4)


def test_all_blocks_can_be_joined(read):
    assert_array_equal(read(SCANS["comments"], block="all").numbers("t"), np.concatenate(X))


@pytest.mark.parametrize("sizes", [(9, 5), (5, 9)])
def test_tables_of_other_widths_are_blocks(read, sizes):
    text = f"t,v\n{rows(range(sizes[0]))}\nf,a,b\n{rows(range(50, 50 + sizes[1]), 2, ',7,')}"
    with pytest.raises(DataError, match="2 blocks"):
        read(text)
    assert [read(text, block=n).names for n in (1, 2)] == [("t", "v"), ("f", "a", "b")]


@pytest.mark.parametrize(
    "text",
    [
        f"t,v\n{rows(range(30))}# paused\n\nt,v\n{rows(range(30, 60))}",
        f"t,v\n{rows(range(30))}paused, then resumed\n{rows(range(30, 60))}",
        f"t,id,v\n{rows(range(30), 1, ',a,')}\nt,id,v\n{rows(range(30), 1, ',b,')}",
        "dose,v\n" + "\n".join([rows(range(6))] * 10),
        "t,v\n" + "\n".join(map(rows, np.random.default_rng(0).permutation(60).reshape(2, 30))),
    ],
)
def test_one_table_with_breaks_stays_one(read, text):
    assert len(read(text)) == 60


def test_one_table_is_block_one(read):
    assert len(read("t,v\n" + rows(range(9)), block=1)) == 9
    with pytest.raises(DataError, match=r"1 block of data, so it has no block 2"):
        read("t,v\n" + rows(range(9)), block=2)


def test_a_spectrometer_s_four_scans(shared_data):
    path = shared_data / "instruments" / "specsxy_example.xy"
    with pytest.raises(DataError, match=r"(?s)4 blocks.*over_1400eV.*O1s.*Si2p"):
        read_table(path, Reading())
    lengths = [len(read_table(path, Reading(block=n))) for n in range(1, 5)]
    assert (lengths[0], sum(lengths)) == (1303, 2386)
