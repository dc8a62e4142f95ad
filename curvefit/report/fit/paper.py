"""What `fit -o` writes for a paper: the values as a table, or a figure as wide as a column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from curvefit.errors import ConfigError
from curvefit.formula.results import FitRecord, StoredFit
from curvefit.formula.results.rounding import rounded
from curvefit.progress import Monitor
from curvefit.report.fit.estimates import (
    error,
    estimates_frame,
    every_value,
    has_converged,
    interval,
    interval_title,
)
from curvefit.runs.files import is_figure, write_text
from curvefit.runs.guard import require_writable
from curvefit.runs.ownership import is_usual
from curvefit.text import printable

# In millimetres: what most journals ask for, and the range in which the labels stay legible.
COLUMNS = {"single": 85.0, "double": 175.0}
UNITS = {"": 1.0, "mm": 1.0, "cm": 10.0, "in": 25.4}
NARROWEST, WIDEST = 40, 500
LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma"
GREEK += " sigma tau upsilon phi chi psi omega"
LATEX |= {chr(ord("α") + at): f"$\\{name}$" for at, name in enumerate(GREEK.split()) if name != "o"}
# pdfLaTeX stops at any of these. Greek capitals that look Latin have no command.
SIGNS = "Γ Gamma Δ Delta ∆ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega"
SIGNS += " \u2126 Omega ≤ leq ≥ geq ≈ approx ≠ neq ∞ infty ′ prime"
LATEX |= {sign: f"$\\{name}$" for sign, name in re.findall(r"(\S) (\w\w+)", SIGNS)}
LATEX |= dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True)) | {"−": "$-$"}
for script, letters in (("^", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"), ("_", "₀₁₂₃₄₅₆₇₈₉₊₋")):
    LATEX |= {one: f"${script}{{{as_}}}$" for one, as_ in zip(letters, "0123456789+-", strict=True)}


@dataclass(frozen=True)
class PaperOutputs:
    paths: tuple[Path, ...]
    width: float
    """Of a figure, in millimetres."""

    def write(self, stored: StoredFit) -> None:
        for path in self.paths:
            _write(stored, path, self.width)


def paper_outputs(
    outputs: str | PathLike[str] | Sequence[str | PathLike[str]],
    width: str | float | None,
    inputs: Sequence[object],
    out: Path | None,
    monitor: Monitor,
) -> PaperOutputs:
    """Refuse now whatever could not be written once the fit is done. `out` is its run's folder."""
    paths = tuple(map(Path, [outputs] if isinstance(outputs, str | PathLike) else outputs or ()))
    for path in paths:
        require_writable(path, *inputs)
        inside = out and path.resolve().is_relative_to(out.resolve())
        if out and inside and is_usual("fit", path.resolve().relative_to(out.resolve()).as_posix()):
            raise ConfigError(f"-o {path} would damage the run {out}. Name another file.")
        if not is_figure(path) and path.suffix.lower() not in TYPESETTERS:
            from curvefit.runs.outputs import require_table_suffix

            require_table_suffix(path)
    if width is not None and not any(map(is_figure, paths)):
        monitor.note("--width has no effect without a figure to write, as in -o fit.pdf.")
    return PaperOutputs(paths, _millimetres(str(width or "single").strip().lower()))


def _millimetres(text: str) -> float:
    found = re.fullmatch(r"([0-9]+\.?[0-9]*) ?(mm|cm|in|)", text)
    width = float(found[1]) * UNITS[found[2]] if found else COLUMNS.get(text, 0.0)
    if not NARROWEST <= width <= WIDEST:
        raise ConfigError(
            f"--width is single, double, or a length from {NARROWEST}mm to {WIDEST}mm such as "
            f"89mm or 3.3in, but it is '{text}'."
        )
    return width


def _write(stored: StoredFit, path: Path, width: float) -> None:
    suffix = path.suffix.lower()
    if is_figure(path):
        from curvefit.report.figures.style import save_figure
        from curvefit.report.fit.figure import paper_figure

        save_figure(paper_figure(stored, width / UNITS["in"]), path)
    elif suffix in TYPESETTERS:
        write_text(path, TYPESETTERS[suffix](stored.record))
    else:
        from curvefit.runs.outputs import write_table

        write_table(estimates_frame(stored.record, rounding=True), path)


def _cells(record: FitRecord) -> tuple[list[list[str]], int]:
    """The header and the rows, and how many columns of names come before the numbers."""
    rows = [[str(record.labels.id), "Parameter", "Value", "Std. error", interval_title(record)]]
    for row in every_value(record):
        key, name, one, extra = row
        ends = interval(one) if has_converged(row, record) else "not converged"
        numbers = [rounded(one.value, one, extra), error(one, extra), ends]
        rows.append([key or "all", name, *numbers])
    lone = record.labels.id is None
    return [[printable(cell) for cell in row[lone:]] for row in rows], 2 - lone


def markdown(record: FitRecord) -> str:
    (header, *rows), names = _cells(record)
    marks = r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)"
    lines = [[re.sub(marks, r"\\\g<0>", cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, [":--"] * names + ["--:"] * (len(header) - names))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def latex(record: FitRecord) -> str:
    """A `tabular` that needs no package."""
    (header, *rows), names = _cells(record)
    lines = [[*map(_latex_text, row[:names]), *map(_latex_numbers, row[names:])] for row in rows]
    head, *body = (" & ".join(line) + r" \\" for line in ([*map(_latex_text, header)], *lines))
    layout = "l" * names + "r" * (len(header) - names)
    rule, ends = r"\hline", (rf"\begin{{tabular}}{{{layout}}}", r"\end{tabular}")
    return "\n".join([ends[0], rule, head, rule, *body, rule, ends[1], ""])


def _latex_text(text: str) -> str:
    return "".join(LATEX.get(letter, letter) for letter in text)


def _latex_numbers(text: str) -> str:
    def typeset(found: re.Match[str]) -> str:
        power = rf" \times 10^{{{int(found[2])}}}" if found[2] else ""
        return "$" + found[1].replace("∞", r"\infty") + power + "$"

    return re.sub(r"(-?[0-9.∞]+)(?:e([-+]?[0-9]+))?", typeset, text)


TYPESETTERS = {".md": markdown, ".markdown": markdown, ".tex": latex, ".latex": latex}
