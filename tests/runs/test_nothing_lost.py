import errno
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import curvefit
from curvefit.errors import RunError
from curvefit.runs.catalogue import new_run, resumed_run

QUICK = ("train", "chirp", "--model", "last", "--set", "data.points=200")


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def test_a_run_is_replaced_only_with_force_and_other_files_stay(cli):
    cli(*QUICK, "--out", "r")
    Path("r/data").mkdir()
    Path("r/data/notes.txt").write_text("mine")
    before = contents("r")
    assert "--force" in cli(*QUICK, "--out", "r", status=1).stderr
    assert contents("r") == before
    cli(*QUICK, "--out", "r", "--force", "--horizon", 2)
    assert json.loads(Path("r/run.json").read_text())["horizon"] == 2
    assert Path("r/data/notes.txt").read_text() == "mine"
    assert list(Path().iterdir()) == [Path("r")]


def test_a_folder_with_the_users_own_config_is_not_written_into(cli):
    Path("config.yaml").write_text("mine")
    assert "config.yaml" in cli(*QUICK, "--out", ".", "--force", status=1).stderr
    assert Path("config.yaml").read_text() == "mine"


@pytest.mark.parametrize("writes", range(0, 12, 2))
def test_a_full_disk_leaves_the_earlier_run_whole_and_no_run_that_looks_done(
    cli, monkeypatch, writes
):
    cli(*QUICK, "--out", "r")
    before, left = contents("r"), iter(range(writes))

    def fsync(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert "No space left" in cli(*QUICK, "--out", "r", "--force", status=1).stderr
    assert contents("r") == before
    if Path("r.new/run.json").exists():
        assert "--resume" in cli("predict", "r.new", status=1).stderr
        cli("train", "--resume", "r.new")
        assert contents("r")["predictions.csv"] == before["predictions.csv"]
        assert not Path("r.new").exists()


def test_runs_started_at_once_never_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def start(_):
        with new_run("train", "same") as run:
            return run.path

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(16)))) == 16
    held = new_run("train", "a", Path("r"))
    with held, pytest.raises(RunError, match="Another curvefit is writing"):
        resumed_run(Path("r"), "train").__enter__()


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("run.json", "plot"),
        ("series.npz", "predict"),
        ("config.yaml", "predict"),
        ("intervals.npz", "predict"),
        ("drawing.npz", "plot"),
        ("history.csv", "plot"),
    ],
)
def test_a_damaged_run_is_refused_by_name(cli, name, command):
    cli(*QUICK, "--out", "r")
    Path("r", name).write_bytes(b"\xff{" + Path("r", name).read_bytes()[:20])
    assert f"r is damaged: {name} cannot be read" in cli(command, "r", status=1).stderr
    Path("r", name).unlink()
    assert name in cli(command, "r", status=1).stderr


def test_a_newer_format_is_refused_and_still_listed(cli):
    cli(*QUICK, "--out", "runs/r")
    manifest = Path("runs/r/run.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert "run format 99" in cli("plot", "r", status=1).stderr
    assert "Upgrade curvefit" in cli("runs").stdout


def test_a_killed_training_resumes_to_the_same_model(cli):
    flags = ["train", "beats", "--model", "dense", "--epochs", "25", "--patience", "20"]
    flags += ["--set", "model.dropout=0.2", "--set", "training.steps=100", "--units", "16"]
    # A checkpoint is taken after every epoch, however fast the machine is.
    script = "import curvefit.runs.checkpoints as c; c.LEAST_SECONDS_BETWEEN = c.WAIT_PER_WRITE = 0"
    script += "; from curvefit.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", script, *flags, "--out", "killed"]) as process:
        while process.poll() is None and not list(Path().glob("killed/checkpoints/[!.]*")):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "stopped" in cli("runs", ".").stdout
    cli("train", "--resume", "killed")
    cli(*flags, "--out", "whole")
    assert curvefit.predict("killed").equals(curvefit.predict("whole"))
    first, second = (pd.read_csv(f"{run}/history.csv") for run in ("killed", "whole"))
    assert first.drop(columns="seconds").equals(second.drop(columns="seconds"))
