"""The rows that `curvefit fit` takes from a table."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis
from curvefit.data.generators import GENERATORS
from curvefit.data.ingest.columns import NO_X, Columns, choose_columns
from curvefit.data.tables import Table, read_table, table_from
from curvefit.errors import ConfigError, DataError
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.parser import parse
from curvefit.formula.language.recognition import uses_x, written_names
from curvefit.formula.points import Curves, Rows, curves_of
from curvefit.formula.results import Labels
from curvefit.progress import Monitor
from curvefit.settings.schema import Reading
from curvefit.text import listed


@dataclass(frozen=True)
class Source:
    """`flags` are the column and reading flags that were typed, with `sigma` and `range`."""

    data: str
    flags: Mapping[str, Any]

    def settings(self, labels: Labels) -> dict[str, Any]:
        source = str(Path(self.data).resolve()) if Path(self.data).is_file() else self.data
        named = {"x": labels.x} if labels.id else {"x": labels.x, "y": labels.y}
        return {"source": source, **self.flags, **named}


def open_table(data: object, flags: Mapping[str, Any]) -> Table:
    """A file, "-", a generator's name, an array or a DataFrame."""
    reading = Reading(**{key: flags[key] for key in Reading.model_fields if key in flags})
    if not isinstance(data, str | os.PathLike):
        return table_from(data, reading)
    if data in GENERATORS and not Path(data).is_file():
        from curvefit.jobs.generate import generate

        return table_from(generate(str(data)), reading, str(data))
    return read_table(os.fspath(data), reading, [flags["id"]] if flags.get("id") else ())


def read_curves(source: Source, formula: str | None, monitor: Monitor) -> Curves:
    table = open_table(source.data, source.flags)
    rows = _rows(table, parse(formula or "0"), source.flags)
    if "range" in source.flags:
        rows = _within(rows, source.flags["range"])
    curves = curves_of(rows)
    for note in (*table.notes, *curves.left_out):
        monitor.note(note)
    return curves


def _rows(table: Table, formula: Formula, flags: Mapping[str, Any]) -> Rows:
    sigma = table.column(flags["sigma"], "--sigma") if "sigma" in flags else None
    chosen = _choose(table, formula, flags, sigma)
    x = np.arange(len(table), dtype=float) if chosen.x is None else table.axis(chosen.x)
    other_uses = ("x", *chosen.y, chosen.id, sigma)
    named = [n for n in written_names(formula) if n in table.names and n not in other_uses]
    columns = {"x": x} | {name: x if name == chosen.x else table.numbers(name) for name in named}
    if further := [name for name in named if name != chosen.x]:
        table.add_note(f"Taken from the columns of {table.name}, not fitted: {listed(further)}.")

    # Several y columns are stacked, and their names become ids.
    copies = len(chosen.y)
    ids = None if chosen.id is None else table.text(chosen.id).to_numpy(dtype=str)
    if copies > 1:
        prefix = np.full(len(table), "") if ids is None else np.char.add(ids, "/")
        ids = np.concatenate([np.char.add(prefix, name) for name in chosen.y])
    y_name, id_name = (chosen.y[0], chosen.id) if copies == 1 else ("y", chosen.id or "column")
    return Rows(
        Labels(table.name, chosen.x or "row", y_name, id_name),
        {name: np.tile(column, copies) for name, column in columns.items()},
        np.concatenate([table.numbers(name) for name in chosen.y]),
        None if sigma is None else np.tile(table.numbers(sigma), copies),
        ids,
        table.timezone(chosen.x) if chosen.x else None,
    )


def _choose(table: Table, formula: Formula, flags: Mapping[str, Any], sigma: str | None) -> Columns:
    """The formula settles what the flags leave open: its left side is y, and it names x."""
    x, y, id_ = flags.get("x"), flags.get("y", ()), flags.get("id")
    if not y and (response := formula.response) in table.names:
        y = (response,)
    given = [("--x", None if x == NO_X else x), ("--id", id_), *(("--y", one) for one in y)]
    taken = {sigma, *(table.column(one, flag) for flag, one in given if one is not None)}
    spare = [name for name in table.names if name not in taken]
    named = [name for name in written_names(formula) if name in spare and name != "x"]
    # In N*exp(-x/tau), N is a parameter even though it is also what the y column is called.
    if len(spare) - len(named) < (not y) + (x is None and uses_x(formula, table.names)):
        named = []
    if named and x is None and not uses_x(formula, table.names):
        x, *named = named
    return choose_columns(table, x, y, id_, [*named, *filter(None, [sigma])])


def _within(rows: Rows, text: str) -> Rows:
    ends = text.split(".." if ".." in text else ":")
    if len(ends) != 2:
        raise ConfigError(
            f"--range takes LOW:HIGH, such as 0:10 or 5:, but it is '{text}'. "
            "Between times of day, write LOW..HIGH."
        )
    x, kept = rows.columns["x"], np.ones(len(rows.y), dtype=bool)
    for end, inside in zip(ends, (np.greater_equal, np.less_equal), strict=True):
        if end.strip():
            kept &= inside(x, typed_x(end, "--range", x.dtype.kind == "M", rows.timezone))
    if not kept.any():
        span = f"{np.fmin.reduce(x)} to {np.fmax.reduce(x)}"
        raise DataError(f"No row lies in --range {text}: x runs from {span}.")
    return rows.where(kept)


def typed_x(text: str, flag: str, dated: bool, timezone: str | None) -> Axis:
    """One value of x from the command line. A date with no zone is in that of the data."""
    try:
        if not dated:
            return np.array(float(text))
        moment = pd.to_datetime(text.strip(), format="ISO8601")
        if moment.tz is None:
            moment = moment.tz_localize(timezone, ambiguous=True, nonexistent="shift_forward")
        return np.array(moment.to_datetime64(), dtype="datetime64[us]")
    except ValueError:
        wanted = "a date, such as 2024-01-31" if dated else "a number"
        raise ConfigError(f"{flag} needs {wanted}, but it has '{text}'.") from None
