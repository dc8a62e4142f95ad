"""Results and progress in a notebook.

report/ lies above most results, so it is found by name when a result is shown.
"""

import sys
from os import fspath
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

from curvefit.progress import Monitor

if TYPE_CHECKING:
    from pandas import DataFrame


class Shown:
    """A result that shows itself in a notebook, and that `plot` and `report` take."""

    _worded_by: ClassVar[str] = ""
    """The function from this result to its document, as `module:function`."""

    def to_frame(self) -> "DataFrame":
        """The result's rows."""
        return resolve_name("curvefit.report.media.notebook:frame_of")(self)

    def __str__(self) -> str:
        return resolve_name("curvefit.report.media.notebook:text_of")(self)

    def _repr_html_(self) -> str:
        return resolve_name("curvefit.report.media.notebook:html_of")(self)


class Stored(Shown):
    """A result with a folder, `run`. It stands for that path, and is worded as that run is."""

    def __fspath__(self) -> str:
        return fspath(vars(self)["run"])


def python_monitor() -> Monitor:
    """For a call from Python: a progress bar in a notebook, and silence anywhere else."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return Monitor()
    return resolve_name("curvefit.report.media.notebook:NotebookMonitor")(shell)
