"""What a search for the formula adds to the fit of its choice."""

import shlex
from collections.abc import Iterator

from curvefit.formula.results import Discovery, FitRecord
from curvefit.report.cells import count_cell, number_cell
from curvefit.report.document import Block, Cell, Facts, Paragraph, Tabular
from curvefit.text import counted, listed

RULE = (
    "The simplest that fits within the noise: a longer formula is chosen only if it describes "
    "the data in fewer digits, its own included."
)


def short_list(discovery: Discovery, record: FitRecord) -> Iterator[Block]:
    labels = record.labels
    rows = [
        [
            Cell(one.fitted, tone="strong" if one.recommended else "plain"),
            count_cell(one.complexity),
            number_cell(one.error, 3),
            Cell("chosen" * one.recommended, tone="good"),
        ]
        for one in discovery.candidates
    ]
    header = ("From simple to accurate", "Size", "Held-out\nRMSE", "")
    yield Tabular(header, rows, words=("",), title="Formulas")
    left_out = discovery.left_out
    unused = f"{listed(left_out)}: no effect on {labels.y} was found." if left_out else None
    if not discovery.verdict:
        yield Facts([("Chosen", RULE), ("Left out", unused), ("To refit", _refit(record))])
    else:
        yield Facts([("Left out", unused)])
    if discovery.rivals:
        place = listed([f"{name} = {value:g}" for name, value in discovery.measure_next.items()])
        yield Paragraph(f"These fit equally well. They part at {place}, so measure there next.")
        rivals = [[Cell(one.formula), number_cell(one.value)] for one in discovery.rivals]
        yield Tabular(("Formula", f"{labels.y} there"), rivals, title="Where they part")


def _refit(record: FitRecord) -> str:
    """What `fit` needs besides the formula. Between double quotes a shell runs its backticks."""
    formula, y = record.formula or "", record.labels.y
    quotes = " in single quotes" * ("`" in formula)
    if "'" in formula:
        quotes = " in double quotes with a backslash before each backtick"
    name = f'"{y}"' if "'" in y and not set(y) & set('"`$!\\') else shlex.quote(y)
    noise = f" --noise {record.noise}" * (record.noise != "normal") + " --robust" * record.robust
    return f"Give fit the formula{quotes}, and --y {name}{noise}."


def method(discovery: Discovery) -> Paragraph:
    searched = counted(discovery.searched_rows, "row")
    if discovery.held_out_rows:
        errors = f"on {counted(discovery.held_out_rows, 'other row')}, which it did not see"
    else:
        errors = "on each row in turn, with the constants fitted to the others"
    return Paragraph(
        f"The search grew formulas on {searched}, with seed {discovery.seed}, and ended "
        f"{discovery.ended}. Their errors were measured {errors}. The standard errors take the "
        "chosen formula as given."
    )
