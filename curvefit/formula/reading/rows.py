"""The rows of a fit, from whatever holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.errors import ConfigError, DataError
from curvefit.formula.language.equations import observed, observing
from curvefit.formula.language.formula import OBSERVED, Formula
from curvefit.formula.language.recognition import is_spline, written_names
from curvefit.formula.reading.measures import (
    as_array,
    each_written,
    expression,
    is_for_each_y,
    measure_of,
    trees_of,
)
from curvefit.formula.reading.points import Rows, one_after_another
from curvefit.formula.reading.source import Source
from curvefit.formula.results import Labels, Noise
from curvefit.text import listed


def read_rows(source: Source, formula: Formula | None, noise: Noise) -> tuple[Rows, Formula | None]:
    """Also the formula, as far as the data observes it."""
    if formula and is_spline(formula):
        return read_rows(source, None, noise)[0], formula
    if source.tables:
        # Arrays need no pandas.
        from curvefit.formula.reading.table import rows_of_tables

        return rows_of_tables(source, formula, noise)
    if source.x is None or source.y is None:
        raise ConfigError("No data was given. Name a file, or from Python give x and y.")
    columns = predictors_in(source.x, written_names(formula) if formula else [])
    ys = {"y": source.y}
    if has_names(source.y):
        wanted = observed(formula, list(source.y)) if formula else ()
        ys = {str(name): source.y[name] for name in source.y if name in wanted or not wanted}
    ys = {name: as_array(one, name) for name, one in ys.items()}
    ids = {} if source.id is None else {"id": np.asarray(source.id).astype(str)}
    if len(shape := common_shape(columns, ys, ids)) != 1:
        raise DataError(f"x and y must be flat lists of numbers, but their shape is {shape}.")
    given = {n: each_written(one, partial(expression, n)) for n, one in source.measures.items()}
    rows = Rows(Labels("data", "x", "y", "id" if ids else None), columns, {}, ids.get("id"))
    return with_ys(rows, ys, given, {}, formula)


def with_ys(
    rows: Rows,
    ys: Mapping[str, Floats],
    measures: Mapping[str, Any],
    others: Mapping[str, Axis],
    formula: Formula | None,
    replicates: Mapping[str, Sequence[str]] | None = None,
) -> tuple[Rows, Formula | None]:
    """`rows` once for each y: as curves of their own, or as what one set of equations observes.

    `measures` may use `others`, the columns that are no predictors. `replicates` has the ys of
    each curve, where several make one.
    """
    if formula and formula.observed:
        if stray := [name for name in ys if name not in formula.observed]:
            raise ConfigError(
                f"The equations observe {listed(list(formula.observed))}, and not {stray[0]}. "
                f"Say what it measures: end with '; {stray[0]} = ...'."
            )
        formula = observing(formula, *ys)
    sigmas, notes = _for_each_y(measures.get("sigma"), list(ys))
    rows = replace(rows, notes=(*rows.notes, *notes))
    curves = {y: name for name, own in (replicates or {y: [y] for y in ys}).items() for y in own}
    several = len(set(curves.values())) > 1
    together, parts = bool(formula and formula.observed), []
    for index, (name, y) in enumerate(ys.items()):
        known = {**rows.columns, "y": y, **others}
        own = {n: sigmas[index] if n == "sigma" else one for n, one in measures.items()}
        measured = {"y": y} | {n: measure_of(n, one, known) for n, one in own.items()}
        part = replace(rows, measured=measured)
        if together:
            part = replace(part, columns=rows.columns | {OBSERVED: np.full(len(y), float(index))})
        elif several:
            part = named_after(part, curves[name], "column", first=False)
        parts.append(part)
    labels = replace(parts[0].labels, y="y" if several else next(iter(curves.values())))
    return replace(one_after_another(parts), labels=labels), formula


def _for_each_y(sigma: Any, ys: list[str]) -> tuple[list[Any], list[str]]:
    """A sigma for each y, and what the user should know of it."""
    sigmas, notes = sigma if is_for_each_y(sigma) else [sigma], []
    if len(sigmas) not in (1, len(ys)):
        notes.append(f"--sigma was given {len(sigmas)} times, not once a y. The last one is used.")
        sigmas = sigmas[-1:]
    if any(tree.uses(["y", *ys]) and tree.op != "name" for tree in trees_of(sigmas)):
        notes.append(
            "--sigma follows the measured y, so points that fell low weigh more. "
            "--noise relative and --noise poisson have no such bias."
        )
    return sigmas * (len(ys) // len(sigmas)), notes


def named_after(rows: Rows, name: str, kind: str, first: bool) -> Rows:
    """With `name` as the id of every row, or joined to the ids that they have."""
    if rows.ids is None:
        ids = np.full(len(rows.measured["y"]), name)
        return replace(rows, ids=ids, labels=replace(rows.labels, id=kind))
    pieces = (f"{name}/", rows.ids) if first else (rows.ids, f"/{name}")
    return replace(rows, ids=np.char.add(*pieces))


def has_names(values: object) -> bool:
    return hasattr(values, "columns") or isinstance(values, Mapping)


def predictors_in(x: Any, wanted: list[str]) -> dict[str, Axis]:
    """The `wanted` columns that `x` has, after "x": its own, or else the first of them."""
    if not has_names(x):
        return {"x": as_array(x, "x")}
    names = [name for name in wanted if name in x]
    first = "x" if "x" in x else next(iter([*names, *x]), None)
    if first is None:
        raise DataError("x has no columns. Give it at least one.")
    return {"x": as_array(x[first], "x")} | {name: as_array(x[name], name) for name in names}


def common_shape(*groups: Mapping[str, Axis]) -> tuple[int, ...]:
    shapes = [(name, array.shape) for group in groups for name, array in group.items()]
    if len({shape for _, shape in shapes}) > 1:
        found = ", ".join(f"{name} has {shape}" for name, shape in shapes)
        raise DataError(f"The arrays must have one shape, but {found}.")
    return shapes[0][1]
