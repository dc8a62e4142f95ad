"""Runs as format 2 wrote them, with what they predicted then. Never regenerate them.

The files that they were made from are gone.
"""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

FIXTURES = Path(__file__).with_name("format-2")
RUNS = sorted(path.name for path in FIXTURES.iterdir() if path.is_dir())


@pytest.fixture
def stored(cli):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.csv")))
def test_a_stored_run_predicts_what_it_did(cli, stored, root, name):
    flags = ("--data", root / "data" / "pendulum.csv") if name == "discovered" else ("--steps", 3)
    found = pd.read_csv(io.StringIO(cli("predict", name, *flags).stdout))
    pd.testing.assert_frame_equal(found, pd.read_csv(f"{name}.csv"), rtol=1e-4)


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_is_reported_with_its_figure(cli, stored, name):
    assert json.loads(Path(name, "run.json").read_text())["format"] == 2
    cli("report", name, "-o", "again.html")
    assert "<svg" in Path("again.html").read_text(encoding="utf-8")


def test_a_stored_forecast_is_explained_and_updated(cli, stored):
    assert "promo" in json.loads(cli("explain", "drivers", "--json").stdout)["effects"]
    Path("new.csv").write_text(
        "area,item,month,sold\nnorth,1,2023-05-01,60\nnorth,2,2023-05-01,25\nsouth,1,2023-05-01,99\n"
    )
    then = pd.read_csv("updated.csv").query("x == '2023-05-01'").set_index("id")["prediction"]
    errors = then[["north/1", "north/2", "south/1"]] - [60, 25, 99]
    previous = json.loads(cli("update", "updated", "new.csv", "--json").stdout)["previous"]
    assert previous["mae"] == pytest.approx(errors.abs().mean())


def test_a_stored_comparison_is_resumed(cli, stored):
    assert "Keeping the 2 of 2" in cli("compare", "--resume", "compare").stderr
