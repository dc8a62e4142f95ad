"""Tasks on a Dask cluster."""

import pickle
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from curvefit.errors import ConfigError, CurvefitError
from curvefit.parallel.tasks import Outcomes, Work, answer, failure
from curvefit.progress import Monitor

CONNECT_SECONDS = 5
# Long enough for a supervisor to start a cluster's only worker again.
NO_WORKER_SECONDS = 60
# Tasks that wait at the scheduler for each worker: enough to keep it busy, and no copy of them all.
QUEUED_PER_WORKER = 4
# Trainings in one process share compiled functions, so a Dask worker's threads take turns.
_TURN = threading.Lock()


def _answer_in_turn(work: tuple[Work, Any], task: bytes) -> bytes:
    with _TURN, threadpool_limits(1, "blas"):
        return answer(work, task)


def _is_working(worker: dict[str, Any]) -> bool:
    return worker["status"] != "paused" or worker["metrics"]["task_counts"].get("executing", 0) > 0


class Cluster:
    """Everything travels as bytes, in which Dask cannot mistake a string for one of its keys."""

    def __init__(self, address: str, monitor: Monitor) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ConfigError(
                "--scheduler needs Dask. In curvefit's checkout, run: uv sync --extra cluster "
                "(or: pip install '.[cluster]')"
            ) from None
        self._address, self._monitor = address, monitor
        self._paused: set[str] = set()
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ConfigError(
                f"No Dask scheduler answers at '{address}'. Give the address that "
                "'dask scheduler' printed, such as tcp://127.0.0.1:8786, or use --jobs."
            ) from error
        try:
            self._require_workers()
        except BaseException:
            self.close()
            raise

    def _require_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise ConfigError(
                f"The scheduler at {self._address} has no workers. "
                f"Start one with: dask worker {self._address} --nthreads 1"
            ) from None
        own = version("curvefit")
        for worker, theirs in self._client.run(version, "curvefit", on_error="return").items():
            if theirs != own:
                raise ConfigError(
                    f"The worker {worker} lacks curvefit {own}. "
                    "Install the same checkout on the scheduler and on every worker."
                )

    def map(self, function: Work, shared: Any, tasks: Sequence[Any]) -> Outcomes:
        # Scattered data dies with its worker. The scheduler keeps a task, and can run it again.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            work = self._client.submit(pickle.loads, pickle.dumps((function, shared)), pure=False)
        ended: SimpleQueue[Any] = SimpleQueue()
        waiting, places = enumerate(tasks), dict[Any, int]()
        while True:
            room = QUEUED_PER_WORKER * max(len(self._workers()), 1) - len(places)
            for index, task in islice(waiting, max(room, 0)):
                future = self._client.submit(_answer_in_turn, work, pickle.dumps(task), pure=False)
                future.add_done_callback(ended.put)
                places[future] = index
            if not places:
                return
            future = self._next(ended)
            try:
                outcome = pickle.loads(future.result())
            except Exception as error:
                self._workers()
                outcome = failure(error)
            future.release()
            yield places.pop(future), outcome

    def _next(self, ended: "SimpleQueue[Any]") -> Any:
        """A paused worker starts no task, though it may finish the one that it has."""
        staffed, workers = time.monotonic(), {}
        while time.monotonic() - staffed < NO_WORKER_SECONDS:
            with suppress(Empty):
                return ended.get(timeout=1)
            workers = self._workers()
            for name, worker in workers.items():
                if worker["status"] == "paused" and name not in self._paused:
                    self._paused.add(name)
                    self._monitor.note(f"The worker {name} is short of memory, and has paused.")
            if any(map(_is_working, workers.values())):
                staffed = time.monotonic()
        if workers:
            raise CurvefitError(
                f"Every worker at {self._address} has paused for lack of memory. "
                "Start them with a higher --memory-limit, and try again."
            )
        raise CurvefitError(
            f"The scheduler at {self._address} has lost all its workers. Start some, and try again."
        )

    def _workers(self) -> dict[str, Any]:
        """Raises where the scheduler is gone, which is no task's fault."""
        with suppress(OSError, RuntimeError):
            if self._client.status == "running":
                return self._client.sync(self._client.scheduler.identity)["workers"]
        raise CurvefitError(
            f"The scheduler at {self._address} stopped answering. Start it, and try again."
        )

    def close(self) -> None:
        self._client.close()
