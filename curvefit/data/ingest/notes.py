"""The wording that notes on data share."""

from collections.abc import Sequence

SHOWN_CHARACTERS = 40
SHOWN_NAMES = 12


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('s') else 's'}"


def quoted(cell: object) -> str:
    """A user's text on one short line, with control characters spelled out."""
    text = str(cell)
    return repr(text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…")


def listed(names: Sequence[str]) -> str:
    rest = len(names) - SHOWN_NAMES
    return ", ".join(names[:SHOWN_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")


def unknown_ids_note(unknown: list[str], ids: int) -> str:
    return (
        f"{len(unknown):,} of {ids:,} ids are unknown to the vectors, and get zeros "
        f"(the first is {unknown[0]!r})."
    )
