"""Find a formula for points, then fit it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from curvefit.display import python_monitor
from curvefit.formula.discovery.finding import Finding, find
from curvefit.formula.discovery.request import (
    Limits,
    chosen_columns,
    limits_from,
    read_curve,
    sample_of,
)
from curvefit.formula.fitting.curves import fit_curves
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written
from curvefit.formula.options import Options
from curvefit.formula.outcome import FitResult, result_of
from curvefit.formula.plan import planned
from curvefit.formula.reading.points import Curves
from curvefit.formula.reading.source import Settings, settings_from
from curvefit.formula.reading.table import open_table
from curvefit.formula.results import Found, StoredFit
from curvefit.formula.storage import fingerprint
from curvefit.jobs.fit import File, store_fit
from curvefit.progress import Monitor
from curvefit.report.fit.paper import paper_outputs
from curvefit.runs.catalogue import new_run, require_place
from curvefit.runs.folder import CONFIG
from curvefit.settings.schema import Column

HELD = (
    "A closer fit of this formula has a pole inside the data's range, so its constants are held "
    "at the search's values. If the pole is real, give the formula to fit."
)


@dataclass(frozen=True, kw_only=True)
class DiscoverResult(FitResult):
    """The fit of the recommended formula, with the short list and the columns left out."""

    candidates: tuple[Found, ...]
    left_out: tuple[str, ...]


def discover(
    data: object,
    *,
    y: Column | None = None,
    x: Column | Sequence[Column] = (),
    sigma: Any = None,
    functions: str | Sequence[str] | None = None,
    max_size: int | None = None,
    time_budget: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    output: File | Sequence[File] = (),
    width: str | float | None = None,
    out: File | None = None,
    force: bool = False,
    **reading: Any,
) -> DiscoverResult:
    """Find a formula for the column `y` of a file or a DataFrame, in up to five columns `x`.

    The other settings are the flags of `curvefit discover`. A run folder is written only where
    `out` names one. Look at `warnings` before trusting the result.
    """
    settings = settings_from(None, {"source": [data], "y": y, "sigma": sigma, **reading})
    limits = limits_from(functions, max_size, time_budget, seed)
    columns = [x] if isinstance(x, Column) else x
    folder: Path | Literal[False] = Path(out) if out else False
    monitor = python_monitor()
    return run_discovery(settings, columns, limits, monitor, folder, force, jobs, output, width)


def run_discovery(
    settings: Settings,
    x: Sequence[Column],
    limits: Limits,
    monitor: Monitor,
    out: Path | Literal[False] | None,
    force: bool = False,
    jobs: int | None = None,
    outputs: File | Sequence[File] = (),
    width: str | float | None = None,
) -> DiscoverResult:
    """`out` is as in `run_fit`."""
    [data] = reads = settings.source.tables
    require_place("fit", out or None, force, reads)
    papers = paper_outputs(outputs, width, reads, out or None, monitor)
    table = open_table(data, settings.source.reading)
    source, names = chosen_columns(table, settings.source, x)
    curves = read_curve(table, source, names)
    for note in curves.notes:
        monitor.note(note)

    [points] = curves.points.values()
    sample, varying = sample_of(points, names, limits)
    finding = find(sample, varying, table.names, limits, monitor, jobs)

    curves = read_curve(table, source, finding.columns or names[:1])
    start = finding.formula.values
    options = replace(settings.options, start=start, noise=finding.noise, robust=finding.robust)
    stored = _with_finding(_fitted(finding, curves, options, monitor), finding, names)
    folder = None
    if out is not False:
        title, digest = Path(table.name).stem, fingerprint(curves.points.values())
        with new_run("fit", title, out, force, digest, reads=reads, monitor=monitor) as run:
            repeat = Settings(source, written(finding.formula.tree), options)
            run.write_text(CONFIG, repeat.as_yaml(curves.labels))
            store_fit(run, stored, monitor)
        folder = run.path
    papers.write(stored)
    found = stored.record.discovery or finding.discovery
    return DiscoverResult(
        **vars(result_of(stored, folder)), candidates=found.candidates, left_out=found.left_out
    )


def _fitted(finding: Finding, curves: Curves, options: Options, monitor: Monitor) -> StoredFit:
    """At the minimum nearest to the search's values, unless the way there leads to a pole."""
    formula, start = parse(written(finding.formula.tree)), finding.formula.values
    stored = fit_curves(replace(planned(formula, curves, options), guess=start), curves, monitor)
    [fit] = stored.record.fits.values()
    if not finding.has_pole_at({name: one.value for name, one in fit.parameters.items()}):
        return stored
    held = planned(formula, curves, replace(options, start={}, fix=start))
    return _warned(fit_curves(held, curves, monitor), [HELD])


def _warned(stored: StoredFit, warnings: Sequence[str]) -> StoredFit:
    [(key, fit)] = stored.record.fits.items()
    fits = {key: replace(fit, warnings=(*warnings, *fit.warnings))}
    return replace(stored, record=replace(stored.record, fits=fits))


def _with_finding(stored: StoredFit, finding: Finding, names: Sequence[str]) -> StoredFit:
    stored = _warned(stored, finding.warnings)
    left_out = tuple(name for name in names if name not in finding.columns)
    discovery = replace(finding.discovery, left_out=left_out)
    return replace(stored, record=replace(stored.record, discovery=discovery))
