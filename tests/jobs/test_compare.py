import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import curvefit
from curvefit.errors import ModelError
from curvefit.forecasting.comparison import plan
from curvefit.forecasting.comparison import trainings as job
from curvefit.forecasting.training.baselines import Baselines


def test_the_main_job_shows_the_collapse(cli):
    found = json.loads(cli("compare", "embedding", "lstm", "--json").stdout)
    results = {(one["model"], one["dataset"]): one for one in found["results"]}
    assert results["embedding", "sine"]["test"]["r2"] >= 0.99
    assert results["embedding", "varying-peak"]["peak_response"] <= 0.1
    assert results["lstm", "varying-peak"]["peak_response"] >= 0.95
    assert [one["verdict"] for one in results.values()] == ["frozen-peaks", "healthy"] * 2
    assert Path(found["run"], "plot.png").read_bytes().startswith(b"\x89PNG")
    assert cli("plot", "-o", "again.pdf").stdout == "again.pdf\n"


def test_folds_are_rolling_origins_and_a_clear_lead_is_real(tmp_path):
    y = curvefit.generate("sine", 1000, noise=0.05).y.to_numpy()
    found = curvefit.compare(["last", "linear"], y, folds=2, out=tmp_path)
    by_fold = np.abs(np.diff(y)[799:]).reshape(2, 100).mean(axis=1)
    assert found.results[0].test.mae == pytest.approx(by_fold.mean())
    assert found.results[0].spread.mae == pytest.approx(by_fold.std(ddof=1))
    assert (found.leads[0].best, found.leads[0].real) == ("linear", True)


def test_a_sweep_trains_each_value(cli):
    arguments = ("compare", "seasonal", "--data", "sine", "--sweep", "data.season=24,25", "--json")
    wrong, right = json.loads(cli(*arguments).stdout)["results"]
    assert (wrong["value"], right["value"]) == (24, 25)
    assert right["test"]["mae"] < 1e-6 < 0.1 < wrong["test"]["mae"]


def test_a_failure_is_reported_the_rest_kept_and_a_resume_does_only_what_is_left(cli, monkeypatch):
    real, trained = job.train_into, []

    def failing_once(run, prepared, *rest, **options):
        trained.append(prepared.config.model.name)
        if trained == ["last"]:
            raise ModelError("Out of luck.")
        return real(run, prepared, *rest, **options)

    monkeypatch.setattr(job, "train_into", failing_once)
    first = cli("compare", "last", "seasonal", "--data", "chirp", "--out", "c", "--json", status=1)
    found = json.loads(first.stdout)
    assert [one["model"] for one in found["results"]] == ["seasonal"]
    assert found["failures"][0]["error"] == "Out of luck."
    shutil.move("c", "moved")
    found = json.loads(cli("compare", "--resume", "moved", "--json").stdout)
    assert trained == ["last", "seasonal", "last"]
    assert [one["model"] for one in found["results"]] == ["last", "seasonal"]
    assert found["failures"] == []


def test_all_seeds_share_the_prepared_data_and_the_baselines(tmp_path, monkeypatch):
    calls = []
    for owner, name in ((plan, "prepare"), (Baselines, "fit")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, f=real, n=name: calls.append(n) or f(*a))
    curvefit.compare(["last", "seasonal"], "trend-season", seeds=3, out=tmp_path / "r")
    assert calls == ["prepare", "fit"]
