"""Continue a run's series, or new ones, past their end, or evaluate a fitted formula."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from curvefit.api import in_python
from curvefit.display import python_monitor
from curvefit.errors import ConfigError, RunError
from curvefit.progress import Monitor, NoteKeeper
from curvefit.runs.catalogue import RunLike, open_run
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable
from curvefit.runs.outputs import require_table_suffix, write_table
from curvefit.settings.merge import FILE_KEYS, resolve_config
from curvefit.text import listed


@dataclass(frozen=True)
class PredictRequest:
    """What to predict. `flags` say how to read `data` and `future`."""

    data: object | None = None
    steps: int | None = None
    level: float | None = None
    future: object | None = None
    at: Sequence[Any] = ()
    quantiles: str | Sequence[float] | None = None
    sum_by: str | None = None
    inverse: Any = None
    flags: Mapping[str, Any] = field(default_factory=dict)

    def given(self, *names: str) -> str:
        """Those of `names` that have a value, as flags."""
        values = vars(self) | {"at": self.at or None}
        return listed([f"--{name.replace('_', '-')}" for name in names if values[name] is not None])

    def percents(self) -> tuple[float, ...]:
        return resolve_config(flags={"quantiles": self.quantiles}).training.quantiles


def predict(
    run: RunLike | None = None,
    data: object | None = None,
    *,
    steps: int | None = None,
    level: float | None = None,
    future: object | None = None,
    at: Any = (),
    quantiles: str | Sequence[float] | None = None,
    sum_by: str | None = None,
    inverse: Any = None,
    output: str | PathLike[str] | None = None,
    horizon: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """The columns `x, prediction, lower, upper`, with `id` first where there are many series.

    `data` is continued in place of the run's own; for a formula, it holds the new x, as does `at`.
    `future` holds the inputs that are known ahead. `settings` say how to read both, such as
    `y="sales"`. `quantiles`, in percent, add columns such as `q10`. `sum_by` gives totals by
    "month", "quarter" or "year", or over "all" steps. `inverse` holds values of a formula's y,
    whose x are wanted: the columns are then `y, x, lower, upper`. What the command would note
    is in the frame's `attrs["notes"]`. `horizon` is another name for `steps`.
    """
    if steps is None:
        steps = horizon
    elif horizon not in (None, steps):
        raise ConfigError("horizon is another name for steps. Give one of them.")
    points = list(at) if np.ndim(at) else [at]
    period = None if sum_by is None else str(sum_by)
    request = PredictRequest(
        data, steps, level, future, points, quantiles, period, inverse, settings
    )
    monitor = NoteKeeper(python_monitor())
    frame = predict_run(open_run(run), request, output, monitor)
    if output is not None:
        write_table(frame, output)
    if monitor.notes:
        frame.attrs["notes"] = [*map(in_python, dict.fromkeys(monitor.notes))]
    return frame


def predict_run(
    run: Run, request: PredictRequest, output: str | PathLike[str] | None, monitor: Monitor
) -> pd.DataFrame:
    """`output` is only checked: the caller writes it."""
    require_table_suffix(output)
    require_writable(output, run, request.data, request.future, request.inverse)
    _check(request)
    kind = run.manifest.kind
    if kind == "fit":
        return _evaluate(run, request, monitor)
    if kind in ("train", "forecast"):
        return _continue(run, request, monitor)
    if kind == "compare":
        example = next(iter(sorted(run.path.glob("trainings/*"))), run.path / "trainings")
        raise RunError(f"{run.path} is a comparison. Name one of its trainings, such as {example}")
    raise RunError(f"{run.path} is a {kind}, which predicts nothing. Name another run.")


def _evaluate(run: Run, request: PredictRequest, monitor: Monitor) -> pd.DataFrame:
    from curvefit.formula.prediction.forward import predict_fit
    from curvefit.formula.prediction.inverse import invert_fit

    if request.given("sum_by"):
        raise ConfigError(
            f"--sum-by adds up a forecast, and {run.path} is a formula. Leave it out."
        )
    if request.given("future"):
        monitor.note("No effect on a formula, only on a forecast: --future.")
    level, flags = request.level, request.flags
    if request.inverse is None:
        quantiles = request.percents()
        return predict_fit(
            run, request.data, request.at, request.steps, level, flags, monitor, quantiles
        )
    if others := request.given("data", "at", "steps", "quantiles"):
        raise ConfigError(f"--inverse finds x from y. Leave {others} out.")
    return invert_fit(run, request.inverse, level, flags, monitor)


def _continue(run: Run, request: PredictRequest, monitor: Monitor) -> pd.DataFrame:
    from curvefit.forecasting.new_data import data_like, with_plan
    from curvefit.forecasting.pipeline.prediction import predict_stored
    from curvefit.forecasting.pipeline.stored import StoredForecast
    from curvefit.forecasting.prediction import Asked
    from curvefit.forecasting.totals.periods import require_period
    from curvefit.forecasting.training.prediction import predict_trained

    if flags := request.given("at", "inverse"):
        raise ConfigError(f"Only a formula takes {flags}. A forecast goes on by --steps instead.")
    stored = StoredForecast(run)
    config, is_new = stored.config, request.data is not None
    asked = Asked(
        request.steps or config.data.horizon,
        request.level or config.training.level,
        request.percents() or config.training.quantiles,
        config.data.limits,
    )
    dataset = data_like(run, request.data, request.flags) if is_new else stored.dataset
    if request.future is not None or not is_new:
        said, dataset = len(dataset.notes), with_plan(run, dataset, request.future, request.flags)
        for note in () if is_new else dataset.notes[said:]:
            monitor.note(note)
    if request.sum_by:
        require_period(request.sum_by, dataset.step, dataset.x_name)
    if run.manifest.kind == "forecast":
        prediction = predict_stored(stored, dataset, is_new, asked, monitor)
    else:
        prediction = predict_trained(run, config, dataset, is_new, asked, monitor)
    return prediction.summed(request.sum_by, monitor) if request.sum_by else prediction.frame()


def _check(request: PredictRequest) -> None:
    if request.steps is not None and (not isinstance(request.steps, Integral) or request.steps < 1):
        raise ConfigError(f"--steps is a whole number from 1, not {request.steps}.")
    if request.level is not None and not 1 < request.level < 100:
        raise ConfigError(
            f"--level is a percentage between 1 and 100, such as 90, not {request.level}."
        )
    reads = request.given("data", "future", "inverse")
    if stray := [name for name in request.flags if not (reads and name in FILE_KEYS)]:
        raise ConfigError(
            f"--{stray[0]} has no effect here. A run keeps its settings: predict takes --steps, "
            "--level, --quantiles, --sum-by, and the flags that say how to read --data or --future."
        )
