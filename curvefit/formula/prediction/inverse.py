"""Calibration: from readings of y back to x.

The interval holds each x, near the solution, at which the reading lies inside the prediction band.
It therefore counts the reading's own noise as well as the curve's, and may be lopsided or open.
A binomial share is a chance to be reached, as for the dose that kills 90%: it has no noise.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats, Ints
from curvefit.data.tables import Table
from curvefit.errors import ConfigError, DataError
from curvefit.formula.prediction.bands import bands
from curvefit.formula.prediction.forward import (
    further_predictors,
    id_columns,
    opened_to_predict,
    rows_by_curve,
    shown_x,
    table_for,
)
from curvefit.formula.results import StoredFit
from curvefit.progress import Monitor
from curvefit.runs.folder import Run
from curvefit.text import listed, some

# The curve is searched at so many places inside the data, and as many outside, this many spans out.
PLACES, OUTSIDE = 1500, 1000.0
HALVINGS, MOST_NAMED = 44, 5
# More values of the further predictors than this are no set of conditions, but a measurement.
MOST_LEVELS = 12
# The digits that are printed: at least so many, and so many of the interval's width.
DIGITS, MOST_DIGITS, DIGITS_OF_INTERVAL = 6, 12, 4
ANSWER = ["y", "x", "lower", "upper"]
Readings = Mapping[str, Any]
"""Columns of one length: "y", and whatever else a file says of each sample."""


def invert_fit(
    run: Run, readings: Any, level: float | None, flags: Mapping[str, Any], monitor: Monitor
) -> pd.DataFrame:
    """`readings` are numbers, or a file or frame of them. `level` is by default the fit's own."""
    stored = opened_to_predict(run, monitor)
    return inverted(stored, dict(_by_curve(stored, readings, flags, monitor)), level, monitor)


def inverted(
    stored: StoredFit, readings: Mapping[str, Readings], level: float | None, monitor: Monitor
) -> pd.DataFrame:
    """A row for each solution of each curve's readings, and an empty one where there is none."""
    frames, refusals = [], []
    for key, columns in readings.items():
        parts = []
        for held, rows in _by_further_predictors(stored, key, pd.DataFrame(columns)):
            calibration = _Calibration(stored, key, held, level or stored.record.level)
            parts.append(rows := rows.join(calibration.solved(rows["y"])))
            names = [key] * stored.has_ids + [f"{name} = {one:g}" for name, one in held.items()]
            prefix = f"{', '.join(names)}: " * bool(names)
            refusals += [prefix + text for text in calibration.about_unsolved(rows)]
            for text in calibration.about_solved(rows):
                monitor.note(prefix + text)
        frames.append(pd.concat(parts).sort_index(kind="stable"))
        if stored.has_ids:
            frames[-1].insert(0, "id", key)
    frame = pd.concat(frames, ignore_index=True)
    if refusals and frame["x"].isna().all():
        raise DataError(" ".join(refusals[:MOST_NAMED]))
    for text in refusals:
        monitor.note(text)
    for name in ("x", "lower", "upper"):
        frame[name] = shown_x(frame[name].to_numpy(), stored.record.labels.clock)
    return frame


def legible(rows: pd.DataFrame) -> pd.DataFrame:
    """With x and its ends cut to a few digits, or to as many more as keep the ends apart."""
    if rows["x"].dtype.kind != "f":
        return rows
    with np.errstate(all="ignore"):
        needed = np.log10(abs(rows["x"]) / (rows["upper"] - rows["lower"])) + DIGITS_OF_INTERVAL
    digits = np.ceil(needed.fillna(0).clip(DIGITS, MOST_DIGITS)).astype(int)
    cut = {
        name: [float(f"{value:.{count}g}") for value, count in zip(rows[name], digits, strict=True)]
        for name in ANSWER[1:]
    }
    return rows.assign(**cut)


