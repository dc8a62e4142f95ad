"""Tables from files as people save them, and from arrays and DataFrames."""

from curvefit.data.tables.frames import table_from
from curvefit.data.tables.sources import read_table
from curvefit.data.tables.table import Table

__all__ = ["Table", "read_table", "table_from"]
