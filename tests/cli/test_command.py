"""What every command does alike, here and on other people's machines."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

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
