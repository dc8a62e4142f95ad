"""Which function words a run or a result."""

from os import PathLike
from pkgutil import resolve_name

from curvefit.display import Shown
from curvefit.report.document import Document
from curvefit.runs.catalogue import open_run

Subject = Shown | str | PathLike[str] | None
"""A result, a run's folder, or None for the latest run."""

# By the kind of run, a function from the run to its document. Each is imported when it is needed.
RUN_DOCUMENTS = {
    "train": "curvefit.report.training.document:run_document",
    "compare": "curvefit.report.comparison.document:run_document",
    "forecast": "curvefit.report.forecast.document:run_document",
    "fit": "curvefit.report.fit.document:run_document",
    "discover": "curvefit.report.fit.document:run_document",
    "diagnose": "curvefit.report.diagnosis.document:run_document",
}


def document_of(subject: Subject) -> Document:
    if isinstance(subject, Shown) and subject._worded_by:
        return resolve_name(subject._worded_by)(subject)
    run = open_run(subject)  # type: ignore[arg-type]
    return resolve_name(RUN_DOCUMENTS[run.manifest.kind])(run)
