"""Tasks in child processes of this one."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from curvefit.errors import CurvefitError
from curvefit.parallel.tasks import Outcomes, TaskFailure, Work, answer, failure

BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# A process may be killed through no fault of its task, but twice is no accident.
ATTEMPTS = 2


class Processes:
    """A thread drives each child through its pipes.

    In the standard library's pool, one child's death fails every task, children outlive a killed
    parent, and each child runs the caller's script again.
    """

    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs)
        self._children: list[subprocess.Popen[bytes]] = []
        self._own = threading.local()
        self._starting, self._closed = threading.Lock(), False

    def map(self, function: Work, shared: Any, tasks: Sequence[Any]) -> Outcomes:
        work = pickle.dumps((function, shared))
        places = {self._threads.submit(self._run, work, one): at for at, one in enumerate(tasks)}
        for future in as_completed(places):
            error = future.exception()
            yield places.pop(future), failure(error) if error else future.result()

    def _run(self, work: bytes, task: Any) -> Any:
        """Each thread keeps one child, which is sent the work only when that is new to it."""
        own, message = self._own, pickle.dumps(task)
        for _ in range(ATTEMPTS):
            if not hasattr(own, "child") or own.child.poll() is not None:
                own.child, own.work = self._start(), None
            try:
                _send(own.child.stdin, (None if own.work is work else work, message))
                own.work, reply = work, pickle.load(own.child.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                with suppress(subprocess.TimeoutExpired):
                    own.child.wait(timeout=5)
                own.child.kill()
                status = own.child.wait()
            else:
                return pickle.loads(reply)
        return TaskFailure(
            f"Its process died with status {status}. If memory ran out, use fewer --jobs."
        )

    def _start(self) -> "subprocess.Popen[bytes]":
        environment = os.environ | dict.fromkeys(BLAS_THREADS, "1")
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        command = [
            sys.executable,
            "-P",
            "-c",
            "from curvefit.parallel.processes import _serve; _serve()",
        ]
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


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """A child's life: answer tasks, and end at once when the parent's end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a task prints must not land among the answers.
    inbox: SimpleQueue[tuple[bytes | None, bytes]] = SimpleQueue()

    def listen(pipe: IO[bytes]) -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(pipe))
        os._exit(0)

    threading.Thread(target=listen, args=[os.fdopen(os.dup(0), "rb")], daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            new_work, task = inbox.get()
            if new_work is not None:
                work = pickle.loads(new_work)
            _send(answers, answer(work, task))
