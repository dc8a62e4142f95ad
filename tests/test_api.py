"""The Python API as a whole: its names, its messages, and what it leaves alone."""

import inspect
import os
import pickle
import subprocess
import sys

import click
import numpy as np
import pandas as pd
import pytest

import curvefit
from curvefit.api import in_python
from curvefit.cli import main
from curvefit.settings.merge import BARE

# --json and --set need no keyword, and fit's `words` and `outputs` are data, formula and output.
ONLY_ON_THE_COMMAND_LINE = ("as_json", "assignments", "words", "outputs")


@pytest.mark.parametrize("name", main.list_commands(click.Context(main)))
def test_every_command_has_a_function_of_its_name_with_its_settings(name):
    assert name in curvefit.__all__
    keywords = inspect.signature(getattr(curvefit, name)).parameters
    known = {*keywords, *ONLY_ON_THE_COMMAND_LINE}
    if any(one.kind is one.VAR_KEYWORD for one in keywords.values()):
        known |= {*BARE, "range"}
    assert {one.name for one in main.get_command(click.Context(main), name).params} <= known


def test_generate_writes_what_it_returns(tmp_path):
    frame = curvefit.generate("sine", 30, output=tmp_path / "sine.parquet")
    assert pd.read_parquet(tmp_path / "sine.parquet").equals(frame)


@pytest.mark.parametrize(
    ("terminal", "python"),
    [
        ("Try --window 6, or a longer series.", "Try window=6, or a longer series."),
        ("Lower --batch-size.", "Lower `batch_size`."),
        ("Pass --no-pretrained or --force.", "Pass pretrained=False or force=True."),
        ("Use --resample D --aggregate sum.", "Use resample='D' aggregate='sum'."),
        ("Set --limits 0:100. Then -o it.", "Set limits='0:100'. Then `output` it."),
        ("No column '--x' in a--b.csv.", "No column '--x' in a--b.csv."),
        (
            "Continue it with: curvefit train --resume r",
            "Continue it with: curvefit train --resume r",
        ),
    ],
)
def test_flags_read_as_keywords(terminal, python):
    assert in_python(terminal) == python


def test_a_python_caller_is_told_the_keyword(tmp_path):
    with pytest.raises(curvefit.CurvefitError, match="`horizon`") as raised:
        curvefit.train("sine", "last", horizon=0, out=tmp_path / "r")
    assert "--" not in str(raised.value)


def test_runs_lists_what_was_made(tmp_path):
    made = curvefit.train("sine", "last", points=100, out=tmp_path / "r")
    [listed] = curvefit.runs(tmp_path)
    assert (listed.run, listed.kind, listed.status) == (made.run, "train", "done")


def test_a_function_can_be_sent_to_a_users_own_process_pool():
    assert pickle.loads(pickle.dumps(curvefit.generate)) is curvefit.generate


def test_the_hosts_tensorflow_settings_are_left_alone():
    script = "import os, curvefit; curvefit.generate('sine'); print(*os.environ)"
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    names = subprocess.check_output([sys.executable, "-c", script], env=clean, text=True).split()
    assert "PATH" in names and not [name for name in names if name.startswith("TF_")]


@pytest.mark.parametrize("backend", ["no-such-widget", "svg"])
def test_a_backend_that_was_handed_down_stops_no_figure_and_still_holds(tmp_path, backend):
    program = (
        "import os, curvefit\n"
        "curvefit.plot(curvefit.fit('sine', 'a*x + b', out='run'), 'line.png')\n"
        "import matplotlib\n"
        "print(os.environ['MPLBACKEND'], matplotlib.get_backend() == 'svg')"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"MPLBACKEND": backend},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [backend, str(backend == "svg")], done.stderr
    assert (tmp_path / "line.png").exists()


@pytest.mark.parametrize("given", [{"seeds": 3}, {"folds": 2}, {"sweep": "units=4,8"}], ids=str)
def test_a_resumed_comparison_takes_no_new_plan(given):
    with pytest.raises(curvefit.CurvefitError, match=f"Leave {next(iter(given))} out"):
        curvefit.compare(resume="r", **given)


@pytest.fixture(scope="module")
def made():
    return curvefit.forecast([float(row % 7) for row in range(40)], model="last")


def test_a_plain_keyword_is_read_as_a_setting_is(made):
    expected = curvefit.predict(made, level=80, steps=2)
    assert curvefit.predict(made, level="80", steps=np.int64(2)).equals(expected)
    assert curvefit.generate("sine", points=None).equals(curvefit.generate("sine"))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"level": "high"}, "`level` should be a number, but it is 'high'"),
        ({"steps": 2.5}, "`steps` should be a whole number"),
        ({"output": 3}, "`output` should be a path"),
        ({"sum_by": 3}, "sum_by"),
    ],
)
def test_a_keyword_of_the_wrong_kind_is_named(made, keywords, message):
    with pytest.raises(curvefit.CurvefitError, match=message):
        curvefit.predict(made, **keywords)


def test_the_word_no_does_not_force(made):
    with pytest.raises(curvefit.CurvefitError, match="force=True"):
        curvefit.forecast([1.0, 2.0, 3.0, 4.0], model="last", out=made.run, force="no")
