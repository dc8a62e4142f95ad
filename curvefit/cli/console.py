"""Results go to standard output; progress and notes go to standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from curvefit.progress import Monitor
from curvefit.report.document import Document
from curvefit.runs.catalogue import open_run
from curvefit.runs.files import strict_json
from curvefit.runs.folder import Run
from curvefit.text import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame

# In seconds: a log gets no line of progress for quick work, and then one this often.
QUIET_START, LOG_INTERVAL = 2.0, 5.0


def show(document: Document | RenderableType) -> None:
    from curvefit.report.media.terminal import WIDTH, plain, rendered

    if isinstance(document, Document) and not sys.stdout.isatty():
        click.echo(plain(document))
        return
    width = None if sys.stdout.isatty() else WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    console.print(rendered(document) if isinstance(document, Document) else document)


def say(*lines: str) -> None:
    """Lines of the result, never wrapped, so that a path in one can be copied."""
    click.echo("\n".join(map(printable, lines)))


def say_files(**files: Path | None) -> None:
    """Each that exists, after its label."""
    lines = (f"{label + ':':8}{path}" for label, path in files.items() if path and path.exists())
    say("", *lines)


def note(text: str) -> None:
    # Looked up now: a live progress bar stands in for sys.stderr to print above itself.
    print(printable(text), file=sys.stderr, flush=True)


def print_json(result: Any) -> None:
    click.echo(strict_json(result))


def write_rows(frame: "DataFrame", output: Path | None) -> None:
    """To the file, in the format of its suffix, or else as CSV to standard output."""
    from curvefit.data.output import csv_text
    from curvefit.runs.outputs import write_table

    if output is not None:
        write_table(frame, output)
        note(f"Wrote {counted(len(frame), 'row')} to {output}")
    elif sys.stdout.isatty():
        say(*csv_text(frame).splitlines())
    else:
        # As bytes, so that a redirected table is UTF-8 whatever the console's code page.
        click.echo(csv_text(frame).encode(errors="replace"), nl=False)


def chosen_run(path: Path | None) -> Run:
    """The run that was named or, with a note that says which, the latest."""
    run = open_run(path)
    if path is None:
        note(f"Using the latest run, {run.path}")
    return run


class _Log(Monitor):
    def __init__(self) -> None:
        self._due, self._shown = time.monotonic() + QUIET_START, ""
        self._said: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            note(text)

    def advance(self, label: str, done: int, total: int, detail: str = "") -> None:
        if time.monotonic() >= self._due or (done == total and label == self._shown):
            note(f"{label}: {done}/{total} {detail}".rstrip())
            self._due, self._shown = time.monotonic() + LOG_INTERVAL, label


class _Bar(_Log):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress
        self._task = progress.add_task("working", total=None, detail="")

    def advance(self, label: str, done: int, total: int, detail: str = "") -> None:
        self._progress.update(
            self._task,
            description=printable(label),
            completed=done,
            total=total,
            detail=printable(detail),
        )
        # The next training reuses the bar, so its clock must run on.
        self._progress.tasks[0].finished_time = None


@contextmanager
def terminal_monitor() -> Iterator[Monitor]:
    """A progress bar on a terminal, and an occasional line anywhere else."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        TimeElapsedColumn(),
    )
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as progress:
        yield _Bar(progress)
