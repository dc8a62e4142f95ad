"""Which effects were found and which not, and plans that have no precedent."""

from collections.abc import Sequence

import numpy as np

from curvefit.data.notes import quoted
from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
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
    for source in sources:
        if source not in (*active, MONTH):
            subject = "The holidays have" if source == HOLIDAYS else f"{quoted(source)} has"
            notes.append(
                f"{subject} no measurable effect on {dataset.y_name} beyond the trend and the "
                "season, so that is left out of the forecast."
            )
    return notes


def range_warnings(models: Sequence[EffectModel], dataset: Dataset, windows: Windows) -> list[str]:
    """Of drivers and events that the rows from the first origin on take where none has been."""
    groups = [(one, int(windows.origin[own].min())) for one, own in by_series(dataset, windows)]
    known = {term.name: term for model in models for term in model.terms if term.significance == 1}
    warnings = []
    for name, term in known.items():
        if term.source == HOLIDAYS:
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
