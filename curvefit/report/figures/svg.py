"""A figure as an element of a page."""

import re

import matplotlib
from matplotlib.figure import Figure

from curvefit.report.figures.style import figure_bytes

NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def inline_svg(figure: Figure, name: str) -> str:
    """Its text stays text, which the browser draws. `name` keeps its ids apart from others'."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        svg = figure_bytes(figure, "svg", metadata=NO_METADATA).decode()
    box, body = re.split(r'<svg [^>]*viewBox="([^"]*)"[^>]*>', svg, maxsplit=1)[1:]
    # Its style sheet would reach the whole page. Users' text holds no bare "<" to be matched here.
    body = re.sub(r"<style.*?</style>", "", body).replace(" xlink:href=", " href=")
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    body = re.sub(r'(<[^<>]*?(?: id="|href="#))', rf"\1{name}-", body)
    body = re.sub(r"(<[^<>]*?url\(#)", rf"\1{name}-", body)
    return f'<svg viewBox="{box}">' + re.sub(r"\n\s*", " ", body)
