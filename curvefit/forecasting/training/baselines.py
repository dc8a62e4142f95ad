"""The baselines that stand beside every training's score."""

from dataclasses import dataclass

from curvefit.forecasting.evaluation import Scorer
from curvefit.forecasting.preparation import Prepared
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import baselines, fit_model
from curvefit.progress import Monitor
from curvefit.scoring.metrics import Errors
from curvefit.settings.schema import ModelConfig, TrainingConfig


@dataclass(frozen=True)
class Baselines:
    """They depend on the data and its split alone, so a comparison's trainings share them."""

    models: dict[str, Forecaster]
    errors: dict[str, Errors]

    @classmethod
    def fit(cls, prepared: Prepared) -> "Baselines":
        task = prepared.task
        models = {
            name: fit_model(task, ModelConfig(name=name), TrainingConfig(), Monitor()).model
            for name in baselines()
        }
        return cls(models, {}).scored(Scorer(prepared.test_windows(), task.season))

    def scored(self, scorer: Scorer) -> "Baselines":
        errors = {name: own for name, model in self.models.items() if (own := scorer.errors(model))}
        return Baselines(self.models, errors)
