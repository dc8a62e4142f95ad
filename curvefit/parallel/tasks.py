"""What the executors share: a task's outcome, and its one BLAS thread."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from curvefit.errors import CurvefitError

Work = Callable[[Any, Any], Any]
Outcomes = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class TaskFailure:
    error: str


def attempt(function: Work, shared: Any, task: Any) -> Any:
    try:
        return function(shared, task)
    except Exception as error:
        return failure(error)


def failure(error: BaseException) -> TaskFailure:
    known = isinstance(error, CurvefitError)
    return TaskFailure(str(error) if known else f"{type(error).__name__}: {error}")


def answer(work: tuple[Work, Any], task: bytes) -> bytes:
    """The pickled outcome of a pickled task, whatever goes wrong with either."""
    try:
        return pickle.dumps(attempt(*work, pickle.loads(task)))
    except Exception as error:
        return pickle.dumps(failure(error))
