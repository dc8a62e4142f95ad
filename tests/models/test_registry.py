"""A model that another package adds, found through a real entry point."""

import json
import re
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit.models import registry

PACKAGE = """
from dataclasses import dataclass

import numpy as np

from curvefit.models import Fitted, Forecaster, ModelSpec


@dataclass(frozen=True)
class Drift(Forecaster):
    kind = "drift"

    window: int
    horizon: int

    def forecast(self, windows):
        past = windows.values(self.window)
        slope = (past[:, -1:] - past[:, :1]) / (self.window - 1)
        return past[:, -1:] + slope * np.arange(1, self.horizon + 1)


def fit(task, settings, training, monitor):
    return Fitted(Drift(max(task.window, 2), task.horizon), settings, training)


SPEC = ModelSpec("drift", fit, load=Drift)
"""
ENTRY_POINTS = "[curvefit.models]\ndrift = drifting:SPEC\nbroken = drifting:ABSENT\n"
TRAIN = ("line.csv", "--window", 4, "--horizon", 3)
NEXT = [207, 209, 211]


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (details := tmp_path / "site" / "drifting-1.0.dist-info").mkdir(parents=True)
    (details / "METADATA").write_text("Name: drifting\nVersion: 1.0\n")
    (details / "entry_points.txt").write_text(ENTRY_POINTS)
    (details.parent / "drifting.py").write_text(PACKAGE)
    np.savetxt(tmp_path / "line.csv", 7 + 2 * np.arange(100))
    monkeypatch.syspath_prepend(details.parent)
    registry._outside.cache_clear()
    yield details
    registry._outside.cache_clear()
    sys.modules.pop("drifting", None)


def test_it_is_trained_predicted_and_plotted(cli, tmp_path):
    result = json.loads(cli("train", *TRAIN, "--model", "drift", "--json").stdout)
    assert result["test"]["mae"] == pytest.approx(0, abs=1e-9)
    cli("predict", "-o", "next.csv")
    assert_allclose(pd.read_csv("next.csv")["prediction"], NEXT)
    cli("plot", "-o", "drift.svg")
    assert "drift" in (tmp_path / "drift.svg").read_text()


def test_it_is_compared(cli):
    table = cli("compare", "last", "drift", "--data", *TRAIN).stdout
    errors = dict(re.findall(r"^(last|drift) +([\d.e-]+)", table, re.MULTILINE)[:2])
    assert_allclose([float(errors["last"]), float(errors["drift"])], [4, 0], atol=1e-9)


@pytest.mark.parametrize("setting", ["model.name=drift", "model.members=drift,last"])
def test_it_forecasts_alone_and_in_a_blend(cli, setting):
    cli("forecast", "line.csv", "--horizon", 3, "--set", setting, "-o", "next.csv")
    assert_allclose(pd.read_csv("next.csv")["prediction"], NEXT)


def test_a_broken_entry_point_is_named(cli):
    assert "drifting:ABSENT" in cli("train", *TRAIN, "--model", "broken", status=1).stderr


def test_a_run_whose_package_has_gone_says_so(cli, installed):
    cli("train", *TRAIN, "--model", "drift")
    (installed / "entry_points.txt").unlink()
    registry._outside.cache_clear()
    assert "'drift', is not installed" in cli("predict", status=1).stderr


@pytest.mark.parametrize("failure", ["AttributeError", "ImportError"])
def test_a_library_that_fails_to_import_is_not_taken_for_a_damaged_model(cli, installed, failure):
    spec = "SPEC = ModelSpec('drift', fit, load=deferred('clashing:load'))"
    (installed.parent / "drifting.py").write_text(
        f"{PACKAGE}from curvefit.models.spec import deferred\n{spec}"
    )
    (installed.parent / "clashing.py").write_text(f"raise {failure}('too new')")
    cli("train", *TRAIN, "--model", "drift")
    message = " ".join(cli("predict", status=1).stderr.split())
    assert "cannot be imported (too new). Reinstall curvefit" in message
    assert "damaged" not in message
