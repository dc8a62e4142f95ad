"""The keys of a vector or attribute file, each with the place where it stands."""

from pathlib import Path

from curvefit.errors import DataError


class Keys:
    """Keys in the file's order. A place is a line or, in a binary file, a record."""

    def __init__(self, path: Path, unit: str = "line") -> None:
        self._path, self._unit = path, unit
        self._places: dict[str, int] = {}

    def add(self, key: str, place: int) -> None:
        if not key:
            raise self.error(place, "the key is empty. Give the row a key, or remove it.")
        first = self._places.setdefault(key, place)
        if first != place:
            raise self.error(
                place, f"the key {key[:60]!r} repeats {self._unit} {first}. Keep one of the two."
            )

    def listed(self, promised: int | None = None) -> list[str]:
        """Every key. `promised` is the count that a header gave."""
        if promised not in (None, len(self._places)):
            raise DataError(
                f"{self._path}: its first line promises {promised} vectors, but it holds "
                f"{len(self._places)}. Fetch the whole file again, or correct that line."
            )
        if not self._places:
            raise DataError(f"{self._path} holds no rows. Each row is a key, a tab and its values.")
        return list(self._places)

    def error(self, place: int, problem: str) -> DataError:
        return DataError(f"{self._path}, {self._unit} {place}: {problem}")
