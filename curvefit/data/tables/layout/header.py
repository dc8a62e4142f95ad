"""Where the values begin among a file's first rows, and which row names them.

The block of values is found first, and the header from there. The other way round, a title or an
instrument's settings would pass for the header.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from curvefit.data.tables.spellings import AXIS_NAME, UNIT, is_value, kind_of

Row = Sequence[str]

COMMENT = r"(?:#+|//|%|!|;)"
# A row begins the block only if most of so many rows after it are data too.
LOOK_AHEAD = 6
# Names, units and a logger's row of processing codes may stand on top of each other.
HEADER_ROWS = 4
# Fewer numbered columns than this are more likely a few sensors than the steps of a series.
FEWEST_STEPS = 6
RARE_LABEL = 0.05
# Characters. Python writes more than this, and with them 0.0 where a spreadsheet writes 0.
SHORT_FLOAT = 18
# A cell that was meant as a value, such as `?0.2` or `about 4.5`.
_DAMAGED = re.compile(r"^\W*\d+\W*$|\d[.,]\d+$")
_UNITS = re.compile(
    rf"[(\[].*[)\]]|(?:{UNIT}|1)(?:[/·* ]?{UNIT}?\^?-?[123²³]?)?|[-$€£]|utc|[ymdhs]{{2,4}}[-/.:].*"
    r"|(?:volt|second|minute|hour|amp|ampere|count|unit|met(?:er|re)|degree)s|volt|a\.u\.|avg|smp",
    re.IGNORECASE,
)
_NO_UNIT = re.compile(r"-|1|avg|smp|utc|[ymdhs]{2,4}[-/.:].*", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """From row `start`, the `core` columns hold values. A usual row has `width` cells in use."""

    start: int
    core: tuple[int, ...]
    width: int

    def holds(self, row: Row) -> bool:
        """Whether `row` is one of data, perhaps with holes."""
        if self.core[0] == 0 and is_comment(row):
            return False
        values = [index < len(row) and is_value(row[index]) for index in self.core]
        if len(row) <= self.core[-1]:
            return values[0] and (sum(values) > 1 or kind_of(row[self.core[0]]) == "date")
        # A row of dashes under the header gives units, or rules a line.
        marked = all(kind_of(row[index].strip("-")) == "missing" for index in self.core)
        return values[0] or 2 * sum(values) > len(values) or marked

    def is_named_by(self, row: Row) -> bool:
        if len(row) <= self.core[-1] or not any(re.search(r"\w", cell) for cell in row):
            return False
        names = sum(bool(row[index]) and not is_value(row[index]) for index in self.core)
        # An index column often has no name.
        return names > 0 and 2 * (names + (not row[0])) > len(self.core)


def is_comment(row: Row) -> bool:
    return bool(row and re.match(COMMENT, row[0])) and kind_of(row[0]) == "text"


def used_width(row: Row) -> int:
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def numeric_column(block: Block, rows: Sequence[Row]) -> int:
    """The first column whose values begin with a digit, and not with a month's name."""
    first = rows[block.start] if block.start < len(rows) else ()
    digits = (at for at in block.core if at < len(first) and not first[at][:1].isalpha())
    return next(digits, block.core[0])


def find_block(rows: Sequence[Row]) -> Block | None:
    shapes = [_shape(row) for row in rows]
    weights: Counter[str] = Counter()
    for row, shape in zip(rows, shapes, strict=True):
        if any(map(is_value, row)):
            # A row of values alone says more than a setting, which has a label beside its value.
            purity = shape.count("v") / (len(shape) - shape.count(" "))
            weights[shape] += shape.count("v") * purity * (0.01 if is_comment(row) else 1)  # type: ignore[assignment]
    if not weights:
        return None
    usual = max(reversed(weights), key=weights.__getitem__)
    labels = Counter(
        row[0] for row, one in zip(rows, shapes, strict=True) if one == "t" + usual[1:]
    )
    # Between two columns of numbers, a label that comes rarely is a setting of each scan.
    fewest = max(len(rows) * RARE_LABEL, 1) if len(usual) == 2 else 1
    if usual[0] == "v" and "v" in usual[1:] and max(labels.values(), default=0) > fewest:
        # The first column holds ids, of which only some look like numbers.
        usual = "t" + usual[1:]
        shapes = [re.sub("^v", "t", shape) for shape in shapes]
    block = Block(0, tuple(at for at, kind in enumerate(usual) if kind == "v"), len(usual))
    alike = [at for at, shape in enumerate(shapes) if shape == usual and block.holds(rows[at])]
    if not alike:
        return None
    start = next((index for index in alike if _begins(block, rows, index)), alike[0])
    start = _topmost(block, rows, start)
    dated = start + 1 < len(rows) and dated_names(rows[start]) and not dated_names(rows[start + 1])
    return Block(start + bool(dated or _is_counting_header(rows, start)), block.core, block.width)


def find_header(block: Block, above: Sequence[Row]) -> int | None:
    """The index of the row of names among the rows `above` the block."""
    if len(above) == 1 and above[0] and _counts_up(above[0]):
        return 0 if len(above[0]) == block.width else None
    stack = [at for at, row in enumerate(above) if re.search(r"[^-=_+|:#* ]", "".join(row))]
    stack = stack[-HEADER_ROWS:]
    while stack:
        index = stack.pop()
        row, upper = above[index], above[stack[-1]] if stack else ()
        if dated_names(row) or _has_merged_names(block, row):
            return index
        if block.is_named_by(row):
            if not (block.is_named_by(upper) and _are_units(block, row, upper)):
                return index
        elif len(row) > block.core[-1] and _has_numbers_for_names(block, row, upper):
            return index
        elif len(row) < 2 and len(block.core) > 1 and not block.is_named_by(upper):
            break
    return None


