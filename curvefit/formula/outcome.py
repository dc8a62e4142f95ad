"""A fit as its caller gets it: as JSON, as rows, or as a Python object that predicts."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from curvefit.data.arrays import Floats
from curvefit.display import Shown
from curvefit.errors import ConfigError, DataError
from curvefit.formula.options import require_level
from curvefit.formula.prediction.bands import bands, predictors
from curvefit.formula.reading.measures import as_array
from curvefit.formula.reading.points import LEFT_OUT, as_numbers
from curvefit.formula.reading.rows import common_shape, predictors_in
from curvefit.formula.results import Bands, Fit, FitRecord, FTest, Points, StoredFit
from curvefit.progress import Monitor
from curvefit.text import listed

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, kw_only=True)
class FitResult(Fit, Shown):
    """A fit's figures, as `curvefit fit --json` names them, and its curve.

    For many curves, `fits` has each one's result by its id. `parameters` are then those that they
    share, and `rss`, `dof` and `points` are totals.
    """

    run: Path | None
    fits: dict[str, "FitResult"] = field(default_factory=dict, repr=False)
    failures: dict[str, str] = field(default_factory=dict)
    sharing: FTest | None = None
    notes: tuple[str, ...] = ()
    _stored: StoredFit = field(repr=False, compare=False)
    _worded_by: ClassVar[str] = "curvefit.report.fit.document:result_document"

    def __str__(self) -> str:
        """What the command prints."""
        return resolve_name("curvefit.report.fit.document:result_text")(self)

    def predict(self, x: Any, *, column: str | None = None) -> Floats:
        """The curve at `x`. `column` chooses among those that equations observe."""
        return self._bands(x, 95, column, None).centre[()]

    def interval(
        self,
        x: Any,
        level: float = 95,
        of: Literal["point", "curve"] = "point",
        *,
        sigma: ArrayLike | None = None,
        column: str | None = None,
    ) -> tuple[Floats, Floats]:
        """The lower and upper limits at `x` for a new point, or for the true curve.

        `sigma` is the new points' own. Without it they scatter as the fitted points near them do.
        """
        require_level(level)
        if of not in ("point", "curve"):
            raise ConfigError(f"of must be 'point' or 'curve', but it is {of!r}.")
        found = self._bands(x, level, column, sigma)
        lower, upper = found.confidence if of == "curve" else found.prediction
        return lower, upper

    def inverse(self, y: ArrayLike, level: float | None = None) -> "DataFrame":
        """The x that gives each reading `y`, with its interval: a row for each solution."""
        from curvefit.formula.prediction.inverse import inverted

        require_level(level or self._stored.record.level)
        readings = {key: {"y": as_array(y, "y").ravel()} for key in self._stored.curves}
        return inverted(self._stored, readings, level, _Warner())

    def _bands(self, x: Any, level: float, column: str | None, sigma: ArrayLike | None) -> Bands:
        key = self._curve_id(column)
        curve, fitted = self._stored.curves[key], self._stored.points[key]
        needed, labels = predictors(curve), self._stored.record.labels
        given = predictors_in(x, [labels.x, *needed])
        shape = common_shape(given)
        columns = {name: as_numbers(one.ravel(), labels.clock) for name, one in given.items()}
        columns = (self._stored.along_x(key, columns["x"]) or {labels.x: columns["x"]}) | columns
        if missing := [name for name in needed if name not in columns]:
            raise DataError(f"The formula needs {missing[0]}. Give x as a dict of arrays by name.")
        own = fitted if np.array_equal(columns["x"], fitted.columns["x"]) else None
        if sigma is not None:
            own = Points(
                columns, columns["x"], np.broadcast_to(as_array(sigma, "sigma"), shape).ravel()
            )
        found = bands(curve, columns, level, own)
        lines = (found.confidence.reshape(2, *shape), found.prediction.reshape(2, *shape))
        return Bands(found.centre.reshape(shape), *lines)

    def _curve_id(self, column: str | None) -> str:
        keys = list(self._stored.curves)
        if len(self.fits) > 1:
            raise ConfigError(
                f"This is {len(self.fits)} fits. Choose one: .fits[{next(iter(self.fits))!r}]."
            )
        if len(found := [k for k in keys if column in (None, k, k.rpartition("/")[2])]) != 1:
            raise ConfigError(f"The fit has the curves {listed(keys)}. Choose one with column=.")
        return found[0]


class _Warner(Monitor):
    def note(self, text: str) -> None:
        warnings.warn(text, stacklevel=4)


def result_of(stored: StoredFit, run: Path | None) -> FitResult:
    record = stored.record
    whole = _whole(record)
    # Rows that were left out change the answer, and a Python caller sees no notes go by.
    left_out = (note for note in record.notes if note.startswith(LEFT_OUT))
    return FitResult(
        **vars(replace(whole, warnings=(*whole.warnings, *left_out))),
        run=run,
        fits={} if record.labels.id is None else {k: _part(stored, k, run) for k in record.fits},
        failures=record.failures,
        sharing=record.sharing.test if record.sharing else None,
        notes=record.notes,
        _stored=stored,
    )


def _part(stored: StoredFit, key: str, run: Path | None) -> FitResult:
    fit, keys = stored.record.fits[key], stored.curves_of(key)
    labels = replace(stored.record.labels, id=None)
    record = replace(stored.record, labels=labels, fits={key: fit}, failures={}, derived={})
    own = StoredFit(
        record, {k: stored.curves[k] for k in keys}, {k: stored.points[k] for k in keys}
    )
    return FitResult(**vars(fit), run=run, _stored=own)


def _whole(record: FitRecord) -> Fit:
    """A lone fit, or the totals of many."""
    fits = list(record.fits.values())
    if record.labels.id is None:
        return fits[0]
    rss, rows = sum(fit.rss for fit in fits), sum(fit.points for fit in fits)
    dof = record.sharing.dof if record.sharing else sum(fit.dof for fit in fits)
    each = (f"{key}: {text}" for key, fit in record.fits.items() for text in fit.warnings)
    return Fit(
        formula=record.formula or "",
        converged=record.converged,
        parameters=record.sharing.parameters if record.sharing else {},
        rss=rss,
        dof=dof,
        points=rows,
        r2=None,
        reduced_chi2=rss / dof if dof else None,
        aic=record.sharing.aic if record.sharing else sum(fit.aic for fit in fits),
        bic=record.sharing.bic if record.sharing else sum(fit.bic for fit in fits),
        warnings=(*record.warnings, *each),
        derived=record.derived,
        dispersion=record.sharing.dispersion if record.sharing else None,
    )


def summary(result: FitResult) -> dict[str, Any]:
    """What `--json` prints."""
    record = result._stored.record
    common = {"level": record.level, "time": record.labels.clock, "noise": record.noise}
    found = {"run": result.run, **vars(_whole(record)), **common, "notes": record.notes}
    if record.labels.id is None:
        return found | (vars(record.discovery) if record.discovery else {})
    return found | {
        "formula": record.formula,
        "sharing": result.sharing,
        "fits": [{"id": key, **vars(fit)} for key, fit in record.fits.items()],
        "failures": [{"id": key, "error": error} for key, error in record.failures.items()],
    }
