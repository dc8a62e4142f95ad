import json

import numpy as np
import pytest

import curvefit
from curvefit.data.generators import generate


@pytest.fixture(scope="module")
def collapsed(tmp_path_factory):
    out = tmp_path_factory.mktemp("diagnose") / "embedding"
    return curvefit.train("sine", "embedding", out=out, points=600, window=30, epochs=30)


def test_training_reports_the_collapse_on_a_sine_that_it_fits(collapsed):
    assert collapsed.test.r2 > 0.98
    assert (collapsed.verdict, collapsed.diagnosis.layer) == ("frozen-peaks", "embedding")


def test_a_run_gets_the_verdict_and_the_score_that_it_was_stored_with(cli, collapsed):
    found = json.loads(cli("diagnose", collapsed.run, "--json", status=3).stdout)
    assert (found["verdict"], found["layer"]) == ("frozen-peaks", "embedding")
    assert found["test"]["mae"] == pytest.approx(collapsed.test.mae, rel=1e-3)
    assert found["trace"][0]["distinct"] == 25


def test_a_run_has_a_summary(collapsed):
    rows = {row.layer: row for row in curvefit.summary(collapsed.run).layers}
    assert (rows["embedding"].shape, rows["embedding"].parameters) == ((None, 30, 8), 16)
    assert not rows["embedding"].before.built


def test_new_data_is_scored_over_all_its_windows(tmp_path):
    run = curvefit.train("sine", "last", out=tmp_path / "run", window=10).run
    y = generate("varying-peak", points=300).series[0].y
    found = curvefit.diagnose(run, y)
    assert (found.verdict, found.test_windows, found.trace) == ("lagging", 290, ())
    assert found.test.mae == pytest.approx(np.abs(np.diff(y))[9:].mean())


def test_new_data_is_not_called_noise_because_the_old_baselines_fail_on_it(tmp_path):
    run = curvefit.train("noise", "last", out=tmp_path / "run", window=10).run
    assert curvefit.diagnose(run).verdict == "no-signal"
    assert curvefit.diagnose(run, "sine").verdict == "lagging"


def test_each_training_of_the_latest_comparison_is_diagnosed(cli):
    cli("compare", "linear", "last", "--data", "varying-peak")
    found = json.loads(cli("diagnose", "--json", status=3).stdout)
    assert found["verdict"] == "lagging"
    assert sorted(one["verdict"] for one in found["results"]) == ["healthy", "lagging"]


def test_a_healthy_run_exits_with_0_and_is_drawn_without_a_trace(cli, tmp_path):
    cli("train", "varying-peak", "--model", "linear")
    assert "healthy" in cli("diagnose", "-o", "probes.png").stdout
    assert (tmp_path / "probes.png").read_bytes().startswith(b"\x89PNG")
    assert "settled by the run" in cli("diagnose", "--window", 5, status=1).output
    assert "neither a run" in cli("diagnose", "probes.png", status=1).output
    assert "no network" in cli("summary", status=1).output
