"""Show how data is read, before anything is trained on it."""

from typing import Any

from curvefit.data.ingest.inspection import Inspection, inspect_dataset, inspect_table
from curvefit.data.ingest.opening import open_source
from curvefit.data.tables import Table
from curvefit.settings.merge import resolve_config


def inspect(data: object, **settings: Any) -> Inspection:
    """`data` is a file, "-", a generator's name, an array or a DataFrame.

    `settings` are the keys of a config's `data` section, such as `y="sales"`.
    """
    config = resolve_config(flags=settings).data
    source = open_source(data, config)
    return inspect_table(source, config) if isinstance(source, Table) else inspect_dataset(source)