def _by_further_predictors(
    stored: StoredFit, key: str, readings: pd.DataFrame
) -> Iterator[tuple[dict[str, float], pd.DataFrame]]:
    """Readings that do not give those predictors are solved at each of the fitted values."""
    fitted = pd.DataFrame(stored.points[key].columns)[stored.further(key)]
    if missing := [name for name in fitted if name not in readings and fitted[name].nunique() > 1]:
        if len(levels := fitted[missing].drop_duplicates()) > MOST_LEVELS:
            raise ConfigError(
                f"The formula also needs {listed(missing)}. Give --inverse a file that has "
                f"{listed(missing)} beside each reading."
            )
        readings = readings.merge(levels, how="cross")
    if not (names := [name for name in fitted if name in readings]):
        yield {}, readings
        return
    for values, rows in readings.groupby(names, dropna=False):
        yield dict(zip(names, values, strict=True)), rows


class _Calibration:
    def __init__(self, stored: StoredFit, key: str, held: dict[str, float], level: float) -> None:
        self.stored, self.key, self.held, self.level = stored, key, held, level
        x = np.unique(stored.points[key].columns["x"])
        self.first, self.last, self.grid = x[0], x[-1], _grid(x)
        self.lines = self.at(self.grid)
        self.inside = (self.first <= self.grid) & (self.grid <= self.last)

    def at(self, x: Floats) -> Floats:
        """`(3, rows)`: the curve, and the edges of its band."""
        curve = self.stored.curves[self.key]
        found = bands(curve, self.stored.along_x(self.key, x, self.held) or {}, self.level)
        band = found.confidence if curve.distribution == "binomial" else found.prediction
        return np.array([found.centre, *band])

    @np.errstate(all="ignore")
    def solved(self, readings: pd.Series) -> pd.DataFrame:
        """A row for each solution, under the index of its reading."""
        found = [(at, cell) for at, y in enumerate(readings) for cell in self._cells(y)]
        which, cells = np.array(found, dtype=int).reshape(-1, 2).T
        y = readings.to_numpy()[which]
        x = _halved(self.grid[cells], self.grid[cells + 1], lambda x: self.at(x)[0] > y)
        ends = {name: self._end(y, x, cells, side) for name, side in (("lower", -1), ("upper", 1))}
        solved = pd.DataFrame({"x": x, **ends}, index=readings.index[which])
        # A curve also changes sides at a pole or a jump, where it never equals the reading.
        gaps = np.minimum(abs(self.lines[0, cells] - y), abs(self.lines[0, cells + 1] - y))
        return solved[abs(self.at(x)[0] - y) <= gaps / 2 + 1e-9 * abs(y)]

    def _cells(self, y: float) -> Ints:
        """Where the curve crosses `y`: inside the data if it can, and else first on either side."""
        above, defined = self.lines[0] > y, np.isfinite(self.lines[0])
        cells = np.flatnonzero((above[:-1] != above[1:]) & defined[:-1] & defined[1:])
        inside = cells[self.inside[cells] & self.inside[cells + 1]]
        before = self.grid[cells] < self.first
        return inside if len(inside) else np.append(cells[before][-1:], cells[~before][:1])

    def _end(self, y: Floats, x: Floats, cells: Ints, side: int) -> Floats:
        """Where, going this way from `x`, the band first leaves the reading. Else NaN."""
        near, far = x.copy(), np.full(len(x), np.nan)
        for at, cell in enumerate(cells):
            way = np.arange(cell, -1, -1) if side < 0 else np.arange(cell + 1, len(self.grid))
            left = ~((self.lines[1, way] <= y[at]) & (y[at] <= self.lines[2, way]))
            if left.any():
                step = int(left.argmax())
                near[at], far[at] = (
                    self.grid[way[step - 1]] if step else x[at],
                    self.grid[way[step]],
                )

        def holds(x: Floats) -> Any:
            _, lower, upper = self.at(x)
            return (lower <= y) & (y <= upper)

        known = np.isfinite(far) & np.isfinite(self.at(x)[1])
        return np.where(known, _halved(near, np.where(known, far, near), holds), np.nan)

    def about_unsolved(self, rows: pd.DataFrame) -> Iterator[str]:
        if len(none := rows["y"][rows["x"].isna()].dropna()):
            low, high = (f(self.lines[0, self.inside]) for f in (np.nanmin, np.nanmax))
            yield (
                f"No x gives {_named(none)}: it is outside the curve's range, which over the "
                f"data is {low:.4g} to {high:.4g}."
            )

    def about_solved(self, rows: pd.DataFrame) -> Iterator[str]:
        rows = rows[rows["x"].notna()]
        if len(twice := rows["y"][rows.index.duplicated()]):
            most = rows.index.value_counts().max()
            count = "two" if most == 2 else "several"
            yield f"The curve has {count} solutions for {_named(twice)}. Each has a row."
        if len(beyond := rows["y"][(rows["x"] < self.first) | (rows["x"] > self.last)]):
            yield f"{_named(beyond)}: outside the range of the fitted data, so x is extrapolated."
        if len(endless := rows["y"][rows[["lower", "upper"]].isna().any(axis=1)]):
            yield f"{_named(endless)}: the curve is too flat there to limit x, so an end is empty."


