"""Hand a run to someone who has no terminal: one page, or one workbook."""

from os import PathLike
from pathlib import Path

from curvefit.errors import ConfigError
from curvefit.report.lookup import Subject, document_of, opened
from curvefit.report.media.page import PAGE, is_ours, page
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
    if suffix == ".xlsx":
        from curvefit.report.media.workbook import workbook

        content = workbook(document_of(subject))
    else:
        content = page(document_of(subject)).encode()
    with atomic(path) as draft:
        draft.write_bytes(content)
    return path


def _own_page(subject: object) -> Path:
    if not isinstance(subject, Run):
        raise ConfigError("This result has no folder to hold its report. Name a file with -o.")
    path = subject.path / PAGE
    if path.is_file() and not is_ours(path):
        raise ConfigError(f"{path} was not written by curvefit. Name another file with -o.")
    return path
