"""A fit's values, each with its error and interval: as rows, and as the cells of a table."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from curvefit.formula.results import FitRecord, Parameter
from curvefit.formula.results.rounding import rounded, rounded_error
from curvefit.report.document import Cell, Tabular

if TYPE_CHECKING:
    from pandas import DataFrame

ENDLESS = ("-∞", "∞")


class Row(NamedTuple):
    """`id` is empty for a value that belongs to all curves. `extra` digits are printed."""

    id: str
    name: str
    estimate: Parameter
    extra: int = 0


def every_value(record: FitRecord) -> Iterator[Row]:
    """What the curves share, then each one's own parameters and derived values."""
    lone = record.labels.id is None
    shared = record.sharing.parameters if record.sharing and not lone else {}
    extra = max(fit.extra_digits for fit in record.fits.values())
    yield from (Row("", name, one, extra) for name, one in shared.items())
    for key, fit in record.fits.items():
        for name, one in fit.parameters.items():
            if name not in shared:
                yield Row("" if lone else key, name, one, fit.extra_digits)
        for name, one in fit.derived.items():
            if name not in record.derived:
                yield Row("" if lone else key, name, one)
    yield from (Row("", name, one) for name, one in record.derived.items())


def has_converged(row: Row, record: FitRecord) -> bool:
    fits = [record.fits[row.id]] if row.id else record.fits.values()
    return all(fit.converged for fit in fits)


def estimates_frame(record: FitRecord, rounding: bool = False) -> "DataFrame":
    import pandas as pd

    def numbers(row: Row) -> list[float | None]:
        one = row.estimate
        values = [one.value, one.stderr, one.lower, one.upper]
        if not rounding:
            return values
        texts = [rounded(one.value, one, row.extra), rounded_error(one), *ends(one)]
        return [v if v is None else float(text) for v, text in zip(values, texts, strict=True)]

    rows = [[row.id, row.name, *numbers(row)] for row in every_value(record)]
    numeric = ["value", "stderr", "lower", "upper"]
    frame = pd.DataFrame(rows, columns=["id", "parameter", *numeric])
    frame = frame.astype(dict.fromkeys(numeric, float))
    if not all(converged := [has_converged(row, record) for row in every_value(record)]):
        frame["converged"] = converged
    return frame.drop(columns="id") if record.labels.id is None else frame


def ends(one: Parameter) -> list[str]:
    """A profile's end may lie far nearer to zero than the error reaches, and keeps two digits."""
    texts = []
    for end, endless in zip((one.lower, one.upper), ENDLESS, strict=True):
        text = endless if end is None else rounded(end, one)
        lopsided = end and abs(abs(end - one.value) * 2 - _width(one)) > 1e-6 * abs(end - one.value)
        coarse = end and lopsided and abs(float(text) - end) > 0.03 * abs(end)
        texts.append(rounded(end, Parameter(end, abs(end))) if end and coarse else text)
    return texts


def _width(one: Parameter) -> float:
    return float("inf") if one.lower is None or one.upper is None else one.upper - one.lower


def interval(one: Parameter) -> str:
    return "" if one.stderr is None else " to ".join(ends(one))


def error(one: Parameter, extra: int = 0) -> str:
    if one.stderr is None:
        return "fixed" if one.fixed else "unknown"
    return rounded_error(one, extra)


def interval_title(record: FitRecord) -> str:
    """A fit that did not converge has no profile."""
    profiled = record.profile and all(fit.converged for fit in record.fits.values())
    return f"{record.level:g}% {'profile ' * profiled}interval"


def estimates_table(
    title: str, values: Mapping[str, Parameter], record: FitRecord, extra: int = 0
) -> Tabular:
    rows: list[list[str | Cell]] = [
        [
            name,
            Cell(rounded(one.value, one, extra), one.value),
            Cell(error(one, extra), one.stderr),
            interval(one),
        ]
        for name, one in values.items()
    ]
    return Tabular((title, "Value", "Std. error", interval_title(record)), rows, title=title)
