"""What happened, in plain sentences that follow from the measurements alone."""

import math
from collections.abc import Mapping, Sequence

from curvefit.forecasting.results import CompareRecord, Lead, Result
from curvefit.report.scores import against_baselines, is_fault, mae
from curvefit.scoring.metrics import Errors
from curvefit.scoring.significance import SIGNIFICANCE
from curvefit.text import counted, fixed, listed, number

# Above this, R² reads as a good fit, and so hides a fault.
FLATTERING_R2 = 0.8
SYMPTOMS = {
    "frozen-peaks": "cannot see the height of the peaks",
    "flat": "drew an almost flat line",
    "lagging": "only repeated recent values",
    "clipped": "cut off its high or low forecasts",
    "poor": "erred far more than a baseline",
    "diverged": "gave exploding or undefined forecasts",
}


def title(record: CompareRecord) -> str:
    models = list(dict.fromkeys(result.model for result in record.results))
    names = listed(models) if 0 < len(models) <= 3 else counted(len(models), "model")
    if record.sweep:
        return f"{names}, by {record.sweep}"
    return f"{names} on {listed(list(by_dataset(record)))}" if models else "Comparison"


def what_happened(record: CompareRecord) -> list[str]:
    """Two sentences: one on faults and one on errors, with a fault first."""
    if not record.results:
        return ["No training finished."]
    faults = [result for result in record.results if is_fault(result.verdict)]
    if faults:
        return [_faults(faults, record.results), _errors(record)]
    return [_errors(record), _no_faults(record.results)]


def by_dataset(record: CompareRecord) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in record.results:
        groups.setdefault(result.dataset, []).append(result)
    return groups


def dataset_baselines(record: CompareRecord, dataset: str) -> dict[str, Errors]:
    """Those that are not among the compared models."""
    labels = {result.label for result in record.results}
    return {k: v for k, v in record.baselines.get(dataset, {}).items() if k not in labels}


def counted_verdict(result: Result) -> str:
    """With how many of the trainings got it, where they disagree: 'flat 7/10'."""
    total, worst = sum(result.verdicts.values()), result.verdicts.get(result.verdict, 0)
    return result.verdict + (f" {worst}/{total}" if worst < total else "")


def explained_faults(record: CompareRecord) -> list[Result]:
    """One result for each model and fault: the one whose peaks show it most."""
    chosen: dict[tuple[str, str], Result] = {}
    for result in sorted(record.results, key=_response):
        if is_fault(result.verdict):
            chosen.setdefault((result.model, result.verdict), result)
    return list(chosen.values())


def is_lead_real(lead: Lead) -> str:
    real = {label: p for label, p in lead.p_values.items() if p is not None and p < SIGNIFICANCE}
    unsure = {label: p for label, p in lead.p_values.items() if p is not None and label not in real}
    untold = [label for label, p in lead.p_values.items() if p is None]
    clauses = []
    if real:
        clauses.append(f"over {_with_p(real)} is real")
    if unsure:
        clauses.append(f"over {_with_p(unsure)} may be chance")
    if untold:
        clauses.append(f"over {listed(untold)} cannot be tested on so few usable forecasts")
    return f"On {lead.dataset}, {lead.best}'s lead {'; its lead '.join(clauses)}."


def repeats(record: CompareRecord) -> str | None:
    """Such as '5 seeds and 3 folds', where there was more than one training of each model."""
    counts = ((record.seeds, "seed"), (record.folds, "fold"))
    return listed([counted(count, noun) for count, noun in counts if count > 1]) or None


def _with_p(p_values: Mapping[str, float]) -> str:
    by_p: dict[str, list[str]] = {}
    for label, p in p_values.items():
        by_p.setdefault("p < 0.001" if p < 0.001 else f"p = {number(p, 2)}", []).append(label)
    return listed([f"{', '.join(labels)} ({p})" for p, labels in by_p.items()])


def _response(result: Result) -> float:
    return math.inf if result.peak_response is None else result.peak_response


def _faults(faults: Sequence[Result], results: Sequence[Result]) -> str:
    clauses = []
    for verdict in dict.fromkeys(fault.verdict for fault in faults):
        alike = [fault for fault in faults if fault.verdict == verdict]
        labels = listed(list(dict.fromkeys(fault.label for fault in alike)))
        clause = f"{labels} {SYMPTOMS.get(verdict, f'got the verdict {verdict}')}"
        if verdict == "frozen-peaks":
            clauses.append(clause + _peak_evidence(alike, results))
        else:
            clauses.append(f"{clause} on {listed(list(dict.fromkeys(f.dataset for f in alike)))}")
    return "; ".join(clauses) + "."


def _peak_evidence(frozen: Sequence[Result], results: Sequence[Result]) -> str:
    worst = min(frozen, key=_response)
    whose = "its" if len({result.label for result in frozen}) == 1 else f"{worst.label}'s"
    if worst.peak_response is None:
        evidence = f": {whose} forecasts ignore test windows whose peaks were changed"
    else:
        evidence = f": on {worst.dataset} {whose} peak response is {fixed(worst.peak_response)}"
        sound = [r for r in results if r.dataset == worst.dataset and not is_fault(r.verdict)]
        best = min(sound, key=lambda result: abs(_response(result) - 1), default=None)
        if best and best.peak_response is not None:
            evidence += f" against {fixed(best.peak_response)} for {best.label}"
    fits = [(r.test.r2, r.dataset) for r in frozen if r.label == worst.label and r.test]
    flattering = [f"{fixed(r2, 3)} on {name}" for r2, name in fits if r2 and r2 > FLATTERING_R2]
    return evidence + (f", though its R² is {listed(flattering)}" if flattering else "")


def _no_faults(results: Sequence[Result]) -> str:
    if all(result.verdict == "no-signal" for result in results):
        return "The data holds no signal that a model or a baseline could find."
    responses = sorted(r.peak_response for r in results if r.peak_response is not None)
    if not responses:
        return "No model shows a fault."
    span = " to ".join(dict.fromkeys((fixed(responses[0]), fixed(responses[-1]))))
    return f"No model shows a fault, and the peak response is {span}, where 1 follows the peaks."


def _errors(record: CompareRecord) -> str:
    wins: dict[str, dict[str | None, list[str]]] = {}
    for dataset, results in by_dataset(record).items():
        best = min(results, key=lambda result: mae(result.test))
        if math.isfinite(error := mae(best.test)):
            standing = against_baselines(best.test, dataset_baselines(record, dataset))
            scores = wins.setdefault(best.label, {}).setdefault(standing, [])
            scores.append(f"{number(error, 3)} on {dataset}")
    alone = len({result.label for result in record.results}) == 1
    has = "has an MAE of" if alone else "has the lowest MAE of the models:"
    clauses = [f"{label} {has} {_with_standings(won)}" for label, won in wins.items()]
    return "; ".join(clauses or ["No forecast could be scored"]) + "."


def _with_standings(scores: Mapping[str | None, list[str]]) -> str:
    return ", and ".join(
        ", ".join(filter(None, (listed(alike), standing))) for standing, alike in scores.items()
    )
