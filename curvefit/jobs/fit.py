"""Fit a formula to arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from curvefit.data.arrays import Axis, Floats
from curvefit.errors import ConfigError, DataError
from curvefit.formula.language.parser import parse
from curvefit.formula.language.recognition import written_names
from curvefit.formula.options import Options, require_level
from curvefit.formula.points import Rows, as_numbers, curves_of
from curvefit.formula.prediction import bands, predictors
from curvefit.formula.results import Clock, Curve, Fit, Labels
from curvefit.formula.run import fit_curves, planned, run_fit
from curvefit.progress import Monitor

Predictors = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True, kw_only=True)
class FitResult(Fit):
    """A fit's figures, as `curvefit fit --json` names them, and its curve."""

    run: Path | None
    _curve: Curve = field(repr=False)
    _clock: Clock | None = field(repr=False)

    def predict(self, x: Predictors) -> Floats:
        """The curve at `x`."""
        return self._lines(x, 95)[0]

    def interval(
        self, x: Predictors, level: float = 95, of: Literal["point", "curve"] = "point"
    ) -> tuple[Floats, Floats]:
        """The lower and upper limits at `x` for a new point, or for the true curve."""
        require_level(level)
        if of not in ("point", "curve"):
            raise ConfigError(f"of must be 'point' or 'curve', but it is {of!r}.")
        _, confidence, prediction = self._lines(x, level)
        lower, upper = confidence if of == "curve" else prediction
        return lower, upper

    def _lines(self, x: Predictors, level: float) -> tuple[Floats, Floats, Floats]:
        needed = predictors(self._curve)
        given = _columns(x, needed) if hasattr(x, "columns") or isinstance(x, Mapping) else None
        given = given or {"x": _array(x, "x")}
        if len(needed) == 1:
            given.setdefault(needed[0], given["x"])
        if missing := [name for name in needed if name not in given]:
            raise DataError(f"The formula needs {missing[0]}. Give x as a dict of arrays by name.")
        shape = _common_shape(given)
        columns = {name: as_numbers(one.ravel(), self._clock) for name, one in given.items()}
        found = bands(self._curve, columns, level)
        return (
            found.centre.reshape(shape)[()],
            found.confidence.reshape(2, *shape),
            found.prediction.reshape(2, *shape),
        )


def fit(
    x: Predictors,
    y: ArrayLike,
    formula: str | None = None,
    *,
    start: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    fix: Mapping[str, float] | None = None,
    sigma: ArrayLike | None = None,
    robust: bool = False,
    level: float = 95,
    out: str | PathLike[str] | None = None,
) -> FitResult:
    """Fit `formula`, such as `"a*exp(-x/tau) + c"`, or with none the best of the named families.

    No `start` values are needed. For several predictors, `x` is a dict or a DataFrame of them.
    `sigma` is y's standard deviation. A run folder is written only where `out` names one.
    Look at `converged` and `warnings` before trusting the result.
    """
    if not isinstance(formula, str | None):
        raise ConfigError(f"The formula must be text, such as 'a*x + b', but it is {formula!r}.")
    options = _options(start or {}, bounds or {}, fix or {}, robust, level)
    named = hasattr(x, "columns") or isinstance(x, Mapping)
    typed = None if formula is None else parse(formula)
    columns = _columns(x, written_names(typed) if typed else []) if named else {"x": _array(x, "x")}
    measured = {"y": _array(y, "y")}
    if sigma is not None:
        spread = _array(sigma, "sigma")
        measured["sigma"] = spread if spread.ndim else np.full(measured["y"].shape, spread)
    if len(shape := _common_shape(columns, measured)) != 1:
        raise DataError(f"x and y must be flat lists of numbers, but their shape is {shape}.")

    rows = Rows(Labels("data", "x", "y"), columns, measured["y"], measured.get("sigma"))
    curves = curves_of(rows)
    plan = planned(formula, curves, options)
    if out is None:
        run, stored = None, fit_curves(plan, curves, Monitor())
    else:
        run, stored = run_fit(plan, curves, Monitor(), Path(out))
    found = stored.record.fits["y"]
    found = replace(found, warnings=(*found.warnings, *curves.left_out))
    return FitResult(**vars(found), run=run, _curve=stored.curves["y"], _clock=curves.labels.clock)


def _options(start: Any, bounds: Any, fix: Any, robust: bool, level: float) -> Options:
    try:
        limits = {
            name: (float(-np.inf if low is None else low), float(np.inf if high is None else high))
            for name, (low, high) in bounds.items()
        }
        starts, fixed = ({name: float(v) for name, v in one.items()} for one in (start, fix))
    except (AttributeError, TypeError, ValueError):
        raise ConfigError(
            "start and fix take numbers by name, as in {'a': 1}, and bounds takes pairs, as in "
            "{'a': (0, None)}."
        ) from None
    return Options(starts, limits, fixed, robust, level)


def _columns(table: Any, wanted: list[str]) -> dict[str, Axis]:
    """The `wanted` columns that `table` has, after "x": its own, or else the first of them."""
    names = [name for name in wanted if name in table]
    first = "x" if "x" in table else next(iter([*names, *table]), None)
    if first is None:
        raise DataError("x has no columns. Give it at least one.")
    return {"x": _array(table[first], "x")} | {name: _array(table[name], name) for name in names}


def _array(values: Any, name: str) -> Axis:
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


def _common_shape(*groups: Mapping[str, Axis]) -> tuple[int, ...]:
    shapes = [(name, array.shape) for group in groups for name, array in group.items()]
    if len({shape for _, shape in shapes}) > 1:
        found = ", ".join(f"{name} has {shape}" for name, shape in shapes)
        raise DataError(f"The arrays must have one shape, but {found}.")
    return shapes[0][1]
