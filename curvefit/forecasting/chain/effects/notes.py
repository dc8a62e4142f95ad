"""Which effects were found and which not, and plans that have no precedent."""

from collections.abc import Sequence

import numpy as np

from curvefit.data.notes import quoted
from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.effects.confounding import departs
from curvefit.forecasting.chain.effects.model import EffectModel
from curvefit.forecasting.chain.effects.terms import HOLIDAYS, MONTH, columns_of, driver
from curvefit.forecasting.chain.stage import by_series
from curvefit.forecasting.chain.wording import NAMED, when, whose
from curvefit.text import number, some

# A plan is far outside a driver's past where it passes it by this share of its range.
FAR = 0.5


def effect_notes(models: Sequence[EffectModel], dataset: Dataset) -> list[str]:
    terms = [(term, term.source in model.idle) for model in models for term in model.terms]
    active = {term.source for term, idle in terms if not idle}
    notes = []
    if days := [term.name for term, idle in terms if term.source == MONTH and not idle]:
        notes.append(
            f"Allowed for an effect that comes each month: {some([*dict.fromkeys(days)], NAMED)}."
        )
    sources = dict.fromkeys(term.source for term, _ in terms)
    if asked := [one for one in sources if one in active and one != MONTH]:
        names = ["the holidays" if one == HOLIDAYS else quoted(one) for one in asked]
        notes.append(f"Allowed for {some(names, NAMED)}. 'curvefit explain' says by how much.")
    measured = {
        term.source
        for model in models
        for response in model.responses.values()
        for term, estimate in zip(model.effects, response.estimates, strict=True)
        if estimate.measured
    }
    for source in (one for one in sources if one not in (*active, MONTH)):
        if source not in measured:
            subject = "the holidays" if source == HOLIDAYS else quoted(source)
            notes.append(
                f"The past does not tell the effect of {subject} from the trend, the season or "
                "another driver, so that is left out of the forecast."
            )
        else:
            subject = "The holidays have" if source == HOLIDAYS else f"{quoted(source)} has"
            notes.append(
                f"{subject} no measurable effect on {dataset.y_name} beyond the trend and the "
                "season, so that is left out of the forecast."
            )
    return notes


def confounding_warnings(
    models: Sequence[EffectModel], dataset: Dataset, windows: Windows, period: int
) -> list[str]:
    """Of drivers and events that varied, but only with something else, and now do so alone."""
    parted: dict[str, None] = {}
    for series, own in by_series(dataset, windows):
        for model in (one for one in models if series.id in one.responses):
            pairs = zip(model.effects, model.responses[series.id].estimates, strict=True)
            unknown = [term for term, one in pairs if not one.measured and not term.is_holiday]
            if not (unknown := [term for term in unknown if term.name not in parted]):
                continue
            [columns] = columns_of(model.terms, dataset, [series])
            past = int(windows.origin[own].min())
            for place in map(model.terms.index, unknown):
                if np.ptp(columns[:past, place]) and departs(columns, place, past, period):
                    parted[model.terms[place].name] = None
    return [
        f"{quoted(name)} has only ever moved with the season or another driver, and the plan parts "
        "them. Which of them has the effect is unknown, so the forecast is a guess there."
        for name in parted
    ]


def range_warnings(models: Sequence[EffectModel], dataset: Dataset, windows: Windows) -> list[str]:
    """Of drivers and events that the rows from the first origin on take where none has been."""
    groups = [(one, int(windows.origin[own].min())) for one, own in by_series(dataset, windows)]
    known = {term.name: term for model in models for term in model.terms if term.significance == 1}
    warnings = []
    for name, term in known.items():
        if term.is_holiday and term.shape == "days":
            continue
        if term.is_switch:
            columns = columns_of([term], dataset, [one for one, _ in groups])
            sides = [np.split(own, [rows]) for own, (_, rows) in zip(columns, groups, strict=True)]
            if not any(np.ptp(past) for past, _ in sides) and any(
                (plan != past[-1]).any() for past, plan in sides
            ):
                warnings.append(
                    f"{quoted(name)} is planned as it has never been before, so its effect is "
                    "unknown, and the forecast leaves it out."
                )
                continue
        if term.shape == "days":
            continue
        far: list[str] = []
        for series, rows in groups:
            past, plan = np.split(driver(dataset, series, name), [rows])
            # A switch that only other series have had on is borrowed from them.
            low, high = (0, 1) if term.is_switch else (past.min(), past.max())
            beyond = np.maximum(low - plan, plan - high)
            if len(plan) and beyond.max() > FAR * (high - low):
                row = int(np.argmax(beyond))
                far.append(
                    f"{number(plan[row])} on {when(dataset, series, rows + row)}"
                    f"{whose(dataset, series)} (it has been {number(low)} to {number(high)})"
                    if len(far) < NAMED
                    else ""
                )
        if far:
            warnings.append(
                f"{quoted(name)} is planned far outside its past range: {some(far, NAMED)}. "
                "Its effect there is a guess, which may miss by more than the interval."
            )
    return warnings
