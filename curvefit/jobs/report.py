"""Hand a run to someone who has no terminal: one page, or one workbook."""

from os import PathLike
from pathlib import Path

from curvefit.errors import ConfigError
from curvefit.report.lookup import Subject, document_of, opened
from curvefit.report.media import page, workbook
from curvefit.runs.files import atomic
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable


def report(run: Subject = None, output: str | PathLike[str] | None = None) -> Path:
    """Write a run, a result or the latest run as `.html` or `.xlsx`, and return the file's path.

    Without `output`, that is `report.html` in the run's folder.
    """
    subject = opened(run)
    path = Path(output) if output else _own_page(subject)
    suffix = path.suffix.lower()
    if suffix not in (".html", ".htm", ".xlsx"):
        raise ConfigError(f"Cannot write a report into {path}. End its name with .html or .xlsx.")
    require_writable(path, subject, redraw=True)
    is_book = suffix == ".xlsx"
    is_ours = workbook.is_ours if is_book else page.is_ours
    # A result in memory does not know which files it was made from, so any may be its data.
    if not (output and isinstance(subject, Run)) and path.is_file() and not is_ours(path):
        raise ConfigError(f"{path} was not written by curvefit's report. Name another with -o.")
    document = document_of(subject)
    content = workbook.workbook(document) if is_book else page.page(document).encode()
    with atomic(path) as draft:
        draft.write_bytes(content)
    return path


def _own_page(subject: object) -> Path:
    if not isinstance(subject, Run):
        raise ConfigError("This result has no folder to hold its report. Name a file with -o.")
    return subject.path / page.PAGE
