"""The columns whose effects are estimated: shapes of the user's drivers, and sets of days."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY, Step

HOLIDAYS, MONTH = "holidays", "day of the month"
# A term that nobody asked for is kept where chance would show so large an effect this rarely.
OPTIONAL = 0.002
LAGS, LEADS = (1, 2, 3), (-1, -2)
# A week of days is tried where there are rows to spare.
LONGER_LAGS, MANY_ROWS = (4, 5, 6, 7), 300
# Bends are tried at these quantiles of a driver that has enough values.
BENDS, FEWEST_VALUES = (0.25, 0.5, 0.75), 8
# A driver that spans more than this factor is no price, and may well reach zero.
WIDEST_RATIO = 20


@dataclass(frozen=True)
class EffectTerm:
    """One column. Its `source` is what the user gave: a driver, an event, "holidays".

    A driver's term is a `shape` of the known input `name`, `lag` rows earlier. Any other counts
    `days` since 1970, of which `full` in one row make the whole effect. A term is fitted whatever
    it shows if `significance` is 1, and otherwise only where its p-value is below that.
    """

    source: str
    name: str
    shape: Literal["switch", "linear", "log", "bend", "days"]
    significance: float = 1.0
    lag: int = 0
    knot: float = 0.0
    days: tuple[int, ...] = field(default=(), repr=False)
    full: int = 1

    @property
    def is_switch(self) -> bool:
        """Whether the column is measured from zero. The others are measured from their mean."""
        return self.shape in ("switch", "days")

    @property
    def is_holiday(self) -> bool:
        """A holiday itself, and not a day beside one."""
        return self.source == HOLIDAYS and self.significance == 1

    def of_driver(self, values: Floats) -> Floats:
        if self.lag:
            rows = np.arange(len(values)) - self.lag
            inside = (rows >= 0) & (rows < len(values))
            values = values.take(rows, mode="clip") * (inside | (not self.is_switch))
        if self.shape == "log":
            # Far below its past values it goes on as a line, so that zero is no error.
            return np.log(np.maximum(values, self.knot)) + np.minimum(values / self.knot - 1, 0)
        return np.maximum(values - self.knot, 0) if self.shape == "bend" else values

    def slope(self, values: Floats) -> float:
        """The column's mean change for one more unit of the driver, over its past `values`."""
        if self.shape == "log":
            return float(1 / values.mean())
        return float((values > self.knot).mean()) if self.shape == "bend" else 1.0


def driver_terms(history: Dataset, logged: Collection[str]) -> list[EffectTerm]:
    """The `logged` drivers are taken in logs: where y is too, a coefficient is an elasticity."""
    rows = np.median([one.observed.sum() for one in history.series])
    lags = (*LAGS, *LEADS, *LONGER_LAGS * int(rows >= MANY_ROWS))[: int(rows // 8)]
    terms = []
    for name in history.known_names:
        values = np.concatenate([driver(history, one, name) for one in history.series])
        distinct = np.unique(values)
        first = EffectTerm(history.column_of(name), name, "linear")
        # A total, or a resampled step, holds the share of its parts in which a switch was on.
        if distinct[0] >= 0 and distinct[-1] in (0, 1) and np.isin(values, (0, 1)).mean() > 0.5:
            first = replace(first, shape="switch")
        elif name in logged:
            first = replace(first, shape="log", knot=float(distinct[0] / 3))
        terms += [first, *(replace(first, lag=lag, significance=OPTIONAL) for lag in lags)]
        if not first.is_switch and len(distinct) >= FEWEST_VALUES and rows >= 4 * FEWEST_VALUES:
            knots = np.setdiff1d(np.quantile(values, BENDS), distinct[[0, -1]]).tolist()
            terms += [EffectTerm(first.source, name, "bend", OPTIONAL, knot=knot) for knot in knots]
    return terms


def like_prices(history: Dataset) -> list[str]:
    """The drivers that keep well above zero in every series."""

    def keeps_up(values: Floats) -> bool:
        return bool(np.ptp(values) < WIDEST_RATIO * values.min())

    return [
        name
        for name in history.known_names
        if all(keeps_up(driver(history, one, name)) for one in history.series)
    ]


def driver(dataset: Dataset, series: Series, name: str) -> Floats:
    return series.features[:, len(dataset.feature_names) + dataset.known_names.index(name)]


def columns_of(
    terms: Sequence[EffectTerm], dataset: Dataset, series: Sequence[Series]
) -> Iterator[Floats]:
    """`(rows, terms)` for each of `series`. Neighbours with the same dates share that work."""
    dated = {place: np.array(term.days) for place, term in enumerate(terms) if term.shape == "days"}
    x: Axis = np.empty(0)
    for one in series:
        if len(one) != len(x) or one.x[0] != x[0]:
            x, shared = one.x, np.zeros((len(one), len(terms)))
            spans = day_spans(x, dataset.step) if dated else np.empty((2, 0), int)
            for place, days in dated.items():
                first, stop = np.searchsorted(days, spans)
                shared[:, place] = np.minimum((stop - first) / terms[place].full, 1)
        columns = shared.copy()
        for place, term in enumerate(terms):
            if place not in dated:
                values = driver(dataset, one, term.name)
                if term.lag < 0 and one.future is not None:
                    # The last rows lead up to whatever is planned after them.
                    plan = one.future[: -term.lag, dataset.known_names.index(term.name)]
                    values = np.append(values, plan[np.logical_and.accumulate(~np.isnan(plan))])
                columns[:, place] = term.of_driver(values)[: len(one)]
        yield columns


def day_spans(x: Axis, step: Step) -> Ints:
    """The first local day of each row, and the day after its last: `(2, rows)`.

    A row of weeks starts on its date, and one of months is the calendar's, at whichever end.
    """
    local = step.local(x)
    if not step.months:
        days = local.astype("datetime64[D]").astype(np.int64)
        return np.array([days, days + max(round(step.span / DAY), 1)])
    months = local.astype("datetime64[M]")
    if str(step.frequency).partition("-")[0].endswith("E"):
        months = months - (step.months - 1)
    return np.array([months, months + step.months]).astype("datetime64[D]").astype(np.int64)
