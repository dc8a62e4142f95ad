"""Where each series' training, validation and test rows end. The parts follow in time order."""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.series import Dataset
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig

DEFAULT_SPLIT = (0.7, 0.1, 0.2)
# A window of one row shows no direction, so a part is held out only if two rows are left for it.
LEAST_WINDOW = 2


@dataclass(frozen=True)
class Split:
    """Row counts, each `(series,)`. A series that is not scored has an empty test part."""

    train_end: Ints
    validation_end: Ints
    test_end: Ints


def split_rows(dataset: Dataset, config: DataConfig) -> Split:
    """A series too short for three parts gives up its test part, and then its validation part."""
    lengths = np.array([len(one) for one in dataset.series])
    horizon = config.horizon
    _require_a_window(dataset, int(lengths.max()), config)
    end, validation, test = _part_sizes(dataset, lengths, config)
    if config.fold:
        number, folds = config.fold
        test = np.maximum(test // folds, horizon)
        end = end - (folds - number) * test
    train = end - test - validation

    # While one series holds the window, shorter ones can be scored on padded windows.
    needed = (config.window or LEAST_WINDOW) + horizon
    fits = end <= lengths
    least = min(needed, LEAST_WINDOW + horizon)
    # A series that gives up its test part keeps more training rows, and may be the one to hold it.
    unscored = np.where(lengths - horizon >= least, lengths - horizon, lengths)
    scored = fits & (train >= least)
    if scored.any() and (np.where(scored, train, unscored) >= needed).any():
        needed = least
    elif config.split or config.fold:
        flag = "--folds" if config.fold else "--split"
        raise DataError(
            f"{flag} leaves {dataset.name} {max(train[fits].max(), 0)} training rows, but one "
            f"window needs {needed} (window {needed - horizon} + --horizon {horizon}). "
            f"Change {flag}, or try a shorter --window or --horizon."
        )
    whole = fits & (train >= needed)
    short_train = np.where(lengths - horizon >= needed, lengths - horizon, lengths)
    return Split(
        train_end=np.where(whole, train, short_train),
        validation_end=np.where(whole, train + validation, lengths),
        test_end=np.where(whole, end, lengths),
    )


def _part_sizes(dataset: Dataset, lengths: Ints, config: DataConfig) -> tuple[Ints, Ints, Ints]:
    """The rows used in all, for validation and for testing."""
    parts = config.split or DEFAULT_SPLIT
    if sum(parts) > 1.5:
        if sum(parts) > lengths.max():
            raise DataError(
                f"--split asks for {sum(parts):.0f} rows, but {dataset.name} has {lengths.max()}. "
                "Give smaller counts, or fractions such as 0.7,0.1,0.2."
            )
        end, validation, test = (np.full_like(lengths, n) for n in (sum(parts), *parts[1:]))
        return end, validation, test
    least = 0 if config.split else config.horizon
    validation, test = (np.maximum(np.rint(lengths * p).astype(int), least) for p in parts[1:])
    return lengths, validation, test


def _require_a_window(dataset: Dataset, rows: int, config: DataConfig) -> None:
    window, horizon = config.window or LEAST_WINDOW, config.horizon
    if rows >= window + horizon:
        return
    if rows - horizon >= LEAST_WINDOW:
        remedy = f"--window {max((rows - horizon) * 2 // 3, LEAST_WINDOW)}, or "
    elif rows > LEAST_WINDOW and not config.window:
        remedy = f"--horizon {max(rows // 3, 1)}, or "
    else:
        remedy = "a shorter --window and --horizon, or " if rows > LEAST_WINDOW else ""
    subject = f"The longest series of {dataset.name}" if dataset.id_name else dataset.name
    raise DataError(
        f"{subject} has {rows} row{'s' * (rows != 1)}, but one window needs {window + horizon} "
        f"(--window {window} + --horizon {horizon}). Try {remedy}a longer series."
    )
