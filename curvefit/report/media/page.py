"""A document as HTML that needs nothing else: a whole page, or a part of a notebook."""

import math
from base64 import b64encode
from dataclasses import replace
from datetime import date
from functools import cache
from hashlib import sha256
from numbers import Real
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from curvefit.report.document import Block, Cell, Document, Sparkline, Tabular, parts
from curvefit.text import printable

PAGE = "report.html"
# A longer table can be searched and sorted, and starts with only so many rows in view.
SHORT_TABLE, ROWS_IN_VIEW = 12, 50
# Beyond this a page no longer opens at once.
MOST_ROWS = 5000
# A sparkline's size in its own units, and the most points of the past and of the future in it.
SPARK_WIDTH, SPARK_HEIGHT, SPARK_POINTS = 240, 56, 40


def page(document: Document, phone: bool = True) -> str:
    """With `phone`, the figure is drawn a second time, for a narrow screen."""
    templates = _templates()
    script = templates.get_template("page.js").render(rows_in_view=ROWS_IN_VIEW)
    return templates.get_template("page.html").render(
        document=document,
        figures=_figures(document, phone),
        details=[_capped(block) for block in document.details()],
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def is_ours(file: Path) -> bool:
    """Whether curvefit wrote this page, in this version or an earlier one."""
    return b"Made by curvefit." in file.read_bytes()


def fragment(document: Document) -> str:
    """Without the details and the method, and with a style that reaches nothing around it."""
    template = _templates().get_template("fragment.html")
    return template.render(document=document, figures=_figures(document, phone=False))


def _figures(document: Document, phone: bool) -> dict[str, Markup]:
    """By the screens that they are for."""
    if document.figure is None:
        return {}
    from curvefit.report.figures.sheet import narrow_sheets
    from curvefit.report.figures.svg import inline_svg

    wide = document.figure(())
    figures = {"any": wide}
    if phone:
        with narrow_sheets():
            narrow = document.figure(())
        if narrow.get_figwidth() < wide.get_figwidth():
            figures = {"wide": wide, "narrow": narrow}
    return {screen: Markup(inline_svg(figure, screen)) for screen, figure in figures.items()}


def _capped(block: Block) -> Block:
    if not isinstance(block, Tabular) or len(block.rows) <= MOST_ROWS:
        return block
    rest = f"These are the first {MOST_ROWS:,} of {len(block.rows):,}: an .xlsx report has all."
    return replace(block, rows=block.rows[:MOST_ROWS], caption=f"{block.caption} {rest}")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("curvefit.report.media"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "parts": parts,
        "sort_key": _sort_key,
        "sparkline": _sparkline,
    }
    templates.tests["dated"] = lambda cell: isinstance(cell, Cell) and isinstance(cell.value, date)
    templates.globals["short_table"] = SHORT_TABLE
    return templates


def _sort_key(cell: Cell) -> str:
    """A finite number in full. Dates and words are sorted by their text."""
    if isinstance(cell.value, Real) and math.isfinite(cell.value):
        return f"{float(cell.value):.12g}"
    return ""


def _sparkline(spark: Sparkline) -> Markup:
    past, steps = len(spark.past), len(spark.future)
    curves = (spark.past, spark.future, spark.lower, spark.upper)
    known = np.concatenate(curves)
    known = known[np.isfinite(known)]
    if not known.size:
        return Markup("")
    low, span = known.min(), np.ptp(known)

    def points(values: np.ndarray, start: int) -> list[str]:
        at = np.flatnonzero(np.isfinite(values))
        at = at[np.linspace(0, len(at) - 1, min(len(at), SPARK_POINTS)).astype(int)]
        x = (start + at) / max(past + steps - 1, 1) * SPARK_WIDTH
        share = (values[at] - low) / span if span else np.full(len(at), 0.5)
        y = 2 + (1 - share) * (SPARK_HEIGHT - 4)
        return [f"{across:.0f} {down:.0f}" for across, down in zip(x, y, strict=True)]

    paths = {
        "band": points(spark.upper, past) + points(spark.lower, past)[::-1],
        "past": points(spark.past, 0),
        "future": points(spark.past, 0)[-1:] + points(spark.future, past),
    }
    drawn = "".join(f'<path class="{n}" d="M{" ".join(d)}"/>' for n, d in paths.items() if d)
    box = f"0 0 {SPARK_WIDTH} {SPARK_HEIGHT}"
    return Markup(f'<svg class="spark" viewBox="{box}" aria-hidden="true">{drawn}</svg>')
