"""Work out what a fit's figure shows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from curvefit.errors import DataError
from curvefit.formula.fitting import left_side
from curvefit.formula.language.parser import parse
from curvefit.formula.prediction import bands, predictors
from curvefit.formula.results import StoredFit
from curvefit.report.fit.figure import MOST_CURVES, Drawn, fits_figure
from curvefit.text import listed

# The curve is drawn through this many places, at least, and at most so many for each row.
SMOOTH, PER_ROW, MOST = 800, 8, 50_000


def draw_fit(stored: StoredFit, ids: Sequence[str] = ()) -> Figure:
    """The curves in `ids` or else the first few, those with a warning before the others."""
    fits = stored.record.fits
    for key in ids:
        if key in stored.record.failures:
            raise DataError(f"The fit of '{key}' failed. {stored.record.failures[key]}")
        if key not in fits:
            raise DataError(f"This run has no fit '{key}'. It has {listed(list(fits)[:10])}.")
    if len(set(ids)) > 2 * MOST_CURVES:
        raise DataError(f"A figure holds at most {2 * MOST_CURVES} fits. Give fewer ids.")
    worst_first = sorted(fits, key=lambda key: (fits[key].converged, not fits[key].warnings))
    shown = dict.fromkeys(ids or worst_first[:MOST_CURVES])
    return fits_figure(stored.record, [_drawn(stored, key) for key in shown])


@np.errstate(all="ignore")
def _drawn(stored: StoredFit, key: str) -> Drawn:
    curve, points, level = stored.curves[key], stored.points[key], stored.record.level
    points = points.rows(np.argsort(points.columns["x"], kind="stable"))
    x, fitted = points.columns["x"], bands(curve, points.columns, level).centre
    transform = parse(curve.formula).transform
    y, sigma = left_side(transform, points.y, points.sigma)
    residuals = (y - left_side(transform, fitted, None)[0]) / sigma
    if not set(predictors(curve)) <= {"x", stored.record.labels.x}:
        return Drawn(key, points, fitted, residuals, transform)
    # Evenly in x and evenly in rows, which also suits x that is spaced by ratios.
    share = np.linspace(0, 1, np.clip(PER_ROW * len(x), SMOOTH, MOST) // 2)
    grid = np.union1d(x[0] + share * np.ptp(x), np.interp(share * (len(x) - 1), range(len(x)), x))
    smooth = bands(curve, dict.fromkeys(points.columns, grid), level)
    return Drawn(key, points, fitted, residuals, transform, grid, smooth)
