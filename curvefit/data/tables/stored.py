"""The `series.npz` of any run as a table of id, x, y and whatever else the run read."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curvefit.data.series import Dataset
from curvefit.data.steps import Step
from curvefit.data.storage import from_arrays, stored_arrays
from curvefit.data.tables.frames import table_from
from curvefit.data.tables.table import Table
from curvefit.settings.schema import Reading

PER_ROW = ("sigma", "x_sigma", "trials")
"""What a fit may hold for each row, beside its predictors and y."""

Unpacked = tuple[dict[str, Any], dict[str, Any], dict[str, str]]
"""The columns, the name that each first had, and the column of each role."""


def read_stored(path: Path, reading: Reading) -> Table:
    """The names that the columns first had still choose them."""
    with stored_arrays(path) as arrays:
        is_fit = "about" not in arrays
        columns, names, roles = _fit(arrays, path) if is_fit else _series(from_arrays(arrays))
        frame = pd.DataFrame(columns)
    table = table_from(frame, reading, path.name)
    table.aliases = {name: key for key, name in names.items() if key in columns and name}
    table.roles = {role: key for role, key in roles.items() if key in columns}
    return table


def _series(dataset: Dataset) -> Unpacked:
    ids = np.repeat([one.id for one in dataset.series], [len(one) for one in dataset.series])
    x, y, observed, features = (
        np.concatenate([getattr(one, key) for one in dataset.series])
        for key in ("x", "y", "observed", "features")
    )
    inputs = dict(zip(dataset.feature_names + dataset.known_names, features.T, strict=True))
    columns = {"id": ids[observed]} if dataset.id_name else {}
    columns |= {"x": dataset.step.shown(x[observed]), "y": y[observed]}
    columns |= {name: values[observed] for name, values in inputs.items() if name not in columns}
    return columns, {"id": dataset.id_name, "x": dataset.x_name, "y": dataset.y_name}, {}


def _fit(arrays: dict[str, Any], path: Path) -> Unpacked:
    """A fit keeps the names and the dates' origin in the files beside its arrays."""
    model, record = (_json(path.parent / name) for name in ("model/curves.json", "run.json"))
    lengths, (x, *others), labels = arrays["lengths"], arrays["columns"], record.get("labels", {})
    ids = list(model.get("curves", range(1, len(lengths) + 1)))
    names = model.get("predictors", [f"x{number + 1}" for number in range(1 + len(others))])
    # The formula knows its predictors by name, so they keep theirs.
    taken = {*names, labels.get("y") if "y" in names else None}
    roles = {role: f"{role} of the fit" if role in taken else role for role in ("id", *PER_ROW)}
    id_ = roles["id"]
    columns: dict[str, Any] = {id_: np.repeat(ids, lengths)} if len(ids) > 1 else {}
    columns["x"] = x
    if clock := labels.get("clock"):
        dates = pd.Timestamp(clock["origin"]) + pd.to_timedelta(x, clock["unit"]).round("us")
        columns["x"] = Step(timezone=clock["timezone"]).shown(dates.to_numpy())
    columns |= {n: one for n, one in zip(names[1:], others, strict=True) if n != labels.get("x")}
    columns[labels["y"] if "y" in columns else "y"] = arrays["y"]
    columns |= {roles[name]: arrays[name] for name in PER_ROW if name in arrays}
    if all(fits := [one.get("of_fit") for one in model.get("curves", {}).values()] or [None]):
        observed = [key.removeprefix(f"{fit}/") for key, fit in zip(ids, fits, strict=True)]
        columns = _side_by_side(columns | {id_: np.repeat(fits, lengths)}, observed, lengths)
        columns = {name: one for name, one in columns.items() if name != id_ or labels["id"]}
    first_names = {key: labels.get(role) for role, key in roles.items()}
    return columns, first_names | {key: labels.get(key) for key in ("x", "y")}, roles


def _side_by_side(columns: dict[str, Any], observed: list[str], lengths: Any) -> dict[str, Any]:
    """Equations store a curve for each column that they observe, and read a column for each."""
    frame, which = pd.DataFrame(columns), np.repeat(observed, lengths)
    y, same = frame.pop("y"), [frame[name] for name in frame]
    replicate = y.groupby([*same, which]).cumcount().rename(None)
    # Not by `unstack(sort=False)`, which in pandas 3.0 gives the values to the wrong rows.
    rows = y.groupby([*same, replicate], sort=False).ngroup()
    ys = {name: y.set_axis(rows)[which == name] for name in dict.fromkeys(observed)}
    return dict(frame.groupby(rows).first().assign(**ys).items())


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
