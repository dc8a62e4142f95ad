"""The keys of a vector or attribute file, each with the place where it stands."""

from pathlib import Path

from curvefit.errors import DataError


class Keys:
    """Keys in the file's order. A place is a line or, in a binary file, a record.

    `repeated` is what `read_vectors` was told, and None for a file that has no such choice.
    """

    def __init__(self, path: Path, unit: str = "line", repeated: str | None = None) -> None:
        self.path, self._unit, self._repeated = path, unit, repeated
        self._places: dict[str, int] = {}
        self._rows = 0

    def add(self, key: str, place: int) -> bool:
        """Whether the row is to be kept."""
        if not key:
            raise self.error(place, "the key is empty. Give the row a key, or remove it.")
        self._rows += 1
        first = self._places.setdefault(key, place)
        if first != place and self._repeated != "first":
            choice = ", or keep each first one: repeated='first', or model.repeated in a config"
            raise self.error(
                place,
                f"the key {key[:60]!r} repeats {self._unit} {first}. "
                f"Keep one of the two{choice if self._repeated else ''}.",
            )
        return first == place

    def listed(self, promised: int | None = None) -> list[str]:
        """Every key. `promised` is the count that a header gave."""
        if promised not in (None, self._rows):
            raise DataError(
                f"{self.path}: its first line promises {promised} vectors, but it holds "
                f"{self._rows}. Fetch the whole file again, or correct that line."
            )
        if not self._places:
            raise DataError(f"{self.path} holds no rows. Each row is a key, a tab and its values.")
        return list(self._places)

    def error(self, place: int, problem: str) -> DataError:
        return DataError(f"{self.path}, {self._unit} {place}: {problem}")
