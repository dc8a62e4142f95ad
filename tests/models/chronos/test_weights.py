"""Finding the weights. The hub is a server of the test's own, on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import constants

import curvefit
from curvefit.errors import ModelError
from curvefit.models.chronos import weights
from curvefit.progress import Monitor

Y = 50 + np.sin(np.arange(24.0)) + np.arange(24) % 5


class Listener(Monitor):
    def __init__(self):
        self.heard = []

    def note(self, text):
        self.heard.append(text)

    def advance(self, label, done, total, detail=""):
        self.heard.append((label, done, total))


@pytest.fixture
def no_weights(tmp_path, monkeypatch):
    monkeypatch.delenv(weights.FOLDER_VARIABLE)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


@pytest.fixture
def hub(no_weights, tiny_chronos, monkeypatch):
    """The requests that the server has had."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.command, self.path, dict(self.headers)))
            content = (tiny_chronos / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", weights.REVISION)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield requests
        server.shutdown()


def test_the_download_is_announced_shown_pinned_and_made_once(hub, tiny_chronos, monkeypatch):
    monkeypatch.setattr(weights, "MEGABYTE", 1000)
    monkeypatch.setenv("HF_TOKEN", "private")
    listener, tensors = Listener(), (tiny_chronos / weights.TENSORS).read_bytes()
    folder = weights.weights_folder(weights.PUBLISHED, listener)
    assert (folder / weights.TENSORS).read_bytes() == tensors
    assert f"({len(tensors) / 1000:.0f} MB, once)" in listener.heard[0]
    assert listener.heard[-1] == ("Downloading", len(tensors) // 1000, len(tensors) // 1000)
    assert all(weights.REVISION in path for _, path, _ in hub)
    assert "private" not in str(hub)

    hub.clear()
    listener.heard.clear()
    assert weights.weights_folder(weights.PUBLISHED, listener) == folder
    assert not hub and not listener.heard


def test_a_forecast_announces_the_download_and_its_run_only_names_the_weights(hub, cli, tmp_path):
    np.savetxt("y.csv", Y)
    assert "Downloading the pretrained model" in cli("forecast", "y.csv", "--out", "run").stderr
    assert not list((tmp_path / "run").rglob("*.safetensors"))
    assert "Downloading" not in (tmp_path / "run" / "run.json").read_text()


@pytest.mark.parametrize("job", ["forecast", "train"])
def test_with_no_network_the_work_goes_on_and_says_so(no_weights, cli, job):
    np.savetxt("y.csv", Y)
    said = " ".join(cli(job, "y.csv", "--horizon", 2, "--pretrained").output.split())
    assert said.count("Going on without the pretrained model") == 1
    assert weights.FOLDER_VARIABLE in said


def test_nothing_is_fetched_unless_it_is_wanted(hub, tmp_path):
    assert "Going on without the pretrained model." in curvefit.forecast(Y, pretrained=False).notes
    curvefit.forecast(Y, model="smoother")
    curvefit.train(Y, horizon=2, out=tmp_path / "run")
    assert not hub


def test_the_pretrained_model_alone_cannot_go_on_without_its_weights(no_weights):
    with pytest.raises(ModelError, match="could not be downloaded"):
        curvefit.forecast(Y, model="chronos")


def test_damaged_weights_are_reported_with_their_cure(tiny_chronos, tmp_path):
    for name in (weights.CONFIG, weights.TENSORS):
        (tmp_path / name).write_bytes((tiny_chronos / name).read_bytes()[:-100])
    with pytest.raises(ModelError, match="Fetch them again"):
        weights.open_encoder(tmp_path)


def test_a_comparison_announces_the_download_before_it_trains(hub, cli):
    np.savetxt("y.csv", Y)
    said = cli("compare", "last", "chronos", "--data", "y.csv").stderr
    assert "Downloading the pretrained model" in said
    assert "y.csv: Downloading" not in said


def test_an_update_goes_on_without_weights_that_can_no_longer_be_had(tiny_chronos, no_weights):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(weights.FOLDER_VARIABLE, str(tiny_chronos))
        patch.setattr("curvefit.models.chronos.model.chosen_weights", lambda: weights.PUBLISHED)
        patch.setattr("curvefit.models.selection.LEAST_WEIGHT", 0)
        old = curvefit.forecast(Y[:-2], horizon=2)
    assert list(old.run.glob("parts/*/model/chronos"))
    result = curvefit.update(old, Y)
    assert any("without the pretrained model" in note for note in result.notes)
    assert not result.failures
