"""The rows that a fit takes from tables."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.generators import GENERATORS, generate
from curvefit.data.ingest.columns import NO_X, ROW_NUMBERS, Columns, choose_columns
from curvefit.data.ingest.faults import UnevenError
from curvefit.data.ingest.points import points_of
from curvefit.data.ingest.strays import require_no_stray_x
from curvefit.data.tables import Table, read_table, table_from
from curvefit.errors import DataError
from curvefit.formula.language.equations import observed
from curvefit.formula.language.expression import Node, constant, join, named
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written
from curvefit.formula.language.recognition import uses_x, written_names
from curvefit.formula.reading.bare_names import with_full_names
from curvefit.formula.reading.measures import each_written, expression, flag_of, trees_of
from curvefit.formula.reading.points import Rows, one_after_another
from curvefit.formula.reading.replicates import Groups, common_unit, replicate_groups
from curvefit.formula.reading.rows import named_after, with_ys
from curvefit.formula.reading.source import Source
from curvefit.formula.results import Labels, Noise
from curvefit.formula.storage import SERIES
from curvefit.settings.schema import Column, Reading
from curvefit.text import listed

# Names that say that a column is neither x nor y.
ERROR_NAME = re.compile(r"(?i).*(sigma|σ|err|std|unc|\bs\.?[de]m?\b|_s[de]\b).*|[ds]_?[xy]")
TRIALS_NAMES = ("trials", "total", "n")


def open_table(data: object, reading: Reading, ids: Sequence[Column] = ()) -> Table:
    """A file, "-", a generator's name, an array or a DataFrame."""
    if not isinstance(data, str | os.PathLike):
        return table_from(data, reading)
    if data in GENERATORS and not Path(data).is_file():
        (curve,) = generate(str(data)).series
        return table_from({"x": curve.x, "y": curve.y}, reading, str(data))
    return read_table(os.fspath(data), reading, ids)


def rows_of_tables(
    source: Source, formula: Formula | None, noise: Noise
) -> tuple[Rows, Formula | None]:
    """Also the formula, as far as the data observes it. Several files are curves by their names."""
    tables = (open_table(one, source.reading, source.id) for one in source.tables)
    parts, formulas = zip(
        *(rows_of_table(table, source, formula, noise) for table in tables), strict=True
    )
    if len(parts) == 1:
        return parts[0], formulas[0]
    names = _distinct_names(source.tables)
    rows = one_after_another(
        [named_after(*pair, "file", True) for pair in zip(parts, names, strict=True)]
    )
    return replace(rows, labels=replace(rows.labels, dataset=f"{len(parts)} files")), formulas[0]


def _distinct_names(tables: Sequence[object]) -> list[str]:
    paths = [
        Path(one if isinstance(one, str | os.PathLike) else str(n))
        for n, one in enumerate(tables, 1)
    ]
    for names in ([path.stem for path in paths], [path.as_posix() for path in paths]):
        if len(set(names)) == len(names):
            return names
    raise DataError(f"{max(names, key=names.count)} is given twice. Name each file once.")


