import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import curvefit
from curvefit.display import python_monitor
from curvefit.report.media import notebook


def test_the_shipped_notebook_runs_and_leaves_only_its_report(root, tmp_path, monkeypatch):
    for folder in ("data", "examples"):
        shutil.copytree(root / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path / "examples")
    names = {}
    for cell in json.loads(Path("forecast.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    html = names["current"]._repr_html_()
    assert all(part in html for part in ("<table", "<svg", "The last forecast"))
    assert names["result"].to_frame()["month"].dtype == names["co2"]["month"].dtype
    assert {file.name for file in Path().iterdir()} == {"forecast.ipynb", "co2.html"}


def test_a_training_has_its_rows_under_the_users_names_and_types(cli):
    years = np.tile(np.arange(1980, 2020, dtype="int32"), 2)
    frame = pd.DataFrame({"shop": np.repeat([7, 8], 40), "year": years, "sold": np.arange(80.0)})
    result = curvefit.train(frame, "last", x="year", y="sold", id="shop", horizon=2)
    expected = frame.iloc[[39, 39, 79, 79]].assign(year=np.int32([2020, 2021] * 2))
    rows = result.to_frame().rename(columns={"prediction": "sold"})[list(frame)]
    pd.testing.assert_frame_equal(rows, expected.reset_index(drop=True))
    assert curvefit.plot(result, ids=8)._repr_png_().startswith(b"\x89PNG")


def test_long_work_shows_one_bar_which_goes_when_the_cell_has_run(monkeypatch):
    display = pytest.importorskip("IPython.display")
    shown, events = [], pytest.importorskip("IPython.core.events")
    manager = events.EventManager(None, events.available_events)
    shell = SimpleNamespace(kernel=object(), events=manager)
    handle = SimpleNamespace(update=lambda html: shown.append(html.data))
    monkeypatch.setattr(sys.modules["IPython"], "get_ipython", lambda: shell)
    monkeypatch.setattr(display, "display", lambda html, display_id: handle.update(html) or handle)
    monkeypatch.setattr(notebook, "QUIET_START", 0)
    python_monitor().advance("<b>Series", 3, 10)
    manager.trigger("post_run_cell", None)
    assert shown == ['<progress value="3" max="10"></progress> &lt;b&gt;Series: 3/10 ', ""]
