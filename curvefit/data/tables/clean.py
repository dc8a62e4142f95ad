"""A long, clean UTF-8 file straight to numbers, without ever holding it as text.

Its first lines are read like any file's. Where the rest turns out to differ from them, or is not
clean, the answer is None and the whole file is read the careful way.
"""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from curvefit.data.tables.body import TOTAL
from curvefit.data.tables.column import Places
from curvefit.data.tables.delimited import read_delimited
from curvefit.data.tables.names import folded
from curvefit.data.tables.numbers import may_hold_thousands, nearer_as_thousands
from curvefit.data.tables.spellings import ID_NAMES, Cells, is_text, matching
from curvefit.data.tables.splitting import holds_any
from curvefit.data.tables.table import Table
from curvefit.decoding import decode
from curvefit.errors import DataError
from curvefit.settings.schema import Column, Reading

# A shorter file is read quickly enough the careful way.
FEWEST_BYTES = 4_000_000
HEAD_BYTES = 200_000
TAIL_BYTES = 1000


def read_clean(path: Path, reading: Reading, text: Sequence[Column]) -> Table | None:
    if reading.encoding or reading.block or path.stat().st_size < FEWEST_BYTES:
        return None
    with pa.OSFile(str(path)) as file:
        head = file.read_at(HEAD_BYTES, 0).rpartition(b"\n")[0]
        tail = file.read_at(TAIL_BYTES, file.size() - TAIL_BYTES)
        if (start := decode(head)).encoding != "utf-8" or not head:
            return None
        try:
            sample = read_delimited(path.name, start.text.encode(), reading, [])
            columns = _columns(file, sample, [sample.column(one, "--id") for one in text])
        except (DataError, pa.ArrowInvalid):
            return None
    if columns is None:
        return None
    empty_lines = len(tail[len(tail.rstrip(b"\r\n")) :].splitlines()[1:])
    columns = [cells[: len(cells) - empty_lines] for cells in columns]
    typed = [cells for cells in columns if not is_text(cells)]
    texts = [cells for cells in columns if is_text(cells)]
    # A hole in the first column may be an empty row, and these bytes mean a quote gone astray.
    if not typed or typed[0].null_count or any(holds_any(cells, b'\r\n"') for cells in texts):
        return None
    if is_text(columns[0]) and matching(columns[0][-1:], TOTAL).any():
        return None
    columns = [
        pc.utf8_trim_whitespace(cells) if is_text(cells) and holds_any(cells, b" \t") else cells
        for cells in columns
    ]
    first = sample.places.numbers[0]
    header = ["" if name in sample.unnamed else name for name in sample.names]
    places = Places(range(first, first + len(columns[0])))
    units = [sample.units.get(name, "") for name in sample.names]
    return Table(
        path.name, header, columns, places, reading, sample.notes, sample.delimiter, (), units
    )


def _columns(file: pa.NativeFile, sample: Table, text: Sequence[str]) -> list[Cells] | None:
    lines = sample.places.numbers
    if not isinstance(lines, range) or not sample.delimiter or not sample.delimiter.isascii():
        return None
    types = {
        f"f{at}": pa.string() if name in text else _type(sample, name)
        for at, name in enumerate(sample.names)
    }
    file.seek(0)
    columns = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(skip_rows=lines[0] - 1, autogenerate_column_names=True),
        pyarrow.csv.ParseOptions(delimiter=sample.delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=types),
    ).columns
    trailing = columns[len(types) :]
    fits = len(columns) >= len(types) and all(cells.type == pa.null() for cells in trailing)
    return columns[: len(types)] if fits else None


def _type(sample: Table, name: str) -> pa.DataType:
    """Text, unless Arrow reads the cells as this package would."""
    cells, kind = sample.cells(name), sample.kind(name)
    if folded(name) in ID_NAMES or sample.rest_of_date(name):
        return pa.string()
    if may_hold_thousands(cells) and (sample.delimiter != "," or nearer_as_thousands(cells)):
        return pa.string()
    wanted = {"number": pa.float64(), "date": pa.timestamp("us")}.get(kind, pa.string())
    try:
        cells.filter(pc.not_equal(cells, "")).cast(wanted)
    except pa.ArrowInvalid:
        return pa.string()
    return wanted
