"""A comparison as one HTML file that needs nothing else."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from curvefit.forecasting.results import CompareRecord
from curvefit.report import scores
from curvefit.report.comparison import sentences
from curvefit.report.comparison.figure import comparison_title
from curvefit.report.scores import METRICS, PEAK_RESPONSE, SPREAD, VERDICT
from curvefit.text import printable

COLUMNS = (VERDICT, "MAE", SPREAD, PEAK_RESPONSE, *list(METRICS)[1:])


def report_page(record: CompareRecord, picture: bytes) -> str:
    """What happened, the PNG `picture`, the tables, each verdict's cause, and a key."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    source = files("curvefit.report.media").joinpath("page.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        title=comparison_title(record),
        summary=sentences.what_happened(record),
        picture=b64encode(picture).decode(),
        boards=[(board, board.columns(COLUMNS)) for board in scores.scoreboards(record)],
        leads={
            lead.dataset: sentences.is_lead_real(lead) for lead in record.leads if lead.p_values
        },
        repeats=sentences.repeats(record),
        record=record,
        is_fault=scores.is_fault,
    )
