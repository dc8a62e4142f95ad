"""What the chain costs on real series with no driver: the error with it, over that without."""

from collections.abc import Iterator, Sequence
from unittest.mock import patch

import numpy as np
import pandas as pd
from forecast_tasks import HALVES, Task
from measure import print_table

import curvefit
from curvefit.forecasting import chain
from curvefit.forecasting.pipeline import origins


def forecast(history: pd.DataFrame, task: Task, learn: object, **settings: object) -> np.ndarray:
    with patch.object(chain, "learn_chain", learn), patch.object(origins, "learn_chain", learn):
        settings |= {"horizon": task.horizon, "pretrained": False}
        result = curvefit.forecast(history, x="x", y="y", id="id", **settings)
    rows = result.forecast.set_index("id").loc[history["id"].unique()]
    return rows[["prediction", "lower", "upper"]].to_numpy().reshape(-1, task.horizon, 3)


def stages_met(task: Task) -> set[str]:
    """At any origin of any cutoff. Where there are none, the forecast is the same."""
    met, learn_chain = set(), chain.learn_chain

    def watched(*arguments: object, **keywords: object) -> chain.Chain:
        learned = learn_chain(*arguments, **keywords)
        met.update(stage.kind for stage in learned.stages)
        return learned

    for history, _ in task.cases():
        forecast(history, task, watched, model="last")
    return met


def rows(tasks: list[Task]) -> Iterator[list[object]]:
    ratios = []
    for task in tasks:
        if task.read().shape[1] > 3:
            continue
        ratio = np.ones(2)
        if met := stages_met(task):
            scores = [
                task.scores([forecast(past, task, learn) for past, _ in task.cases()])
                for learn in (chain.learn_chain, lambda *_, **__: chain.Chain())
            ]
            ratio = np.divide(*scores)[:2]
        ratios.append(ratio)
        yield [task.name, *ratio.tolist(), ", ".join(sorted(met))]
    yield [f"Geometric mean of {len(ratios)}", *np.exp(np.log(ratios).mean(axis=0)).tolist(), ""]


def cost(half: str, only: Sequence[str] | None) -> None:
    chosen = [task for task in HALVES[half] if task.name in (only or [task.name])]
    print_table(["Task", "Scaled error", "Interval score", "Stages"], rows(chosen))
