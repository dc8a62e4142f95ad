"""A run's model with as much of its chain as an ONNX file can hold: the drivers and the limits."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset
from curvefit.data.windows import Panel
from curvefit.errors import ModelError
from curvefit.export.description import Driver, Drivers, Surroundings
from curvefit.forecasting.chain import Chain, load_chain
from curvefit.forecasting.chain.effects import LARGEST_LOG, Effects
from curvefit.forecasting.chain.limits import ValueLimits
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.preparation import with_inputs, without_known
from curvefit.forecasting.results import TrainRecord
from curvefit.forecasting.storage import REFIT, load_config
from curvefit.models.distribution import Distribution
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import load_model
from curvefit.runs.datasets import load_dataset
from curvefit.runs.folder import Run
from curvefit.settings.schema import Config
from curvefit.text import counted, listed


@dataclass(frozen=True)
class Exportable:
    """`chain` is what the file holds, and `notes` name the stages that it does not."""

    model: Forecaster
    dataset: Dataset
    config: Config
    chain: Chain
    surroundings: Surroundings
    notes: tuple[str, ...]

    def forecast(self, dataset: Dataset, origins: Ints) -> Floats:
        """What the file must give, by the run's own code."""
        rest = self.chain.forward(dataset)
        rest = rest if self.surroundings.model_reads_known else without_known(rest)
        mean = self.model.forecast(Panel(with_inputs(rest, self.config).series).at(origins))
        whole = self.chain.backward(Distribution(mean), dataset, Panel(dataset.series).at(origins))
        low, high = self.surroundings.limits
        return np.clip(whole.mean, low, high)


def exportable(run: Run) -> Exportable:
    config, dataset, trained = load_config(run), load_dataset(run), run.manifest.kind == "train"
    if trained:
        folder = run.path / REFIT if run.record(TrainRecord).refit else run.path
    elif len(parts := StoredForecast(run).parts) == 1:
        folder = parts[0].folder
    else:
        raise ModelError(
            f"{run.path} holds {len(parts)} models, one for each part of its series, and an export "
            "holds one. Use 'curvefit train', or forecast fewer series."
        )
    stages = [one for one in load_chain(folder).stages if not isinstance(one, ValueLimits)]
    effects = next((one for one in stages if isinstance(one, Effects)), None)
    if effects and any(term.shape == "days" for one in effects.models for term in one.terms):
        if config.data.holidays or config.data.events or dataset.known_names:
            raise ModelError(
                "An export cannot hold the effects of holidays, events or days of the month. Give "
                "those days as a --known column to 'curvefit train', in place of --holidays and "
                "--events."
            )
        effects = None
    drivers = _drivers(effects, dataset) if effects and effects.models else None
    limits = config.data.limits or (None, None)
    around = Surroundings(bool(config.data.calendar), trained, drivers, limits)
    left_out = dict.fromkeys(f"'{one.kind}'" for one in stages if one is not effects)
    notes = [
        f"The file holds the models, but not the run's adjustments for {listed(list(left_out))} "
        "(see 'curvefit explain'), so it can differ from 'curvefit predict'."
    ] * bool(left_out)
    if drivers and (leads := [one for one in drivers.terms if one.lag < 0]):
        names = dict.fromkeys(f"'{dataset.known_names[one.column]}'" for one in leads)
        notes.append(
            f"The effect of {listed(list(names))} begins ahead of it, and the file sees no plan "
            f"past its horizon. So its last {counted(max(-one.lag for one in leads), 'step')} can "
            "differ from 'curvefit predict'."
        )
    if config.data.totals:
        notes.append(
            "The file forecasts each id on its own, so its totals need not add up, and it can "
            "differ from 'curvefit predict'."
        )
    chain = replace(Chain(), stages=(effects,) if effects else ())
    return Exportable(load_model(folder), dataset, config, chain, around, tuple(notes))


def _drivers(effects: Effects, dataset: Dataset) -> Drivers:
    terms = [
        Driver(dataset.known_names.index(term.name), term.shape, term.lag, term.knot)
        for model in effects.models
        for term in model.terms
    ]
    ids, logs, intercepts, slopes, first = [], [], [], [], 0
    for model in effects.models:
        for name, response in model.responses.items():
            own = np.multiply(response.coefficients, model.log or response.level)
            ids.append(name)
            logs.append(model.log)
            intercepts.append(-own @ response.centres)
            slopes.append(np.pad(own, (first, len(terms) - first - len(own))))
        first += len(model.terms)
    return Drivers(terms, ids, np.array(logs), np.array(intercepts), np.array(slopes), LARGEST_LOG)
