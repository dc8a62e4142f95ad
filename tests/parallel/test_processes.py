"""Child processes that die, and parents that do."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from curvefit.parallel import open_executor

# It has no `if __name__ == "__main__"`, and needs none.
SCRIPT = """
import pathlib, signal, sys
import chores
from curvefit.parallel import open_executor
signal.signal(signal.SIGINT, signal.default_int_handler)
with open_executor(jobs=2) as executor:
    list(executor.map(chores.wait_for_go, pathlib.Path(sys.argv[1]), range(4)))
"""


def test_a_process_that_dies_fails_only_its_own_task(chores):
    with open_executor(jobs=2) as executor:
        outcomes = dict(executor.map(chores.divide, chores.Parcel(12), ["die", 2, "die", 3, 4]))
    assert [outcomes[index] for index in (1, 3, 4)] == [6, 4, 3]
    assert all("died with status 9" in outcomes[index].error for index in (0, 2))


def test_a_killed_process_loses_no_task(chores, tmp_path, busy_workers):
    with open_executor(jobs=2) as executor, ThreadPoolExecutor() as background:
        outcomes = background.submit(dict, executor.map(chores.wait_for_go, tmp_path, range(4)))
        try:
            psutil.Process(busy_workers()[0]).kill()
        finally:
            (tmp_path / "go").touch()
        assert outcomes.result() == {number: number**2 for number in range(4)}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_child_outlives_its_parent(name, tmp_path, busy_workers, until):
    command = [sys.executable, "-c", SCRIPT, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stderr=subprocess.DEVNULL) as parent:
        try:
            children = busy_workers()
            parent.send_signal(signal.Signals[name])
            until(lambda: parent.poll() is not None and not any(map(is_alive, children)))
        finally:
            (tmp_path / "go").touch()
    assert parent.returncode == -signal.Signals[name]


def is_alive(process_id):
    try:
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
