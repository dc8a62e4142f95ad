"""The rows of a block as a table, less the empty rows, comments and footer among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Bools
from curvefit.data.notes import quoted
from curvefit.data.tables.column import Places
from curvefit.data.tables.layout.header import COMMENT, Block, Row, dated_names
from curvefit.data.tables.spellings import MISSING, VALUE, Cells, filled, is_value, matching
from curvefit.errors import DataError
from curvefit.text import counted

# The last rows are always looked at closely, as a footer may begin with a digit.
FOOTER_ROWS = 50
# So many columns of values are enough to tell a row of data from a row of text.
TELLING_COLUMNS = 8
AMONG = "of text among the data"
TOTAL = (
    r"(?:grand |sub)?(?:total\w*|sum\w*|gesamt|mean|median|average|avg|min|max|std\w*|count)"
    r"(?:imum)?\b.*|合计|合計|итого"
)


@dataclass(frozen=True)
class Body:
    """Columns of trimmed text. A line with nothing on it is null."""

    columns: Sequence[Cells]
    places: Places


def text_columns(rows: Sequence[Row], width: int) -> list[pa.Array]:
    return [
        pa.array([row[at] if at < len(row) else "" if row else None for row in rows], pa.string())
        for at in range(width)
    ]


def notes_above(rows: Sequence[Row], header: int | None, places: Places) -> list[str]:
    """What became of the `rows` above the block."""
    skipped = [index for index in range(len(rows)) if index != header]
    notes = []
    if skipped:
        notes.append(_skipped(len(skipped), "above the data", rows[skipped[0]], places, skipped[0]))
    if header is not None and any(map(is_value, rows[header])) and not dated_names(rows[header]):
        notes.append(f"Took {places[header]} for the header, though it has numbers for names.")
    return notes


def tidy(source: str, body: Body, block: Block, names: Row) -> tuple[list[str], Body, list[str]]:
    """A name for each column in use, the rows of data, and notes on the other rows."""
    suspects = _suspects(body.columns, block)
    rows = np.flatnonzero(suspects)
    close = [cells[int(rows[0]) :].filter(suspects[rows[0] :]) for cells in body.columns]
    keep = np.ones(len(suspects), dtype=bool)
    notes = []
    for what, dropped in _not_data(close, block, names, rows).items():
        keep[rows[dropped]] = False
        if what and dropped.any():
            if what == AMONG:
                lines = [cells.filter(dropped) for cells in close]
                _require_one_table(source, lines, names, body.places.of(rows[dropped]))
            at = int(np.argmax(dropped))
            first = [cells[at].as_py() or "" for cells in close]
            notes.append(_skipped(int(dropped.sum()), what, first, body.places, rows[at]))
    columns, places = list(body.columns), body.places
    if not keep.all():
        columns = [cells.filter(keep) for cells in columns]
        places = places.of(keep)
    header = [" ".join(name.split()) for name in [*names, *[""] * len(columns)][: len(columns)]]
    while columns and not header[-1] and not filled(columns[-1]).any():
        del columns[-1], header[-1]
    return header, Body(columns, places), notes


def _require_one_table(source: str, lines: Sequence[Cells], names: Row, places: Places) -> None:
    """Refuse a second header that keeps the first's first name, but changes another."""
    if not names or not names[0]:
        return
    for at in np.flatnonzero(pc.equal(lines[0], names[0]).fill_null(False)):
        row = [cells[int(at)].as_py() for cells in lines]
        if not all(name.startswith(cell) for name, cell in zip(names, row, strict=False)):
            raise DataError(
                f"Another table begins on {places[int(at)]} of {source}, under other names: "
                f"{quoted(' | '.join(row))}. Save each table by itself."
            )


def _skipped(count: int, what: str, first: Row, places: Places, row: int) -> str:
    text = " ".join(first).strip()
    return (
        f"Skipped {counted(count, places.word)} {what}. "
        f"The first is {text and quoted(text) + ' on '}{places[row]}."
    )


def _suspects(columns: Sequence[Cells], block: Block) -> Bools:
    """The rows that may not be data, by a test far cheaper than matching each cell."""
    ends = {block.core[0], block.core[:2][-1]}
    plain = (pc.and_(pc.greater_equal(columns[at], "+"), pc.less(columns[at], ":")) for at in ends)
    suspects = ~np.asarray(reduce(pc.and_, plain).fill_null(False))
    suspects[-FOOTER_ROWS:] = True
    return suspects


def _not_data(
    columns: Sequence[Cells], block: Block, names: Row, rows: np.ndarray
) -> dict[str, Bools]:
    core = block.core[:TELLING_COLUMNS]
    values = np.array([matching(columns[at], f"'?(?:{VALUE})'?") for at in core])
    used = np.sum([filled(cells) for cells in columns], axis=0)
    # In a single column, an empty or unreadable cell is a missing value that keeps its place.
    empty = used == 0 if len(columns) > 1 else np.asarray(columns[0].is_null())
    comment = matching(columns[0], f"{COMMENT}.*") & ~matching(columns[0], MISSING)
    text = comment & (~values.any(axis=0) | (core[0] == 0))
    if len(core) > 1 and ((used > 0) & ~values.any(axis=0)).any():
        text |= (used > 0) & ~np.any([matching(cells, VALUE) for cells in columns], axis=0)
    if len(names) > core[0] and names[core[0]]:
        text |= np.asarray(pc.equal(columns[core[0]], names[core[0]]).fill_null(False))
    labelled = ~values[0] & np.any([filled(cells) for cells in columns[: core[0] + 1]], axis=0)
    labelled |= matching(columns[0], r"(?:grand )?total:?|sum:?|summe:?|gesamt:?")
    last = rows - rows[-1] == np.arange(1 - len(rows), 1)
    # A footer seldom fills the columns of text too, as the row of a sample called QC does.
    whole = (used >= block.width) & (block.width > len(block.core) > 1) & values[1:].all(axis=0)
    labelled &= ~whole | matching(columns[0], TOTAL)
    ending = last & (empty | text | (labelled & _is_summary(columns[0], values, core)))
    footer = np.logical_and.accumulate(ending[::-1])[::-1]
    return {
        "left empty": empty & ~footer,
        AMONG: text & ~empty & ~footer,
        "below the data": footer & ~empty,
        "": footer & empty,
    }


def _is_summary(labels: Cells, values: Bools, core: Sequence[int]) -> Bools:
    """Whether rows that begin with these `labels` sum up, rather than belong to an id."""
    once = ~labels.to_pandas().duplicated(keep=False).to_numpy()
    if len(core) > 1:
        return once & (matching(labels, TOTAL) | (2 * values.sum(axis=0) <= len(core)))
    # A damaged last value is not a footer.
    words = r".*\pL\pL.*|\D+" if core[0] == 0 else rf"{TOTAL}|.*[: ].* .*"
    return once & matching(labels, words)