def find_units(block: Block, above: Sequence[Row]) -> Row:
    """The cells of a row of units under the header. Others, such as "Avg", are left empty."""
    header = find_header(block, above)
    below = [] if header is None else [row for row in above[header + 1 :] if any(row)]
    cells = (cell.strip("()[] ") if _UNITS.fullmatch(cell) else "" for cell in [*below, ()][0])
    return ["" if _NO_UNIT.fullmatch(cell) else cell for cell in cells]


def _shape(row: Row) -> str:
    """A letter for each cell: v for a value, t for text, a space for none."""
    letters = {"text": "t", "empty": " "}
    return "".join(letters.get(kind_of(cell), "v") for cell in row).rstrip()


def _begins(block: Block, rows: Sequence[Row], index: int) -> bool:
    """False for a line of numbers among the settings, which has text or the header after it."""
    following = [row for row in rows[index : index + 4 * LOOK_AHEAD] if any(row)]
    following = [row for row in following if not is_comment(row)][:LOOK_AHEAD]
    above = [row for row in rows[:index] if any(row)]
    if above and block.is_named_by(above[-1]) and len(above) == 1:
        return True
    headed = len(block.core) > 1 and any(
        block.is_named_by(row) and not block.holds(row) and row not in above
        for row in following[1:3]
        if used_width(row) == block.width
    )
    return not headed and 2 * sum(map(block.holds, following)) > len(following)


def _topmost(block: Block, rows: Sequence[Row], start: int) -> int:
    """Take in the rows above `start` that are data with holes."""
    for index in range(start - 1, -1, -1):
        row = rows[index]
        if not any(row) or (is_comment(row) and not block.holds(row)):
            continue
        upper = rows[index - 1] if index else ()
        below_data = block.holds(upper) and not block.is_named_by(row)
        below_header = block.is_named_by(upper) and not block.holds(upper)
        damaged = len(row) > block.core[-1] and bool(_DAMAGED.search(row[block.core[0]]))
        if _has_numbers_for_names(block, row, upper) and not below_data:
            break
        if not (block.holds(row) or below_data or (damaged and below_header)):
            break
        if block.holds(row) or damaged:
            start = index
    return start


def _is_counting_header(rows: Sequence[Row], start: int) -> bool:
    """Whether the first row is the 0,1,2 that pandas writes for names, over floats such as 3.0."""
    if start or not _counts_up(rows[0]) or len(rows) < 3:
        return False
    below = [cell for row in rows[1:] for cell in row if cell]
    floats = all(re.search("[.e]", cell) for cell in below)
    return floats and any(cell.endswith(".0") or len(cell) > SHORT_FLOAT for cell in below)


def dated_names(row: Row) -> list[str]:
    """The dates or years in `row`, where it heads a table with a column for each.

    Other names stand before them, and perhaps after, as "Total" does.
    """
    steps = list(takewhile(is_value, dropwhile(lambda cell: not is_value(cell), row)))
    if len(steps) < FEWEST_STEPS or is_value(row[0]) or sum(map(is_value, row)) > len(steps):
        return []
    years = all(re.fullmatch(r"(18|19|20)\d\d", cell) for cell in steps)
    if years and {int(b) - int(a) for a, b in pairwise(steps)} in ({1}, {-1}, {5}, {10}):
        return steps
    return steps if all(kind_of(cell) == "date" for cell in steps) else []


def _counts_up(row: Row) -> bool:
    return list(row) == [str(number) for number in range(len(row))]


def _has_merged_names(block: Block, row: Row) -> bool:
    """As in `dose,WT,,,KO,,`: a name over x, and then one over each few columns."""
    named = [at for at, cell in enumerate(row) if cell]
    if named[:2] != [0, 1] or len(named) < 3 or any(map(is_value, row)):
        return False
    spans = {after - at for at, after in pairwise([*named[1:], block.width])}
    return len(spans) == 1 and spans.pop() > 1


def _has_numbers_for_names(block: Block, row: Row, upper: Row) -> bool:
    """As in `nm,220,254`: a label or nothing over x, and numbers over the other columns."""
    return (
        len(block.core) > 1
        and block.core[0] == 0
        and len(row) > block.core[-1]
        and kind_of(row[0]) in ("text", "empty")
        and not is_comment(row)
        and all(row[index] for index in block.core[1:])
        and any(kind_of(row[index]) == "number" for index in block.core[1:])
        and used_width(upper) <= block.core[-1]
    )


def _are_units(block: Block, row: Row, upper: Row) -> bool:
    """Whether `row` only adds to the names in `upper`."""
    cells, names = ([one[index] for index in block.core] for one in (row, upper))
    if AXIS_NAME.fullmatch(cells[0]) and not AXIS_NAME.fullmatch(names[0]):
        return False
    units = sum(not cell or bool(_UNITS.fullmatch(cell)) for cell in cells)
    repeats = len(set(cells)) < len(cells) and len(set(names)) == len(names)
    named = len(cells) > 1 and AXIS_NAME.fullmatch(names[0]) and not AXIS_NAME.search(cells[0])
    return 2 * units >= len(cells) or repeats or bool(named)
