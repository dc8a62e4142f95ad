"""List past runs."""

from os import PathLike
from pathlib import Path

from curvefit.runs.catalogue import Listing, describe_runs


def runs(folder: str | PathLike[str] | None = None) -> list[Listing]:
    """Oldest first: the runs in `folder`, or those in `runs/` and in the current folder."""
    return describe_runs(None if folder is None else Path(folder))
