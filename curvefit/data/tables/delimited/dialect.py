"""What separates a text file's cells: whichever mark leaves the most of it as values."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from curvefit.data.notes import quoted
from curvefit.data.tables.layout.header import (
    COMMENT,
    Block,
    Row,
    find_block,
    find_header,
    is_comment,
)
from curvefit.data.tables.spellings import CLOCK, CTIME, DATE, is_value, kind_of, unnamed
from curvefit.errors import DataError
from curvefit.settings.schema import Reading
from curvefit.text import counted

SPACES = " "
ONE_COLUMN = "\x1f"
# In order of preference: a tab is never part of a value, while commas and spaces often are.
DELIMITERS = ("\t", ";", "|", ",", SPACES)
NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
# A preferred delimiter wins with this share of the best score, which a footer can tip.
NEAR_TIE = 0.9

_BARE_NUMBERS = re.compile(r"[-+.,0-9eE \t\n]*")
_SPACED_VALUE = unnamed(f"{CTIME}|{DATE}|{CLOCK}")
_WORD = re.compile(rf'"([^"]*)"|((?:{_SPACED_VALUE})(?![^ \t\n])|[^ \t\n]+)', re.IGNORECASE)
# Ways to cut a header over columns that spaces separate, where names may hold spaces too.
_NAME_SEPARATORS = (r"\s+(?![\s(\[])", r"\s{2,}|\t", r"\s*[,;]\s*", r"(?i)(?<!date)\s+")


@dataclass(frozen=True)
class Layout:
    """`rows` are a file's first, and each begins on its one of `lines`, counted from 0."""

    delimiter: str
    rows: Sequence[Row]
    lines: Sequence[int]
    block: Block
    above: Sequence[Row]
    """The rows before the block, cut as a header would be."""

    @cached_property
    def data(self) -> list[Row]:
        return [row for row in self.rows[self.block.start :] if self.block.holds(row)]

    @cached_property
    def header(self) -> int | None:
        return find_header(self.block, self.above)

    def names_columns(self) -> bool:
        return len(self.block.core) > 1 and self.header is not None

    def fits_header(self) -> bool:
        """Whether a row of names has as many cells as each row of data."""
        names = self.rows[self.header] if self.header is not None else ()
        return all(names) and {len(row) for row in self.data} == {len(names)}

    def score(self) -> int:
        return sum(len(cell) + 1 for row in self.data for cell in row if is_value(cell))


