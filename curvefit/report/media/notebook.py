"""A result, and the progress of long work, in a notebook's cell."""

import time
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING, Any

from curvefit.api import in_python
from curvefit.display import Shown
from curvefit.errors import RunError
from curvefit.progress import Monitor
from curvefit.report.cells import frame_table
from curvefit.report.document import Document, Facts, Tabular
from curvefit.report.lookup import document_of
from curvefit.report.media.page import fragment
from curvefit.report.media.terminal import plain
from curvefit.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame

SHOWN_ROWS = 12
# In seconds: quick work shows no bar, and each update is a message to the browser.
QUIET_START, UPDATE_INTERVAL = 1.0, 0.25


def html_of(result: Shown) -> str:
    document = _for_python(result)
    if document.rows and not any(isinstance(block, Tabular) for block in document.answer):
        table = frame_table(document.rows(), SHOWN_ROWS, ": to_frame() has them all")
        document = replace(document, answer=[*document.answer, table])
    return fragment(document)


def text_of(result: Shown) -> str:
    """With the notes, which a terminal would have shown during the work."""
    document = _for_python(result)
    notes = [Facts([("Note", note) for note in document.notes])] * bool(document.notes)
    return plain(replace(document, evidence=[*document.evidence, *notes]))


def _for_python(result: Shown) -> Document:
    """With keywords in place of flags, and no hint that is meant for a terminal."""
    document = document_of(result)
    notes, warnings = ([*map(in_python, texts)] for texts in (document.notes, document.warnings))
    answer, evidence = (
        [replace(one, hint="") if isinstance(one, Tabular) else one for one in blocks]
        for blocks in (document.answer, document.evidence)
    )
    return replace(document, answer=answer, evidence=evidence, notes=notes, warnings=warnings)


def frame_of(result: Shown) -> "DataFrame":
    if (rows := document_of(result).rows) is None:
        raise RunError(f"A {type(result).__name__} has no rows.")
    return rows()


class NotebookMonitor(Monitor):
    """One bar, which goes when the cell has run. `shell` is IPython's."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._bar: Any = None
        self._due = time.monotonic() + QUIET_START

    def advance(self, label: str, done: int, total: int, detail: str = "") -> None:
        if time.monotonic() < self._due:
            return
        from IPython.display import HTML, display

        self._due = time.monotonic() + UPDATE_INTERVAL
        words = escape(printable(f"{label}: {done:,}/{total:,} {detail}"))
        bar = HTML(f'<progress value="{done}" max="{total}"></progress> {words}')
        if self._bar is None:
            self._bar = display(bar, display_id=True)
            self._shell.events.register("post_run_cell", self._clear)
        else:
            self._bar.update(bar)

    def _clear(self, *_: object) -> None:
        from IPython.display import HTML

        self._shell.events.unregister("post_run_cell", self._clear)
        self._bar.update(HTML(""))
