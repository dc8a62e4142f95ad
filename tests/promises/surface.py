"""What a release offers, as JSON: `python surface.py FILE`, with that release on the path.

A recording is made once, from the released commit, and never again.
"""

import contextlib
import inspect
import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

import curvefit
from curvefit.cli import main

DATA = Path(__file__).parents[2] / "data"
# In order, in one folder. The values of those in EXACT are promised too, and not the keys alone.
EXACT = [
    "inspect data/co2.csv --json",
    "inspect data/three-series.csv --json",
    "generate varying-peak --points 30 --noise 0.1 --seed 3",
    "train data/co2.csv --model linear --horizon 12 --out linear --json",
    "train data/three-series.csv --model seasonal --horizon 4 --out panel --json",
    "train trend-season --model smoother --horizon 5 --set data.points=300 --out smoother --json",
    "predict linear --steps 15",
    "predict panel",
    "predict smoother --level 80",
    "compare last linear --data data/co2.csv --folds 2 --out both --json",
    "fit data/decay.csv 'a*exp(-x/tau) + c' --out decay --json",
    "fit data/decay.csv exponential --fix offset=0.5 --level 90 --json",
    "fit data/three-series.csv line --id id --out lines --json",
    "predict decay --at 1 --at 20",
    "predict lines --at 3",
]
KEYS_ONLY = [
    "train data/co2.csv --set model.members=linear,smoother --horizon 3 --out auto --json",
    "train sine --model dense --epochs 1 --set data.points=200 --out dense --json",
    "fit data/decay.csv --json",
    "diagnose linear --json",
    "diagnose dense/model.keras --data sine --json",
    "summary lstm --json",
    "runs . --json",
]


def flags():
    context = click.Context(main)
    commands = {name: main.get_command(context, name) for name in main.list_commands(context)}
    return {
        name: sorted(
            word for one in command.params for word in one.opts + one.secondary_opts if "-" in word
        )
        for name, command in commands.items()
    }


def signatures():
    from curvefit import layers

    found = {name: getattr(curvefit, name) for name in curvefit.__all__}
    found |= {f"layers.{name}": getattr(layers, name) for name in layers.__all__}
    return {
        name: [[one.name, one.kind.name] for one in inspect.signature(value).parameters.values()]
        for name, value in found.items()
        if callable(value) and not name.endswith("Error")
    }


def attributes():
    """Of what the Python functions give back."""
    results = {
        "train": curvefit.train("data/co2.csv", "last"),
        "compare": curvefit.compare(["last", "seasonal"], "data/co2.csv"),
        "inspect": curvefit.inspect("data/co2.csv"),
        "fit": curvefit.fit([1, 2, 3, 4], [2.1, 3.9, 6.2, 7.9], "a*x"),
        "diagnose": curvefit.diagnose("linear"),
        "summary": curvefit.summary("lstm"),
    }
    return {
        name: sorted(key for key in dir(result) if not key.startswith("_"))
        for name, result in results.items()
    }


def output(command):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code in (0, 3), result.output
    if "--json" in command:
        return json.loads(result.stdout)
    header, *rows = (line.split(",") for line in result.stdout.splitlines())
    return {name: [_cell(row[at]) for row in rows] for at, name in enumerate(header)}


def _cell(text):
    try:
        return float(text)
    except ValueError:
        return text


def record():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(DATA, "data")
        outputs = {command: output(command) for command in EXACT + KEYS_ONLY}
        stored = {
            run: {
                "files": sorted(f.relative_to(run).as_posix() for f in Path(run).rglob("[!.]*.*")),
                "keys": sorted(json.loads(Path(run, "run.json").read_text())),
            }
            for run in ("linear", "dense", "both", "decay")
        }
        return {
            "flags": flags(),
            "signatures": signatures(),
            "attributes": attributes(),
            "stored": stored,
            "outputs": outputs,
        }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(record(), separators=(",", ":")) + "\n")
