"""Fit a formula to one curve or many."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from curvefit.display import python_monitor
from curvefit.formula.fitting.curves import fit_curves
from curvefit.formula.language.parser import parse
from curvefit.formula.outcome import FitResult, result_of
from curvefit.formula.plan import planned
from curvefit.formula.reading.points import curves_of
from curvefit.formula.reading.rows import read_rows
from curvefit.formula.reading.source import Settings, settings_from
from curvefit.formula.results import Noise, StoredFit
from curvefit.formula.storage import fingerprint, headline, write_fit
from curvefit.parallel import require_jobs
from curvefit.progress import Monitor
from curvefit.report.fit.paper import paper_outputs
from curvefit.report.saving import sparing_the_run
from curvefit.runs.catalogue import new_run
from curvefit.runs.folder import CONFIG, Run
from curvefit.runs.ownership import PLOT

File = str | PathLike[str]


def _or_data_first(job: Callable[..., FitResult]) -> Callable[..., FitResult]:
    """Let `fit(data, formula, x=..., y=...)` be written as well as `fit(x, y, formula)`."""

    @wraps(job)
    def call(*args: Any, **keywords: Any) -> FitResult:
        if _is_data_first(args, keywords.get("y")):
            return job(**dict(zip(("data", "formula"), args, strict=False)), **keywords)
        return job(*args, **keywords)

    return call


def _is_data_first(args: Sequence[Any], y: Any) -> bool:
    if len(args) not in (1, 2):
        return False
    if isinstance(args[0], str | PathLike):
        return True
    if len(args) == 2:
        return isinstance(args[1], str | None)
    names = y if isinstance(y, list | tuple) else [y]
    return isinstance(y, int | None) or all(isinstance(one, str) for one in names)


@_or_data_first
def fit(
    x: Any = None,
    y: Any = None,
    formula: str | None = None,
    *,
    data: object | None = None,
    id: Any = None,
    replicates: int | None = None,
    start: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    fix: Mapping[str, float] | None = None,
    share: str | Sequence[str] | None = None,
    derive: str | Sequence[str] | Mapping[str, str] | None = None,
    profile: bool | None = None,
    noise: Noise | None = None,
    sigma: Any = None,
    x_sigma: Any = None,
    trials: Any = None,
    robust: bool | None = None,
    range: str | tuple[Any, Any] | None = None,
    level: float | None = None,
    config: File | None = None,
    output: File | Sequence[File] = (),
    width: str | float | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    out: File | None = None,
    force: bool = False,
    **reading: Any,
) -> FitResult:
    """Fit `formula`, such as `"a*exp(-x/tau) + c"`, or with none the best of the named families.

    Call it as `fit(x, y, formula)` with arrays, where `x` may be a dict or a DataFrame of
    predictors. Or as `fit(data, formula)` with a DataFrame, a file or a list of files, whose
    columns `x`, `y` and `id` then name. The other settings are the flags of `curvefit fit`.

    No `start` values are needed. A run folder is written only where `out` names one. Look at
    `converged` and `warnings` before trusting the result.
    """
    files = isinstance(data, list | tuple) and all(isinstance(one, str | PathLike) for one in data)
    source = data if files or data is None else [data]
    given = {"source": source, "x": x, "y": y, "id": id, "range": range, "formula": formula}
    given |= {"start": start, "bounds": bounds, "fix": fix, "share": share, "derive": derive}
    given |= {"noise": noise, "sigma": sigma, "x_sigma": x_sigma, "trials": trials}
    given |= {"robust": robust, "level": level, "profile": profile, "replicates": replicates}
    given |= reading
    folder: Path | Literal[False] = Path(out) if out else False
    settings = settings_from(config, given)
    return run_fit(settings, python_monitor(), folder, force, output, width, jobs, scheduler)


def run_fit(
    settings: Settings,
    monitor: Monitor,
    out: Path | Literal[False] | None,
    force: bool = False,
    outputs: File | Sequence[File] = (),
    width: str | float | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> FitResult:
    """`out` is the run's folder: None for a new one under `runs/`, and False for none at all."""
    require_jobs(jobs)
    reads = [settings.config, *settings.source.tables]
    papers = paper_outputs(outputs, width, reads, out or None, monitor)
    typed = None if settings.formula is None else parse(settings.formula)
    rows, formula = read_rows(settings.source, typed, settings.options.noise)
    curves = curves_of(rows, settings.options.noise, settings.source.range)
    plan = planned(formula, curves, settings.options, parallel=jobs > 1 or scheduler is not None)
    for note in (*curves.notes, *plan.notes):
        monitor.note(note)

    if out is False:
        stored, folder = fit_curves(plan, curves, monitor, jobs, scheduler), None
    else:
        title, digest = Path(curves.labels.dataset).stem, fingerprint(curves.points.values())
        with new_run("fit", title, out, force, digest, reads=reads, monitor=monitor) as run:
            run.write_text(CONFIG, settings.as_yaml(curves.labels))
            stored = fit_curves(plan, curves, monitor, jobs, scheduler)
            store_fit(run, stored, monitor)
        folder = run.path
    papers.write(stored)
    return result_of(stored, folder)


def store_fit(run: Run, stored: StoredFit, monitor: Monitor) -> None:
    # A fit that writes no folder needs neither pandas nor matplotlib.
    from curvefit.data.output import csv_text
    from curvefit.formula.prediction.forward import fitted_rows
    from curvefit.report.figures.style import save_figure
    from curvefit.report.fit.figure import fit_figure

    write_fit(run, stored)
    run.write_text("predictions.csv", csv_text(fitted_rows(stored)))
    run.finish(stored.record, headline(stored.record))
    with sparing_the_run(monitor):
        save_figure(fit_figure(stored), run.path / PLOT)