def rows_of_table(
    table: Table, source: Source, formula: Formula | None, noise: Noise
) -> tuple[Rows, Formula | None]:
    if source.x == ROW_NUMBERS and ROW_NUMBERS not in table.names:
        source = replace(source, x=NO_X)
    groups = {} if formula and formula.observed else _replicates(table, source, formula)
    if groups:
        source = replace(source, y=tuple(name for group in groups.values() for name in group))
    if formula:
        ids = [table.column(one, "--id") for one in source.id]
        formula = with_full_names(formula, table, [table.column(y, "--y") for y in source.y], ids)
    if formula and not source.y:
        source = replace(source, y=observed(formula, table.names))
    given = dict(source.measures)
    if table.name == SERIES:
        own_id = (table.roles["id"],) if "id" in table.roles else ()
        source = replace(source, x=source.x or "x", id=source.id or own_id)
        stored = {"normal": ("sigma", "x_sigma"), "binomial": ("trials",)}.get(noise, ())
        given = {name: table.roles[name] for name in stored if name in table.roles} | given
    if noise == "binomial":
        given, formula = _with_trials(table, source, given, formula)
    measures = {n: each_written(v, partial(_measure, table, source, n)) for n, v in given.items()}
    used = [name for one in measures.values() for tree in trees_of(one) for name in tree.names]
    used = [name for name in dict.fromkeys(used) if name in table.names]
    inputs = [name for name in used if _is_spare(table, source, name, used)]

    if source.several_curves and len(source.tables) == 1 and not (source.id or groups):
        source = _with_curves(
            table, source, [*inputs, *(written_names(formula) if formula else ())]
        )
    chosen = _choose(table, source, formula, inputs)
    x = np.arange(len(table), dtype=float) if chosen.x is None else table.axis(chosen.x)
    lone = {n: one.name for n, one in measures.items() if isinstance(one, Node) and one.name}
    other_uses = ("x", *chosen.y, chosen.id, *lone.values())
    names = [n for n in written_names(formula) if n in table.names] if formula else []
    names = [name for name in names if name == chosen.x or name not in other_uses]
    columns = {name: x if name == chosen.x else table.numbers(name) for name in names}
    # A run's series calls its x column x, and the formula may still use the name that it had.
    first_names = {column: name for name, column in table.aliases.items()}
    x_name = first_names.get(chosen.x or "", chosen.x or ROW_NUMBERS)
    if formula and chosen.x and x_name in written_names(formula):
        columns[x_name] = x
    if further := [name for name in names if name != chosen.x]:
        table.add_note(f"Taken from the columns of {table.name}, not fitted: {listed(further)}.")
    sigma = lone.get("sigma")
    if sigma in chosen.y or (sigma == "y" and sigma not in inputs):
        table.add_note("--sigma is y itself, so each row's error is as large as its value.")

    units = {"x": table.units.get(chosen.x or ""), "y": table.units.get(chosen.y[0])}
    if len(chosen.y) > 1 and not (formula and formula.observed):
        units["y"] = units["y"] or common_unit(chosen.y)
    labels = Labels(
        table.name,
        chosen.x or ROW_NUMBERS,
        "y",
        chosen.id,
        sigma=sigma if sigma in inputs else None,
    )
    rows = Rows(
        replace(labels, units={axis: unit for axis, unit in units.items() if unit}),
        {"x": x} | columns,
        {},
        None if chosen.id is None else table.text(chosen.id).to_numpy(dtype=str),
        table.timezone(chosen.x) if chosen.x else None,
    )
    ys = {name: table.numbers(name) for name in chosen.y}
    others = {name: x if name == chosen.x else table.numbers(name) for name in used}
    rows = replace(rows, notes=table.notes)
    if x.dtype.kind == "M" and source.range is None:
        rows = replace(rows, warnings=_about_dates(table, chosen))
    return with_ys(rows, ys, measures, others, formula, groups)


def _about_dates(table: Table, chosen: Columns) -> tuple[str, ...]:
    """One mistyped year can set a whole slope. Dates may be uneven here, so it is no error."""
    try:
        require_no_stray_x(points_of(table, chosen, ()), table, step=0)
    except UnevenError as stray:
        return (str(stray),)
    return ()


def _replicates(table: Table, source: Source, formula: Formula | None) -> Groups:
    """x, which is the first column unless it is named, and a column of errors are no replicates."""
    names = [*written_names(formula), formula.response] if formula else []
    measures = [str(one) for one in source.measures.values() if isinstance(one, str | int)]
    if not source.y and source.replicates is None:
        has_y = any(name in table.names for name in ("y", formula and formula.response))
        if has_y or any(map(str.isdecimal, measures)):
            return {}
    taken = _taken(table, replace(source, y=()))
    if not source.x:
        taken += [n for n in table.names if n not in taken and table.kind(n) != "text"][:1]
    taken += [name for name in table.names if name in (*names, *measures)]
    return replicate_groups(table, source.y, source.replicates, taken)


