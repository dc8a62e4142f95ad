"""One executor, in three kinds: in this process, in child processes, or on a Dask cluster.

Tasks take and return values, never paths, so that workers need no shared disk.

The order of a library's sums, and so the last digits, depend on its number of threads. Every kind
therefore gives BLAS one thread, and leaves TensorFlow the number that it has in a plain `train`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any, Protocol, TypeVar

from threadpoolctl import ThreadpoolController

from curvefit.errors import ConfigError
from curvefit.parallel.cluster import Cluster
from curvefit.parallel.processes import Processes
from curvefit.parallel.tasks import Outcomes, TaskFailure, Work, attempt
from curvefit.progress import Monitor

__all__ = ["Executor", "TaskFailure", "available_cores", "open_executor"]

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Executor(Protocol):
    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[tuple[int, Result | TaskFailure]]:
        """Call `function(shared, task)` for each task, and yield its index and outcome as it ends.

        `function` must be importable by name. Each worker receives `shared` once.
        """
        ...


def available_cores() -> int:
    """Those that this process may run on, which may be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_executor(
    jobs: int = 1, scheduler: str | None = None, monitor: Monitor | None = None
) -> AbstractContextManager[Executor]:
    """The Dask cluster at `scheduler`, or else `jobs` processes. Leaving it stops all its work."""
    require_jobs(jobs)
    if scheduler and jobs > 1:
        raise ConfigError("A cluster runs a task on each of its workers: leave out --jobs.")
    if scheduler:
        return closing(Cluster(scheduler, monitor or Monitor()))
    return closing(Processes(jobs) if jobs > 1 else _Serial())


class _Serial:
    def map(self, function: Work, shared: Any, tasks: Sequence[Any]) -> Outcomes:
        libraries = ThreadpoolController()
        for index, task in enumerate(tasks):
            # Not held across the yield, where an error in the caller would leave it set.
            with libraries.limit(limits=1, user_api="blas"):
                outcome = attempt(function, shared, task)
            yield index, outcome

    def close(self) -> None:
        pass


def require_jobs(jobs: int) -> None:
    if jobs < 1:
        raise ConfigError(f"--jobs must be at least 1, not {jobs}.")
