"""The figure of a comparison: a row for each model, and a column for each curve."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curvefit.forecasting.results import CompareRecord, Result
from curvefit.forecasting.storage import StoredComparison, StoredTraining
from curvefit.report import scores
from curvefit.report.comparison import sentences
from curvefit.report.comparison.sweep import draw_sweep
from curvefit.report.figures import measures
from curvefit.report.figures.sheet import Sheet, caption, leave_empty
from curvefit.report.figures.style import FAULT, PREDICTION, TRUTH, styled
from curvefit.report.training import curves
from curvefit.report.training.curves import SeriesView
from curvefit.text import counted, fixed, number

Groups = Mapping[str, Sequence[Result]]
"""Results by dataset."""

# Enough cycles for the peaks to drift, and few enough for each to be seen.
CYCLES_WITH_PEAKS, CYCLES = 16, 5
MOST_SWEEP_ROWS = 5


@styled()
def comparison_figure(stored: StoredComparison) -> Figure:
    record, groups = stored.record, sentences.by_dataset(stored.record)
    labels = _labels(record)
    # With two models trained once, the panels' captions already hold every number.
    ranked = bool(labels) and not record.sweep and (len(labels) > 2 or sentences.repeats(record))
    heights = [2.0 if len(labels) <= 2 else 1.4] * len(labels)
    if record.sweep and labels:
        heights.insert(0, 2.2)
    elif ranked:
        heights.append(0.34 * max(len(_bars(record, one)) for one in groups.values()))
    sheet = Sheet(sentences.title(record), _subtitle(record), heights or [1.0])
    if not labels:
        leave_empty(sheet.row([1])[0], "No training finished")
        return sheet.figure

    peaked = [name for name, results in groups.items() if _has_peaks(results)]
    if record.sweep:
        draw_sweep(sheet, record, peaked)
    _draw_rows(sheet, stored, groups, labels, peaked)
    if ranked:
        for ax, (name, results) in zip(sheet.row([1] * len(groups)), groups.items(), strict=True):
            spread = "; whiskers are one standard deviation" if sentences.repeats(record) else ""
            caption(ax, f"Error on {name}", f"shorter is better{spread}")
            measures.draw_bars(ax, _bars(record, results))
    colors = {_color(result) for result in record.results if result.label in labels}
    keys = {"actual": TRUTH, "prediction": PREDICTION, "prediction with a fault": FAULT}
    sheet.legend([curves.line_key(*key) for key in keys.items() if key[1] in {TRUTH, *colors}])
    return sheet.figure


def _draw_rows(
    sheet: Sheet, stored: StoredComparison, groups: Groups, labels: list[str], peaked: list[str]
) -> None:
    """Each dataset's curve and, beside those with peaks or else the last, a scatter."""
    scattered = peaked or list(groups)[-1:]
    widths = [2.7 if name in scattered else 1.5 for name in groups] + [1.0] * len(scattered)
    places: dict[str, int] = {}
    for label in labels:
        panels = sheet.row(widths)
        scatters = dict(zip(scattered, panels[len(groups) :], strict=True))
        for ax, (name, results) in zip(panels, groups.items(), strict=False):
            result = next((one for one in results if one.label == label and one.runs), None)
            if result is None:
                caption(ax, f"{label} on {name}")
                for empty in filter(None, (ax, scatters.get(name))):
                    leave_empty(empty, "The training failed")
                continue
            training = stored.training(result.runs[0])
            if name not in places:
                places[name] = _median_series(training)
            curve = SeriesView.of(training, places[name])
            _draw_curve(ax, result, training, curve, name in peaked, len(groups) > 1)
            if name in scatters:
                _draw_scatter(scatters[name], result, training, curve, name in peaked)


def _draw_curve(
    ax: Axes, result: Result, training: StoredTraining, curve: SeriesView, peaked: bool, named: bool
) -> None:
    record, test = training.record, result.test
    note = [f"R² {fixed(test.r2, 3)}", f"MAE {number(test.mae, 3)}"] if test else []
    if named:
        note.insert(0, f"on {result.dataset}")
    if len(training.dataset.series) > 1:
        note.append(f"drawn: {curve.series.id}, of {len(training.dataset.series):,} series")
    caption(ax, result.label, "  ·  ".join(note), sentences.counted_verdict(result), _color(result))
    cycles = (CYCLES_WITH_PEAKS if peaked else CYCLES) * record.season
    wanted = max(100, 2 * record.horizon, min(cycles, max(3000, 2 * record.season)))
    rows = min(wanted, max(24, len(curve.test.row)))
    curves.draw_close_up(ax, curve, rows, _color(result), band=False)


def _draw_scatter(
    ax: Axes, result: Result, training: StoredTraining, curve: SeriesView, peaked: bool
) -> None:
    if peaked:
        caption(ax, f"Peak response {fixed(result.peak_response)}", "1 follows the dashed line")
        true, predicted = training.drawing.true_peaks, training.drawing.predicted_peaks
        noun = "peak height" if len(training.dataset.series) == 1 else "scaled peak"
    else:
        caption(ax, "Against the truth", "perfect is the dashed line")
        true, predicted, noun = curve.actual, curve.test.prediction, "value"
    measures.draw_against_truth(ax, true, predicted, _color(result), noun)


def _labels(record: CompareRecord) -> list[str]:
    """Those that get a row: all, or an even choice from a long sweep."""
    labels = list(dict.fromkeys(result.label for result in record.results))
    if record.sweep and len(labels) > MOST_SWEEP_ROWS:
        return [labels[round(at)] for at in np.linspace(0, len(labels) - 1, MOST_SWEEP_ROWS)]
    return labels


def _median_series(training: StoredTraining) -> int:
    ranked = list(scores.ranked_series(training.record.series)[1])
    ids = [series.id for series in training.dataset.series]
    return ids.index(ranked[len(ranked) // 2]) if ranked else 0


def _bars(record: CompareRecord, results: Sequence[Result]) -> list[measures.Bar]:
    bars = [
        measures.Bar(r.label, scores.mae(r.test), _color(r), r.spread.mae if r.spread else None)
        for r in sorted(results, key=lambda result: scores.mae(result.test))
    ]
    baselines = sentences.dataset_baselines(record, results[0].dataset)
    if best := scores.best_baseline(baselines):
        bars.append(measures.Bar(f"{best} baseline", scores.mae(baselines[best]), TRUTH))
    return bars


def _has_peaks(results: Sequence[Result]) -> bool:
    return any(result.peak_response is not None for result in results)


def _color(result: Result) -> str:
    return FAULT if scores.is_fault(result.verdict) else PREDICTION


def _subtitle(record: CompareRecord) -> str:
    parts = ["Predictions on test rows, which no model saw in training"]
    if repeats := sentences.repeats(record):
        parts.append(f"numbers are means of {repeats}, curves are from the first")
    if record.failures:
        parts.append(f"{counted(len(record.failures), 'training')} failed")
    return "  ·  ".join(parts)
