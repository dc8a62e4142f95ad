"""The manual's `sh` and `python` blocks are run, a page at a time, beside data/ and configs/."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.settings.merge import resolve_config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def relative(path):
    return path.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=relative)
def test_the_examples_run(cli, page):
    for folder in ("data", "configs"):
        shutil.copytree(ROOT / folder, folder)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line.removeprefix("uv run "), comments=True)
            if words[:1] == ["curvefit"]:
                stated = re.search(r"#.*exits (\d)", line)
                cli(*words[1:], status=int(stated[1]) if stated else 0)
    # data/README.md remakes the shipped examples.
    for shipped in (ROOT / "data").glob("*.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(shipped), pd.read_csv(relative(shipped)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES + sorted(ROOT.glob("docs/benchmarks/*.md")), ids=relative)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=relative)
def test_shipped_configs_are_valid_and_find_their_data(path):
    assert open_data(None, resolve_config(path).data).series
