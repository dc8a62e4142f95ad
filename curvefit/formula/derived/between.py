"""Values between fitted curves: one for the whole fit, or one for each curve against a control."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from curvefit.errors import ConfigError
from curvefit.formula.derived.definitions import curves_named, for_curve, is_relative, quantity
from curvefit.formula.derived.intervals import Intervals
from curvefit.formula.fitting.single import FittedCurve
from curvefit.formula.language.expression import Node
from curvefit.formula.options import Options
from curvefit.formula.plan import FitPlan
from curvefit.formula.results import FitRecord, Parameter
from curvefit.formula.solve.intervals import Estimate, independent

# Checking a symmetric interval solves the curves again, so it is done for only so many.
CHECKED_CURVES = 8


def compared(
    plan: FitPlan,
    fitted: Mapping[str, FittedCurve],
    record: FitRecord,
    shared: Estimate | None = None,
) -> tuple[dict[str, FittedCurve], FitRecord]:
    """Both with their values between curves. `shared` is of all `fitted`, if they are one fit."""
    done = dict(fitted)
    for name, tree in plan.derived.between.items() if plan.derived else ():
        for key in (key for key in curves_named(tree) if key in record.failures):
            raise ConfigError(
                f"--derive {name} needs '{key}', whose fit failed. {record.failures[key]}"
            )
        if is_relative(tree, plan.options):
            check = len(fitted) <= CHECKED_CURVES
            for key, one in done.items():
                own = for_curve(tree, key)
                value, warnings = _value(name, own, fitted, shared, plan.options, check)
                fit = replace(one.fit, derived=one.fit.derived | value)
                done[key] = replace(one, fit=fit).warned(warnings)
        else:
            value, warnings = _value(name, tree, fitted, shared, plan.options, check=True)
            derived = record.derived | value
            record = replace(record, derived=derived, warnings=(*record.warnings, *warnings))
    return done, record


def _value(
    name: str,
    tree: Node,
    fitted: Mapping[str, FittedCurve],
    shared: Estimate | None,
    options: Options,
    check: bool,
) -> tuple[dict[str, Parameter], list[str]]:
    """By its name, unless it cannot be computed, and its warnings."""
    ids = list(fitted) if shared else curves_named(tree)
    estimates = [one for key in ids if (one := fitted[key].estimate)]
    wanted = quantity(name, tree, (shared or independent(estimates)).joint, ids)
    converged = all(fitted[key].fit.converged for key in ids)
    intervals = Intervals(shared or independent(estimates, wanted), options, converged)
    value = intervals.of(wanted)
    found = {name: value} if np.isfinite(value.value) else {}
    return found, list(intervals.warnings({name: wanted}, check))
