import importlib
import logging
import os
import time
from pathlib import Path
from unittest import mock

import pytest


@pytest.fixture(scope="session")
def chores():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        yield importlib.import_module("chores")


@pytest.fixture(scope="session")
def start_cluster(chores):
    """Every port of the cluster, dashboards included, is on the loopback interface."""
    distributed = pytest.importorskip("distributed")

    def start(workers):
        # Dask leaves its workers' thread limits in the environment of whoever starts them.
        with mock.patch.dict(os.environ):
            return distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )

    return start


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def busy_workers(tmp_path, until):
    """The process ids of two workers, once both are inside `wait_for_go`."""

    def ids():
        until(lambda: len(list(tmp_path.glob("*.pid"))) >= 2)
        return [int(file.stem) for file in tmp_path.glob("*.pid")]

    return ids
