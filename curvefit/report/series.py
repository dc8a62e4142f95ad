"""Tables of many series: the few that tell the story, and all with the doubtful ones first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Series
from curvefit.report import scores
from curvefit.report.cells import number_cell
from curvefit.report.document import Block, Cell, Heading, Paragraph, Sparkline, Tabular
from curvefit.scoring.metrics import Errors
from curvefit.text import some

COLUMNS = ("MAE", "R²", "MASE", "sMAPE", "Coverage")
MOST_LISTED, MOST_NAMED = 8, 3
# A series stands out at this multiple of the median MASE, if repeating its season does better too.
OUTLYING_MASE = 2.0
# A few test values a series make its coverage noisy, so only a shortfall this large counts.
LOW_COVERAGE = 0.6


def telling_table(
    series: Mapping[str, Errors],
    columns: Sequence[str] = COLUMNS,
    telling: Mapping[str, str] | None = None,
) -> Tabular:
    """Every series where there are few, or else the `telling` ones: the best, median and worst."""
    few = len(series) <= MOST_LISTED
    shown = dict.fromkeys(series, "") if few else telling or scores.telling_series(series)
    rows = [
        scores.error_row(id_, series.get(id_)) | {"Series": Cell(ranked_name(id_, rank))}
        for id_, rank in shown.items()
    ]
    measure = scores.ranked_series(series)[0]
    caption = "" if few else f"{len(series):,} series, ranked by {measure}."
    table = scores.score_table(rows, ("Series", *columns))
    return replace(table, caption=caption, hint=caption and "'curvefit report' lists them all.")


def ranked_name(id_: str, rank: str) -> str:
    return f"{id_} ({rank})" if rank else id_


def doubts(series: Mapping[str, Errors], level: float) -> dict[str, str]:
    """The series that need attention, the worst first, each with the reason."""
    scaled = [errors.mase for errors in series.values() if errors.mase is not None]
    limit = max(1.0, OUTLYING_MASE * median(scaled or [0]))
    found = {}
    for id_ in _worst_first(series):
        errors = series[id_]
        if errors.mae is None:
            found[id_] = "no finite forecast"
        elif errors.mase is not None and errors.mase > limit:
            found[id_] = "large errors"
        elif errors.coverage is not None and errors.coverage < LOW_COVERAGE * level / 100:
            found[id_] = "interval too narrow"
    return found


def attention(doubtful: Mapping[str, str], total: int) -> Paragraph:
    if not doubtful:
        return Paragraph(f"None of the {total:,} series stands out as doubtful.")
    verb = "needs" if len(doubtful) == 1 else "need"
    count = Cell(f"{len(doubtful):,} of {total:,} series {verb} attention", tone="warning")
    return Paragraph((count, f": {some(list(doubtful), MOST_NAMED)}."))


def sparkline(series: Series, future: Floats, lower: Floats, upper: Floats) -> Sparkline:
    rows = slice(-max(3 * len(future), 24), None)
    return Sparkline(np.where(series.observed[rows], series.y[rows], np.nan), future, lower, upper)


def every_series(
    series: Mapping[str, Errors],
    sparklines: Mapping[str, Sparkline],
    doubtful: Mapping[str, str],
    columns: Sequence[str] = COLUMNS,
) -> Iterator[Block]:
    """A row for each id in `sparklines`: those in `doubtful` first, then from worst to best."""
    rows: list[list[str | Cell | Sparkline]] = []
    for id_ in dict.fromkeys([*doubtful, *_worst_first(series), *sparklines]):
        cells, spark = scores.error_row(id_, series.get(id_)), sparklines[id_]
        reason = doubtful.get(id_, "" if id_ in series else "too short to be scored")
        values = spark.future[~np.isnan(spark.future)]
        ahead = [float(values[0]), float(values.sum())] if len(values) else [None] * 2
        figures = [*map(number_cell, ahead), *(cells[title] for title in columns)]
        rows.append([id_, Cell(reason, tone="warning"), spark, *figures])
    header = ["Series", "Attention", "Outlook", "Next value", "Forecast total", *columns]
    if not any(isinstance(row[1], Cell) and row[1].text for row in rows):
        header, rows = header[:1] + header[2:], [row[:1] + row[2:] for row in rows]
    yield Heading("Every series", "the doubtful ones first")
    yield Tabular(header, rows, words={"Attention", "Outlook"}, title="Series")


def _worst_first(series: Mapping[str, Errors]) -> list[str]:
    return list(dict.fromkeys([*reversed(scores.ranked_series(series)[1]), *series]))
