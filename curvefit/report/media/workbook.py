"""A document as a workbook: its rows first, then its tables, then its words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from xlsxwriter import Workbook

from curvefit.data.sheets import add_sheet, open_workbook, write_cell
from curvefit.report.cells import has_time
from curvefit.report.document import (
    Block,
    Cell,
    Document,
    Facts,
    Heading,
    Paragraph,
    Sparkline,
    Tabular,
    unstyled,
    warning_facts,
)
from curvefit.text import UNDEFINED

# In characters. A column is fitted to the first rows.
NARROWEST, WIDEST, PROSE_WIDTH, FITTED_ROWS = 11, 45, 100, 200
MARK = "A report made by curvefit."
# A cell holds such a number in full, and shows the digits that the other media do.
PLAIN_NUMBER = re.compile(r"-?[\d,]+(?P<decimals>\.\d+)?")


def workbook(document: Document) -> bytes:
    content = BytesIO()
    blocks = [*document.answer, *document.evidence, *document.details()]
    with open_workbook(content) as book:
        book.set_properties({"comments": MARK})
        writer = _Sheets(book)
        first = document.rows_title if document.rows else None
        if document.rows:
            add_sheet(book, document.rows_title, document.rows())
        for before, block in zip([None, *blocks], blocks, strict=False):
            if isinstance(block, Tabular) and block.title != first:
                heading = before.text if isinstance(before, Heading) else ""
                writer.table(block.title or "Scores", *_without_pictures(block), heading)
        writer.prose("Notes", _words(document, blocks))
    return content.getvalue()


def is_ours(file: Path) -> bool:
    """Whether this workbook is an earlier report."""
    try:
        with ZipFile(file) as parts:
            return MARK.encode() in parts.read("docProps/core.xml")
    except (BadZipFile, KeyError):
        return False


class _Sheets:
    """Tables with one title stand below one another on one sheet."""

    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._free_row: dict[str, int] = {}
        self._styles: dict[tuple[tuple[str, object], ...], Any] = {}

    def table(
        self,
        title: str,
        header: Sequence[object],
        rows: Sequence[Sequence[Cell]],
        heading: str = "",
    ) -> None:
        sheet = self._sheet(title)
        top = self._free_row.get(sheet.name, 0)
        if heading and (top or title == "Scores"):
            sheet.write_string(top, 0, heading, self._style(bold=True))
            top += 1
        titles = [str(one).replace("\n", " ") for one in header]
        for column, name in enumerate(titles):
            cells = [row[column] for row in rows]
            timed = any(has_time(cell.value) for cell in cells)
            sheet.write_string(top, column, name, self._style(bold=True, bottom=1))
            for row, cell in enumerate(cells, top + 1):
                self._cell(sheet, row, column, cell, timed)
            if sheet.name not in self._free_row:
                widest = max(len(name), 17 * timed, *(len(c.text) for c in cells[:FITTED_ROWS]))
                sheet.set_column(column, column, min(max(widest + 3, NARROWEST), WIDEST))
        if top == 0 and title != "Scores":
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(titles) - 1)
        self._free_row[sheet.name] = top + len(rows) + 2

    def prose(self, title: str, lines: Iterable[tuple[str, str]]) -> None:
        sheet = self._sheet(title)
        sheet.set_column(0, 0, 2 * NARROWEST)
        sheet.set_column(1, 1, PROSE_WIDTH)
        for row, (label, text) in enumerate(lines, self._free_row.get(sheet.name, 0)):
            sheet.write_string(row, 0, label, self._style(bold=True, valign="top", text_wrap=True))
            sheet.write_string(row, 1, text, self._style(valign="top", text_wrap=True))

    def _cell(self, sheet: Any, row: int, column: int, cell: Cell, timed: bool) -> None:
        if cell.value is None:
            if cell.text not in ("", UNDEFINED):
                sheet.write_string(row, column, cell.text)
        elif isinstance(cell.value, float) and cell.text.endswith("%"):
            sheet.write_number(row, column, cell.value, self._style(num_format="0.0%"))
        elif isinstance(cell.value, float) and (shown := PLAIN_NUMBER.fullmatch(cell.text)):
            decimals = re.sub(r"\d", "0", shown["decimals"] or "")
            sheet.write_number(row, column, cell.value, self._style(num_format=f"#,##0{decimals}"))
        elif cell.text != UNDEFINED or isinstance(cell.value, str):
            dates = self._style(num_format="yyyy-mm-dd" + " hh:mm:ss" * timed)
            write_cell(sheet, row, column, cell.value, dates)

    def _sheet(self, title: str) -> Any:
        name = re.sub(r"[][:*?/\\']", " ", title)[:31]
        return self._book.get_worksheet_by_name(name) or self._book.add_worksheet(name)

    def _style(self, **properties: object) -> Any:
        key = tuple(properties.items())
        if key not in self._styles:
            self._styles[key] = self._book.add_format(properties)
        return self._styles[key]


def _without_pictures(table: Tabular) -> tuple[list[str], list[list[Cell]]]:
    pictures = {at for r in table.rows for at, cell in enumerate(r) if isinstance(cell, Sparkline)}
    kept = [at for at in range(len(table.header)) if at not in pictures]
    rows = [[row[at] for at in kept] for row in table.rows]
    cells = [
        [one if isinstance(one, Cell) else Cell(str(one), one or None) for one in row]
        for row in rows
    ]
    return [table.header[at] for at in kept], cells


def _words(document: Document, blocks: Sequence[Block]) -> Iterator[tuple[str, str]]:
    yield "Title", ": ".join(filter(None, (document.title, document.subtitle)))
    notes = Facts([("Note", note) for note in document.notes])
    every = [*blocks, warning_facts(document.warnings), notes, Heading("Method"), *document.method]
    for block, after in zip(every, [*every[1:], None], strict=True):
        match block:
            case Heading(text, detail) if after and not isinstance(after, Tabular):
                yield text, detail
            case Paragraph(text):
                yield "", unstyled(text)
            case Facts(items):
                yield from ((label, unstyled(text)) for label, text in items if text)
