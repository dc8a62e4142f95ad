"""Repairs: rows that would mislead a model are hidden, and earlier levels brought to the last."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import CHUNK_VALUES, Windows
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.repairs.baseline import fit_baseline
from curvefit.forecasting.chain.repairs.disruptions import find_disruption, shifts_beside
from curvefit.forecasting.chain.repairs.notes import doubts, repair_notes
from curvefit.forecasting.chain.repairs.repair import Repair
from curvefit.forecasting.chain.repairs.shifts import find_shifts, stepping
from curvefit.forecasting.chain.repairs.spikes import find_spikes, leaping, outlying
from curvefit.forecasting.chain.repairs.stockouts import find_stockouts
from curvefit.forecasting.chain.repairs.zeros import find_zeros
from curvefit.forecasting.chain.stage import (
    Parts,
    Stage,
    by_series,
    end_of,
    from_first_observed,
    hide,
)
from curvefit.models.distribution import LEVELS, Distribution

TREND, CLOSED = "trend", "closed"
FEWEST_ROWS = 10
# After a launch or a closure, forecasts are rough until this many rows, or two seasons, are in.
SETTLING_ROWS = 8
# In doubt, the outer fifth of a distribution goes over to the other reading of the last rows.
OTHER_READING = np.clip((np.abs(LEVELS - 0.5) - 0.1) / 0.2, 0, 1)


@dataclass(frozen=True)
class Repairs(Stage):
    """`found` holds the repairs of each series that has any, by id and in order of x.

    `ends` has the position of the last row that was looked at in each of those.
    """

    found: dict[str, tuple[Repair, ...]]
    ends: dict[str, float]
    period: int
    kind: Literal["repairs"] = "repairs"

    def forward(self, dataset: Dataset) -> Dataset:
        series = (self._repaired(one) if one.id in self.found else one for one in dataset.series)
        return replace(dataset, series=tuple(series))

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        stopped = [place for place, one in self._pending(dataset, windows) if one.kind == "stop"]
        going = ~np.isin(np.arange(len(windows)), stopped)[:, None]
        return forecast.map(lambda values: values * going) if stopped else forecast

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        pending = list(self._pending(dataset, windows))
        if not pending or forecast.quantiles is None:
            return forecast
        quantiles = forecast.quantiles.copy()
        for place, repair in pending:
            own = quantiles[place]
            other = repair.undone(own) if repair.kind in ("shift", "stop") else repair.applied(own)
            if min(repair.actual, repair.expected, own.min()) >= 0:
                other = np.maximum(other, 0)
            outward = (other - own) * (LEVELS - 0.5) > 0
            quantiles[place] = np.sort(own + OTHER_READING * outward * (other - own))
        return Distribution(forecast.mean, quantiles)

    def irregular(self, dataset: Dataset, windows: Windows, horizon: int) -> Bools:
        marks = super().irregular(dataset, windows, horizon)
        for series, places in by_series(dataset, windows):
            origins = windows.origin[places, None]
            targets = origins + np.arange(horizon)
            for repair in self.found.get(series.id, ()):
                rows, settling = repair.rows(series), max(SETTLING_ROWS, 2 * self.period)
                unsettled = 0 if repair.kind in ("spike", "shift", "stock-out") else settling
                reached = targets >= rows.start
                # From inside the rows, or just after them, the chain could not yet know.
                marks[places] |= (origins > rows.start) & (origins <= rows.stop + unsettled)
                marks[places] |= reached & (
                    (origins if repair.kind == "shift" else targets) < rows.stop
                )
        return marks

    def explain(self, parts: Parts, dataset: Dataset) -> Parts:
        """A shift is part of the trend, and a spike of nothing."""
        [series], parts = dataset.series, {name: one.copy() for name, one in parts.items()}
        closed = np.zeros(len(series), dtype=bool)
        for repair in self.found.get(series.id, ()):
            rows = repair.rows(series)
            if repair.kind == "shift":
                for own in parts.values() if repair.log else [parts[TREND]]:
                    own[: rows.start] = repair.undone(own[: rows.start])
            elif not repair.is_unexplained:
                closed[rows.start : None if repair.kind == "stop" else rows.stop] = True
        return (
            parts | {CLOSED: -np.sum([*parts.values()], axis=0) * closed} if closed.any() else parts
        )

    def notes(self, dataset: Dataset) -> list[str]:
        return repair_notes(self._each(dataset), dataset)

    def warnings(self, dataset: Dataset, windows: Windows) -> list[str]:
        pending = self._pending(dataset, windows)
        found = [(dataset.series[windows.which[at]], one) for at, one in pending]
        return doubts([one for one in found if one[0].id not in dataset.stopped], dataset)

    def shifts(self, dataset: Dataset) -> dict[str, list[int]]:
        """By id, the row of each step that is beyond doubt, whether it lasted or not."""
        rows = defaultdict(list)
        for series, repair in self._each(dataset):
            if repair.kind in ("shift", "disruption") and not repair.doubtful:
                rows[series.id].append(repair.rows(series).start)
        return dict(rows)

    def _each(self, dataset: Dataset) -> list[tuple[Series, Repair]]:
        """The zeros that stand in for the rows of a stopped series have their own note."""
        going = (one for one in dataset.series if one.id not in dataset.stopped)
        return [(one, repair) for one in going for repair in self.found.get(one.id, ())]

    def _pending(self, dataset: Dataset, windows: Windows) -> Iterator[tuple[int, Repair]]:
        """The windows that start right after rows whose meaning is still open."""
        open_ = {id: own[-1] for id, own in self.found.items() if own[-1].doubtful}
        for series, places in by_series(dataset, windows) if open_ else ():
            if repair := open_.get(series.id):
                after = places[windows.origin[places] == repair.rows(series).stop]
                yield from ((int(place), repair) for place in after)

    def _repaired(self, series: Series) -> Series:
        y, hidden, spikes = series.y.copy(), *np.zeros((2, len(series)), dtype=bool)
        repairs = [(repair, repair.rows(series)) for repair in self.found[series.id]]
        for repair, rows in repairs:
            if repair.kind == "spike" and rows.stop - rows.start == 1:
                y[rows], spikes[rows] = repair.expected, True
            elif repair.usual:
                y[rows], spikes[rows] = repair.usual_in(series), True
            elif repair.kind != "shift":
                hidden[rows] = True
        for repair, rows in repairs:
            if repair.kind == "shift":
                y[: rows.start] = repair.applied(y[: rows.start])
        repaired = replace(series, y=y, observed=series.observed & ~spikes)
        return hide(repaired, hidden, self.period, self.ends[series.id])


def learn_zeros(history: Dataset, periods: Periods) -> Repairs | None:
    found = {one.id: tuple(find_zeros(one, periods)) for one in history.series}
    return _repairs(found, history, periods)


def learn_stockouts(history: Dataset, adjusted: Dataset, periods: Periods) -> Repairs | None:
    """`adjusted` is `history` through the stages before this one."""
    pairs = zip(history.series, adjusted.series, strict=True)
    found = {raw.id: tuple(find_stockouts(raw, one, periods)) for raw, one in pairs}
    return _repairs(found, history, periods)


def learn_outliers(history: Dataset, periods: Periods) -> Repairs | None:
    """Series of one length are screened together, and only the suspects are looked at alone."""
    found = {}
    for batch in _batches([from_first_observed(one) for one in history.series]):
        y = np.stack([one.y for one in batch])
        baseline = fit_baseline(y, periods.within(y.shape[1]))
        # Among zeros there is no level to leave.
        has_level = (y == 0).mean(axis=1) <= 0.5
        far, leaps = outlying(y, baseline), leaping(baseline) & has_level[:, None]
        steps = stepping(baseline) & has_level
        for index in np.flatnonzero(far.any(axis=1) | leaps.any(axis=1) | steps).tolist():
            series, own = batch[index], baseline[index]
            repairs = find_spikes(series, own, far[index], leaps[index], periods)
            if steps[index]:
                # Far rows at the very end may be the way back from a dip, and no spike.
                ending = np.logical_and.accumulate(far[index][::-1])[::-1]
                flat = np.where(far[index] & ~ending, own.level, own.flat)
                if tail := leaps[index].any() and int(np.flatnonzero(leaps[index])[-1]) + 1:
                    flat[-tail:] = flat[-tail - 1]
                if disruption := find_disruption(series, own, flat, periods):
                    span = disruption.first, disruption.last
                    repairs = [one for one in repairs if not span[0] <= one.first <= span[1]]
                    repairs += [
                        disruption,
                        *shifts_beside(disruption, series, own.restored(flat), periods),
                    ]
                else:
                    repairs += find_shifts(series, own, flat, periods)
            found[series.id] = tuple(sorted(repairs, key=lambda repair: repair.last))
    return _repairs(found, history, periods)


def _repairs(
    found: dict[str, tuple[Repair, ...]], history: Dataset, periods: Periods
) -> Repairs | None:
    found = {id: repairs for id, repairs in found.items() if repairs}
    ends = {one.id: end_of(one) for one in history.series if one.id in found}
    return Repairs(found, ends, periods.main) if found else None


def _batches(series: Sequence[Series]) -> Iterator[list[Series]]:
    by_length = defaultdict(list)
    for one in series:
        # Where most rows were filled in, the others would all look odd.
        if len(one) >= FEWEST_ROWS and 2 * np.count_nonzero(one.observed) > len(one):
            by_length[len(one)].append(one)
    for rows, alike in by_length.items():
        size = max(CHUNK_VALUES // (8 * rows), 1)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
