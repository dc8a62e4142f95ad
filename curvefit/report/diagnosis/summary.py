"""What `summary` prints."""

from rich.console import Group, RenderableType

from curvefit.diagnosis.layer_shapes import LayerState, Summary
from curvefit.report.media.terminal import Figures, labelled
from curvefit.text import UNDEFINED, counted, literal

BEFORE, AFTER = ("Built\nbefore", "Parameters\nbefore"), ("Built\nafter", "Parameters\nafter")
HEADER = ("Layer", "Kind", *BEFORE, *AFTER, "Output shape")


def summary_report(summary: Summary) -> RenderableType:
    rows = [
        (row.layer, row.kind, *_cells(row.before), *_cells(row), str(row.shape or UNDEFINED))
        for row in summary.layers
    ]
    size = counted(summary.parameters, "parameter")
    if summary.input_shape:
        size = f"{summary.input_shape} in, {summary.output_shape} out, {size}"
    heading = Group(literal(summary.model, "bold"), literal(size))
    table = Figures(HEADER, rows, words={"Kind", "Output shape"})
    notes = ("", labelled(("Note", note) for note in summary.notes)) if summary.notes else ()
    return Group(heading, "", table, *notes)


def _cells(state: LayerState) -> tuple[str, str]:
    return "yes" if state.built else "no", f"{state.parameters:,}"