def _grid(x: Floats) -> Floats:
    """Evenly in x and in rows, ever wider outside, and by ratios down to zero for doses."""
    span, share = np.ptp(x) or abs(x[0]) or 1.0, np.linspace(0, 1, PLACES // 2)
    inside = [x[0] + share[:-1] * np.ptp(x), np.interp(share * (len(x) - 1), range(len(x)), x)]
    away = span * np.geomspace(1e-4, OUTSIDE, PLACES // 3)
    grid = [*inside, x[0] - away, x[-1] + away]
    if x[0] >= 0 and x[-1] > 0:
        grid += [x[x > 0][0] * np.geomspace(1e-9, 1, PLACES // 3), np.zeros(1)]
    return np.unique(np.concatenate(grid))


def _halved(one: Floats, other: Floats, test: Callable[[Floats], Any]) -> Floats:
    """Between each pair, the place where `test` changes."""
    at_one = test(one)
    for _ in range(HALVINGS):
        middle = (one + other) / 2
        same = test(middle) == at_one
        one, other = np.where(same, middle, one), np.where(same, other, middle)
    return one


def _named(readings: pd.Series) -> str:
    texts = [f"{value:g}" for value in readings.unique()]
    return f"y = {some(texts, MOST_NAMED)}"


def _by_curve(
    stored: StoredFit, readings: Any, flags: Mapping[str, Any], monitor: Monitor
) -> Iterator[tuple[str, Readings]]:
    is_table = hasattr(readings, "columns") or isinstance(readings, Mapping)
    given = [readings] if is_table else np.ravel(np.array(readings, dtype=object)).tolist()
    try:
        y = np.array([float(part) for one in given for part in str(one).split(",")])
    except ValueError:
        if len(given) > 1:
            raise ConfigError(
                f"--inverse takes numbers or one file of them, not {listed([*map(str, given)])}."
            ) from None
        table = table_for(stored, given[0], flags)
        ids = id_columns(stored, table, flags)
        further = {found: n for n in further_predictors(stored) if (found := table.find(n))}
        name = _reading_column(stored, table, flags, [*ids, *further])
        others = (one for one in table.names if one not in (name, *ids, *further, "id", *ANSWER))
        columns = {one: table.text(one).to_numpy() for one in others}
        columns |= {new: table.numbers(old) for old, new in (further | {name: "y"}).items()}
        for note in table.notes:
            monitor.note(note)
        for key, rows in rows_by_curve(stored, table, ids):
            yield key, {one: column[rows] for one, column in columns.items()}
        return
    if not len(y) or np.isinf(y).any() or np.isnan(y).all():
        raise ConfigError("--inverse needs at least one reading, and each must be finite.")
    yield from ((key, {"y": y}) for key in stored.curves)


def _reading_column(
    stored: StoredFit, table: Table, flags: Mapping[str, Any], taken: list[str]
) -> str:
    if given := np.ravel(flags.get("y", ())).tolist():
        return table.column(given[-1], "--y")
    labels = stored.record.labels
    numbers = [n for n in table.names if n not in (*taken, labels.x) and table.kind(n) == "number"]
    if name := table.find(labels.y) or table.find("y") or (len(numbers) == 1 and numbers[0]):
        return name
    raise DataError(
        f"{table.name} has no column '{labels.y}'. Name the readings with --y: {table.listing()}."
    )
