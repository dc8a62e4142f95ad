"""A model's layers before and after `build()`, in words."""

from typing import TYPE_CHECKING

from curvefit.diagnosis.layer_shapes import LayerState, Summary
from curvefit.report.cells import count_cell
from curvefit.report.document import Block, Cell, Document, Facts, Tabular
from curvefit.text import UNDEFINED, counted

if TYPE_CHECKING:
    from pandas import DataFrame

BEFORE, AFTER = ("Built\nbefore", "Weights\nbefore"), ("Built\nafter", "Weights\nafter")
HEADER = ("Layer", "Kind", *BEFORE, *AFTER, "Output shape")


def summary_document(summary: Summary) -> Document:
    rows = [
        (row.layer, row.kind, *_cells(row.before), *_cells(row), str(row.shape or UNDEFINED))
        for row in summary.layers
    ]
    size = counted(summary.parameters, "parameter")
    if summary.input_shape:
        size = f"{summary.input_shape} in, {summary.output_shape} out, {size}"
    answer: list[Block] = [Tabular(HEADER, rows, {"Kind", "Output shape"}, title="Shapes")]
    if summary.notes:
        answer.append(Facts([("Note", note) for note in summary.notes]))
    return Document(summary.model, size, answer, rows=lambda: _rows(summary), rows_title="Layers")


def _cells(state: LayerState) -> tuple[str, Cell]:
    return "yes" if state.built else "no", count_cell(state.parameters)


def _rows(summary: Summary) -> "DataFrame":
    from pandas import DataFrame

    rows = [(row.layer, row.kind, str(row.shape), row.parameters) for row in summary.layers]
    return DataFrame(rows, columns=["layer", "kind", "shape", "parameters"])
