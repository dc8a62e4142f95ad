"""What is explained: a run's series, their forecast, and the chains that were learned of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats, Ints
from curvefit.data.features.schedules import is_open
from curvefit.data.ingest.future import planned_steps
from curvefit.data.series import Dataset, Series
from curvefit.errors import DataError, RunError, suggestion
from curvefit.forecasting.chain import Chain, learn_chain
from curvefit.forecasting.chain.effects.evidence import Nuisance, can_log, multiplies
from curvefit.forecasting.chain.repairs import (
    TREND,
    Repairs,
    learn_outliers,
    learn_stockouts,
    learn_zeros,
)
from curvefit.forecasting.chain.repairs.repair import Repair
from curvefit.forecasting.chain.stage import Parts
from curvefit.forecasting.continuation import extended
from curvefit.forecasting.explanation.anomalies import unusual_rows
from curvefit.forecasting.explanation.structure import is_season, period_of, profile, structure
from curvefit.forecasting.new_data import with_plan
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.prediction import Asked
from curvefit.forecasting.preparation import choose_seasons, some_series
from curvefit.forecasting.totals.hierarchy import without_totals
from curvefit.progress import Monitor
from curvefit.runs.folder import Run
from curvefit.settings.schema import Config

MODEL = "model"
# More ids than this are not listed in a message.
LISTED_IDS = 12
PROGRESS_EVERY = 100


@dataclass(frozen=True)
class Decomposition:
    """One series over its `past` rows and its forecast. The `parts` sum to the prediction.

    `profiles` has the last cycle of each season, by hour, weekday, month or quarter.
    """

    series: Series
    past: int
    parts: Parts
    prediction: Floats
    profiles: dict[str, dict[str, float]]

    @property
    def actual(self) -> Floats:
        return np.where(self.series.observed, self.series.y, np.nan)


@dataclass(frozen=True)
class Explained:
    """`forecast` is `(series, steps)`. `chains` holds each explained series' own, by its index.

    The last `totals` series of `dataset` are sums of the others.
    """

    dataset: Dataset
    forecast: Floats
    chains: dict[int, Chain]
    totals: int = 0

    @property
    def averaged(self) -> list[int]:
        """The series that an average is of: a total would count its own twice."""
        bottom = len(self.dataset.series) - self.totals
        return [index for index in self.chains if index < bottom] or list(self.chains)

    def only(self, ids: Sequence[str]) -> "Explained":
        """Given no ids, all of them."""
        index = {self.dataset.series[place].id: place for place in self.chains}
        for id_ in ids:
            if id_ not in index:
                hint = suggestion(id_, index)
                many = len(index) > LISTED_IDS and hint.startswith("Choose")
                hint = f"Its ids look like '{next(iter(index))}'." if many else hint
                raise DataError(f"This run has no forecast of a series '{id_}'. {hint}")
        chosen = {index[id_]: self.chains[index[id_]] for id_ in ids}
        return replace(self, chains=chosen) if ids else self

    def sample(self, count: int) -> Ints:
        places = np.array(self.averaged)
        return places[:: -(-len(places) // count)]

    def decompositions(self, which: Ints, monitor: Monitor) -> Iterator[Decomposition]:
        for done, index in enumerate(which, 1):
            yield self.decomposition(index)
            if done % PROGRESS_EVERY == 0:
                monitor.advance("series", done, len(which))

    def decomposition(self, index: int) -> Decomposition:
        """The trend and the seasons are fitted to the past and the forecast together.

        So the trend goes on as the models think, and their part is what no such shape can hold.
        """
        chain, future = self.chains[index], self.forecast[index]
        ahead = some_series(self.dataset, np.array([index]))
        ahead = extended(ahead, len(future)) if len(future) else ahead
        [series], past = ahead.series, len(self.dataset.series[index])
        known = np.append(series.observed[:past], future != 0)
        told = replace(series, y=np.append(series.y[:past], future), observed=known)
        [plain] = chain.forward(replace(ahead, series=(told,))).series
        log = self._multiplies and bool((plain.y[plain.observed] > 0).all())
        parts = chain.explain(structure(plain, log, chain.periods, ahead.step), ahead)
        total = np.sum([*parts.values()], axis=0)
        prediction = np.append(total[:past], future)
        profiles = {}
        for name in filter(is_season, parts):
            last = slice(max(past - round(period_of(name, chain.periods, ahead.step)), 0), past)
            profiles[name] = profile(name, series.x[last], parts[name][last], ahead.step)
        parts[MODEL] = prediction - total
        return Decomposition(series, past, parts, prediction, profiles)

    def repairs(self, index: int) -> list[Repair]:
        stages = (one for one in self.chains[index].stages if isinstance(one, Repairs))
        id_ = self.dataset.series[index].id
        return [repair for stage in stages for repair in stage.found.get(id_, ())]

    def anomalies(self, index: int) -> dict[int, float]:
        """The spikes that were left out and the milder ones, each row with its expected value."""
        chain, alone = self.chains[index], some_series(self.dataset, np.array([index]))
        [plain] = chain.forward(alone).series
        usual = unusual_rows(plain, alone.series[0].y, self._multiplies, chain.periods)
        for repair in self.repairs(index):
            if repair.kind == "spike":
                usual |= {row: plain.y[row] for row in range(len(plain))[repair.rows(plain)]}
        if not usual:
            return {}
        y = plain.y.copy()
        y[list(usual)] = list(usual.values())
        expected = np.sum([*chain.explain({TREND: y}, alone).values()], axis=0)
        return {row: float(expected[row]) for row in sorted(usual)}

    def frame(self, monitor: Monitor) -> pd.DataFrame:
        """`id`, `x`, `actual`, `prediction` and the parts: the history, and then the future."""
        step, frames = self.dataset.step, []
        for one in self.decompositions(np.array(list(self.chains)), monitor):
            series, past = one.series, one.past
            first = {"id": series.id, "x": step.shown(series.x), "actual": one.actual}
            frame = pd.DataFrame(first | {"prediction": one.prediction} | one.parts)
            shut = ~is_open(series.head(past), step, series.x[past:])
            frames.append(frame.drop(index=past + np.flatnonzero(shut)))
        frame = pd.concat(frames, ignore_index=True)
        parts = [*frame.columns[4:].drop(MODEL), MODEL]
        return frame.iloc[:, :4].join(frame[parts].fillna(0.0) + 0.0)

    @cached_property
    def _multiplies(self) -> bool:
        """Whether the seasons grow with the level, judged once for all the series."""
        plain = [
            self.chains[index].forward(some_series(self.dataset, np.array([index]))).series[0]
            for index in self.sample(12)
        ]
        periods = next(iter(self.chains.values())).periods
        positive = tuple(one for one in plain if can_log(one, periods.main))
        history = replace(self.dataset, series=positive)
        return bool(positive) and multiplies(history, {False: [], True: []}, Nuisance(periods))


def open_source(run: Run, monitor: Monitor) -> Explained:
    kind = run.manifest.kind
    if kind == "forecast":
        stored = StoredForecast(run)
        chains: dict[int, Chain] = {}
        for part in stored.parts:
            chain = _with_repairs(part.chain, stored.dataset, part.series, stored.config)
            chains |= dict.fromkeys(part.series.tolist(), chain)
        forecast, totals = stored.outlook.future.mean, _totals(stored.dataset, stored.config)
        return Explained(stored.dataset, forecast, dict(sorted(chains.items())), totals)
    if kind == "train":
        return _of_training(run, monitor)
    if kind == "compare":
        example = next(iter(sorted(run.path.glob("trainings/*"))), run.path / "trainings")
        raise RunError(f"{run.path} is a comparison. Name one of its trainings, such as {example}")
    raise RunError(
        f"{run.path} is a {kind}, and explain takes a forecast or a training. "
        "'curvefit report' describes any run."
    )


def _of_training(run: Run, monitor: Monitor) -> Explained:
    """A training has few stages or none, so a whole chain is learned from its data now."""
    from curvefit.forecasting.training.prediction import predict_trained

    stored = StoredForecast(run)
    config, dataset = stored.config, with_plan(run, stored.dataset, None, {})
    forecast: Floats = np.empty((len(dataset.series), 0))
    planned = planned_steps(dataset)
    steps = min(config.data.horizon, planned) if dataset.known_names else config.data.horizon
    if steps:
        asked = replace(Asked.of(config), steps=steps)
        forecast = predict_trained(run, config, dataset, False, asked, Monitor()).mean
    else:
        monitor.note("The run has no plan for its known inputs, so only the past is explained.")
    chain = learn_chain(dataset, choose_seasons(dataset, config.data), config, automatic=True)
    every = np.arange(len(dataset.series))
    chain = _with_repairs(chain, dataset, every, config)
    return Explained(
        dataset, forecast, dict.fromkeys(every.tolist(), chain), _totals(dataset, config)
    )


def _totals(dataset: Dataset, config: Config) -> int:
    return len(dataset.series) - len(without_totals(dataset).series) if config.data.totals else 0


def _with_repairs(chain: Chain, dataset: Dataset, which: Ints, config: Config) -> Chain:
    """A run that repaired nothing by request has its anomalies and shifts all the same."""
    if config.data.repair is False:
        history = some_series(dataset, which)
        for learn in (learn_zeros, partial(learn_stockouts, history), learn_outliers):
            if stage := learn(chain.forward(history), chain.periods):
                chain = replace(chain, stages=(*chain.stages, stage))
    return chain
