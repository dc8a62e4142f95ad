"""A generated curve as a table."""

from os import PathLike

import numpy as np
import pandas as pd

from curvefit.data import generators
from curvefit.runs.guard import require_writable
from curvefit.runs.outputs import write_table
from curvefit.settings.merge import resolve_config
from curvefit.settings.schema import DataConfig

DEFAULT = DataConfig()


def generate(
    kind: str,
    points: int = DEFAULT.points,
    *,
    period: float = DEFAULT.period,
    noise: float = DEFAULT.noise,
    series: int = DEFAULT.series,
    seed: int = DEFAULT.seed,
    output: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """The columns `x, y`, with `id` first for more than one series, also written to `output`."""
    require_writable(output)
    flags = {
        "points": points,
        "period": period,
        "noise": noise,
        "series": series,
        "data.seed": seed,
    }
    config = resolve_config(flags=flags).data
    points, series = config.points, config.series
    curves = generators.generate(
        kind, points, config.period, config.noise, series, config.seed
    ).series
    frame = pd.DataFrame(
        {"x": np.tile(np.arange(points), series), "y": np.concatenate([one.y for one in curves])}
    )
    if series > 1:
        frame.insert(0, "id", pd.Index([one.id for one in curves]).repeat(points))
    if output is not None:
        write_table(frame, output)
    return frame
