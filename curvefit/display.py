"""What every result can do. report/ lies above most results, so it is found by name, on use."""

from os import fspath
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from pandas import DataFrame


class Shown:
    """A result that shows itself in a notebook, and that `plot` and `report` take."""

    _worded_by: ClassVar[str] = ""
    """The function from this result to its document, as `module:function`."""

    def to_frame(self) -> "DataFrame":
        """The result's rows."""
        return resolve_name("curvefit.report.media.notebook:frame_of")(self)

    def _repr_html_(self) -> str:
        return resolve_name("curvefit.report.media.notebook:html_of")(self)


class Stored(Shown):
    """A result with a folder, `run`. It stands for that path, and is worded as that run is."""

    def __fspath__(self) -> str:
        return fspath(vars(self)["run"])
