"""A long, clean UTF-8 file straight to numbers, without ever holding it as text.

Its first lines are read like any file's. Where the rest turns out to differ from them, or is not
clean, the answer is None and the whole file is read the careful way.
"""

from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from curvefit.data.arrays import Axis
from curvefit.data.tables.column import Places
from curvefit.data.tables.delimited.careful import read_delimited
from curvefit.data.tables.delimited.splitting import holds_any
from curvefit.data.tables.ids import comes_in_runs, decoded
from curvefit.data.tables.layout.body import TOTAL
from curvefit.data.tables.names import folded
from curvefit.data.tables.numbers import may_hold_thousands, nearer_as_thousands
from curvefit.data.tables.spellings import ID_NAMES, Cells, is_text, matching
from curvefit.data.tables.table import Table
from curvefit.errors import DataError
from curvefit.settings.schema import Column, Reading

# A shorter file is read quickly enough the careful way.
FEWEST_BYTES = 4_000_000
HEAD_BYTES = 200_000
TAIL_BYTES = 1000
# One thread's task. Its memory serves the next piece, so the numbers are never held twice.
PIECE_BYTES = 2_000_000
# Room for more rows than the first lines promise. What is not filled costs no memory.
SPARE_ROWS = 1.25
# These may turn out to be ids, and a float would lose their zeros or their last digits.
CODE = r"0\d+|\d{16,}"
DTYPES = {pa.float64(): "float64", pa.int64(): "float64", pa.timestamp("us"): "datetime64[us]"}


def read_clean(path: Path, reading: Reading, text: Sequence[Column]) -> Table | None:
    if reading.encoding or reading.block or path.stat().st_size < FEWEST_BYTES:
        return None
    with path.open("rb") as file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        head = file.read(HEAD_BYTES).rpartition(b"\n")[0]
        if not head.removeprefix(BOM_UTF8):
            return None
        try:
            sample = read_delimited(path.name, head.removeprefix(BOM_UTF8), reading, [])
            lines, delimiter = sample.places.numbers, sample.delimiter
            if not isinstance(lines, range) or not delimiter or not delimiter.isascii():
                return None
            ids = [sample.column(one, "--id") for one in text]
            types = [pa.string() if name in ids else _type(sample, name) for name in sample.names]
            in_runs = [comes_in_runs(sample.cells(name)) for name in sample.names]
            cuts = _cuts(file, sum(map(len, head.splitlines(True)[: lines[0] - 1])))
            pieces = pool.map(partial(_piece, path, delimiter, types, in_runs), cuts, cuts[1:])
            rows = round(SPARE_ROWS * len(sample) * cuts[-1] / len(head))
            columns, arrays = _joined(pieces, types, rows)
        except (DataError, pa.ArrowInvalid, UnicodeDecodeError):
            return None
    # A hole in the first column of values may be an empty row.
    if not arrays or columns[min(arrays)].null_count:
        return None
    if 0 not in arrays and matching(decoded(columns[0][-1:]), TOTAL).any():
        return None
    header = ["" if name in sample.unnamed else name for name in sample.names]
    places = Places(range(lines[0], lines[0] + len(columns[0])))
    units = [sample.units.get(name, "") for name in sample.names]
    table = Table(path.name, header, columns, places, reading, sample.notes, delimiter, (), units)
    table.parsed = {table.names[at]: array for at, array in arrays.items()}
    return table


def _cuts(file: IO[bytes], start: int) -> list[int]:
    """Where each piece of whole lines begins, and where the last line that is not empty ends."""
    tail = file.seek(max(file.seek(0, 2) - TAIL_BYTES, 0))
    end = tail + len(file.read().rstrip(b"\r\n"))
    inner = {file.seek(at) + len(file.readline()) for at in range(start, end, PIECE_BYTES)[1:]}
    return [start, *sorted(cut for cut in inner if cut < end), end]


def _piece(
    path: Path, delimiter: str, types: list[pa.DataType], in_runs: list[bool], start: int, stop: int
) -> list[Cells]:
    with pa.OSFile(str(path)) as file:
        file.seek(start)
        content = file.read_buffer(stop - start)
    columns = pyarrow.csv.read_csv(
        content,
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(content) + 1, autogenerate_column_names=True
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types={f"f{at}": one for at, one in enumerate(types)}),
    ).columns
    named, trailing = columns[: len(types)], columns[len(types) :]
    if len(named) < len(types) or any(cells.type != pa.null() for cells in trailing):
        raise pa.ArrowInvalid("The rows have other columns than the first ones.")
    return [
        _text(cells, runs) if is_text(cells) else cells
        for cells, runs in zip(named, in_runs, strict=True)
    ]


def _text(cells: Cells, in_runs: bool) -> Cells:
    if holds_any(cells, b'\r\n"'):
        raise pa.ArrowInvalid("A quote has gone astray.")
    cells = pc.utf8_trim_whitespace(cells) if holds_any(cells, b" \t") else cells
    return pc.run_end_encode(cells) if in_runs else cells


def _joined(
    pieces: Iterable[list[Cells]], types: Sequence[pa.DataType], rows: int
) -> tuple[list[Cells], dict[int, Axis]]:
    """The columns, and by their place the arrays that those of numbers and dates are views of."""
    arrays = {at: np.empty(rows, DTYPES[one]) for at, one in enumerate(types) if one in DTYPES}
    chunks: list[list[pa.Array]] = [[] for _ in types]
    holed, stop = set(), 0
    for piece in pieces:
        start, stop = stop, stop + len(piece[0])
        for at, cells in enumerate(piece):
            if at not in arrays:
                chunks[at] += cells.chunks
                continue
            if stop > len(arrays[at]):
                arrays[at].resize(round(SPARE_ROWS * stop), refcheck=False)
            arrays[at][start:stop] = cells.to_numpy()
            holed |= {at} if cells.null_count else set()
    for at, array in arrays.items():
        array.resize(stop, refcheck=False)
        chunks[at] = [pa.array(array, from_pandas=at in holed)]
    return [*map(pa.chunked_array, chunks)], arrays


def _type(sample: Table, name: str) -> pa.DataType:
    """Text, unless Arrow reads the cells as this package would."""
    cells, kind = sample.cells(name), sample.kind(name)
    if folded(name) in ID_NAMES or sample.rest_of_date(name) or matching(cells, CODE).any():
        return pa.string()
    points = sample.delimiter == "," and sample.reading.decimal != "comma"
    if may_hold_thousands(cells) and (not points or nearer_as_thousands(cells)):
        return pa.string()
    # Where commas may be decimal, a later 1.234 among whole numbers must not pass for a fraction.
    commas = sample.delimiter == ";" or sample.reading.decimal == "comma"
    number = pa.int64() if commas and matching(cells, r"-?\d*").all() else pa.float64()
    wanted = {"number": number, "date": pa.timestamp("us")}.get(kind, pa.string())
    try:
        cells.filter(pc.not_equal(cells, "")).cast(wanted)
    except pa.ArrowInvalid:
        return pa.string()
    return wanted
