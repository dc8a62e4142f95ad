"""A comparison's results, gathered from the runs of its trainings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple
from typing import SupportsFloat

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.forecasting.comparison.plan import ComparisonPlan, Training
from curvefit.forecasting.results import CompareRecord, Failure, Lead, Result, TrainRecord
from curvefit.runs.folder import Run
from curvefit.scoring.metrics import Errors
from curvefit.scoring.significance import SIGNIFICANCE, lead_p_values

LOSSES = "errors.npz"

Group = list[tuple[Training, TrainRecord]]
"""The seeds and folds of one model on one dataset."""


def standings(run: Run, plan: ComparisonPlan, failures: Sequence[Failure]) -> CompareRecord:
    failed = {failure.run for failure in failures}
    datasets: dict[str, dict[str, Group]] = defaultdict(lambda: defaultdict(list))
    for training in plan.trainings:
        if training.folder not in failed:
            record = Run(run.path / training.folder).record(TrainRecord)
            datasets[record.dataset][training.label].append((training, record))

    results = [_result(group) for groups in datasets.values() for group in groups.values()]
    baselines, leads = {}, []
    for name, groups in datasets.items() if plan.same_targets else ():
        records = [record for _, record in max(groups.values(), key=len)]
        baselines[name] = {
            baseline: mean
            for baseline in records[0].baselines
            if (mean := _over([record.baselines.get(baseline) for record in records], np.mean))
        }
        if lead := _lead(run, plan, name, groups):
            leads.append(lead)
    return CompareRecord(
        tuple(results), baselines, plan.seeds, plan.folds, plan.sweep, tuple(leads), tuple(failures)
    )


def _result(group: Group) -> Result:
    records = [record for _, record in group]
    verdicts = Counter(record.verdict for record in records)
    worst = max(records, key=lambda one: (one.diagnosis.is_fault, verdicts[one.verdict]))
    tests = [record.test for record in records]
    responses = [one.peak_response for one in records if one.peak_response is not None]
    return Result(
        dataset=worst.dataset,
        model=worst.model,
        label=group[0][0].label,
        test=_over(tests, np.mean),
        spread=_over(tests, lambda values: np.std(values, ddof=1)) if len(tests) > 1 else None,
        peak_response=float(np.mean(responses)) if responses else None,
        verdict=worst.verdict,
        verdicts=dict(verdicts),
        cause=worst.diagnosis.cause,
        remedy=worst.diagnosis.remedy,
        runs=tuple(training.folder for training, _ in group),
        value=group[0][0].value,
    )


def _over(
    tests: Sequence[Errors | None], statistic: Callable[[Floats], SupportsFloat]
) -> Errors | None:
    """A statistic of each error. It is undefined where any training's error is."""
    if None in tests:
        return None
    columns = zip(*(astuple(test) for test in tests if test), strict=True)
    return Errors(*(None if None in c else float(statistic(np.array(c))) for c in columns))


def _lead(run: Run, plan: ComparisonPlan, dataset: str, groups: Mapping[str, Group]) -> Lead | None:
    losses = {}
    for label, group in groups.items():
        if len(group) == plan.seeds * plan.folds:
            each = [Run(run.path / one.folder).arrays(LOSSES)["losses"] for one, _ in group]
            # A plan lists the seeds within each fold.
            joined = np.stack(
                [np.concatenate(each[seed :: plan.seeds]) for seed in range(plan.seeds)]
            )
            if joined.size and np.isfinite(joined).all():
                losses[label] = joined
    if len(losses) < 2 or len({values.shape for values in losses.values()}) > 1:
        return None
    best, p_values = lead_p_values(losses, next(iter(groups.values()))[0][1].horizon)
    real = all(p is not None and p < SIGNIFICANCE for p in p_values.values())
    return Lead(dataset, best, p_values, real)
