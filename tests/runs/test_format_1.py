"""Runs as format 1 wrote them, with the forecasts that they gave then. Never regenerate them."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FIXTURES = Path(__file__).with_name("format-1")


@pytest.fixture
def stored(cli):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["linear", "blend", "vectors", "fit"])
def test_a_stored_run_predicts_what_it_did_and_is_drawn(cli, stored, name):
    forecast = pd.read_csv(io.StringIO(cli("predict", name, "--steps", 5).stdout))
    pd.testing.assert_frame_equal(forecast, pd.read_csv(f"{name}.csv"), rtol=1e-4)
    cli("plot", name, "-o", "again.svg")
    assert "<svg" in Path("again.svg").read_text()


def test_a_stored_comparison_is_drawn_and_resumed(cli, stored):
    cli("plot", "compare", "-o", "again.svg")
    assert "Keeping the 2 of 2" in cli("compare", "--resume", "compare").stderr


def test_a_stored_config_repeats_its_run(cli, stored):
    cli("train", "--config", "linear/config.yaml", "--out", "again")
    first, again = (pd.read_csv(f"{run}/predictions.csv") for run in ("linear", "again"))
    pd.testing.assert_frame_equal(first, again, rtol=1e-4)


def test_a_stopped_network_goes_on_from_its_checkpoint_or_says_why_not(cli):
    shutil.copytree(FIXTURES.with_name("format-1-stopped"), ".", dirs_exist_ok=True)
    [checkpoint] = Path("plain/checkpoints").iterdir()
    with np.load(checkpoint) as state:
        then = state["history"]
    resumed = cli("train", "--resume", "plain", "--json")
    # An epoch that was trained again would not have taken the very same time.
    assert pd.read_csv("plain/history.csv").seconds[:3].tolist() == pytest.approx(then[:, -1], 1e-3)
    # Of the same training, unbroken, in format 1.
    assert json.loads(resumed.stdout)["test"]["mae"] == pytest.approx(0.2800488, rel=1e-4)
    assert "starts again" not in resumed.stderr
    assert "starts again" in cli("train", "--resume", "anchored").stderr
