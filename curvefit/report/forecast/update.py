"""An update in words: how the last forecast did and what changed, before the new forecast."""

from collections.abc import Iterator
from dataclasses import replace

from curvefit.forecasting.updating.merging import Revision
from curvefit.forecasting.updating.review import Previous, Review
from curvefit.report import scores
from curvefit.report.cells import number_cell
from curvefit.report.document import Block, Cell, Document, Facts, Heading, Paragraph, Tabular
from curvefit.text import counted, interval_held, number, percent, some

COLUMNS = ("Series", "MAE", "WAPE", "Bias", "Coverage")
MOST_REVISIONS_NAMED = 3


def with_review(document: Document, review: Review, many: bool) -> Document:
    """`document` is the new forecast's. With `many` series, a revision names its own."""
    stopped = some(review.stopped_ids)
    changes = Facts(
        [
            ("Added", counted(review.added, "row")),
            ("Revised", _revisions(review.revised, many)),
            ("New ids", some(review.new_ids)),
            ("Stopped", stopped and f"{stopped}, with no rows up to the new end"),
        ]
    )
    return replace(
        document,
        answer=[
            *_last_forecast(review.previous),
            changes,
            Heading("The new forecast"),
            *document.answer,
        ],
        details=lambda: [*document.details(), *_every_change(review)],
    )


def _last_forecast(previous: Previous) -> Iterator[Block]:
    yield Heading("The last forecast", "against what then happened")
    if not previous.points:
        yield Paragraph("None of the new rows had been forecast, so there is nothing to score.")
        return
    share = "" if previous.wape is None else f", or {percent(previous.wape, 1)}"
    error = f"{number(previous.mae)} on average{share}"
    sentences = [f"On {counted(previous.points, 'value')}, it erred by {error}."]
    if previous.bias:
        side = "high" if previous.bias > 0 else "low"
        sentences.append(f"In total it was {percent(abs(previous.bias), 1)} too {side}.")
    sentences.append(f"{interval_held(previous.level, previous.coverage)}.")
    yield Paragraph(" ".join(sentences))
    if len(previous.worst) > 1:
        rows = [scores.error_row(i, e) | {"Series": Cell(i)} for i, e in previous.worst.items()]
        table = scores.score_table(rows, COLUMNS, "Last forecast")
        yield replace(table, caption="The series with the largest errors.")


def _revisions(revised: tuple[Revision, ...], many: bool) -> str | None:
    named = [f"{f'{one.id} at ' * many}{one.x} ({one.old:.7g} to {one.new:.7g})" for one in revised]
    return (
        f"{counted(len(revised), 'past value')}: {some(named, MOST_REVISIONS_NAMED)}"
        if named
        else None
    )


def _every_change(review: Review) -> Iterator[Block]:
    if revised := review.revised:
        rows = [
            (one.id, one.x, number_cell(one.old, 6), number_cell(one.new, 6)) for one in revised
        ]
        yield Heading("Revised values")
        yield Tabular(("Series", "At", "Was", "Is"), rows, {"At"}, title="Revised")
    ids = [(one, "new") for one in review.new_ids] + [
        (one, "stopped") for one in review.stopped_ids
    ]
    if ids:
        yield Heading("New and stopped series")
        yield Tabular(("Series", "Change"), ids, {"Change"}, title="New and stopped")
