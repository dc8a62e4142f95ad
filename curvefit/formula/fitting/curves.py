"""Fit every curve of a data set, separately or together, and gather the outcome."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from curvefit.errors import DataError, FormulaError
from curvefit.formula.derived.between import CHECKED_CURVES, compared
from curvefit.formula.derived.definitions import derivations
from curvefit.formula.derived.intervals import Intervals, completed
from curvefit.formula.fitting.posing import require_enough
from curvefit.formula.fitting.single import FittedCurve, fit_formula
from curvefit.formula.language.formula import OBSERVED, Formula
from curvefit.formula.language.recognition import is_spline
from curvefit.formula.plan import FitPlan
from curvefit.formula.reading.points import Curves
from curvefit.formula.results import Curve, FitRecord, Points, StoredFit
from curvefit.parallel import TaskFailure, open_executor
from curvefit.progress import Monitor


def fit_curves(
    plan: FitPlan, curves: Curves, monitor: Monitor, jobs: int = 1, scheduler: str | None = None
) -> StoredFit:
    """A lone curve's failure is raised. One of many is recorded, and the others are kept."""
    options = plan.options
    record = FitRecord(curves.labels, options.level, {}, notes=(*curves.notes, *plan.notes))
    record = replace(record, noise=options.noise, robust=options.robust)
    if curves.labels.id is None:
        fitted = {key: fit_curve(plan, points, monitor) for key, points in curves.points.items()}
    elif options.share and plan.formula:
        fitted, record = _together(plan, plan.formula, curves, record, monitor)
    else:
        with open_executor(jobs, scheduler, monitor) as executor:
            outcomes = {}
            for index, outcome in executor.map(fit_curve, plan, list(curves.points.values())):
                outcomes[index] = outcome
                monitor.advance("fitting", len(outcomes), len(curves.points))
        by_id = {key: outcomes[index] for index, key in enumerate(curves.points)}
        fitted = {key: one for key, one in by_id.items() if isinstance(one, FittedCurve)}
        failures = {key: one.error for key, one in by_id.items() if isinstance(one, TaskFailure)}
        _require_some(fitted, failures)
        fitted, record = compared(plan, fitted, replace(record, failures=failures))
    if curves.labels.id is None:
        fitted = {key: one.warned(curves.warnings) for key, one in fitted.items()}
    else:
        record = replace(record, warnings=(*record.warnings, *curves.warnings))
    fits = {key: one.fit for key, one in fitted.items()}
    profile = options.profile and any(fit.converged and fit.parameters for fit in fits.values())
    record = replace(record, fits=fits, profile=profile)
    drawn = [one for key in fitted for one in _curves(key, fitted[key], curves)]
    return StoredFit(record, {key: c for key, c, _ in drawn}, {key: p for key, _, p in drawn})


def fit_curve(plan: FitPlan, points: Points, monitor: Monitor | None = None) -> FittedCurve:
    require_enough(len(points.y), 0)
    monitor = monitor or Monitor()
    fitted = _fitted(plan, points, monitor)
    if fitted.formula is None or fitted.estimate is None:
        return fitted
    trees = plan.derived or derivations(fitted.formula, plan.options.derive, points.columns, ())
    intervals = Intervals(fitted.estimate, plan.options, fitted.fit.converged, monitor)
    return completed(fitted, trees.each, intervals).warned(fitted.formula.notes)


def _fitted(plan: FitPlan, points: Points, monitor: Monitor) -> FittedCurve:
    # Each of these imports a part of scipy that takes longer to load than most fits take.
    if plan.formula is None:
        from curvefit.formula.fitting.ranking import fit_best_family

        return fit_best_family(points, plan.options, monitor)
    if is_spline(plan.formula):
        from curvefit.formula.fitting.spline import fit_spline

        return fit_spline(points)
    if plan.formula.has_peaks:
        from curvefit.formula.peaks import fit_peaks

        return fit_peaks(plan.formula, points, plan.options)
    return fit_formula(plan.formula, points, plan.options, guess=plan.guess)


def _require_some(fitted: Mapping[str, object], failures: Mapping[str, str]) -> None:
    if not fitted:
        key, error = next(iter(failures.items()))
        raise FormulaError(f"Every fit failed. For {key}: {error}")


def _together(
    plan: FitPlan, formula: Formula, curves: Curves, record: FitRecord, monitor: Monitor
) -> tuple[dict[str, FittedCurve], FitRecord]:
    from curvefit.formula.sharing.together import fit_shared

    options, failures = plan.options, {}
    held = (*next(iter(curves.points.values())).columns, *options.fix, *options.share)
    for key, points in curves.points.items():
        try:
            require_enough(len(points.y), sum(name not in held for name in formula.tree.names))
        except DataError as error:
            failures[key] = str(error)
    groups = {key: points for key, points in curves.points.items() if key not in failures}
    _require_some(groups, failures)
    shared, ids = fit_shared(formula, list(groups.values()), options, monitor), list(groups)
    joint, fitted = shared.estimate.joint, {}
    intervals = Intervals(shared.estimate, options, shared.curves[0].fit.converged)
    assert plan.derived is not None
    for at, (key, one) in enumerate(zip(ids, shared.curves, strict=True)):
        fitted[key] = completed(one, plan.derived.each, intervals, at, len(ids) <= CHECKED_CURVES)
        if options.profile:
            monitor.advance("profiling", at + 1, len(ids))
    first = fitted[ids[0]].fit
    record = replace(
        record,
        failures=failures,
        sharing=replace(shared.sharing, parameters={n: first.parameters[n] for n in joint.shared}),
        derived={
            name: value
            for name, value in first.derived.items()
            if {*plan.derived.each[name].names} <= {*joint.shared, *options.fix}
        },
        warnings=(*shared.warnings, *formula.notes),
    )
    return compared(plan, fitted, record, shared.estimate)


def _curves(key: str, fitted: FittedCurve, curves: Curves) -> Iterator[tuple[str, Curve, Points]]:
    """A fit's curve with its points or, for equations, one for each observed column."""
    points = curves.points[key]
    if not fitted.by_column or fitted.formula is None:
        yield key, fitted.curve, points
        return
    for index, column in enumerate(fitted.formula.observed):
        if column in fitted.by_column:
            own = points.rows(points.columns[OBSERVED] == index)
            own = replace(own, columns={n: one for n, one in own.columns.items() if n != OBSERVED})
            name = column if curves.labels.id is None else f"{key}/{column}"
            yield name, replace(fitted.by_column[column], of_fit=key), own
