"""Write a run's model as one ONNX file."""

from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from curvefit.errors import ConfigError, ModelError, RunError
from curvefit.export.description import Export
from curvefit.forecasting.exporting import exportable
from curvefit.forecasting.results import CompareRecord
from curvefit.runs.catalogue import RunLike, open_run
from curvefit.runs.files import atomic
from curvefit.runs.folder import Run
from curvefit.runs.guard import require_writable

EXTRA = ("onnx", "onnxruntime", "tf2onnx")


def export(run: RunLike | None = None, output: str | PathLike[str] = "model.onnx") -> Export:
    """Write the model of a run, or of the latest one, as ONNX: raw values in, raw forecasts out.

    The file is kept only if onnxruntime gives the run's own forecasts with it.
    """
    return export_run(open_run(run or None), Path(output))


def export_onnx(run: RunLike | None = None, path: str | PathLike[str] = "model.onnx") -> Export:
    """`export`, under its first name."""
    return export(run, path)


def export_run(run: Run, path: Path) -> Export:
    _require_exportable(run, path)
    require_writable(path, run)
    from curvefit.export.conversion import convert

    subject = exportable(run)
    content, made = convert(subject.model, subject.dataset, subject.surroundings, subject.forecast)
    with atomic(path) as draft:
        draft.write_bytes(content)
    return replace(made, notes=subject.notes)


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
    if run.manifest.kind not in ("train", "forecast"):
        raise RunError(f"{run.path} holds no forecaster. Name a run of 'forecast' or 'train'.")
    if missing := [name for name in EXTRA if not find_spec(name)]:
        raise ModelError(
            f"Exporting needs the onnx extra, and {missing[0]} is not installed. "
            "In curvefit's checkout, run: pip install '.[onnx]'"
        )
