import pytest

from curvefit.data.tables import read_table
from curvefit.settings.schema import Reading


@pytest.fixture
def read(tmp_path):
    """Save text or bytes, and read them as a table."""

    def save_and_read(content, **reading):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Reading(**reading))

    return save_and_read


@pytest.fixture
def column(read):
    """A table whose column `v` holds these cells, beside a column that counts them."""

    def with_cells(*cells, delimiter="\t", **reading):
        rows = [f'{row}{delimiter}"{cell}"' for row, cell in enumerate(cells)]
        return read("\n".join([f"n{delimiter}v", *rows]), **reading)

    return with_cells
