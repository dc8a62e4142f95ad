import io
import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pandas as pd
import pytest

import curvefit
from curvefit.cli import main
from curvefit.data.generators import GENERATORS
from curvefit.models.registry import model_names
from curvefit.settings.merge import DOTTED

COMMANDS = main.list_commands(click.Context(main))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_every_flag_is_documented(cli, root, name):
    assert f"Example: curvefit {name}" in cli(name, "--help").stdout
    assert f"curvefit {name}" in (root / "docs" / "commands.md").read_text()
    manual = "".join(page.read_text() for page in (root / "docs").glob("*.md"))
    flags = [p.opts for p in main.get_command(None, name).params if isinstance(p, click.Option)]
    assert [opts for opts in flags if not any(flag in manual for flag in opts)] == []


def test_help_names_every_model_and_curve_and_the_manual_every_key(cli, root):
    for command, names in [("train", model_names()), ("generate", GENERATORS)]:
        text = cli(command, "--help").stdout
        assert [name for name in names if name not in text] == []
    manual = (root / "docs" / "config.md").read_text()
    assert [key for key in DOTTED if f"`{key.partition('.')[2]}`" not in manual] == []


def test_commands_without_a_network_never_import_tensorflow(tmp_path):
    script = """
import sys
from curvefit.cli import main
main(["--help"], standalone_mode=False)
assert "numpy" not in sys.modules
for line in ["generate sine -o a.csv", "inspect a.csv", "train a.csv --model linear", "plot",
             "predict", "diagnose", "runs", "compare last seasonal", "fit a.csv line"]:
    main(line.split(), standalone_mode=False)
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_shell_completion_offers_commands_and_flags():
    def offered(words):
        request = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return subprocess.check_output(
            [sys.executable, "-m", "curvefit"],
            env=os.environ | request | {"_CURVEFIT_COMPLETE": "bash_complete"},
            text=True,
        ).split()

    assert offered("curvefit pre") == ["plain,predict"]
    assert offered("curvefit train --hor") == ["plain,--horizon"]


def test_a_pipe_from_generate_to_predict(cli):
    curve = cli("generate", "sawtooth", "--points", 400, "--period", 10).stdout
    found = json.loads(cli("train", "-", "--model", "seasonal", "--json", stdin=curve).stdout)
    scores = {"mse", "rmse", "mae", "r2", "mase", "smape", "coverage", "wape", "bias"}
    assert set(found["test"]) == scores
    assert set(found["baselines"]) == {"last", "seasonal", "linear"}
    forecast = pd.read_csv(io.StringIO(cli("predict", "--steps", 3).stdout))
    assert forecast.x.tolist() == [400, 401, 402]
    assert forecast.prediction.tolist() == pytest.approx([-1, -0.8, -0.6])
    assert found["run"] in cli("runs").stdout


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train", 1, "No data was given"),
        ("train absent.csv", 1, "absent.csv"),
        ("train sin", 1, "Did you mean 'sine'"),
        ("train a.csv --y levle", 1, "level"),
        ("train a.csv --window 90", 1, "has 40 rows, but one window needs 91"),
        ("train sine --model lsmt", 1, "Did you mean 'lstm'"),
        ("train sine --set model.unit=3", 1, "Did you mean 'model.units'"),
        ("train sine --horizon 0", 1, "--horizon"),
        ("train sine --window 999999999", 1, "100000"),
        ("train sine --calendar", 1, "need dates"),
        ("train sine --model last --out a.csv/run", 1, "--out"),
        ("train --resume r --epochs 3", 2, "--epochs"),
        ("compare", 2, "Name the models"),
        ("compare last --sweep model.levels", 1, "has no values"),
        ("predict", 1, "no finished run"),
        ("plot nowhere", 1, "not a run"),
        ("generate sine --points 0", 1, "--points"),
        ("trian", 2, "train"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, line, status, message):
    Path("a.csv").write_text("t,level\n" + "".join(f"{t},{t % 7}\n" for t in range(40)))
    result = cli(*line.split(), status=status)
    assert message in result.stderr
    assert result.stderr.count("Error:") == 1
    assert (result.stdout, os.listdir()) == ("", ["a.csv"])  # noqa: PTH208


def test_a_loss_that_turns_nan_fails_the_run(cli):
    line = "train beats --model dense --out r --set training.learning_rate=1e30"
    assert "learning_rate" in cli(*line.split(), status=1).stderr
    assert json.loads(Path("r/run.json").read_text())["status"] == "failed"
    assert "failed" in cli("predict", "r", status=1).stderr


def test_every_public_name_resolves_and_is_documented(root):
    manual = (root / "docs" / "python.md").read_text()
    for name in curvefit.__all__:
        assert getattr(curvefit, name).__doc__
        assert f"`{name}" in manual
