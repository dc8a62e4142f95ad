"""What stands between a Python caller and a job."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from types import NoneType
from typing import Any, get_args

from curvefit.errors import ConfigError, CurvefitError

# TensorFlow starts silently only if these are set before it is first imported.
QUIET_TENSORFLOW = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
OWN_PROCESS = "CURVEFIT_OWN_PROCESS"
"""The command sets this variable, for itself and its workers, to allow process-wide tuning."""

# A word after a flag is its value only where it cannot be the sentence going on.
_CHOICES = "day-first|month-first|comma|point|sum|mean|count|auto|poisson|binomial|relative"
_FLAG = re.compile(
    r"(?P<kept>\b(?:curvefit|uv|dask|pip) \w+ .*?(?=\. |\.?$)|(?<!\w)'[^'\n]*')"
    r"|(?<![\w/-])(?:--(?P<negated>no-)?(?P<name>[a-z][a-z-]*[a-z]|[xy])|-o)(?![\w-])"
    r"(?: (?P<value>-?\d[\w:,.-]*(?<![.,])|[A-Z][A-Z-]*\b"
    rf"|(?:{_CHOICES})\b(?![|-])))?",
    re.MULTILINE,
)
_SWITCHES = {"force", "robust", "profile", "totals", "pretrained", "refit", "repair", "calendar"}
_KEYWORDS = {None: "output", "bound": "bounds"}
# The plain kinds of keyword that a job takes as they are, since the command has parsed its flags.
_KINDS: dict[frozenset[Any], str] = {
    frozenset({int}): "a whole number",
    frozenset({float}): "a number",
    frozenset({bool}): "True or False",
    frozenset({str, os.PathLike[str]}): "a path",
}


def in_python(message: str) -> str:
    """`--window 6` as `window=6`. Quoted text and whole command lines stay as they are."""

    def keyword(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        name = _KEYWORDS.get(found["name"]) or found["name"].replace("-", "_")
        value = found["value"]
        if found["negated"] or name in _SWITCHES:
            return f"{name}={not found['negated']}" + (f" {value}" if value else "")
        if value is None:
            return f"`{name}`"
        return f"{name}={value if re.fullmatch(r'-?[0-9.]+', value) else repr(value)}"

    return _FLAG.sub(keyword, message)


@contextmanager
def safe_imports() -> Iterator[None]:
    """TensorFlow starts silently, and matplotlib starts although the backend that a notebook hands
    down is not installed. The host's environment is as it was afterwards."""
    added = {name: value for name, value in QUIET_TENSORFLOW.items() if name not in os.environ}
    os.environ.update(added)
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        if backend and "matplotlib" not in sys.modules:
            import matplotlib

            with suppress(ValueError):
                matplotlib.rcParams["backend"] = backend
        yield
    finally:
        os.environ.update({} if backend is None else {"MPLBACKEND": backend})
        for name in added:
            os.environ.pop(name, None)


def with_home(value: Any) -> Any:
    """A path, or several, with `~/` spelled out: only a shell does that unasked."""
    if type(value) in (list, tuple) and value and isinstance(value[0], str | Path):
        return type(value)(map(with_home, value))
    if isinstance(value, str | Path) and str(value).startswith(("~/", f"~{os.sep}")):
        return type(value)(Path(value).expanduser())
    return value


def parsed(value: Any, parameter: Parameter | None) -> Any:
    """A number, a switch or a path, read as a setting is: "80" is 80, and None is not given."""
    if parameter is None:
        return value
    kinds = frozenset(get_args(parameter.annotation) or [parameter.annotation]) - {NoneType}
    if kinds not in _KINDS:
        return value
    if value is None and parameter.default is not Parameter.empty:
        return parameter.default
    if str not in kinds:
        from pydantic import TypeAdapter

        with suppress(ValueError):
            plain = value.tolist() if hasattr(value, "tolist") else value
            return TypeAdapter(*kinds).validate_python(plain)
    elif isinstance(value, str | os.PathLike):
        return value
    raise ConfigError(f"`{parameter.name}` should be {_KINDS[kinds]}, but it is {value!r:.80}.")


def public(job: Callable[..., Any]) -> Callable[..., Any]:
    parameters = signature(job).parameters

    @wraps(job)
    def call(*args: Any, **kwargs: Any) -> Any:
        kwargs = {
            name: parsed(with_home(value), parameters.get(name)) for name, value in kwargs.items()
        }
        with safe_imports():
            try:
                return job(*map(with_home, args), **kwargs)
            except CurvefitError as error:
                error.args = (in_python(str(error)),)
                raise

    # Where pickle must look for it, as a user's own process pool needs.
    call.__module__ = "curvefit"
    return call
