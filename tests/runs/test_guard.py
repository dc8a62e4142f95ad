"""No write destroys what it did not make."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import curvefit
from curvefit.errors import RunError
from curvefit.runs.catalogue import new_run, resumed_run
from curvefit.runs.files import atomic_folder

FORMAT_1 = Path(__file__).with_name("format-1")
TRAIN = ("train", "own.csv", "--model", "last", "--out", "r")
FIT = ("fit", "own.csv", "line", "--out", "r")


def tree(folder="."):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.fixture
def own(cli):
    cli("generate", "trend-season", "--points", 120, "-o", "own.csv")


def made(kind, out, *names, force=False):
    with new_run(kind, "a run", Path(out), force) as run:
        for name in names:
            run.write_text(name, "the run's")
        run.update(status="done")


@pytest.mark.parametrize("command", [TRAIN, FIT], ids=["train", "fit"])
def test_an_input_or_a_runs_file_is_no_output_by_any_path(cli, own, command):
    cli(*command)
    Path("link.csv").symlink_to("own.csv")
    os.link("own.csv", "hard.csv")
    Path("alias").symlink_to("r")
    Path("figure.png").symlink_to("own.csv")
    before = tree()
    for path in ("own.csv", "link.csv", "hard.csv", "r/../own.csv", Path("own.csv").resolve()):
        assert "would overwrite" in cli("predict", "r", "-o", path, status=1).stderr
    for path in ("r/predictions.csv", "alias/run.json", "r/model/../predictions.csv"):
        assert "would damage" in cli("predict", "r", "-o", path, status=1).stderr
        assert "would damage" in cli("generate", "sine", "-o", path, status=1).stderr
    assert "would overwrite" in cli("plot", "r", "-o", "figure.png", status=1).stderr
    assert tree() == before
    cli("predict", "r", "-o", "r/mine.csv")
    for arguments in (["r"], ["alias"], ["r", "-o", "alias/plot.png"]):
        cli("plot", *arguments)


def test_the_data_is_guarded_after_a_move_of_the_run_or_of_the_whole_project(cli, own):
    cli(*TRAIN)
    shutil.copytree("r", "elsewhere/deeper/r")
    shutil.copytree("r", "project/r")
    shutil.copy("own.csv", "project")
    for run, data in (("elsewhere/deeper/r", "own.csv"), ("project/r", "project/own.csv")):
        assert "would overwrite" in cli("predict", run, "-o", data, status=1).stderr


@pytest.mark.parametrize("format_1", [False, True])
def test_data_that_moved_is_known_by_its_name(cli, own, format_1):
    if format_1:
        shutil.copytree(FORMAT_1 / "linear", "r")
        config = Path("r/config.yaml")
        config.write_text(config.read_text().replace("series.npz", str(Path("own.csv").resolve())))
    else:
        cli(*TRAIN)
    Path("archive").mkdir()
    (shutil.copy if format_1 else shutil.move)("own.csv", "archive/own.csv")
    before = tree()
    assert "would overwrite" in cli("predict", "r", "-o", "archive/own.csv", status=1).stderr
    assert tree() == before
    cli("predict", "r", "-o", "forecasts/own.csv")
    if format_1:
        cli("predict", "r", "--steps", "7", "-o", "forecasts/own.csv")
        assert len(Path("forecasts/own.csv").read_text().splitlines()) == 1 + 7


@pytest.mark.parametrize("command", [TRAIN, FIT], ids=["train", "fit"])
def test_a_run_that_is_made_again_from_its_own_copy_still_guards_the_data(cli, own, command):
    cli(*command)
    for _ in range(2):
        cli(command[0], "r/series.npz", "--config", "r/config.yaml", "--out", "r", "--force")
    assert "would overwrite" in cli("predict", "r", "-o", "own.csv", status=1).stderr


def test_force_without_a_folder_is_named_as_unused(cli, own):
    assert "--force has no effect" in cli("fit", "own.csv", "line", "--force").stderr


def test_force_replaces_a_comparison_whose_training_was_drawn(cli, own):
    compare = ("compare", "last", "--data", "own.csv", "--out", "c", "--force")
    cli(*compare)
    [training] = Path("c/trainings").iterdir()
    cli("plot", training)
    cli(*compare)
    assert not (training / "plot.png").exists()


def test_a_format_1_run_is_guarded_too(cli):
    shutil.copytree(FORMAT_1 / "compare", "old")
    [inner, _] = sorted(Path("old/trainings").iterdir())
    assert "damage" in cli("generate", "sine", "-o", inner / "history.csv", status=1).stderr


@pytest.mark.parametrize("old", [None, "linear", "blend", "fit"])
def test_force_deletes_only_what_the_run_wrote(cli, old):
    if old:
        shutil.copytree(FORMAT_1 / old, "r")
    else:
        made("train", "r", "series.npz", "model/model.json", "anything/new.bin")
    mine = ["report.html", "errors.npz", "model/notes.txt", "plan/a.txt", ".draft-letter"]
    for name in mine:
        Path("r", name).parent.mkdir(exist_ok=True)
        Path("r", name).write_text("mine")
    made("train", "r", "model/arrays.npz", force=True)
    left = {file.relative_to("r").as_posix(): text for file, text in tree("r").items()}
    assert [left.pop(name) for name in mine] == [b"mine"] * len(mine)
    assert set(left) - {".lock", ".written"} == {"run.json", "model/arrays.npz"}
    assert list(Path().iterdir()) == [Path("r")]


@pytest.mark.parametrize("command", ["train", "fit"])
def test_force_never_deletes_the_data_that_is_read(cli, own, command):
    cli(*TRAIN)
    before = tree()
    flags = ("--x", "x", "--y", "actual", "--out", "r", "--force")
    assert "reads" in cli(command, "r/predictions.csv", *flags, status=1).stderr
    assert tree() == before
    cli("train", "r/series.npz", "--config", "r/config.yaml", "--out", "r", "--force")


@pytest.mark.parametrize("name", ["report.html", "unusual.txt"])
def test_a_new_run_never_takes_the_name_of_a_users_file(cli, name):
    made("train", "r")
    Path("plain").mkdir()
    for folder in ("r", "plain"):
        Path(folder, name).write_text("mine")
        with pytest.raises(RunError, match=name):
            made("compare", folder, name, force=True)
        assert Path(folder, name).read_text() == "mine"


def test_a_resume_keeps_a_users_file_in_a_folder_that_it_writes_again(cli):
    made("train", "r", "model/model.json")
    Path("r/model/notes.txt").write_text("mine")
    with resumed_run(Path("r"), "train") as run, atomic_folder(run.path) as draft:
        (draft / "model").mkdir()
        (draft / "model/model.json").write_text("again")
    assert tree("r/model") == {
        Path("r/model/notes.txt"): b"mine",
        Path("r/model/model.json"): b"again",
    }


@pytest.mark.parametrize("format_1", [False, True])
def test_a_stale_replacement_leaves_a_later_run_alone(cli, own, monkeypatch, format_1):
    cli(*TRAIN)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("curvefit.runs.folder.Run.finish", interrupt)
        curvefit.train("own.csv", "last", horizon=2, out="r", force=True)
    if format_1:
        stopped = json.loads(Path("r.new/run.json").read_text())
        del stopped["replaces_created"]
        Path("r.new/run.json").write_text(json.dumps(stopped))
    cli(*TRAIN, "--horizon", 3, "--force")
    later = tree("r")
    assert "another run, which stays" in cli("train", "--resume", "r.new").stderr
    assert tree("r") == later
    assert len(curvefit.predict("r.new")) == 2


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_force_never_replaces_the_run_that_is_read(cli, own):
    cli(*TRAIN)
    Path("alias").symlink_to("r")
    before = tree()
    assert "would damage" in cli("diagnose", "r", "-o", "r/plot.png", status=1).stderr
    for out in ("r", "alias"):
        assert "reads" in cli("diagnose", "r", "--out", out, "--force", status=1).stderr
    assert tree() == before


def test_a_tilde_means_home_to_the_guard_and_to_every_write(cli, own, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path.cwd()))
    with pytest.raises(RunError, match="would overwrite"):
        curvefit.fit("~/own.csv", "line", output="own.csv")
    curvefit.train("~/own.csv", "last", out="~/r")
    curvefit.predict(Path("~/r"), output="~/next.csv")
    cli("fit", "own.csv", "line", "--out=~/f", "--output=~/values.csv")
    assert set(map(str, Path().iterdir())) == {"own.csv", "r", "next.csv", "f", "values.csv"}
    Path("own.csv").rename("~own.csv")
    assert curvefit.fit("~own.csv", "line").converged


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev/stdin")
def test_a_file_on_standard_input_is_an_input(own):
    before = tree()
    with Path("own.csv").open() as file:
        command = [sys.executable, "-m", "curvefit", "fit", "-", "line", "-o", "own.csv"]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "would overwrite" in done.stderr
    assert tree() == before


def test_an_emptied_config_does_not_stop_the_guard(cli, own):
    cli(*FIT)
    Path("r/config.yaml").write_text("")
    assert "would overwrite" in cli("predict", "r", "-o", "own.csv", status=1).stderr


def test_a_figures_name_is_refused_before_the_work(cli, own):
    cli(*TRAIN)
    assert ".png" in cli("diagnose", "r", "--out", "d", "-o", "probes.txt", status=1).stderr
    assert not Path("d").exists()
