"""What the library raises. A message names the cause and the remedy, and is printed as it is."""

from collections.abc import Iterable
from difflib import get_close_matches


class CurvefitError(Exception):
    """Something the person at the keyboard can put right."""


class DataError(CurvefitError):
    """A table, series or vector file cannot be used as it is."""


class ConfigError(CurvefitError):
    """A setting is unknown or has a bad value."""


class ModelError(CurvefitError):
    """A model cannot be built, trained, opened or exported."""


class ShapeError(ModelError, ValueError):
    """A layer was handed the wrong shape. Keras users expect a ValueError."""


class FormulaError(CurvefitError):
    """A formula cannot be understood, or does not suit the data."""


class RunError(CurvefitError):
    """A run folder cannot be written or opened."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest right spelling or, where none is near, every choice."""
    known = list(choices)
    by_folded = {choice.casefold(): choice for choice in known}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[near[0]]}'?"
    return f"Choose from: {', '.join(known)}."
