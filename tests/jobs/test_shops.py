"""The example in which a series' attributes decide how it goes on."""

import io
import runpy

import pandas as pd


def test_the_script_makes_the_shipped_files(root, tmp_path):
    runpy.run_path(root / "data" / "make_shops.py")["write"](tmp_path)
    made = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert len(made) == 4
    assert made == {name: (root / "data" / name).read_text() for name in made}


def test_vectors_halve_the_error_on_new_ids(root, cli):
    _, truth = runpy.run_path(root / "data" / "make_shops.py")["shops"]()
    new_shops = root / "data" / "new-shops.csv"
    assert set(pd.read_csv(new_shops).shop).isdisjoint(
        pd.read_csv(root / "data" / "shops.csv").shop
    )

    def error(*settings):
        cli("train", "--config", root / "configs" / "shops.yaml", *settings)
        forecast = pd.read_csv(io.StringIO(cli("predict", "--data", new_shops).stdout))
        both = forecast.merge(truth, left_on=["id", "x"], right_on=["shop", "day"])
        assert len(both) == 5 * 7
        return (both.prediction - both.sales).abs().mean()

    assert error() <= error("--set", "model.vectors=null", "--set", "model.attributes=null") / 2
