"""Which function words a run or a result."""

from os import PathLike
from pkgutil import resolve_name

from curvefit.display import Shown
from curvefit.report.document import Document
from curvefit.runs.catalogue import open_run
from curvefit.runs.folder import Run

Subject = Shown | Run | str | PathLike[str] | None
"""A result, a run's folder, or None for the latest run."""

# By the kind of run, a function from the run to its document. Each is imported when it is needed.
RUN_DOCUMENTS = {
    "train": "curvefit.report.training.document:run_document",
    "compare": "curvefit.report.comparison.document:run_document",
    "forecast": "curvefit.report.forecast.document:run_document",
    "fit": "curvefit.report.fit.document:run_document",
    "diagnosis": "curvefit.report.diagnosis.document:run_document",
}


def opened(subject: Subject) -> Run | Shown:
    """The run, unless `subject` is a result that is worded from memory."""
    if isinstance(subject, Run) or (isinstance(subject, Shown) and subject._worded_by):
        return subject
    return open_run(subject)  # type: ignore[arg-type]


def document_of(subject: Subject) -> Document:
    found = opened(subject)
    wording = RUN_DOCUMENTS[found.manifest.kind] if isinstance(found, Run) else found._worded_by
    return resolve_name(wording)(found)
