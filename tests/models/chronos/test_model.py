import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit.data.windows import Panel
from curvefit.errors import ModelError
from curvefit.models.chronos.weights import open_encoder

pytestmark = pytest.mark.usefixtures("pretrained")


def test_gaps_and_inputs_reach_the_network_as_they_were_known(series, split, fit, tiny_chronos):
    y, feature, known = np.random.default_rng(0).standard_normal((3, 60))
    observed = np.arange(60) % 7 != 3
    curve = series(y, observed=observed, features=np.column_stack([feature, known]))
    model = fit(split([curve], known=1)[0], "chronos").model
    group = np.array([np.where(observed, y, np.nan), feature, known])[:, :54]
    group[:2, 50:] = np.nan
    ((_, expected),) = open_encoder(tiny_chronos).quantiles([group], 4)
    assert_allclose(model.distribution(Panel([curve]).at([50])).quantiles[0], np.sort(expected))


def test_a_horizon_beyond_its_reach_is_refused_alone_and_left_out_of_a_blend(
    series, split, fit, wave
):
    task, _ = split([series(wave(400))], horizon=65)
    with pytest.raises(ModelError, match="at most 64 steps"):
        fit(task, "chronos")
    assert list(fit(task, "auto", members="chronos,last").model.members) == ["last"]


def test_its_rivals_in_a_comparison_are_scored_on_the_same_windows(wave, monkeypatch, tmp_path):
    monkeypatch.setattr("curvefit.models.chronos.model.SCORED_VALUES", 1)
    y = wave(400) + np.random.default_rng(0).normal(size=400)
    result = curvefit.compare(["last", "chronos"], y, horizon=4, out=tmp_path / "run")
    files = (result.run / one.runs[0] / "predictions.csv" for one in result.results)
    last, chronos = map(pd.read_csv, files)
    assert last.x.is_unique and last.x.equals(chronos.x)
    assert result.leads
