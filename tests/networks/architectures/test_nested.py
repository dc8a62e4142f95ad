import numpy as np
import pytest

from curvefit.data.generators import generate
from curvefit.data.task import Task
from curvefit.data.windows import Panel
from curvefit.models.network.model import build_model, fit_network
from curvefit.progress import Monitor
from curvefit.scoring.peaks import peak_pairs, peak_response
from curvefit.settings.schema import ModelConfig, TrainingConfig


@pytest.mark.parametrize("kind", ["varying-peak", "drifting-period"])
def test_the_forecast_follows_the_peaks(kind):
    (series,) = generate(kind).series
    task = Task(Panel([series.head(1600)]), np.array([1400]), window=50, horizon=1, seasons=(25,))
    model = fit_network(task, ModelConfig(name="nested"), TrainingConfig(), Monitor()).model
    forecasts = model.forecast(Panel([series]).windows(1600, 2000, 1))[:, 0]
    assert peak_response(*peak_pairs(series.y[1600:], forecasts, 25)) >= 0.95


@pytest.mark.parametrize(("window", "season", "steps"), [(1, 1, 2), (7, 100, 2), (5000, 2, 25)])
def test_any_window_and_season_take_a_few_recurrent_steps(window, season, steps):
    model = build_model(ModelConfig(name="nested"), window, 3, season)
    assert model.get_layer("lstm_1").output.shape[1] == steps
    assert np.isfinite(model(np.ones((2, window, 1)))).all()
