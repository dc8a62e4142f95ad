"""A file of several blocks, such as an instrument's scans: told from one table, and cut apart.

A comment, an empty line or a repeated header may stand inside one table. It parts two only where x
starts again and no column of ids tells the rows apart, or where the names of the columns change.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.data.notes import SHOWN_NAMES, quoted
from curvefit.data.tables.layout.header import Block, Row, is_comment, used_width
from curvefit.data.tables.spellings import is_value
from curvefit.errors import DataError
from curvefit.text import counted

NUMBER_START = r"""["'(\s]*[-+−$€£]?[.,]?\d"""
"""A cheap sign that a cell holds a value."""
LABEL_END = re.compile(r"[:=\d]")
FEWEST_ROWS = 3
# Shorter stretches that only one empty line parts are more likely the repeats of one experiment.
FEWEST_SCAN_ROWS = 20
# Rows looked at in each stretch, rows above it, and stretches in a file.
SAMPLE_ROWS, MOST_ROWS_ABOVE, MOST_STRETCHES = 8, 200, 5000


@dataclass(frozen=True)
class Stretch:
    """Rows `first` to `stop` are data, of which `sample` has some. `above` stands before them."""

    first: int
    stop: int
    sample: Sequence[Row]
    above: Sequence[Row]
    names: Row

    def constant(self, column: int) -> str | None:
        cells = {row[column] if column < len(row) else "" for row in self.sample}
        return cells.pop() if len(cells) == 1 else None

    def reach(self, column: int) -> tuple[tuple[float, ...], ...] | None:
        """The lowest and the highest of a column that runs one way."""
        keys = [_order(row[column] if column < len(row) else "") for row in self.sample]
        ordered = sorted(keys)
        one_way = all(keys) and ordered[0] < ordered[-1] and keys in (ordered, ordered[::-1])
        return (ordered[0], ordered[-1]) if one_way else None


@dataclass(frozen=True)
class CellRows:
    """Any rows of cells. Those that are `likely` data have a `NUMBER_START` where `block` has."""

    name: str
    word: str
    likely: Bools
    row: Callable[[int], Row]
    block: Block


def chosen_rows(source: CellRows, wanted: int | str | None) -> tuple[slice, list[str]]:
    """The rows of block `wanted`, from 1, or all the rows of one table. And a note, if due."""
    if wanted == "all":
        return slice(0, None), []
    blocks, distinct = _blocks(source)
    count = max(len(blocks), 1)
    if isinstance(wanted, int) and wanted <= count:
        start = blocks[wanted - 2].stop if wanted > 1 else 0
        stop = blocks[wanted - 1].stop if wanted < count else None
        return slice(start, stop), [f"Read block {wanted} of {count}."]
    if wanted or distinct:
        raise DataError(
            f"{source.name} holds {counted(count, 'block')} of data"
            f"{f', so it has no block {wanted}' if wanted else ', which are not one curve'}. "
            + (_listing(blocks, source) if count > 1 else "Leave --block out.")
        )
    note = f"Read {count} blocks of rows as one table. --block N reads one of them."
    return slice(0, None), [note] if count > 1 else []


def _blocks(source: CellRows) -> tuple[list[Stretch], bool]:
    """The blocks, and whether it would be wrong to read them as one table."""
    stretches = _stretches(source)
    columns = source.block.core[:2] if source.block.width > 1 else ()
    x = next((at for at in columns if all(stretch.reach(at) for stretch in stretches)), None)
    blocks, distinct = stretches[:1], False
    for before, stretch in pairwise(stretches):
        again = _starts_again(before, stretch, x) and not _has_ids(before, stretch)
        text = sum(any(row) for row in stretch.above)
        scans = text or len(stretch.above) > 1 or stretch.stop - stretch.first >= FEWEST_SCAN_ROWS
        renamed = _is_renamed(blocks[-1], stretch)
        distinct |= bool(renamed or (again and scans))
        if again or renamed or stretch.names or text > 1:
            blocks.append(stretch)
        else:
            blocks[-1] = _joined(blocks[-1], stretch)
    return blocks, distinct


def _stretches(source: CellRows) -> list[Stretch]:
    edges = np.flatnonzero(np.diff(source.likely, prepend=False, append=False)).reshape(-1, 2)
    edges = edges[edges[:, 1] - edges[:, 0] >= FEWEST_ROWS][:MOST_STRETCHES]
    block, stretches = source.block, list[Stretch]()
    for first, stop in edges.tolist() if len(edges) > 1 else ():
        sample = [
            source.row(at) for at in np.unique(np.linspace(first, stop - 1, SAMPLE_ROWS, dtype=int))
        ]
        rows = range(max(stretches[-1].stop if stretches else 0, first - MOST_ROWS_ABOVE), first)
        above = [row for row in map(source.row, rows) if not block.holds(row)]
        stretch = Stretch(first, stop, sample, above, _names(above, sample))
        bare = all(is_value(cell) for row in sample for cell in row if cell)
        if stop <= block.start:
            # Above the table, a short list of numbers is one of the settings.
            if bare and stretch.names and 4 * (stop - first) >= np.diff(edges).max():
                stretches.append(stretch)
        elif stretches and not above:
            stretches[-1] = _joined(stretches[-1], stretch)
        elif bare or all(map(block.holds, sample)):
            stretches.append(stretch)
    return stretches


def _joined(first: Stretch, second: Stretch) -> Stretch:
    sample = [*first.sample[: SAMPLE_ROWS // 2], *second.sample[-SAMPLE_ROWS // 2 :]]
    return replace(first, stop=second.stop, sample=sample)


def _names(above: Sequence[Row], sample: Sequence[Row]) -> Row:
    """The nearest row above, if it has a name for each column."""
    row = next((row for row in reversed(above) if any(row)), ())
    width = used_width(row)
    named = width == max(map(used_width, sample)) > 1 and not is_comment(row)
    return row[:width] if named and not any(map(is_value, row)) else ()


def _is_renamed(before: Stretch, stretch: Stretch) -> bool:
    """A remark may look like a header, but follows no empty line and shares no name."""
    if not before.names or not stretch.names or stretch.names in (before.names, *before.above):
        return False
    return len(stretch.above) > 1 or bool(set(before.names) & set(stretch.names))


def _starts_again(before: Stretch, stretch: Stretch, x: int | None) -> bool:
    if x is not None and (old := before.reach(x)) and (new := stretch.reach(x)):
        return max(old[0], new[0]) < min(old[1], new[1])
    # Dates that are not written from the year down have no plain order.
    ends = {(one.sample[0][0], one.sample[-1][0]) for one in (before, stretch)}
    return len(ends) == 1 < len(set(*ends)) and used_width(stretch.sample[0]) > 1


def _has_ids(before: Stretch, stretch: Stretch) -> bool:
    cells = ((before.constant(at), stretch.constant(at)) for at in range(len(stretch.sample[0])))
    named = max(used_width(one.sample[0]) for one in (before, stretch)) > 2
    return named and any(old and new and old != new for old, new in cells)


def _order(cell: str) -> tuple[float, ...]:
    """Sorts numbers, ISO dates and times. It is empty for anything else."""
    try:
        return (float(cell.replace(",", ".")),)
    except ValueError:
        iso = re.match(r"\d{4}[-/]\d|\d\d?:\d\d", cell)
        return tuple(map(float, re.findall(r"\d+", cell))) if iso else ()


def _listing(blocks: Sequence[Stretch], source: CellRows) -> str:
    lines = ["Choose one with --block N, or join them with --block all:"]
    texts = [[" ".join(row).strip() for row in one.above if any(row)] for one in blocks]
    for number, (one, own) in enumerate(zip(blocks[:SHOWN_NAMES], texts, strict=False), 1):
        title = _title(own, texts[number % len(blocks)])
        lines.append(
            f"  {number}: {source.word}s {one.first + 1} to {one.stop}"
            f"{title and f', under {quoted(title)}'}"
        )
    rest = len(blocks) - SHOWN_NAMES
    return "\n".join(lines + [f"  and {rest:,} more"] * (rest > 0))


def _title(own: Sequence[str], other: Sequence[str]) -> str:
    """The first line above a block that another has too, with other details."""
    labels = {LABEL_END.split(line)[0] for line in other}
    lines = [line for line in own if line not in other]
    alike = (line for line in lines if LABEL_END.split(line)[0] in labels)
    return next(alike, lines[-1] if lines else "")
