"""What an update takes from the run before it, be that a forecast or a training."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.ingest.events import read_events
from curvefit.data.ingest.future import has_plan
from curvefit.data.ingest.ledgers import TOTALS
from curvefit.data.ingest.opening import planned
from curvefit.data.series import Dataset, Series
from curvefit.data.storage import SERIES
from curvefit.errors import DataError, RunError
from curvefit.forecasting.new_data import reading_like, rows_like
from curvefit.forecasting.outlook import interval
from curvefit.forecasting.pipeline.stored import StoredForecast
from curvefit.forecasting.storage import events_file, load_config, load_training
from curvefit.forecasting.totals.closures import as_given
from curvefit.forecasting.totals.hierarchy import without_totals
from curvefit.forecasting.updating.merging import Merged, merged
from curvefit.forecasting.updating.review import LastForecast
from curvefit.runs.folder import Run
from curvefit.settings.merge import changed
from curvefit.settings.schema import Config, DataConfig
from curvefit.text import counted


@dataclass(frozen=True)
class Earlier:
    """A training has no `choices` for a forecast to keep."""

    run: Run
    config: Config
    last: LastForecast
    choices: StoredForecast | None

    @classmethod
    def of(cls, run: Run) -> "Earlier":
        if (kind := run.manifest.kind) not in ("forecast", "train"):
            raise RunError(
                f"{run.path} is a {kind} run, and update continues a forecast or a training. "
                "Run its command again on the new data."
            )
        # The joined rows are in no file but the new run's own.
        config = changed(load_config(run), data={"source": SERIES})
        if kind == "forecast":
            stored = StoredForecast(run)
            future, record = stored.outlook.future, stored.record
            figures = (future.mean, *interval(future, record.level))
            last = LastForecast(stored.dataset, record.season, record.level, *figures)
            return cls(run, config, last, stored)
        training = load_training(run)
        track, count = training.drawing.future, len(training.dataset.series)
        tracks = (one.reshape(count, -1) for one in (track.prediction, track.lower, track.upper))
        last = LastForecast(
            training.dataset, training.record.season, training.record.level, *tracks
        )
        model = {"pretrained": bool(config.model.pretrained)}
        return cls(run, changed(config, model=model, training={"refit": None}), last, None)

    def with_rows(
        self, new: object, future: object | None, flags: Mapping[str, Any]
    ) -> tuple[Merged, Config]:
        """`flags` say how to read `new`, where that differs from the run's own data.

        The config is the new run's. It names the files of the plan and the events, for the next
        update to read again.
        """
        old, reading = self.last.dataset, reading_like(self.run, flags)
        if reading.totals:
            old = without_totals(old)
            given = (_up_to_last_value(as_given(old, one)) for one in old.series)
            old = replace(old, series=tuple(given), stopped={})
        rows = _without_left_out(_read(old, new, reading, bool(flags.get("y"))), old)
        found = merged(old, rows, ledger=reading.aggregate in TOTALS)
        if not (found.added or found.revised):
            raise DataError(
                f"{rows.name} has no row that {self.run.path} lacks, so there is nothing to "
                "update. Give the newer rows, or see the forecast with 'curvefit predict'."
            )
        dataset = found.dataset
        if found.missing:
            gap = (
                f"Missing since the run's end: {counted(found.missing, 'point')}. "
                "Give the whole longer file, if that has them."
            )
            dataset = replace(dataset, notes=(*dataset.notes, gap))
        if future is None and not _has_plan(rows) and Path(reading.future or "").is_file():
            future = reading.future
        if future is not None:
            # A series that stopped is forecast from its old end, so its old plan still serves.
            dataset = _planned(
                dataset, future, reading, () if reading.totals else found.stopped_ids
            )
        file = reading.future if isinstance(future, str | PathLike) else None
        config = changed(self.config, data={"future": file})
        if (events := events_file(self.run)) and Path(events).is_file():
            config = changed(config, data={"events": events})
            dataset = replace(
                dataset, notes=(*dataset.notes, *read_events(events, config.data).notes)
            )
        elif events:
            gone = f"{events} is gone, so the events are those that the run kept."
            dataset = replace(dataset, notes=(*dataset.notes, gone))
        return replace(found, dataset=dataset), config


def _planned(
    dataset: Dataset, future: object, reading: DataConfig, but: Collection[str]
) -> Dataset:
    passed = set(but)
    going = tuple(one for one in dataset.series if one.id not in passed)
    found = planned(replace(dataset, series=going), future, reading)
    series = {one.id: one for one in (*dataset.series, *found.series)}
    return replace(found, series=tuple(series.values()))


def _read(old: Dataset, new: object, reading: DataConfig, y_was_chosen: bool) -> Dataset:
    """A week of dates seldom says whether its day or month is first, but only one may follow on."""
    try:
        return rows_like(old, new, reading, y_was_chosen)
    except DataError:
        following = []
        for order in () if reading.dates else ("day-first", "month-first"):
            with suppress(DataError):
                rows = rows_like(
                    old, new, reading.model_copy(update={"dates": order}), y_was_chosen
                )
                found = merged(old, rows)
                following += [rows] * (found.added > 0 and not found.missing)
        if len(following) == 1:
            return following[0]
        raise


def _without_left_out(rows: Dataset, old: Dataset) -> Dataset:
    """A discontinued series that was left out for want of a plan is still in the longer file."""
    if not old.known_names:
        return rows
    end = max(one.x[-1] for one in old.series)
    series = tuple(
        one
        for one in rows.series
        if one.id not in old.left_out or has_plan(one) or one.x[-1] >= end
    )
    return replace(rows, series=series or rows.series)


def _has_plan(dataset: Dataset) -> bool:
    return any(one.future is not None for one in dataset.series)


def _up_to_last_value(series: Series) -> Series:
    """Without the rows that stood in for a late value in the totals."""
    return series.head(int(np.flatnonzero(series.observed)[-1]) + 1)
