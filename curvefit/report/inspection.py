"""How a table was read, for the terminal."""

from rich.console import Group, RenderableType

from curvefit.data.ingest.inspection import Extent, Inspection
from curvefit.report.media.terminal import Figures, labelled
from curvefit.text import UNDEFINED, counted, listed, literal


def inspection_report(found: Inspection) -> RenderableType:
    size = f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}"
    columns = [
        (one.name, str(number), one.kind, UNDEFINED if one.missing is None else f"{one.missing:,}")
        for number, one in enumerate(found.details, 1)
    ]
    rest = len(found.columns) - len(found.details)
    seasons = listed([f"{season:,}" for season in found.seasons])
    facts = [
        ("x", _extent(found.x)),
        ("y", _extent(found.y)),
        ("Series", f"{found.series:,}, by {found.id}" if found.id and found.series else None),
        ("Step", found.step),
        ("Filled", counted(found.filled, "point") if found.filled else None),
        ("Seasons", found.step and (f"{seasons} steps" if seasons else "none found")),
        *(("" if index else "Notes", note) for index, note in enumerate(found.notes)),
        ("Next", found.hint),
    ]
    return Group(
        literal(f"{found.name}: {size}", "bold"),
        "",
        Figures(("Column", "Number", "Kind", "Missing"), columns, words={"Kind"}),
        f"and {rest:,} more\n" if rest else "",
        labelled(facts),
    )


def _extent(extent: Extent | None) -> str | None:
    if extent is None:
        return None
    missing = f", {extent.missing:,} missing" if extent.missing else ""
    return f"{extent.name}: {extent.first} to {extent.last}{missing}"
