"""Features, known columns and vectors."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.windows import Panel
from curvefit.errors import ConfigError, DataError
from curvefit.models.network.model import NetworkModel
from curvefit.progress import Monitor


@pytest.fixture(scope="module")
def driven(curve, split, fit):
    """Noise, made of a feature from two rows before and a known column of its own row."""
    lead, price = np.random.default_rng(0).standard_normal((2, 2000))
    columns = np.column_stack([1e4 + 100 * lead, 1e-3 * price])
    series = curve(np.roll(lead, 2) + price, features=columns)
    task, test = split(series, known=1)
    return fit(task, model={"anchor": "mean"}, epochs=40).model, test


def test_other_columns_explain_what_the_curve_cannot(driven, tmp_path):
    model, test = driven
    forecasts, actual = model.forecast(test), test.targets(2)
    assert np.mean((forecasts - actual) ** 2) < 0.15 * actual.var()
    model.save(tmp_path)
    assert_allclose(NetworkModel.load(tmp_path).forecast(test), forecasts, atol=1e-4)


def test_only_a_known_column_is_read_from_the_origin_on(driven):
    model, test = driven
    [series] = test.panel.series

    def forecast(column=(), rows=slice(0)):
        features, y = series.features.copy(), series.y.copy()
        features[rows, column] *= 2
        y[1900:] = 99 * len(column)
        return model.forecast(Panel([replace(series, y=y, features=features)]).at([1900]))

    assert_array_equal(forecast([0], slice(1900, None)), forecast())
    assert_array_equal(forecast([1], slice(1902, None)), forecast())
    assert not np.allclose(forecast([0], slice(1899, None)), forecast())
    assert not np.allclose(forecast([1], slice(1901, None)), forecast())


def test_data_without_the_columns_is_refused(driven, curve):
    with pytest.raises(DataError, match="2 other columns, and the data has 0"):
        driven[0].forecast(Panel([curve(np.zeros(20))]).at([20]))


class Notes(Monitor):
    def __init__(self):
        self.notes = []

    def note(self, text):
        self.notes.append(text)


@pytest.fixture
def shops(curve, tmp_path):
    """An attribute decides the sign of each shop's echo, which a window of two rows cannot show."""

    def shop(number):
        y = np.random.default_rng(number).standard_normal(200)
        for row in range(2, len(y)):
            y[row] += (0.95 if number % 2 else -0.95) * y[row - 2]
        return curve(y, f"shop{number}")

    (tmp_path / "tags.tsv").write_text("unused\t5,5\ndown\t-1,0\nup\t1,0\nopen\t0,1\n")
    lines = (f"shop{number}\t{'up' if number % 2 else 'down'},open\n" for number in range(12))
    (tmp_path / "shops.tsv").write_text("".join(lines))
    files = {"vectors": str(tmp_path / "tags.tsv"), "attributes": str(tmp_path / "shops.tsv")}
    return shop, files | {"anchor": "none"}


@pytest.mark.parametrize("fine_tune", [False, True])
def test_a_new_id_is_forecast_by_its_attributes(shops, split, fit, tmp_path, fine_tune):
    shop, settings = shops
    task, _ = split(*map(shop, [*range(10), 99]), window=2, horizon=1)
    monitor = Notes()
    model = fit(task, monitor, settings | {"fine_tune": fine_tune}, epochs=20).model
    assert monitor.notes[0].startswith("1 of 11 ids are unknown")

    model.save(tmp_path / "run")
    for file in tmp_path.glob("*.tsv"):
        file.unlink()
    loaded = NetworkModel.load(tmp_path / "run")
    new = Panel([shop(10), shop(11)]).windows(100, 200, 1)
    actual = new.targets(1)
    assert np.mean((loaded.forecast(new) - actual) ** 2) < 0.25 * actual.var()
    assert_allclose(loaded.forecast(new), model.forecast(new), atol=1e-4)
    assert loaded.unknown_ids(["shop11", "shop12"]) == ["shop12"]

    [table] = loaded.keras_model.get_layer("vectors").get_weights()
    changed = (table != [[5, 5], [-1, 0], [1, 0], [0, 1]]).any(axis=1)
    assert changed.tolist() == [False, fine_tune, fine_tune, fine_tune]


def test_an_unknown_id_is_refused_on_request(shops, split, fit):
    shop, settings = shops
    strict, sizes = settings | {"unknown": "error"}, {"window": 2, "horizon": 1}
    with pytest.raises(DataError, match="'shop99' has no vector"):
        fit(split(shop(0), shop(99), **sizes)[0], model=strict)


def test_attributes_need_vectors(shops, split, fit):
    shop, settings = shops
    with pytest.raises(ConfigError, match=r"Set model\.vectors"):
        fit(split(shop(0))[0], model=settings | {"vectors": None})


def test_a_tag_foretells_the_swing_after_a_flat_window(shops, curve, split, fit):
    def shop(number):
        cycle = np.append(np.zeros(12), np.arange(1, 7) * (1 if number % 2 else -1))
        return curve(20 + np.tile(cycle, 6), f"shop{number}")

    task, test = split(*map(shop, range(12)), horizon=6)
    model = fit(task, model=shops[1] | {"anchor": "last", "dropout": 0}, epochs=60).model
    flat = test[test.origin % 18 == 12]
    assert np.abs(model.forecast(flat) - flat.targets(6)).mean() < 3.5 / 2
