import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from curvefit.api import QUIET_TENSORFLOW
from curvefit.cli import main

# As the command sets them, so that a test and its subprocess compute alike.
os.environ.update(QUIET_TENSORFLOW)
# No test downloads the pretrained model, or spends time on it, unless it names its own weights.
os.environ["CURVEFIT_CHRONOS"] = os.devnull

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data in ../shared/data is absent")
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in an empty folder, and require its exit status. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(
            main, [str(one) for one in arguments], input=stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run
