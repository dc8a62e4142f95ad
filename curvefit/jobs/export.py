"""Write a run's model as one ONNX file."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from curvefit.errors import ConfigError, ModelError, RunError
from curvefit.export.description import Export
from curvefit.forecasting.results import CompareRecord, TrainRecord
from curvefit.forecasting.storage import REFIT, load_config
from curvefit.models.registry import load_model
from curvefit.runs.catalogue import open_run
from curvefit.runs.datasets import load_dataset
from curvefit.runs.files import atomic
from curvefit.runs.folder import Run

EXTRA = ("onnx", "onnxruntime", "tf2onnx")


def export_onnx(
    run: str | PathLike[str] | None = None, path: str | PathLike[str] = "model.onnx"
) -> Export:
    """Write the model of a run, or of the latest one: raw windows in, raw forecasts out.

    The file is kept only if onnxruntime gives the run's own forecasts with it.
    """
    return export_run(open_run(Path(run) if run else None), Path(path))


def export_run(run: Run, path: Path) -> Export:
    _require_exportable(run, path)
    from curvefit.export.conversion import convert

    model = load_model(run.path / REFIT if run.record(TrainRecord).refit else run.path)
    content, export = convert(model, load_dataset(run), bool(load_config(run).data.calendar))
    with atomic(path) as draft:
        draft.write_bytes(content)
    return export


def _require_exportable(run: Run, path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise ConfigError(f"An export is an ONNX file, so {path} must end in .onnx.")
    if run.manifest.kind == "compare":
        example = run.path / run.record(CompareRecord).results[0].runs[0]
        raise RunError(f"{run.path} is a comparison. Name one of its trainings, such as {example}")
    if run.manifest.kind == "fit":
        raise RunError(
            f"{run.path} is a fitted formula, which has no window to forecast from. "
            "Its run.json holds the formula and the parameters."
        )
    if missing := [name for name in EXTRA if not find_spec(name)]:
        raise ModelError(
            f"Exporting needs the onnx extra, and {missing[0]} is not installed. "
            "In curvefit's checkout, run: pip install '.[onnx]'"
        )