def split_lines(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, from 0, and its cells. A quoted cell may run over several lines."""
    if delimiter == SPACES:
        for number, line in enumerate(lines):
            if _BARE_NUMBERS.fullmatch(line):
                yield number, line.split()
            else:
                yield number, [inside or bare for inside, bare in _WORD.findall(line)]
        return
    reader = csv.reader(
        (line if line.strip() else "" for line in lines), delimiter=delimiter, skipinitialspace=True
    )
    number = 0
    for row in reader:
        yield number, row
        number = reader.line_num


def find_layout(name: str, lines: Sequence[str], reading: Reading) -> Layout:
    given = _given_delimiter(lines, reading)
    text = "".join(lines)
    delimiters = [given] if given else [one for one in DELIMITERS if one in text]
    found = [layout for one in delimiters if (layout := _layout(lines, one))]
    if given and found:
        return found[0]
    found = [layout for layout in found if any(len(row) > 1 for row in layout.data)]
    most = max((len(layout.data) for layout in found), default=0)
    whole_rows = (one for one in found if len(one.data) >= NEAR_TIE * most)
    if any(layout.delimiter != SPACES and layout.fits_header() for layout in whole_rows):
        # The spaces are inside cells, however many numbers they would set free.
        found = [layout for layout in found if layout.delimiter != SPACES]
    named = any(layout.names_columns() for layout in found)
    whole = None if given or named else _layout(lines, ONE_COLUMN)
    scores = [layout.score() for layout in found]
    if whole and whole.score() * NEAR_TIE > max(scores, default=0):
        if re.fullmatch(r'"[^"]*\S,\S[^"]*"\s*', lines[0]) and whole.header == 0:
            raise DataError(f"Each line of {name} is in quotes as a whole. Remove those quotes.")
        return whole
    if not found and "\0" in text:
        raise DataError(
            f"{name} is not text, a workbook, Parquet or .npy. Save it as one of those or, if it "
            "is text, give its --encoding, such as utf-16-le."
        )
    if not found:
        raise DataError(
            f"{name} has no rows of numbers in its first {counted(len(lines), 'line')}, which "
            f"begin {quoted(text.strip())}. If it should have, give its --delimiter or --encoding."
        )
    best = next(one for one, at in zip(found, scores, strict=True) if at >= NEAR_TIE * max(scores))
    if best.delimiter == "\t" and _is_lined_up(best):
        return _layout(lines, SPACES) or best
    if whole and whole.score() >= NEAR_TIE * best.score():
        return _split_or_whole(name, best, whole, reading)
    return best


def _given_delimiter(lines: Sequence[str], reading: Reading) -> str | None:
    if reading.delimiter is None:
        declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)
        return declared[1] if declared and declared[1] != '"' else None
    delimiter = NAMED_DELIMITERS.get(reading.delimiter.lower(), reading.delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise DataError(
            f"--delimiter takes one character, 'tab' or 'space', not {quoted(reading.delimiter)}."
        )
    return delimiter


def _layout(lines: Sequence[str], delimiter: str) -> Layout | None:
    numbers, rows = [], []
    # A stray quote ends the sample here, and is reported when the whole file is read.
    with suppress(csv.Error):
        for number, row in split_lines(lines, delimiter):
            numbers.append(number)
            rows.append([cell.strip() for cell in row])
    block = find_block(rows)
    if block is None:
        return None
    above = [
        _names(lines[number], row, delimiter, block)
        for number, row in zip(numbers, rows[: block.start], strict=False)
    ]
    return Layout(delimiter, rows, numbers, block, above)


def _names(line: str, row: Row, delimiter: str, block: Block) -> Row:
    """`row` as a header, which may be a comment, and is empty where it cannot be one."""
    if delimiter != SPACES:
        if not is_comment(row):
            return row
        first = re.sub(rf"^{COMMENT}\s*", "", row[0])
        return [] if len(row) == 1 and " " in first else [first or row[0], *row[1:]]
    text = re.sub(rf"^\s*{COMMENT}", "", line).strip()
    cuts = [[] if is_comment(row) else row, *(re.split(one, text) for one in _NAME_SEPARATORS)]
    cuts += [cells[1:] for cells in cuts if cells and cells[0].endswith(":")]
    fitting = (cells for cells in cuts if len(cells) == block.width and cells[0][-1:] != ":")
    return next(fitting, [text] if block.width > 1 or not is_comment(row) else [])


def _is_lined_up(layout: Layout) -> bool:
    """Whether rows have as many tabs as it took to line their cells up."""
    rows = [*layout.rows[max(layout.block.start - 1, 0) : layout.block.start], *layout.data]
    places = {tuple(index for index, cell in enumerate(row) if cell) for row in rows if row[1:]}
    return len({len(one) for one in places}) == 1 < len(places) and len(set(map(len, rows))) > 1


def _split_or_whole(name: str, split: Layout, whole: Layout, reading: Reading) -> Layout:
    """Settle `1,5` or `1 234`, which may be one number or two."""
    cells = [row[0] for row in whole.data]
    if any(kind_of(cell) != "number" for cell in cells) or split.delimiter not in (",", SPACES):
        both = split.header is not None or len(split.block.core) > 1
        return split if both and split.score() >= whole.score() else whole
    rows = split.data
    padded = any(re.search(r"[, ]0\d|^-0,", cell) for cell in cells)
    if padded or len(split.block.core) < 2 or len(rows) < len(cells):
        return whole
    firsts = [float(row[0]) for row in rows if re.fullmatch(r"-?[0-9]+", row[0])]
    rising = all(a < b for a, b in pairwise(firsts))
    if split.delimiter == SPACES:
        return whole if whole.header is not None and not rising else split
    grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", cell) for cell in cells)
    if reading.decimal == "comma" or (reading.decimal and grouped):
        return whole
    if whole.header is not None and not rising:
        return whole
    if reading.decimal or (rising and whole.header is None and not grouped):
        return split
    raise DataError(
        f"{name} can be read in two ways: {quoted(cells[0])} on line "
        f"{whole.lines[whole.block.start] + 1} may be one number or two. "
        f"Add --decimal comma{' or --decimal point' * grouped} for one, or --delimiter , for two."
    )
