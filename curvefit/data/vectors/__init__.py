"""Files of pre-trained vectors, and the attribute files that point into them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from curvefit.data.arrays import Floats
from curvefit.data.compression import DAMAGE, unpacked
from curvefit.data.tables.names import as_seen
from curvefit.data.vectors.binary import is_binary, read_binary
from curvefit.data.vectors.keys import Keys
from curvefit.data.vectors.lines import numbered_lines
from curvefit.data.vectors.text import read_text, split_at_tab
from curvefit.errors import ConfigError, DataError

FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
# Enough for the first row of any text file in use.
SAMPLE_BYTES = 2**18


@dataclass(frozen=True)
class Vectors:
    """`table[i]` is the vector of `keys[i]`. The table is `(keys, dimensions)`, float32."""

    keys: list[str]
    table: Floats


def read_vectors(path: str | Path, repeated: str = "error") -> Vectors:
    """Read `key<TAB>0.1,0.2`, GloVe, word2vec or fastText. The content says which, not the name.

    With `repeated="first"`, a key that comes again keeps its first vector.
    """
    if repeated not in ("error", "first"):
        raise ConfigError(f"`repeated` is 'error' or 'first', not {repeated!r}.")
    path = Path(path)
    with _opened(path) as file:
        start = file.read(SAMPLE_BYTES)
        file.seek(0)
        if start.startswith(FASTTEXT_MODEL):
            raise DataError(
                f"{path} is a fastText model, not a file of vectors. Use the .vec file that comes "
                "with it, or write one with 'fasttext print-word-vectors'."
            )
        binary = is_binary(start)
        keys = Keys(path, "record" if binary else "line", repeated)
        return Vectors(*(read_binary if binary else read_text)(file, keys))


def read_attributes(path: str | Path, vectors: Vectors) -> dict[str, list[int]]:
    """Read `key<TAB>attribute,attribute`, and give each key's rows in the table of `vectors`."""
    row_of = {attribute: row for row, attribute in enumerate(vectors.keys)}
    keys = Keys(Path(path))
    rows = []
    with _opened(keys.path) as file:
        for number, line in numbered_lines(file):
            key, cell = split_at_tab(line, keys, number)
            keys.add(key, number)
            names = [name.strip(" ") for name in cell.replace("\t", ",").split(",")]
            names = [name if name in row_of else as_seen(name) for name in names]
            try:
                rows.append([row_of[name] for name in names if name])
            except KeyError as error:
                raise keys.error(
                    number,
                    f"the attribute {error.args[0][:60]!r} has no vector. "
                    "Correct it, or add it to the file of vectors.",
                ) from None
    return dict(zip(keys.listed(), rows, strict=True))


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield unpacked(file, str(path))
    except DAMAGE as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"Cannot read {path}: {reason}. Check the path and the file.") from None
