"""What all three kinds of executor promise, and what a cluster adds."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from pandas.testing import assert_frame_equal

import curvefit
from curvefit.errors import ConfigError, CurvefitError
from curvefit.parallel import TaskFailure, open_executor
from curvefit.parallel import cluster as dask_executor
from curvefit.progress import Monitor


@pytest.fixture(scope="module")
def cluster(start_cluster):
    with start_cluster(workers=2) as started:
        yield started


@pytest.fixture(params=["serial", "processes", "cluster"])
def executor(request):
    where = {"jobs": 2 if request.param == "processes" else 1}
    if request.param == "cluster":
        where["scheduler"] = request.getfixturevalue("cluster").scheduler_address
    with open_executor(**where) as opened:
        yield opened


def test_a_failed_task_is_reported_and_the_others_go_on(executor, chores):
    parcel = chores.Parcel(12)
    outcomes = dict(executor.map(chores.divide, parcel, [1, 0, "refuse", 4, 4]))
    assert outcomes == {
        0: 12,
        1: TaskFailure("ZeroDivisionError: division by zero"),
        2: TaskFailure("Too few rows."),
        3: 3,
        4: 3,
    }
    assert parcel.sent <= 1
    assert list(executor.map(chores.divide, parcel, [])) == []


def test_an_executor_takes_new_work_and_more_tasks_than_it_queues(executor, chores):
    for value in (12, 60):
        outcomes = dict(executor.map(chores.divide, chores.Parcel(value), range(1, 21)))
        assert outcomes == {index: value / (index + 1) for index in range(20)}


def test_long_sums_equal_the_serial_ones_to_the_last_bit(executor, chores):
    matrix = np.random.default_rng(0).normal(size=(100_000, 3))
    with open_executor() as serial:
        expected = dict(serial.map(chores.gram, matrix, range(3)))
    np.testing.assert_equal(dict(executor.map(chores.gram, matrix, range(3))), expected)


def test_compare_gives_the_serial_results_in_processes_and_on_a_cluster(cli, cluster):
    command = ("compare", "linear", "seasonal", "--data", "varying-peak", "--folds", 2, "--json")
    serial, *others = (
        json.loads(cli(*command, *where).stdout) | {"run": None}
        for where in ((), ("--jobs", 2), ("--scheduler", cluster.scheduler_address))
    )
    assert [len(result["runs"]) for result in serial["results"]] == [2, 2]
    assert others == [serial, serial]


def test_forecast_and_update_give_the_serial_rows_on_a_cluster(cluster, monkeypatch):
    monkeypatch.setattr("curvefit.forecasting.pipeline.batches.PART_SERIES", 2)
    rows = curvefit.generate("trend-season", 60, period=6, noise=0.1, series=5)
    found = []
    for where in ({}, {"scheduler": cluster.scheduler_address}):
        first = curvefit.forecast(rows[rows.x < 57], members="last,linear", horizon=3, **where)
        found.append(curvefit.update(first, rows[rows.x >= 57], **where).forecast)
    assert found[0].groupby("id").x.min().tolist() == [60] * 5
    assert_frame_equal(*found)


def test_the_test_cluster_listens_on_loopback_alone(cluster):
    own = psutil.Process()
    sockets = [one for process in (own, *own.children()) for one in process.net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_a_killed_dask_workers_tasks_are_redone(cluster, chores, tmp_path, busy_workers):
    with (
        open_executor(scheduler=cluster.scheduler_address) as executor,
        ThreadPoolExecutor() as background,
    ):
        outcomes = background.submit(dict, executor.map(chores.wait_for_go, tmp_path, range(6)))
        try:
            psutil.Process(busy_workers()[0]).kill()
        finally:
            (tmp_path / "go").touch()
        assert outcomes.result() == {number: number**2 for number in range(6)}


def test_workers_that_pause_for_memory_are_named_and_not_waited_for(chores, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(dask_executor, "NO_WORKER_SECONDS", 1.5)
    monitor = Monitor()
    monitor.note = (notes := []).append
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, memory_limit=0, **local) as one,
        open_executor(1, one.scheduler_address, monitor) as executor,
    ):
        worker = one.workers[0]
        worker.loop.add_callback(setattr, worker, "status", distributed.Status.paused)
        with pytest.raises(CurvefitError, match="paused for lack of memory"):
            next(executor.map(chores.divide, chores.Parcel(1), [1]))
    assert len(notes) == 1 and "short of memory" in notes[0]


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("distributed.Client.run", lambda *_, **__: {"tcp://worker": "0.0.1"})
    with pytest.raises(ConfigError, match="tcp://worker lacks curvefit"):
        open_executor(scheduler=cluster.scheduler_address)


def test_a_scheduler_without_workers_is_refused(start_cluster, monkeypatch):
    monkeypatch.setattr(dask_executor, "CONNECT_SECONDS", 2)
    with start_cluster(workers=0) as empty, pytest.raises(ConfigError, match="has no workers"):
        open_executor(scheduler=empty.scheduler_address)


def test_losing_every_worker_or_the_scheduler_is_no_hang(start_cluster, chores, monkeypatch):
    monkeypatch.setattr(dask_executor, "NO_WORKER_SECONDS", 0.5)
    monkeypatch.setattr(dask_executor.Cluster, "_require_workers", lambda _: None)
    with start_cluster(workers=0) as empty, open_executor(1, empty.scheduler_address) as executor:
        with pytest.raises(CurvefitError, match="lost all its workers"):
            next(executor.map(chores.divide, chores.Parcel(1), [1]))
        empty.close()
        with pytest.raises(CurvefitError, match="stopped answering"):
            next(executor.map(chores.divide, chores.Parcel(1), [1]))


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "127.0.0.1:{}x", "web://127.0.0.1:{}"])
def test_an_address_with_no_scheduler_is_refused(form, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(dask_executor, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ConfigError, match="No Dask scheduler answers"):
            open_executor(scheduler=form.format(closed.getsockname()[1]))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ConfigError, match=r"pip install '\.\[cluster\]'"):
        open_executor(scheduler="unused")


@pytest.mark.parametrize("where", [{"jobs": 0}, {"jobs": 2, "scheduler": "unused"}])
def test_a_number_of_jobs_that_cannot_be_is_refused(where):
    with pytest.raises(ConfigError, match="--jobs"):
        open_executor(**where)
