"""What --sigma, --x-sigma and --trials stand for: a column, a number or an expression."""

from collections.abc import Callable, Mapping
from typing import Any, TypeGuard

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.errors import ConfigError, DataError, FormulaError, suggestion
from curvefit.formula.language.expression import Node, evaluate
from curvefit.formula.language.parser import parse


def flag_of(measure: str) -> str:
    return f"--{measure.replace('_', '-')}"


def is_for_each_y(given: object) -> TypeGuard[list[Any]]:
    """Whether a measure was written several times, as by a repeated --sigma."""
    items = given if isinstance(given, list | tuple) else ()
    return bool(items) and all(isinstance(one, str | Node) for one in items)


def each_written(given: Any, convert: Callable[[str], Node]) -> Any:
    """With `convert` applied to a measure that is text, or to each of several."""
    if is_for_each_y(given):
        return [convert(one) for one in given]
    return convert(given) if isinstance(given, str) else given


def trees_of(given: Any) -> list[Node]:
    return [one for one in (given if is_for_each_y(given) else [given]) if isinstance(one, Node)]


def expression(measure: str, text: str) -> Node:
    """A share of y may be written as a percentage."""
    if (number := text.strip().removesuffix("%")) != text.strip():
        text = f"({number})/100*abs({'x' if measure == 'x_sigma' else 'y'})"
    try:
        parsed = parse(text)
    except FormulaError as error:
        raise FormulaError(
            f"{flag_of(measure)} is no column, number or expression. {error}"
        ) from None
    if parsed.response or any(node.op in ("family", "state") for node in parsed.tree.walk()):
        raise FormulaError(f"{flag_of(measure)} must be one expression, such as 0.05*y.")
    return parsed.tree


def measure_of(measure: str, given: Any, columns: Mapping[str, Axis]) -> Floats:
    """One value for each row. `given` is a tree in `columns`, which has "y", or an array."""
    rows = len(columns["y"])
    if isinstance(given, Node):
        for name in given.names:
            if name not in columns:
                raise ConfigError(
                    f"{flag_of(measure)} uses '{name}', which is no column. "
                    f"{suggestion(name, columns)}"
                )
            if columns[name].dtype.kind == "M":
                raise DataError(f"{flag_of(measure)} uses {name}, which holds dates, not numbers.")
        values = np.broadcast_to(evaluate(given, columns), rows)
        whole = np.logical_and.reduce([np.isfinite(columns[n]) for n in ("y", *given.names)])
        if undefined := int((whole & ~np.isfinite(values)).sum()):
            raise DataError(
                f"{flag_of(measure)} is undefined in {undefined:,} of the rows. Look for a root, "
                "log or division that meets zero or a negative number."
            )
        return values
    values = as_array(given, measure)
    if values.ndim and values.shape != (rows,):
        raise DataError(
            f"The arrays must have one shape, but y has {(rows,)}, {measure} has {values.shape}."
        )
    return np.broadcast_to(values, rows)


def as_array(values: Any, name: str) -> Axis:
    """Floats, or for dates datetime64 in UTC."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "M" or (array.size and hasattr(array.flat[0], "isoformat")):
            import pandas as pd

            dates = pd.to_datetime(array.ravel(), utc=True).tz_localize(None).as_unit("us")
            return dates.to_numpy().reshape(array.shape)
        if array.dtype.kind == "m":
            return array / np.timedelta64(1, "s")
        if array.dtype.kind != "c":
            return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    except (TypeError, ValueError):
        pass
    raise DataError(f"{name} must hold real numbers, but it is {values!r:.60}.")
