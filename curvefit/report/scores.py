"""Scores as rows of text, and the rankings behind them, for the terminal, figures and page."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from curvefit.diagnosis.findings import Diagnosis
from curvefit.forecasting.results import CompareRecord, Result, TrainRecord
from curvefit.scoring.metrics import Errors
from curvefit.text import UNDEFINED, fixed, number, percent

Row = dict[str, str]
"""Cells by column title."""

PEAK_RESPONSE, SPREAD, VERDICT = "Peak\nresponse", "± sd", "Verdict"
METRICS: dict[str, Callable[[Errors], str]] = {
    "MAE": lambda errors: number(errors.mae),
    "RMSE": lambda errors: number(errors.rmse),
    "R²": lambda errors: fixed(errors.r2, 3),
    "MASE": lambda errors: fixed(errors.mase, 3),
    "sMAPE": lambda errors: UNDEFINED if errors.smape is None else f"{errors.smape:.1f}%",
    "Coverage": lambda errors: percent(errors.coverage),
}


@dataclass(frozen=True)
class Scoreboard:
    """One dataset's results, each with its row, and its baselines' rows."""

    dataset: str
    results: Sequence[tuple[Result, Row]]
    baselines: Sequence[Row]

    def columns(self, wanted: Iterable[str]) -> list[str]:
        return filled_columns([*(row for _, row in self.results), *self.baselines], wanted)


def error_row(name: str, errors: Errors | None) -> Row:
    return {"Model": name} | {
        title: show(errors) if errors else UNDEFINED for title, show in METRICS.items()
    }


def baseline_rows(baselines: Mapping[str, Errors]) -> list[Row]:
    return [error_row(f"{name} baseline", errors) for name, errors in baselines.items()]


def filled_columns(rows: Sequence[Row], wanted: Iterable[str]) -> list[str]:
    """Those of `wanted` in which some row has a value."""
    return [one for one in wanted if any(row.get(one, UNDEFINED) != UNDEFINED for row in rows)]


def other_baselines(record: TrainRecord) -> dict[str, Errors]:
    """A baseline that was trained as the model is not set against itself."""
    return {name: errors for name, errors in record.baselines.items() if name != record.model}


def dataset_baselines(record: CompareRecord, dataset: str) -> dict[str, Errors]:
    """Those that are not among the compared models."""
    labels = {result.label for result in record.results}
    return {k: v for k, v in record.baselines.get(dataset, {}).items() if k not in labels}


def scoreboards(record: CompareRecord) -> list[Scoreboard]:
    return [
        Scoreboard(
            dataset,
            [(result, _result_row(result)) for result in results],
            baseline_rows(dataset_baselines(record, dataset)),
        )
        for dataset, results in by_dataset(record).items()
    ]


def counted_verdict(result: Result) -> str:
    """With how many of the trainings got it, where they disagree: 'flat 7/10'."""
    total, worst = sum(result.verdicts.values()), result.verdicts.get(result.verdict, 0)
    return result.verdict + (f" {worst}/{total}" if worst < total else "")


def _result_row(result: Result) -> Row:
    return error_row(result.label, result.test) | {
        SPREAD: number(mae(result.spread), 2),
        PEAK_RESPONSE: fixed(result.peak_response),
        VERDICT: counted_verdict(result),
    }


def by_dataset(record: CompareRecord) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in record.results:
        groups.setdefault(result.dataset, []).append(result)
    return groups


def is_fault(verdict: str) -> bool:
    return Diagnosis(verdict, cause="").is_fault


def mae(errors: Errors | None) -> float:
    """For ranking: what could not be scored comes last."""
    return math.inf if errors is None or errors.mae is None else errors.mae


def best_baseline(baselines: Mapping[str, Errors]) -> str | None:
    scored = [name for name, errors in baselines.items() if errors.mae is not None]
    return min(scored, key=lambda name: mae(baselines[name]), default=None)


def ranked_series(series: Mapping[str, Errors]) -> tuple[str, dict[str, float]]:
    """A measure that is free of scale, and each series' value of it, best first.

    A series whose forecasts are not finite comes last; one with no such measure is left out.
    """
    scaled = 2 * sum(errors.mase is not None for errors in series.values()) > len(series)
    values = {
        id_: value
        for id_, errors in series.items()
        if (value := math.inf if errors.mae is None else errors.mase if scaled else errors.smape)
        is not None
    }
    return "MASE" if scaled else "sMAPE", dict(sorted(values.items(), key=lambda pair: pair[1]))


def telling_series(series: Mapping[str, Errors]) -> dict[str, str]:
    """The ids of the best, median and worst series, each with that word."""
    ids = list(ranked_series(series)[1])
    if len(ids) < 2:
        return dict.fromkeys(ids, "")
    return {ids[0]: "best", ids[len(ids) // 2]: "median"} | {ids[-1]: "worst"}
