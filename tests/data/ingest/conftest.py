import pytest

from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.tables import table_from
from curvefit.settings.schema import DataConfig


@pytest.fixture
def dataset():
    def read(data, like=None, **settings):
        return dataset_from(table_from(data), DataConfig(**settings), like)

    return read
