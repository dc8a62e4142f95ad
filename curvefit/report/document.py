"""A result, worded once. Each medium renders it, and treats all of its text as plain text."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from curvefit.data.arrays import Floats

Tone = Literal["plain", "strong", "muted", "good", "warning", "fault"]


@dataclass(frozen=True)
class Cell:
    """Text, with the number or date that it shows: a workbook stores `value`, a page sorts by it.

    A percentage's value is the fraction, so that "91%" goes with 0.91.
    """

    text: str
    value: object = None
    tone: Tone = "plain"


Phrase = str | Cell | tuple[str | Cell, ...]
"""Running text. The parts of a tuple are joined as they are."""


@dataclass(frozen=True)
class Sparkline:
    """A small picture in a table's cell, on a page alone: a series' end, then its forecast."""

    past: "Floats"
    future: "Floats"
    lower: "Floats"
    upper: "Floats"


@dataclass(frozen=True)
class Heading:
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: Phrase


@dataclass(frozen=True)
class Facts:
    """Phrases with a label beside each. An empty phrase is left out; an empty label continues."""

    items: Sequence[tuple[str, Phrase | None]]


@dataclass(frozen=True)
class Tabular:
    """Names in the first column and in those of `words`; numbers in the others.

    A header may break at a newline where room is short. On a page, a long table can be searched
    and sorted. `title` names a workbook's sheet, and `hint` follows the caption in a terminal.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell | Sparkline]]
    words: Collection[str] = ()
    caption: str = ""
    title: str = ""
    hint: str = ""


Block = Heading | Paragraph | Facts | Tabular


@dataclass(frozen=True)
class Document:
    """A page shows the fields in this order. A terminal shows `answer`, `evidence` and `warnings`.

    What is a callable is made only where it is shown, so import matplotlib and load arrays there.
    """

    title: str
    subtitle: str = ""
    answer: Sequence[Block] = ()
    figure: "Callable[[Sequence[str]], Figure] | None" = None
    """Draws the series with the given ids or, given none, its own choice."""
    evidence: Sequence[Block] = ()
    """How far to trust the answer: scores, coverage, verdicts."""
    warnings: Sequence[str] = ()
    details: Callable[[], Iterable[Block]] = tuple
    """What is too long for a terminal, such as a table of every series, the doubtful ones first."""
    notes: Sequence[str] = ()
    """What was found in the data and chosen for it. A terminal has shown them during the work."""
    method: Sequence[Block] = ()
    rows: "Callable[[], DataFrame] | None" = None
    """Under the user's own names and types: a workbook's first sheet, and `to_frame()`."""
    rows_title: str = "Results"


def parts(phrase: Phrase) -> list[Cell]:
    pieces = phrase if isinstance(phrase, tuple) else (phrase,)
    return [Cell(piece) if isinstance(piece, str) else piece for piece in pieces]


def unstyled(phrase: Phrase) -> str:
    return "".join(part.text for part in parts(phrase))


def warning_facts(warnings: Iterable[str]) -> Facts:
    return Facts([("Warning", Cell(warning, tone="warning")) for warning in warnings])
