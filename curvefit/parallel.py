"""One executor, in three kinds: in this process, in child processes, or on a Dask cluster.

Tasks take and return values, never paths, so that workers need no shared disk.

The order of a library's sums, and so the last digits, depend on its number of threads. Every kind
therefore gives BLAS one thread, and leaves TensorFlow the number that it has in a plain `train`.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import IO, Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from curvefit.errors import ConfigError, CurvefitError

CONNECT_SECONDS = 5
# Long enough for a supervisor to start a cluster's only worker again.
NO_WORKER_SECONDS = 60
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Trainings in one process share compiled functions, so a Dask worker's threads take turns.
_TURN = threading.Lock()

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[Any, Any], Any]
Outcomes = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class TaskFailure:
    error: str


class Executor(Protocol):
    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[tuple[int, Result | TaskFailure]]:
        """Call `function(shared, task)` for each task, and yield its index and outcome as it ends.

        `function` must be importable by name. Each worker receives `shared` once.
        """
        ...


def open_executor(jobs: int = 1, scheduler: str | None = None) -> AbstractContextManager[Executor]:
    """The Dask cluster at `scheduler`, or else `jobs` processes. Leaving it stops all its work."""
    if jobs < 1:
        raise ConfigError(f"--jobs must be at least 1, not {jobs}.")
    if scheduler and jobs > 1:
        raise ConfigError("A cluster runs a task on each of its workers: leave out --jobs.")
    if scheduler:
        return closing(_Cluster(scheduler))
    return closing(_Processes(jobs) if jobs > 1 else _Serial())


def _attempt(function: Work, shared: Any, task: Any) -> Any:
    try:
        return function(shared, task)
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> TaskFailure:
    known = isinstance(error, CurvefitError)
    return TaskFailure(str(error) if known else f"{type(error).__name__}: {error}")


class _Serial:
    def map(self, function: Work, shared: Any, tasks: Sequence[Any]) -> Outcomes:
        with threadpool_limits(1, "blas"):
            for index, task in enumerate(tasks):
                yield index, _attempt(function, shared, task)

    def close(self) -> None:
        pass


class _Processes:
    """A thread drives each child through its pipes.

    In the standard library's pool, one child's death fails every task, children outlive a killed
    parent, and each child runs the caller's script again.
    """

    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs)
        self._children: list[subprocess.Popen[bytes]] = []
        self._starting, self._closed = threading.Lock(), False

    def map(self, function: Work, shared: Any, tasks: Sequence[Any]) -> Outcomes:
        work, own = pickle.dumps((function, shared)), threading.local()

        def run(task: Any) -> Any:
            messages = [pickle.dumps(task)]
            if not hasattr(own, "child") or own.child.poll() is not None:
                own.child, messages = self._start(), [work, *messages]
            try:
                _send(own.child.stdin, *messages)
                return pickle.loads(pickle.load(own.child.stdout))
            except (OSError, EOFError, pickle.UnpicklingError):
                return TaskFailure(
                    f"Its process died with status {own.child.wait()}. "
                    "If memory ran out, use fewer --jobs."
                )

        places = {self._threads.submit(run, task): index for index, task in enumerate(tasks)}
        for future in as_completed(places):
            error = future.exception()
            yield places.pop(future), _failure(error) if error else future.result()

    def _start(self) -> "subprocess.Popen[bytes]":
        environment = os.environ | dict.fromkeys(BLAS_THREADS, "1")
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        command = [sys.executable, "-P", "-c", "from curvefit.parallel import _serve; _serve()"]
        with self._starting:
            if self._closed:
                raise CurvefitError("The work was stopped.")
            # In a session of its own, a child never sees the Ctrl-C that is meant for its parent.
            child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                start_new_session=True,
            )
            self._children.append(child)
            return child

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for child in self._children:
            child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._children:
            with suppress(OSError), child:  # Closes its pipes, and reaps it.
                pass


def _send(pipe: IO[bytes], *messages: bytes) -> None:
    for message in messages:
        pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """A child's life: answer tasks, and end at once when the parent's end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a task prints must not land among the answers.
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def listen(pipe: IO[bytes]) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(pipe))
        os._exit(0)

    threading.Thread(target=listen, args=[os.fdopen(os.dup(0), "rb")], daemon=True).start()
    work = pickle.loads(inbox.get())
    with suppress(BrokenPipeError):
        while True:
            _send(answers, _answer(work, inbox.get()))


def _answer(work: tuple[Work, Any], task: bytes) -> bytes:
    return pickle.dumps(_attempt(*work, pickle.loads(task)))


def _answer_in_turn(work: tuple[Work, Any], task: bytes) -> bytes:
    with _TURN, threadpool_limits(1, "blas"):
        return _answer(work, task)


class _Cluster:
    """Everything travels as bytes, in which Dask cannot mistake a string for one of its keys."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ConfigError(
                "--scheduler needs Dask. In curvefit's checkout, run: uv sync --extra cluster "
                "(or: pip install '.[cluster]')"
            ) from None
        self._address = address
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
        places = {}
        for index, task in enumerate(tasks):
            future = self._client.submit(_answer_in_turn, work, pickle.dumps(task), pure=False)
            future.add_done_callback(ended.put)
            places[future.key] = index
        while places:
            future = self._next(ended)
            try:
                outcome = pickle.loads(future.result())
            except Exception as error:
                self._worker_count()
                outcome = _failure(error)
            future.release()
            yield places.pop(future.key), outcome

    def _next(self, ended: "SimpleQueue[Any]") -> Any:
        staffed = time.monotonic()
        while time.monotonic() - staffed < NO_WORKER_SECONDS:
            with suppress(Empty):
                return ended.get(timeout=1)
            if self._worker_count():
                staffed = time.monotonic()
        raise CurvefitError(
            f"The scheduler at {self._address} has lost all its workers. Start some, and try again."
        )

    def _worker_count(self) -> int:
        """Raises where the scheduler is gone, which is no task's fault."""
        with suppress(OSError, RuntimeError):
            if self._client.status == "running":
                return len(self._client.nthreads())
        raise CurvefitError(
            f"The scheduler at {self._address} stopped answering. Start it, and try again."
        )

    def close(self) -> None:
        self._client.close()
