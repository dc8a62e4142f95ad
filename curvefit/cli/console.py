"""Results go to standard output; progress and notes go to standard error."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from curvefit.cli.command import warn
from curvefit.progress import Monitor
from curvefit.report.document import Document
from curvefit.runs.catalogue import open_run
from curvefit.runs.files import strict_json
from curvefit.runs.folder import Run
from curvefit.runs.ownership import PLOT
from curvefit.text import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame

# In seconds: a log gets no line of progress for quick work, and then one this often.
QUIET_START, LOG_INTERVAL = 2.0, 5.0
# No interval is known to more digits than this.
DIGITS_OF_WIDTH = 3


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


def say_files(run: Path | None, *outputs: str | Path | None) -> None:
    """What ends every result: the run that was made, its figure, and what else was written."""
    files = [("Run", run), ("Figure", run and run / PLOT), *(("Wrote", one) for one in outputs)]
    if lines := [f"{label + ':':8}{one}" for label, one in files if one and Path(one).exists()]:
        say("", *lines)


def note(text: str) -> None:
    warn(printable(text))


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
        say(*csv_text(rounded(frame)).splitlines())
    else:
        # As bytes, so that a redirected table is UTF-8 whatever the console's code page.
        click.echo(csv_text(frame).encode(errors="replace"), nl=False)


def rounded(frame: "DataFrame") -> "DataFrame":
    """Predictions for the eye: to the digits that their narrowest interval can use."""
    if "prediction" not in frame or "upper" not in frame:
        return frame
    widths = frame["upper"] - frame["lower"]
    if not 0 < (least := widths[widths > 0].min()) < math.inf:
        return frame
    decimals = max(0, DIGITS_OF_WIDTH - 1 - math.floor(math.log10(least)))
    return frame.round(dict.fromkeys(frame.loc[:, "prediction":], decimals))


def chosen_run(path: Path | None) -> Run:
    """The run that was named or, with a note that says which, the latest."""
    run = open_run(path)
    if path is None:
        note(f"Using the latest run, {run.path}")
    return run


class _Log(Monitor):
    def __init__(self) -> None:
        self._due, self._shown = time.monotonic() + QUIET_START, ""
        self.said: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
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
        yield (bar := _Bar(progress))
    if bar.said:
        # Sets the notes off from the answer.
        note("")
