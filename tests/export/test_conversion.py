"""Every model as ONNX, against the model's own forecasts."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.data.task import Task
from curvefit.data.windows import Panel
from curvefit.errors import ModelError
from curvefit.export.description import Surroundings
from curvefit.models.blend import Blend
from curvefit.models.chronos.model import Chronos
from curvefit.models.naive import Naive
from curvefit.models.registry import BUILT_IN, fit_model
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

onnxruntime = pytest.importorskip("onnxruntime")
from curvefit.export import conversion  # noqa: E402

WINDOW, HORIZON, ROWS = 12, 3, 120
READ_MORE = ("smoother", "structural", "chronos")
SETTINGS = {
    "auto": {"members": ("seasonal", "linear")},
    "custom": {"layers": ({"Conv1D": {"filters": 2, "kernel_size": 3}},)},
}


@pytest.fixture(autouse=True, scope="module")
def uncompiled():
    import tensorflow as tf

    conversion.CHECKED_WINDOWS, usual = 16, conversion.CHECKED_WINDOWS
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)
    conversion.CHECKED_WINDOWS = usual


def curve(name="y", level=50.0, size=10.0, columns=0):
    rng = np.random.default_rng(len(name))
    features = rng.standard_normal((ROWS, columns))
    shape = np.sin(np.arange(ROWS) * np.pi / 3) + 0.1 * rng.standard_normal(ROWS)
    shape += 0.3 * features[:, 1:].sum(axis=1) + 0.3 * np.roll(features[:, :1].sum(axis=1), 3)
    return Series(name, np.arange(ROWS), level + size * shape, np.ones(ROWS, bool), features)


def dataset_of(*series, **names):
    return Dataset(series, Step(size=1.0), "curves", "x", "y", **names)


def trained(name, series, window=WINDOW, known=0, **settings):
    """Two steps move every weight, and without compiling them they cost little."""
    rows = np.full(len(series), ROWS)
    task = Task(Panel(series), rows, window, HORIZON, (6,), known, many=len(series) > 1)
    settings = ModelConfig(name=name, **SETTINGS.get(name, {}), **settings)
    training = TrainingConfig(epochs=1, steps=2, learning_rate=0.05)
    return fit_model(task, settings, training, Monitor()).model


def convert(model, dataset):
    def reference(pieces, origins):
        return model.forecast(Panel(pieces.series).at(origins))

    return conversion.convert(model, dataset, Surroundings(), reference)


def run_file(content, **inputs):
    return conversion._session(content).run(["forecast"], inputs)[0]


def window_of(series, origin=ROWS):
    return series.y[None, origin - WINDOW : origin, None].astype(np.float32)


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name not in READ_MORE])
def test_every_model_takes_a_raw_window_and_gives_its_raw_forecast(name):
    model, other = trained(name, [curve()]), curve("other")
    made, export = convert(model, dataset_of(curve()))
    assert [end.shape for end in export.ends] == [("batch", WINDOW, 1), ("batch", HORIZON)]
    expected = model.forecast(Panel([other]).at([ROWS]))
    assert np.abs(expected - 50).max() > 0.01
    assert_allclose(run_file(made, window=window_of(other)), expected, atol=1e-4)


def test_a_blend_of_many_series_with_features_and_vectors(tmp_path):
    (tmp_path / "tags").write_text("x\t1,0\ny\t-1,3\n")
    (tmp_path / "ids").write_text("a\tx\nnew\tx,y\n")
    series = [curve("a", 5, 1, columns=3), curve("東京", 900, 100, columns=3)]
    vectors = {"vectors": str(tmp_path / "tags"), "attributes": str(tmp_path / "ids")}
    members = {
        "dense": trained("dense", series, window=10, known=2, log=True, **vectors),
        "linear": trained("linear", series, known=2, log=True),
        "last": Naive(4, HORIZON, 1),
    }
    blend = Blend(members, {"dense": 0.5, "linear": 0.3, "last": 0.2}, floor=0.0)
    made, _ = convert(blend, dataset_of(*series, feature_names=("f",), known_names=("k", "l")))

    flat = replace(curve("flat", columns=3), y=np.full(ROWS, 7.0))
    for one in (*series, curve("new", 30, 4, 3), curve("negative", -1, 4, 3), flat):
        found = run_file(
            made,
            window=window_of(one, WINDOW),
            id=np.array([one.id]),
            features=one.features[None, :WINDOW, :1].astype(np.float32),
            known=one.features[None, : WINDOW + HORIZON, 1:].astype(np.float32),
        )
        assert_allclose(found, blend.forecast(Panel([one]).at([WINDOW])), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("level", "size"), [(1e9, 1), (0, 1e60), (0, 1e-60)])
def test_a_curve_that_float32_cannot_hold_gets_float64(level, size):
    series = curve(level=level, size=size)
    made, _ = convert(trained("seasonal", [series]), dataset_of(series))
    assert_allclose(run_file(made, window=series.y[None, -WINDOW:, None]), [series.y[-6:-3]], 1e-15)


@pytest.mark.parametrize(("name", "season"), [("smoother", 5), ("structural", 6)])
def test_a_model_that_reads_more_takes_a_past_of_any_length(name, season):
    series = [curve("a"), curve("bc", 0, 3)]
    task = Task(Panel(series), np.full(2, ROWS), 4, HORIZON, (season, 2 * season), many=True)
    model = fit_model(task, ModelConfig(name=name), TrainingConfig(), Monitor()).model
    made, export = convert(model, dataset_of(*series, id_name="id"))
    assert export.ends[0].shape == ("batch", "rows", 1)
    session = conversion._session(made)
    for one in (*series, curve("new", 9, 1)):
        for rows in (4, 9, 10, 25, ROWS):
            given = {"window": np.float32(one.y[None, :rows, None]), "id": np.array([one.id])}
            (found,) = session.run(None, {end.name: given[end.name] for end in export.ends[:-1]})
            assert_allclose(found, model.forecast(Panel([one]).at([rows])), atol=1e-3)


def test_the_file_leaves_a_wild_member_out_as_the_blend_does():
    members = {name: trained(name, [curve()]) for name in ("linear", "smoother")}
    tame = Blend(members, {"linear": 0.5, "smoother": 0.5})
    wild = replace(members["linear"], weights=1e9 * members["linear"].weights + 1e9)
    weights = {"linear": 0.1, "smoother": 0.1, "wild": 0.8}
    made, _ = convert(Blend(members | {"wild": wild}, weights, robust=True), dataset_of(curve()))
    found = run_file(made, window=np.float32(curve().y[None, :, None]))
    assert_allclose(found, tame.forecast(Panel([curve()]).at([ROWS])), atol=1e-4)


def test_a_blend_with_the_pretrained_member_names_the_flag_that_cures_it():
    members = {"last": Naive(4, HORIZON, 1), "chronos": Chronos(4, HORIZON, "", 0, 0, 64, 64)}
    with pytest.raises(ModelError, match=r"chronos .* --no-pretrained"):
        convert(Blend(members, {"last": 0.5, "chronos": 0.5}), dataset_of(curve()))


@pytest.mark.parametrize("error", [0.01, np.nan])
def test_an_export_that_differs_from_the_model_is_refused(error):
    class Drifting(Naive):
        def forecast(self, windows):
            return super().forecast(windows) + error

    with pytest.raises(ModelError, match="differs from the run's"):
        convert(Drifting(WINDOW, HORIZON, 1), dataset_of(curve()))
