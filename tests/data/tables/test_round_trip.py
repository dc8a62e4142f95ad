"""Random tables, written in random dialects, read back as they were."""

import csv
import io
import random
from datetime import datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.data.ingest.inspection import inspect_table
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig

DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%Y/%m/%d %H:%M", "%b %d, %Y"]
ABOVE = [
    "Tide gauge 12 at the outer harbour wall",
    "# exported 2020-01-05",
    "",
    "Gain{0}2.5",
    "Operator{0}A. B.{0}night",
]
BELOW = ["", "End of data", "Source: survey of 2019", "{0}{0}"]


def random_table(rng):
    """The text, the names of its columns, and their values."""
    delimiter, decimal = rng.choice([",", ";", "\t", "|", " "]), rng.choice(".,")
    rows, grouped = rng.randint(14, 60), rng.random() < 0.3

    def written(value):
        text = f"{value:,.2f}" if grouped else repr(value)
        return text.translate(str.maketrans(".,", ",.")) if decimal == "," else text

    if spelling := rng.choice([None, rng.choice(DATES)]):
        x = [datetime(rng.randint(1700, 2100), 1, 1)] * rows
        x = [start + timedelta(days=row) for row, start in enumerate(x)]
        columns = [[one.strftime(spelling) for one in x]]
        values = [np.array(x, "datetime64[us]")]
    else:
        values = [np.arange(rows) / 4 - rng.randint(0, 5)]
        columns = [[written(one) for one in values[0].tolist()]]
    hole = rng.choice(["NA", "NaN", "#N/A"] + [""] * (delimiter != " "))
    for _ in range(rng.randint(1, 4)):
        scale = 10 ** rng.randint(0, 6)
        y = [round(rng.gauss(0, scale), 2) if rng.random() > 0.1 else np.nan for _ in range(rows)]
        columns.append([hole if np.isnan(one) else written(one) for one in y])
        values.append(np.array(y))
    names = ["Time", *rng.sample(["Level", "flow_2", "Höhe", "CH1", "cost$"], len(values) - 1)]
    header = rng.choice([[], [names], [names, [f"[{unit}]" for unit in "smVAK"[: len(names)]]]])
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([*header, *zip(*columns, strict=True)])
    lines = file.getvalue().splitlines()
    if rng.random() < 0.3:
        lines = [line + delimiter for line in lines]
    if rng.random() < 0.3:
        lines.insert(rng.randrange(len(lines)), "")
    above = rng.sample(ABOVE if header else ABOVE[:3], rng.randint(0, 3))
    below = rng.sample(BELOW, rng.randint(0, 2))
    lines = [*(one.format(delimiter) for one in above), *lines]
    lines += [one.format(delimiter) for one in below]
    return rng.choice(["\n", "\r\n", "\r"]).join(lines), names if header else None, values


@pytest.mark.parametrize("seed", range(120))
def test_a_random_table_reads_back(read, seed):
    rng = random.Random(seed)
    text, names, values = random_table(rng)
    table = read(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    assert list(table.names) == (names or [f"column {n + 1}" for n in range(len(values))]), text
    assert_array_equal(table.axis(table.names[0]), values[0], text)
    for name, expected in zip(table.names[1:], values[1:], strict=True):
        assert_array_equal(table.numbers(name), expected, text)


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_table_is_read_or_refused_by_name(read, seed):
    rng = random.Random(seed)
    content = bytearray(random_table(rng)[0].encode())
    for _ in range(rng.choice([1, 5, 40])):
        at = rng.randrange(len(content) + 1)
        content[at : at + rng.choice([0, 1, 30])] = rng.choices(b'",;\t\n\r 09e-.:/#\0\xff', k=2)
    try:
        found = inspect_table(read(bytes(content)), DataConfig(x=1, y=2))
    except DataError as error:
        assert "table.csv" in str(error)
    else:
        assert 0 < found.rows <= len(content.splitlines())