def _measure(table: Table, source: Source, measure: str, given: str) -> Node:
    """A tree in the table's columns, x and y."""
    flag = flag_of(measure)
    if given in table.names or given in ("x", "y"):
        return named(given)
    if re.fullmatch("[0-9]{1,9}", given):
        # For sigma a whole number has always been a column's, where such a column can be spared.
        name = table.names[int(given) - 1] if 1 <= int(given) <= len(table.names) else None
        leading = int(given) <= 2 and not (source.x and source.y)
        if measure != "sigma" or name is None or not _is_spare(table, source, name, [name]):
            return constant(int(given))
        if leading and name not in table.unnamed and not ERROR_NAME.fullmatch(name):
            return constant(int(given))
        table.add_note(f"{flag} {given} is the column '{name}'. For the number, write {given}.0.")
        return named(name)
    try:
        return named(table.column(given, flag))
    except DataError:
        if given.isidentifier():
            raise
    return expression(measure, given)


def _is_spare(table: Table, source: Source, name: str, used: list[str]) -> bool:
    """Whether a column that a measure uses is neither x nor y."""
    if name in _taken(table, source) or name in ("x" * (not source.x), "y" * (not source.y)):
        return False
    left = [one for one in table.names if one not in (*_taken(table, source), *used)]
    return len(left) >= (not source.x) + (not source.y) or bool(ERROR_NAME.fullmatch(name))


def _taken(table: Table, source: Source) -> list[str]:
    x = () if source.x in (None, NO_X) else (source.x,)
    flags = (("--x", x), ("--id", source.id), ("--y", source.y))
    return [table.column(one, flag) for flag, given in flags for one in given]


def _with_trials(
    table: Table, source: Source, given: dict[str, Any], formula: Formula | None
) -> tuple[dict[str, Any], Formula | None]:
    """Find the column of trials, and take it out of a formula that it multiplies."""
    factors = formula.tree.parts("*") if formula and not formula.tree.solved else ()
    taken = ("x", *_taken(table, source))
    found = [one.name for one in factors if one.op == "name" and one.name in table.names]
    found += [name for name in map(table.find, TRIALS_NAMES) if name]
    if "trials" not in given and (name := next((n for n in found if n not in taken), None)):
        table.add_note(f"Took '{name}' for the number of trials. --trials chooses another column.")
        given = given | {"trials": name}
    if isinstance(name := given.get("trials"), str) and named(name) in factors and factors[1:]:
        table.add_note(f"The curve is the share of '{name}' that succeeds.")
        formula = parse(written(join("*", [one for one in factors if one != named(name)])))
    return given, formula


def _with_curves(table: Table, source: Source, used: list[str]) -> Source:
    """The one column of text names the curves, or else each column after x is one."""
    spare = [name for name in table.names if name not in (*_taken(table, source), *used)]
    texts = [name for name in spare if table.kind(name) == "text"]
    if len(texts) == 1 and len(source.y) < 2 and len(table.cells(texts[0]).unique()) < len(table):
        table.add_note(f"Took '{texts[0]}' for the names of the curves. --id chooses another.")
        return replace(source, id=(texts[0],))
    x = source.x or next(name for name in table.names if name in (*used, *spare))
    ys = [name for name in spare if name != x]
    if source.y or texts or len(ys) < 2 or any(map(ERROR_NAME.fullmatch, ys)):
        return source
    # Numbers that name curves repeat far more than measurements do.
    if any(3 * len(table.cells(name).unique()) <= len(table) for name in ys):
        return source
    if not source.x and len(table.cells(x).unique()) < len(table):
        return source
    table.add_note(f"Took each of the {len(ys):,} columns beside '{x}' for a curve. --y chooses.")
    return replace(source, x=x, y=tuple(ys))


def _choose(table: Table, source: Source, formula: Formula | None, inputs: list[str]) -> Columns:
    """The formula settles what the flags leave open: it may name x."""
    x, y = source.x, source.y
    spare = [name for name in table.names if name not in (*_taken(table, source), *inputs)]
    names = [n for n in written_names(formula) if n in spare and n != "x"] if formula else []
    needs_x = x is None and (formula is None or uses_x(formula, table.names))
    # In N*exp(-x/tau), N is a parameter even though it is also what the y column is called.
    if len(spare) - len(names) < (not y) + needs_x:
        names = []
    if names and x is None and not needs_x:
        x, *names = names
    return choose_columns(table, x, y, source.id or None, [*names, *inputs])
