"""A document as a workbook: its rows first, then its tables, then its words."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from io import BytesIO
from numbers import Real
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from curvefit.errors import ConfigError
from curvefit.report.document import (
    Block,
    Cell,
    Document,
    Facts,
    Heading,
    Paragraph,
    Sparkline,
    Table,
    unstyled,
    warning_facts,
)
from curvefit.runs.outputs import FIRST_SHEET_YEAR, SHEET_ROWS
from curvefit.text import UNDEFINED

# In characters. A column is fitted to the first rows.
NARROWEST, WIDEST, PROSE_WIDTH, FITTED_ROWS = 11, 45, 100, 200


def workbook(document: Document) -> bytes:
    content = BytesIO()
    blocks = [*document.answer, *document.trust, *document.details()]
    with Workbook(content, {"in_memory": True}) as book:
        writer = _Writer(book)
        first = document.rows_title if document.rows else None
        if document.rows:
            frame = document.rows()
            if len(frame) > SHEET_ROWS:
                raise ConfigError(
                    f"A sheet holds {SHEET_ROWS:,} rows, and this result has {len(frame):,}. "
                    "Write an .html report, and the rows with: curvefit predict -o FILE.parquet"
                )
            writer.table(document.rows_title, list(frame.columns), _frame_rows(frame))
        for before, block in zip([None, *blocks], blocks, strict=False):
            if isinstance(block, Table) and block.title != first:
                heading = before.text if isinstance(before, Heading) else ""
                writer.table(block.title or "Scores", *_without_pictures(block), heading)
        writer.prose("Notes", _words(document, blocks))
    return content.getvalue()


class _Writer:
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
            timed = any(isinstance(c.value, datetime) and c.value.time() != time() for c in cells)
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
        """Text is written as text, and so is never a formula, a link or a number."""
        value = cell.value
        if isinstance(value, datetime) and FIRST_SHEET_YEAR <= value.year <= datetime.max.year:
            # A sheet knows no time zone, so it gets the local time.
            style = self._style(num_format="yyyy-mm-dd" + " hh:mm:ss" * timed)
            sheet.write_datetime(row, column, value.replace(tzinfo=None), style)
        elif isinstance(value, Real):
            style = self._style(num_format="0.0%") if cell.text.endswith("%") else None
            if math.isfinite(value):
                sheet.write_number(row, column, value, style)
        elif isinstance(value, datetime):
            sheet.write_string(row, column, value.isoformat().removesuffix("T00:00:00"))
        elif cell.text and (cell.text != UNDEFINED or isinstance(value, str)):
            sheet.write_string(row, column, cell.text)

    def _sheet(self, title: str) -> Any:
        name = re.sub(r"[][:*?/\\']", " ", title)[:31]
        return self._book.get_worksheet_by_name(name) or self._book.add_worksheet(name)

    def _style(self, **properties: object) -> Any:
        key = tuple(properties.items())
        if key not in self._styles:
            self._styles[key] = self._book.add_format(properties)
        return self._styles[key]


def _frame_rows(frame: pd.DataFrame) -> list[list[Cell]]:
    rows = frame.astype(object).where(frame.notna(), "").itertuples(index=False)
    return [[Cell("" if isinstance(v, Real | datetime) else str(v), v) for v in r] for r in rows]


def _without_pictures(table: Table) -> tuple[list[str], list[list[Cell]]]:
    pictures = {at for r in table.rows for at, cell in enumerate(r) if isinstance(cell, Sparkline)}
    kept = [at for at in range(len(table.header)) if at not in pictures]
    rows = [[row[at] for at in kept] for row in table.rows]
    cells = [[one if isinstance(one, Cell) else Cell(str(one)) for one in row] for row in rows]
    return [table.header[at] for at in kept], cells


def _words(document: Document, blocks: Sequence[Block]) -> Iterator[tuple[str, str]]:
    yield "Title", ": ".join(filter(None, (document.title, document.subtitle)))
    notes = Facts([("Note", note) for note in document.notes])
    every = [*blocks, warning_facts(document.warnings), notes, Heading("Method"), *document.method]
    for block, after in zip(every, [*every[1:], None], strict=True):
        match block:
            case Heading(text, detail) if after and not isinstance(after, Table):
                yield text, detail
            case Paragraph(text):
                yield "", unstyled(text)
            case Facts(items):
                yield from ((label, unstyled(text)) for label, text in items if text)
