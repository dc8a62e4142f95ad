"""Files of pre-trained vectors, and the attribute files that point into them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from curvefit.data.arrays import Floats
from curvefit.data.vectors.binary import is_binary, read_binary
from curvefit.data.vectors.keys import Keys
from curvefit.data.vectors.text import numbered_lines, read_text, split_at_tab
from curvefit.errors import DataError


@dataclass(frozen=True)
class Vectors:
    """`table[i]` is the vector of `keys[i]`. The table is `(keys, dimensions)`, float32."""

    keys: list[str]
    table: Floats


def read_vectors(path: str | Path) -> Vectors:
    """Read `key<TAB>0.1,0.2`, GloVe, word2vec or fastText. The content says which, not the name."""
    path = Path(path)
    with _reading(path):
        return Vectors(*(read_binary if is_binary(path) else read_text)(path))


def read_attributes(path: str | Path, vectors: Vectors) -> dict[str, list[int]]:
    """Read `key<TAB>attribute,attribute`, and give each key's rows in the table of `vectors`."""
    path = Path(path)
    row_of = {attribute: row for row, attribute in enumerate(vectors.keys)}
    keys = Keys(path)
    rows = []
    with _reading(path):
        for number, line in numbered_lines(path):
            key, cell = split_at_tab(line, keys, number)
            keys.add(key, number)
            names = [name.strip(" ") for name in cell.replace("\t", ",").split(",")]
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
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
