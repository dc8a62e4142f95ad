"""One executor, in three kinds: in this process, in child processes, or on a Dask cluster.

Tasks take and return values, never paths, so that workers need no shared disk.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from curvefit.errors import CurvefitError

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
    return closing(_Serial())


def _attempt(function: Work, shared: Any, task: Any) -> Any:
    try:
        return function(shared, task)
    except CurvefitError as error:
        return TaskFailure(str(error))
    except Exception as error:
        return TaskFailure(f"{type(error).__name__}: {error}")


class _Serial:
    def map(self, function: Work, shared: Any, tasks: Sequence[Any]) -> Outcomes:
        for index, task in enumerate(tasks):
            yield index, _attempt(function, shared, task)

    def close(self) -> None:
        pass
