"""What a search is given: the columns that it may use, and the limits on its formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.tables import Table
from curvefit.errors import ConfigError, DataError, suggestion
from curvefit.formula.discovery.candidates import Sample
from curvefit.formula.language.expression import join, named
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written
from curvefit.formula.language.recognition import without_families
from curvefit.formula.language.tokens import tidy
from curvefit.formula.reading.points import Curves, curves_of
from curvefit.formula.reading.source import Source
from curvefit.formula.reading.table import ERROR_NAME, rows_of_table
from curvefit.formula.results import Points
from curvefit.settings.schema import Column
from curvefit.text import counted, listed

MOST_PREDICTORS, LEAST_ROWS, DEFAULT_SIZE = 5, 5, 25
# Beyond these sizes, squares and products of the data leave the range of floats.
LARGEST, SMALLEST = 1e100, 1e-100
# Arithmetic and whole powers are always allowed. `pow` stands for every other power.
FUNCTIONS = (
    "exp",
    "log",
    "sqrt",
    "pow",
    "sin",
    "cos",
    "tanh",
    "atan",
    "asin",
    "sinh",
    "cosh",
    "erf",
    "abs",
)


@dataclass(frozen=True)
class Limits:
    functions: frozenset[str] = frozenset(FUNCTIONS)
    max_size: int = DEFAULT_SIZE
    seconds: float | None = None
    seed: int = 0


def limits_from(
    functions: str | Sequence[str] | None, max_size: int | None, seconds: float | None, seed: int
) -> Limits:
    texts = [functions] if isinstance(functions, str) else functions
    names = {name.strip() for text in texts or () for name in text.split(",")} - {"", "none"}
    for name in sorted(names.difference(FUNCTIONS)):
        raise ConfigError(f"--functions cannot use '{name}'. {suggestion(name, FUNCTIONS)}")
    if max_size is not None and not (isinstance(max_size, int) and max_size >= 1):
        raise ConfigError(f"--max-size is a whole number from 1, such as 12, not {max_size!r}.")
    if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
        raise ConfigError(f"--time-budget is seconds above zero, such as 30, not {seconds!r}.")
    if not (isinstance(seed, int) and seed >= 0):
        raise ConfigError(f"--seed is a whole number from 0, not {seed!r}.")
    allowed = FUNCTIONS if functions is None else names
    return Limits(frozenset(allowed), max_size or DEFAULT_SIZE, seconds, seed)


def chosen_columns(table: Table, source: Source, x: Sequence[Column]) -> tuple[Source, list[str]]:
    """By default y is the column of that name or else the last, and every other one may matter."""
    given = list(dict.fromkeys(table.column(one, "--x") for one in x))
    sigma = source.measures.get("sigma")
    spare = [n for n in table.names if table.kind(n) == "number" and n not in (*given, sigma)]
    if len(source.y) > 1:
        raise ConfigError("A formula is found for one column at a time. Give one --y.")
    errors = [name for name in spare if ERROR_NAME.fullmatch(name)]
    usable = [name for name in spare if name not in errors]
    usable = usable if len(usable) >= (not given) + (not source.y) else spare
    if not (source.y or usable):
        raise DataError(f"{table.name} has no column of numbers for y. {table.listing()}")
    y = table.column(source.y[0], "--y") if source.y else "y" if "y" in usable else usable[-1]
    if y in given:
        raise ConfigError(f"'{y}' is both --x and --y. Choose different columns.")
    dates = [name for name in table.names if table.kind(name) == "date"]
    names = given or [name for name in usable if name != y] or dates[:1]
    if not names:
        raise DataError(f"{table.name} has no column beside '{y}' to use. {table.listing()}")
    if len(names) > MOST_PREDICTORS:
        raise ConfigError(
            f"A formula may use up to {MOST_PREDICTORS} columns, and there are {len(names)}: "
            f"{listed(names[:12])}. Choose them with --x, once for each."
        )
    if not source.y and y != "y":
        table.add_note(f"Looking for {y} from {listed(names)}. Choose others with --y and --x.")
    if unused := [name for name in errors if name not in (y, *names) and not given]:
        table.add_note(f"Taken for errors, and not used: {listed(unused)}. See --sigma and --x.")
    return replace(source, y=(y,)), names


def read_curve(table: Table, source: Source, names: Sequence[str]) -> Curves:
    """The rows as `fit` reads them for a formula in `names`. A column called x must be its x."""
    dates = [name for name in names if table.kind(name) == "date"]
    x = "x" if "x" in names else [*dates, *names][0]
    for name in (name for name in names if "`" in name or tidy(f"`{name}`") != f"`{name}`"):
        raise DataError(
            f"The column {name!r} cannot stand in a formula, whose names hold no backtick and "
            "only single, plain spaces. Rename it, or choose others with --x."
        )
    formula = parse(written(without_families(join("+", [named(name) for name in names]))))
    rows = rows_of_table(table, replace(source, x=x), formula, "normal")[0]
    notes = tuple(note for note in rows.notes if not note.startswith("Taken from the columns"))
    return curves_of(replace(rows, notes=notes), within=source.range)


def sample_of(points: Points, names: Sequence[str], limits: Limits) -> tuple[Sample, list[str]]:
    """Also the names of its columns: those that vary."""
    varying = [name for name in names if np.ptp(points.columns[name])]
    if len(points.y) < LEAST_ROWS:
        raise DataError(
            f"Any formula fits {counted(len(points.y), 'row')}. Give at least {LEAST_ROWS}."
        )
    if not varying or not np.ptp(points.y):
        constant = "y" if varying else listed(names)
        raise DataError(f"{constant} is the same in every row. Choose others with --x and --y.")
    size = np.abs(points.y).max()
    unit = 1.0 if SMALLEST < size < LARGEST else float(size)
    y = points.y / unit
    if points.sigma is not None:
        weights = [unit / points.sigma]
    else:
        # Noise of one size, or where y keeps its sign, noise that grows with y.
        weights = [np.ones(len(y)), *([1 / np.abs(y)] if (y * np.sign(y[0]) > 0).all() else [])]
    x = np.array([points.columns[name] for name in varying])
    if not all(SMALLEST < np.abs(one).max() < LARGEST for one in x):
        raise DataError("A predictor's values are beyond 1e100 or below 1e-100. Change its units.")
    return Sample(x, y, tuple(weights), limits.functions, limits.max_size, unit), varying
