"""What every command does alike, here and on other people's machines."""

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
from curvefit.cli import GROUPS, main

QUICK = ("train", "sine", "--model", "last", "--set", "data.points=100", "--json")
COMMANDS = main.list_commands(click.Context(main))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_80_columns_and_has_an_example_and_a_page(cli, root, name):
    lines = cli(name, "--help").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.startswith(f"Example: curvefit {name}") for line in lines)
    assert any(name in names for names in GROUPS.values())
    assert f"`curvefit {name}" in (root / "docs/commands.md").read_text()


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (("--level", 80, "--level=95"), "--level"),
        (("--level", 95, "--refit", "--no-refit"), "--refit/--no-refit"),
        (("--level", 80, "--set", "training.level=95"), "training.level"),
    ],
)
def test_a_repeated_flag_keeps_the_last_and_says_so(cli, flags, named):
    result = cli(*QUICK, *flags)
    assert json.loads(result.stdout)["level"] == 95
    [note] = [line for line in result.stderr.splitlines() if "2 times" in line]
    assert named in note


@pytest.fixture
def terminal(monkeypatch):
    """Commands take their streams for a terminal of 80 columns."""
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: True)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "dumb")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_plain_words_and_ends_with_the_same_groups(cli, name):
    text = cli(name, "--help").stdout
    assert "INTEGER" not in text and "<=" not in text and ">=" not in text
    titles = [line for line in text.splitlines() if line.endswith(":") and line[0] != " "]
    last = [title for title in ("Reading the file:", "The run:") if title in titles]
    assert titles[0] == "Options:" and titles[len(titles) - len(last) :] == last


def test_an_error_is_wrapped_for_a_terminal_and_is_one_line_in_a_log(cli, request):
    Path("wide.csv").write_text("first,second,third,fourth,fifth\n" + "1,2,3,4,5\n" * 9)
    [logged] = cli("forecast", "wide.csv", status=1).stderr.splitlines()
    request.getfixturevalue("terminal")
    shown = cli("forecast", "wide.csv", status=1).stderr
    assert len(logged) > 80 >= max(map(len, shown.splitlines()))
    assert shown.split() == logged.split()


def test_bad_usage_ends_with_the_commands_example(cli):
    said = cli("diagnose", "model.keras", "tides.csv", status=2).stderr
    assert said.splitlines()[-1].startswith("Example: curvefit diagnose model.keras --data")


def test_an_out_that_looks_like_a_file_gets_a_note(cli, root):
    line = ("fit", root / "data/decay.csv", "line", "--out")
    assert "To write a file, give -o" in cli(*line, "values.csv").stderr
    assert "-o" not in cli(*line, "values.v2").stderr


def test_a_result_ends_with_its_files_and_fits_80_columns(cli, root):
    name = "a long name as a laboratory's software would give it.csv"
    Path(name).write_bytes((root / "data/decay.csv").read_bytes())
    lines = cli("fit", name, "line", "-o", "values.csv").stdout.splitlines()
    [run] = Path("runs").iterdir()
    assert lines[-3:] == [f"Run:    {run}", f"Figure: {run / 'plot.png'}", "Wrote:  values.csv"]
    assert max(map(len, lines)) <= 80


def test_discover_writes_what_fit_writes_and_spares_its_data(cli):
    rows = "".join(f"{x},{3 * x + 0.01 * (-1) ** x}\n" for x in range(1, 31))
    Path("line.csv").write_text(f"x,y\n{rows}")
    line = ("discover", "line.csv", "--max-size", 2, "--functions", "none", "--jobs", 1, "-o")
    cli(*line, "line.csv", status=1)
    assert not Path("runs").exists() and Path("line.csv").read_text().endswith(rows)
    assert cli(*line, "values.csv").stdout.endswith("Wrote:  values.csv\n")
    assert pd.read_csv("values.csv")["value"].tolist() == pytest.approx([3], abs=0.01)


def test_a_terminal_gets_short_predictions_and_a_list_of_runs_that_fits(cli, root, request):
    cli("train", root / "data/co2.csv", "--model", "linear")
    exact = pd.read_csv(io.StringIO(cli("predict", "--steps", 3).stdout))
    assert len(curvefit.predict(horizon=3)) == 3
    [listed] = cli("runs").stdout.splitlines()
    request.getfixturevalue("terminal")
    text = cli("predict", "--horizon", 3).stdout
    shown, width = pd.read_csv(io.StringIO(text)), (exact.upper - exact.lower).min()
    assert shown.x.equals(exact.x) and max(map(len, text.splitlines())) < 40
    assert (shown.prediction - exact.prediction).abs().max() < width / 100
    text = cli("runs").stdout
    assert len(listed) > 80 >= max(map(len, text.splitlines())) and text.split() == listed.split()


def test_a_wildcard_that_the_shell_left_stands_for_its_one_file(cli):
    cli("generate", "sine", "--points", 40, "-o", "a[1].csv")
    assert cli("inspect", "a*.csv").stdout == cli("inspect", "a[1].csv").stdout
    cli("generate", "sine", "-o", "a2.csv")
    assert "matches 2" in cli("inspect", "a*.csv", status=2).stderr


def test_a_notebooks_backend_a_cp1252_console_and_jax_do_not_stop_a_command(cli):
    rows = "".join(f"{x},{x % 5}\n" for x in range(80))
    Path("温度.csv").write_text(f"x,温度 Ω\n{rows}", encoding="utf-8")
    foreign = {
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYTHONIOENCODING": "cp1252",
        "KERAS_BACKEND": "jax",
        "KERAS_HOME": str(Path.cwd()),
    }
    Path("keras.json").write_text('{"floatx": "float16", "backend": "torch"}')
    program = (
        "import atexit, sys; from curvefit.__main__ import run\n"
        "threads = lambda: sys.modules['tensorflow'].config.threading\n"
        "atexit.register(lambda: print('threads', threads().get_intra_op_parallelism_threads()))\n"
        "run()"
    )
    command = [sys.executable, "-c", program, "train", "温度.csv", "--model", "dense"]
    done = subprocess.run(
        [*command, "--epochs", "1"], env=os.environ | foreign, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode("cp1252")
    assert b"\\u6e29" in done.stdout and len(list(Path().glob("runs/*/plot.png"))) == 1
    assert b"threads 1" in done.stdout, "a small network gets one thread in our own process"
