"""Scores as tables and phrases, and the rankings behind them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from curvefit.diagnosis.findings import Diagnosis
from curvefit.forecasting.results import TrainRecord
from curvefit.report.cells import number_cell, percent_cell, ratio_cell
from curvefit.report.document import Cell, Facts, Tabular, Tone
from curvefit.scoring.metrics import Errors
from curvefit.text import UNDEFINED

Row = dict[str, Cell]
"""Cells by column title."""

PEAK_RESPONSE, SPREAD, VERDICT = "Peak\nresponse", "± sd", "Verdict"
METRICS: dict[str, Callable[[Errors], Cell]] = {
    "MAE": lambda errors: number_cell(errors.mae),
    "RMSE": lambda errors: number_cell(errors.rmse),
    "R²": lambda errors: ratio_cell(errors.r2, 3),
    "MASE": lambda errors: ratio_cell(errors.mase, 3),
    "sMAPE": lambda errors: percent_cell(errors.smape and errors.smape / 100, 1),
    "WAPE": lambda errors: percent_cell(errors.wape, 1),
    "Bias": lambda errors: percent_cell(errors.bias, 1, signed=True),
    "Coverage": lambda errors: percent_cell(errors.coverage),
}
MEANINGS = {
    "MAE": "The mean absolute error, in the data's units.",
    "RMSE": "The root mean square error, which weighs large errors more.",
    "R²": "The share of the variation that the forecasts account for.",
    "MASE": "The MAE over that of repeating the last season in earlier rows.",
    "sMAPE": "The error as a share of the mean size of the true and predicted values.",
    "WAPE": "The sum of the absolute errors, as a share of the sum of the true values.",
    "Bias": "By what share the forecasts were too high (+) or too low (-) in total.",
    "Coverage": "The share of the true values that fell inside the interval.",
    PEAK_RESPONSE: "The slope of predicted against true peak height. 1 follows the peaks, "
    "and 0 ignores them.",
}


def error_row(name: str, errors: Errors | None, tone: Tone = "plain") -> Row:
    cells = {title: show(errors) if errors else Cell(UNDEFINED) for title, show in METRICS.items()}
    return {
        title: replace(one, tone=tone) for title, one in ({"Model": Cell(name)} | cells).items()
    }


def baseline_rows(baselines: Mapping[str, Errors], tone: Tone = "plain") -> list[Row]:
    return [error_row(f"{name} baseline", errors, tone) for name, errors in baselines.items()]


def score_table(rows: Sequence[Row], wanted: Iterable[str], title: str = "Scores") -> Tabular:
    """With those of the `wanted` columns in which some row has a value."""
    header = [one for one in wanted if any(one in r and r[one].text != UNDEFINED for r in rows)]
    cells = [[row.get(one, "") for one in header] for row in rows]
    return Tabular(header, cells, words={VERDICT}, title=title)


def meanings(titles: Iterable[str]) -> Facts:
    """What the columns with these titles mean, for a document's method."""
    return Facts([(one.replace("\n", " "), MEANINGS[one]) for one in titles if one in MEANINGS])


def verdict_cell(verdict: str) -> Cell:
    """`verdict` may be followed by a count."""
    return Cell(verdict, tone="fault" if is_fault(verdict.split()[0]) else "good")


def against_baselines(errors: Errors | None, baselines: Mapping[str, Errors]) -> str | None:
    """Such as '12% below the linear baseline's', for the best of them."""
    name = best_baseline(baselines)
    if name is None or math.isinf(mae(errors)):
        return None
    own, theirs = mae(errors), mae(baselines[name])
    if math.isclose(own, theirs, rel_tol=0.005):
        relation = "level with"
    elif own < theirs:
        relation = f"{min(1 - own / theirs, 0.99):.0%} below"
    else:
        relation = f"{own / theirs - 1:.0%} above" if own < 2 * theirs else "well above"
    return f"{relation} the {name} baseline's"


def other_baselines(record: TrainRecord) -> dict[str, Errors]:
    """A baseline that was trained as the model is not set against itself."""
    return {name: errors for name, errors in record.baselines.items() if name != record.model}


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
