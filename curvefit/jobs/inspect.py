"""Show how data is read, before anything is trained on it."""

import os
from pathlib import Path
from typing import Any

from curvefit.data.ingest.inspection import Inspection, inspect_dataset, inspect_table
from curvefit.data.ingest.opening import open_data, open_table
from curvefit.runs.datasets import SERIES
from curvefit.settings.merge import resolve_config


def inspect(data: object, **settings: Any) -> Inspection:
    """`data` is a file, "-", a generator's name, an array or a DataFrame.

    `settings` are the keys of a config's `data` section, such as `y="sales"`.
    """
    config = resolve_config(flags=settings).data
    path = Path(data) if isinstance(data, str | os.PathLike) and data != "-" else None
    if path and (path.name == SERIES or not path.exists() or path.is_dir()):
        return inspect_dataset(open_data(data, config))
    return inspect_table(open_table(data, config), config)
