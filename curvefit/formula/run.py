"""Fit each curve, and keep the outcome as a run."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from curvefit.errors import ConfigError, DataError, FormulaError
from curvefit.formula.fitting import Fitted, fit_formula
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.parser import parse
from curvefit.formula.language.recognition import is_spline
from curvefit.formula.options import Options
from curvefit.formula.points import Curves
from curvefit.formula.results import FitRecord, Points, StoredFit, write_fit
from curvefit.parallel import TaskFailure, open_executor
from curvefit.progress import Monitor
from curvefit.runs.catalogue import new_run
from curvefit.text import counted, fixed


@dataclass(frozen=True)
class Plan:
    """`formula` has its families written out. None asks for the best family."""

    formula: Formula | None
    options: Options
    jobs: int
    scheduler: str | None


def planned(
    formula: str | None,
    curves: Curves,
    options: Options,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Plan:
    """Raise now for any mistake that does not take a fit to find."""
    groups = list(curves.points.values())
    typed = None if formula is None else parse(formula)
    if typed is None or is_spline(typed):
        if formula and options.robust:
            raise ConfigError("A spline has no robust form. Leave out --robust, or give a formula.")
        options.check(None, ())
        return Plan(typed, options, jobs, scheduler)
    columns = {n: np.concatenate([one.columns[n] for one in groups]) for n in groups[0].columns}
    parsed = expand(typed, columns, np.concatenate([one.y for one in groups]))
    options.check(parsed, groups[0].columns)
    return Plan(parsed, options, jobs, scheduler)


def fit_curve(plan: Plan, points: Points) -> Fitted:
    if not len(points.y):
        raise DataError("No row has every value that the fit needs.")
    if plan.formula and not is_spline(plan.formula):
        return fit_formula(plan.formula, points, plan.options)
    # scipy's splines are slow to import.
    from curvefit.formula.ranking import fit_best_family
    from curvefit.formula.spline import fit_spline

    return fit_spline(points) if plan.formula else fit_best_family(points, plan.options)


def fit_curves(plan: Plan, curves: Curves, monitor: Monitor) -> StoredFit:
    """A lone curve's failure is raised. One of many is recorded, and the others are kept."""
    groups = list(curves.points.values())
    outcomes: dict[int, Fitted | TaskFailure] = {}
    if curves.labels.id is None:
        outcomes[0] = fit_curve(plan, groups[0])
    else:
        with open_executor(plan.jobs, plan.scheduler) as executor:
            for index, outcome in executor.map(fit_curve, plan, groups):
                outcomes[index] = outcome
                monitor.advance("fitting", len(outcomes), len(groups))
    by_id = {key: outcomes[index] for index, key in enumerate(curves.points)}
    fitted = {key: one for key, one in by_id.items() if isinstance(one, Fitted)}
    failures = {key: one.error for key, one in by_id.items() if isinstance(one, TaskFailure)}
    if not fitted:
        key, error = next(iter(failures.items()))
        raise FormulaError(f"Every fit failed. For {key}: {error}")
    fits = {key: one.fit for key, one in fitted.items()}
    record = FitRecord(curves.labels, plan.options.level, fits, failures)
    return StoredFit(record, {key: one.curve for key, one in fitted.items()}, curves.points)


def run_fit(
    plan: Plan,
    curves: Curves,
    monitor: Monitor,
    out: Path | None = None,
    force: bool = False,
    source: Mapping[str, Any] | None = None,
) -> tuple[Path, StoredFit]:
    """Fit into a run folder. `source` says how the data was read, for `config.yaml`."""
    # A fit that writes no folder needs neither pandas nor matplotlib.
    from curvefit.data.output import csv_text
    from curvefit.formula.drawing import draw_fit
    from curvefit.formula.stored import fitted_rows
    from curvefit.report.figures.style import save_figure

    settings = {
        "data": dict(source or {}),
        "fit": {"formula": plan.formula and plan.formula.text, **asdict(plan.options)},
    }
    title = Path(curves.labels.dataset).stem
    with new_run("fit", title, out, force, _fingerprint(curves)) as run:
        run.write_text("config.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
        stored = fit_curves(plan, curves, monitor)
        write_fit(run, stored)
        run.write_text("predictions.csv", csv_text(fitted_rows(stored)))
        save_figure(draw_fit(stored), run.path / "plot.png")
        run.finish(stored.record, _headline(stored.record))
    return run.path, stored


def summary(run: Path, record: FitRecord) -> dict[str, Any]:
    """What `--json` prints. For many curves, `rss` and `dof` are totals."""
    fits = list(record.fits.values())
    if record.labels.id is None:
        return {"run": run, **vars(fits[0]), "level": record.level, "time": record.labels.clock}
    return {
        "run": run,
        "formula": None if fits[0].ranking else fits[0].formula,
        "converged": record.converged,
        "parameters": {},
        "rss": sum(fit.rss for fit in fits),
        "dof": sum(fit.dof for fit in fits),
        "level": record.level,
        "time": record.labels.clock,
        "fits": [{"id": key, **vars(fit)} for key, fit in record.fits.items()],
        "failures": [{"id": key, "error": error} for key, error in record.failures.items()],
    }


def _fingerprint(curves: Curves) -> str:
    digest = hashlib.sha256()
    for points in curves.points.values():
        digest.update(np.array([*points.columns.values(), points.y]).data)
    return digest.hexdigest()


def _headline(record: FitRecord) -> str:
    if record.labels.id is not None:
        good = sum(fit.converged for fit in record.fits.values())
        return f"{good:,} of {counted(len(record.fits) + len(record.failures), 'fit')} converged"
    (fit,) = record.fits.values()
    return f"{fit.formula}, {f'R² {fixed(fit.r2, 4)}' if fit.converged else 'not converged'}"
