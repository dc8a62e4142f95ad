import tracemalloc

import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.errors import ConfigError, DataError
from curvefit.forecasting.preparation import prepare
from curvefit.settings.merge import resolve_config


def panel(lengths, horizon):
    rng = np.random.default_rng(0)
    frames = [
        pd.DataFrame({"id": f"s{at}", "t": np.arange(rows), "y": rng.normal(size=rows)})
        for at, rows in enumerate(lengths)
    ]
    config = resolve_config(flags={"id": "id", "horizon": horizon, "model": "last"})
    return open_data(pd.concat(frames), config.data), config


def test_the_longest_of_three_short_series_is_scored_again_from_its_stored_config():
    dataset, config = panel([37, 37, 38], 12)
    first = prepare(dataset, config)
    assert len(first.test_windows()) == len(prepare(dataset, first.config).test_windows()) == 1


@pytest.mark.parametrize("seed", range(40))
def test_a_resolved_config_divides_any_panel_as_it_did(seed):
    rng = np.random.default_rng(seed)
    dataset, config = panel(rng.integers(2, 45, rng.integers(1, 5)), int(rng.integers(1, 13)))
    try:
        first = prepare(dataset, config)
    except DataError as error:
        assert "one window needs" in str(error)
        return
    again = prepare(dataset, first.config)
    assert (again.config, again.seasons) == (first.config, first.seasons)
    assert np.array_equal(list(vars(again.split).values()), list(vars(first.split).values()))


def test_a_huge_horizon_is_refused_before_its_memory_is_spent():
    config = resolve_config(flags={"points": 400_000, "horizon": 100_000})
    dataset = open_data("sine", config.data)
    tracemalloc.start()
    with pytest.raises(ConfigError, match="--horizon 100000 would take about"):
        prepare(dataset, config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
