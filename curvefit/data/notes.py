"""The wording that notes on data share."""

from collections.abc import Iterable, Sequence

from curvefit.data.arrays import Axis
from curvefit.data.steps import Step

SHOWN_CHARACTERS = 40
SHOWN_NAMES = 12


def quoted(cell: object) -> str:
    """A user's text on one short line, with control characters spelled out."""
    text = str(cell)
    return repr(text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…")


def abridged(names: Sequence[str]) -> str:
    rest = len(names) - SHOWN_NAMES
    return ", ".join(names[:SHOWN_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")


def written(x: Axis, timezone: str | None) -> str:
    """The first of `x`."""
    if x.dtype.kind != "M":
        return f"{x[0]:.15g}"
    return str(Step(timezone=timezone).shown(x[:1])[0]).removesuffix(" 00:00:00")


def in_file(name: str, notes: Iterable[str]) -> list[str]:
    """The notes on a file that is not the data itself."""
    return [f"In {name}: {note}" for note in notes]


def unknown_ids_note(unknown: list[str], ids: int) -> str:
    return (
        f"{len(unknown):,} of {ids:,} ids are unknown to the vectors, and get zeros "
        f"(the first is {unknown[0]!r})."
    )
