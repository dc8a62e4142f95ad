"""The files of a training's run, and of a comparison's."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import yaml

from curvefit.data.ingest.events import event_days
from curvefit.data.series import Dataset
from curvefit.forecasting.drawing import Drawing, Track
from curvefit.forecasting.results import CompareRecord, TrainRecord
from curvefit.progress import Epoch
from curvefit.runs.datasets import load_dataset, save_dataset
from curvefit.runs.files import atomic_folder, strict_json
from curvefit.runs.folder import CONFIG, Run
from curvefit.scoring.inflation import Inflation
from curvefit.scoring.intervals import Calibration
from curvefit.settings.merge import changed
from curvefit.settings.schema import Config, EventDays

DRAWING = "drawing.npz"
EVENTS = "event-days.json"
HISTORY = "history.csv"
INTERVALS = "intervals.npz"
REFIT = "refit"


@dataclass(frozen=True)
class StoredTraining:
    record: TrainRecord
    dataset: Dataset
    drawing: Drawing
    history: tuple[Epoch, ...]


@dataclass(frozen=True)
class StoredComparison:
    """`training` opens one of the folders named in a result's `runs`."""

    record: CompareRecord
    training: Callable[[str], StoredTraining]


@dataclass(frozen=True)
class _Events:
    """The `days` that `file` held when the run was made."""

    file: str
    days: EventDays


class _Dumper(yaml.SafeDumper):
    """Quotes text such as `1e3`, which a config's reader would take for a number."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[0-9.]+([eE][-+]?\d+)?$"), None
)


def save_config(run: Run, config: Config) -> None:
    settings = config.model_dump(mode="json")
    run.write_text(CONFIG, yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True))


def save_inputs(run: Run, dataset: Dataset, config: Config) -> None:
    """All that a resume needs."""
    save_dataset(run, dataset)
    save_events(run, config)
    save_config(run, config)


def save_events(run: Run, config: Config, original: str | None = None) -> None:
    """What the events' file holds. `original` is its path, where `config` names a copy."""
    if isinstance(file := config.data.events, str) and file:
        spans = event_days(file, config.data).items()
        days = {name: [[*map(str, ends)] for ends in own] for name, own in spans}
        run.write_text(EVENTS, strict_json({"file": original or file, "days": days}))


def events_file(run: Run) -> str | None:
    """Where the run's events came from. It may have changed or gone since."""
    return run.record(_Events, EVENTS).file if (run.path / EVENTS).exists() else None


def load_config(run: Run) -> Config:
    """With the run's own copy of its events, so that it needs no file outside itself."""
    with run.reading(CONFIG, yaml.YAMLError) as file:
        config = Config.model_validate(yaml.safe_load(file.read_bytes()))
    if (run.path / EVENTS).exists():
        return changed(config, data={"events": run.record(_Events, EVENTS).days})
    return config


def save_history(run: Run, history: Sequence[Epoch]) -> None:
    rows = [[field.name for field in fields(Epoch)], *map(astuple, history)]
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    run.write_text(HISTORY, "\n".join(lines) + "\n")


def load_history(run: Run) -> tuple[Epoch, ...]:
    with run.reading(HISTORY, csv.Error) as file:
        _, *rows = csv.reader(file.read_text(encoding="utf-8").splitlines())
        return tuple(
            Epoch(int(epoch), float(loss), float(val_loss) if val_loss else None, float(seconds))
            for epoch, loss, val_loss, seconds in rows
        )


def save_drawing(run: Run, drawing: Drawing) -> None:
    arrays = dict(vars(drawing))
    for track in ("test", "future"):
        arrays |= {f"{track}.{name}": array for name, array in vars(arrays.pop(track)).items()}
    run.write_arrays(DRAWING, arrays)


def load_drawing(run: Run) -> Drawing:
    arrays = run.arrays(DRAWING)
    with run.reading(DRAWING):
        for track in ("test", "future"):
            arrays[track] = Track(*(arrays.pop(f"{track}.{field.name}") for field in fields(Track)))
        return Drawing(**arrays)


def save_calibration(run: Run, calibration: Calibration, inflation: Inflation) -> None:
    run.write_arrays(INTERVALS, vars(calibration) | vars(inflation))


def load_calibration(run: Run) -> tuple[Calibration, Inflation]:
    """A run of format 1 has no inflation."""
    arrays = vars(Inflation.none(1, 1)) | run.arrays(INTERVALS)
    with run.reading(INTERVALS):
        calibration = Calibration(arrays["errors"], float(arrays["independent"]))
        return calibration, Inflation(arrays["cells"], arrays["levels"])


def files_in(folder: Path) -> dict[str, bytes]:
    """By relative name, but for hidden ones. So they travel from a worker with no shared disk."""
    files = filter(Path.is_file, folder.rglob("[!.]*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def keep_files(run: Run, folder: str, files: Mapping[str, bytes]) -> None:
    """The folder appears whole or not at all, which is how a resume knows what is done."""
    target = run.path / folder
    with atomic_folder(target.parent) as draft:
        for name, content in files.items():
            file = draft / target.name / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)


def load_training(run: Run) -> StoredTraining:
    return StoredTraining(
        run.record(TrainRecord), load_dataset(run), load_drawing(run), load_history(run)
    )


def load_comparison(run: Run) -> StoredComparison:
    return StoredComparison(
        run.record(CompareRecord), lambda folder: load_training(Run(run.path / folder))
    )
