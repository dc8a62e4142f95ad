"""A forecast's record: its backtest's scores beside the naive baselines', and its warnings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvefit.data.series import Dataset
from curvefit.data.windows import Panel, Windows
from curvefit.diagnosis.findings import Diagnosis
from curvefit.forecasting import doubts
from curvefit.forecasting.evaluation import Scorer
from curvefit.forecasting.outlook import Backtest, Outlook
from curvefit.forecasting.pipeline.batches import Gathered
from curvefit.forecasting.pipeline.plan import Plan, dataset_steps
from curvefit.forecasting.preparation import named
from curvefit.forecasting.results import ForecastRecord
from curvefit.forecasting.totals.hierarchy import without_totals
from curvefit.models.naive import LAST, SEASONAL, Naive
from curvefit.scoring.inflation import independent_errors, pooled_errors
from curvefit.scoring.metrics import Errors, Tally
from curvefit.text import counted, percent, some

# A third of so few rows is too little for even one error to be expected outside a 90% interval.
SHORT_HISTORY = 30
MOST_PART_WARNINGS = 5


def forecast_record(dataset: Dataset, plan: Plan, gathered: Gathered) -> ForecastRecord:
    config, outlook, panel = plan.config, gathered.outlook, Panel(dataset.series)
    backtest = outlook.backtest
    scorer, tally = _scored(panel, backtest, plan.season)
    each = tally.each() if dataset.id_name else {}
    if config.data.totals:
        backtest = backtest[backtest.which < len(without_totals(dataset).series)]
        scorer, tally = _scored(panel, backtest, plan.season)
    errors = tally.overall()
    naive = {LAST.name: 1, SEASONAL.name: plan.season}
    baselines = {
        name: scored
        for name, season in naive.items()
        if (scored := scorer.errors(Naive(season, plan.horizon, season)))
    }

    scored_targets = ~np.isnan(backtest.actual)
    evidence = pooled_errors(
        independent_errors(backtest.which, backtest.origin, scored_targets, len(dataset.series))
    )
    beaten = doubts.baseline_did_better(errors, baselines.get(SEASONAL.name), plan.season)
    failures = dataset.left_out | gathered.failures
    particular = doubts.about_series(dataset, outlook.future.mean, gathered.unlike)
    flagged: dict[str, str] = {}
    for doubt in particular if dataset.id_name else ():
        for index in np.flatnonzero(doubt.series):
            flagged.setdefault(dataset.series[index].id, doubt.reason)
    warnings = [
        _failed(failures),
        *(doubt.warning for doubt in particular),
        beaten,
        doubts.coverage_is_off(_where_uncertain(errors, backtest), config.training.level, evidence),
        _ended_early(dataset, plan.horizon),
        _short_history(dataset, outlook),
        *_first_few(gathered.warnings),
    ]
    diagnosis = Diagnosis("poor", beaten) if beaten else Diagnosis("healthy", "No fault was found.")
    return ForecastRecord(
        model=config.model.name,
        dataset=dataset.name,
        window=config.data.window or 1,
        horizon=plan.horizon,
        season=plan.season,
        level=config.training.level,
        test_windows=len(backtest),
        test=errors,
        baselines=baselines,
        series={dataset.series[index].id: own for index, own in each.items()},
        peak_response=None,
        verdict=diagnosis.verdict,
        diagnosis=diagnosis,
        refit=True,
        choice=gathered.choice,
        notes=tuple(dict.fromkeys([*plan.notes, *gathered.notes])),
        warnings=tuple(filter(None, warnings)),
        failures=failures,
        flagged=flagged,
    )


def headline(dataset: Dataset, record: ForecastRecord) -> str:
    parts = [dataset_steps(dataset, record.horizon)]
    if record.test and record.test.wape is not None:
        parts.append(f"WAPE {percent(record.test.wape, 1)}")
    return ", ".join(parts + [counted(len(record.warnings), "warning")] * bool(record.warnings))


def _scored(panel: Panel, paths: Backtest, season: int) -> tuple[Scorer, Tally]:
    scorer = Scorer(Windows(panel, paths.which, paths.origin), season)
    tally = scorer.tally()
    tally.add(paths.which, paths.actual, paths.prediction, (paths.lower, paths.upper))
    return scorer, tally


def _where_uncertain(errors: Errors | None, paths: Backtest) -> Errors | None:
    """With the coverage of the open rows. A closed one's zero is no credit to the interval."""
    closed = (paths.actual == 0) & (paths.lower == 0) & (paths.upper == 0)
    others = ~np.isnan(paths.actual) & ~closed
    if not errors or not closed.any() or not others.any():
        return errors
    held = (paths.lower <= paths.actual) & (paths.actual <= paths.upper)
    return replace(errors, coverage=float(held[others].mean()))


def _failed(failures: dict[str, str]) -> str | None:
    if not failures:
        return None
    first, error = next(iter(failures.items()))
    return f"No forecast could be made for {some(list(failures))}. {first}: {error}"


def _ended_early(dataset: Dataset, horizon: int) -> str | None:
    """Where most series end on one date, and the whole forecast of some lies before it."""
    ends = np.array([one.x[-1] for one in dataset.series])
    if dataset.step.frequency is None or np.mean(ends == ends.max()) < 0.5:
        return None
    if not (past := dataset.step.advance(ends, np.full(len(ends), horizon)) <= ends.max()).any():
        return None
    return (
        f"The rows of {named(dataset, past, 3)} end long before the others'. Each series is "
        "forecast from its own last row, so these forecasts are of dates that have passed."
    )


def _short_history(dataset: Dataset, outlook: Outlook) -> str | None:
    """Where the history is too short to show what the forecast is worth."""
    backtest, horizon = outlook.backtest, outlook.future.mean.shape[1]
    lengths = np.array([len(one) for one in dataset.series])
    only = f"With only {'up to ' * bool(np.ptp(lengths))}{counted(int(lengths.max()), 'row')}"
    if not len(backtest):
        return f"{only}, the method could not be tried on the past: take it as a guess."
    tried = int(np.flatnonzero(~np.isnan(backtest.actual).all(axis=0)).max(initial=0)) + 1
    if tried < horizon:
        return (
            f"{only}, the method was tried no further than {dataset_steps(dataset, tried)} ahead. "
            "Take the forecast and its interval as rough, the more so beyond that."
        )
    if (short := lengths < SHORT_HISTORY).all():
        return f"{only}, the backtest is short. Take its scores and the interval as rough."
    if short.any():
        whose = named(dataset, short, 5)
        return f"With under {SHORT_HISTORY} rows, take these forecasts as rough: {whose}."
    return None


def _first_few(warnings: Sequence[str]) -> list[str]:
    more = len(warnings) - MOST_PART_WARNINGS
    rest = [f"{counted(more, 'more warning')} of these kinds concern other series."]
    return [*warnings[:MOST_PART_WARNINGS], *(rest if more > 0 else [])]
