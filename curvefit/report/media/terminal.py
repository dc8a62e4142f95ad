"""A document in a terminal, with nothing lost however narrow that is."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.box import Box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from curvefit.report import document as blocks
from curvefit.report.document import Document, Phrase, Sparkline, parts, warning_facts
from curvefit.text import literal

HEAD_RULE = Box("    \n    \n ── \n    \n    \n    \n    \n    \n")
GAP = 2
# Of what is written to a file or a pipe.
WIDTH = 80
STYLES = {
    "plain": "",
    "strong": "bold",
    "muted": "dim",
    "good": "green",
    "warning": "yellow",
    "fault": "bold red",
}


def rendered(document: Document) -> RenderableType:
    """The title, the answer, how far to trust it, and the warnings."""
    shown: list[blocks.Block] = []
    for block in (*document.answer, *document.evidence, warning_facts(document.warnings)):
        if not isinstance(block, blocks.Facts):
            shown.append(block)
        elif shown and isinstance(last := shown[-1], blocks.Facts):
            shown[-1] = blocks.Facts([*last.items, *block.items])
        elif any(phrase for _, phrase in block.items):
            shown.append(block)
    lines: list[RenderableType] = [literal(document.title, "bold")]
    if document.subtitle:
        lines.append(literal(document.subtitle, "dim"))
    for before, block in zip([None, *shown], shown, strict=False):
        both_prose = isinstance(before, blocks.Paragraph) and isinstance(block, blocks.Paragraph)
        if not (both_prose or isinstance(before, blocks.Heading)):
            lines.append("")
        lines.append(_block(block))
    return Group(*lines)


def plain(document: Document) -> str:
    """As a file would hold it: no styles, and no spaces at the ends of lines."""
    console = Console(width=WIDTH, color_system=None, force_jupyter=False)
    lines = console.render_lines(rendered(document), pad=False)
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in lines)


def _block(block: blocks.Block) -> RenderableType:
    match block:
        case blocks.Heading(text, detail):
            return Text.assemble(literal(text, "bold"), literal(detail and f"  {detail}", "dim"))
        case blocks.Paragraph(text):
            return _phrase(text)
        case blocks.Facts(items):
            return labelled((label, _phrase(phrase)) for label, phrase in items if phrase)
    rows = [
        ["" if isinstance(cell, Sparkline) else _phrase(cell) for cell in row] for row in block.rows
    ]
    table = Figures(block.header, rows, block.words)
    caption = f"{block.caption} {block.hint}".strip()
    return Group(table, literal(caption, "dim")) if caption else table


def _phrase(phrase: Phrase) -> Text:
    pieces = (literal(part.text, STYLES[part.tone]) for part in parts(phrase))
    return Text.assemble(*pieces, overflow="fold")


@dataclass(frozen=True)
class Figures:
    """A table of numbers with a name in its first column. A string cell is shown literally.

    A long name folds, and columns that do not fit go on in a second table. Those whose header is
    in `words` are aligned left. A header breaks at its newline only where room is short.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | Text]]
    words: Collection[str] = ()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = [[_text(cell) for cell in row] for row in self.rows]
        header = [title.replace("\n", " ") for title in self.header]
        if sum(width + GAP for width in _widths(header, rows)) - GAP > options.max_width:
            header = list(self.header)
        widths = _widths(header, rows)
        spare = options.max_width - sum(width + GAP for width in widths[1:])
        widths[0] = min(widths[0], max(spare, options.max_width // 3))
        for part, columns in enumerate(_parts(widths, options.max_width)):
            table = Table(box=HEAD_RULE, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
            table.border_style = "dim"
            for column in columns:
                title = header[column]
                table.add_column(
                    Text("\n").join(map(literal, title.split("\n"))),
                    justify="left" if column == 0 or title in self.words else "right",
                    width=widths[column],
                    overflow="fold",
                )
            for row in rows:
                table.add_row(*(row[column] for column in columns))
            yield from ("", table) if part else (table,)


def labelled(pairs: Iterable[tuple[str, str | Text | None]]) -> Table:
    """Paragraphs with a label hanging beside each. An empty one is left out."""
    table = Table.grid(padding=(0, GAP))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in pairs:
        if text:
            table.add_row(literal(label), _text(text))
    return table


def _text(cell: str | Text) -> Text:
    return literal(cell) if isinstance(cell, str) else cell


def _widths(header: Sequence[str], rows: Sequence[Sequence[Text]]) -> list[int]:
    return [
        max(*map(cell_len, title.split("\n")), 1, *(row[column].cell_len for row in rows))
        for column, title in enumerate(header)
    ]


def _parts(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Column numbers, in groups that fit and that each start with the names."""
    columns = [0]
    for column in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[one] + GAP for one in columns) + widths[column] > room:
            yield columns
            columns = [0]
        columns.append(column)
    yield columns
