"""How a table was read, in words."""

from pandas import DataFrame

from curvefit.data.ingest.inspection import Extent, Inspection
from curvefit.report.cells import count_cell
from curvefit.report.document import Cell, Document, Facts, Tabular
from curvefit.text import counted, listed


def inspection_document(found: Inspection) -> Document:
    size = f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}"
    columns = [
        (Cell(one.name), count_cell(number), Cell(one.kind), count_cell(one.missing))
        for number, one in enumerate(found.details, 1)
    ]
    rest = len(found.columns) - len(found.details)
    header = ("Column", "Number", "Kind", "Missing")
    table = Tabular(header, columns, {"Kind"}, f"and {rest:,} more" if rest else "")
    seasons = listed([f"{season:,}" for season in found.seasons])
    facts = [
        ("x", _extent(found.x, "{} to {}")),
        ("y", _extent(found.y, "first {}, last {}")),
        ("Series", f"{found.series:,}, by {found.id}" if found.id and found.series else None),
        ("Step", found.step),
        ("Filled", counted(found.filled, "point") if found.filled else None),
        ("Seasons", found.step and (f"{seasons} steps" if seasons else "none found")),
        *(("" if index else "Notes", note) for index, note in enumerate(found.notes)),
        ("Next", found.hint),
    ]
    return Document(
        f"{found.name}: {size}",
        answer=[table, Facts(facts)],
        rows=lambda: DataFrame(found.details),
        rows_title="Columns",
    )


def _extent(extent: Extent | None, ends: str) -> str | None:
    if extent is None:
        return None
    missing = f", {extent.missing:,} missing" if extent.missing else ""
    return f"{extent.name}: {ends.format(extent.first, extent.last)}{missing}"
