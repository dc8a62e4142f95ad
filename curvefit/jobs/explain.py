"""Say why a forecast is what it is."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from curvefit.display import python_monitor
from curvefit.errors import ConfigError
from curvefit.forecasting.explanation.results import Explanation, explanation_of
from curvefit.forecasting.explanation.source import open_source
from curvefit.progress import Monitor
from curvefit.report.lookup import document_of
from curvefit.runs.catalogue import RunLike, open_run
from curvefit.runs.files import is_figure
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable
from curvefit.runs.outputs import require_table_suffix, write_table

LEVEL = 90.0


def explain(
    run: RunLike | None = None,
    *,
    output: str | PathLike[str] | None = None,
    ids: str | Sequence[str] = (),
    level: float = LEVEL,
) -> Explanation:
    """The `effects`, `anomalies` and `shifts` of a forecast or a training, and its `parts`.

    `output` names a table of the parts, or their figure. `ids` keeps to some of many series, and
    `level` is that of the effects' intervals, in percent.
    """
    chosen = [ids] if isinstance(ids, str | int) else ids
    return explain_run(open_run(run), output, tuple(map(str, chosen)), level, python_monitor())


def explain_run(
    run: Run,
    output: str | PathLike[str] | None,
    ids: tuple[str, ...],
    level: float,
    monitor: Monitor,
) -> Explanation:
    if not 1 < level < 100:
        raise ConfigError(f"--level is a percentage between 1 and 100, such as 90, not {level:g}.")
    require_table_suffix(None if is_figure(output) else output)
    require_writable(output, run)

    source = open_source(run, monitor).only(ids)
    explanation = explanation_of(source, level, run.path, ids, monitor)
    if output is not None and is_figure(output):
        from curvefit.report.figures.style import save_figure

        draw = document_of(explanation).figure
        assert draw is not None
        save_figure(draw(()), Path(output))
    elif output is not None:
        write_table(source.frame(monitor), output)
    return explanation
