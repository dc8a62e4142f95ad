"""Seconds an epoch of the compiled loop, against the last release, Keras's `fit` and PyTorch.

Each trains the same network with Adam and the squared error on 8,192 windows of 64 points, 16 steps
ahead, in shuffled batches of 64: Dense 2x128, and LSTM(32) reading one point at a step. `fit` and
PyTorch are handed their windows ready-made. Each contender runs in its own process, in turn, twice.
The figure is the median epoch after the first; the first, which compiles, is shown too.
curvefit has the thread setting of its command. The release is taken from this repository's history.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from measure import PEER_PYTHON, RELEASE, print_table, run_measured, unpack_release

WINDOW, HORIZON, BATCH, RATE = 64, 16, 64, 0.001
ROUNDS = 2
NETWORKS = {"dense": {"units": 128, "depth": 2}, "lstm": {"units": 32, "depth": 1, "patch": 1}}


def curve(windows):
    t = np.arange(windows + WINDOW + HORIZON - 1)
    return np.sin(t / 4) + 0.1 * np.random.default_rng(0).standard_normal(len(t))


def ready_made(windows):
    rows = np.lib.stride_tricks.sliding_window_view(curve(windows), WINDOW + HORIZON)
    return rows[:, :WINDOW, None].astype("float32"), rows[:, WINDOW:].astype("float32")


def timed(epoch, epochs):
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        epoch()
        seconds.append(time.perf_counter() - start)
    return seconds


def settings_of(name):
    from curvefit.settings.schema import ModelConfig

    return ModelConfig(name=name, anchor="none", log=False, **NETWORKS[name])


def curvefit_epochs(name, windows, epochs):
    from curvefit.api import OWN_PROCESS
    from curvefit.data.series import Series
    from curvefit.data.task import Task
    from curvefit.data.windows import Panel
    from curvefit.models.network.model import fit_network
    from curvefit.progress import Monitor
    from curvefit.settings.schema import TrainingConfig

    os.environ[OWN_PROCESS] = "1"
    y = curve(windows)
    series = Series("y", np.arange(len(y)), y, np.ones(len(y), bool), np.empty((len(y), 0)))
    task = Task(Panel([series]), np.array([len(y)]), WINDOW, HORIZON)
    training = TrainingConfig(epochs=epochs, batch_size=BATCH, learning_rate=RATE, loss="mse")
    fitted = fit_network(task, settings_of(name), training, Monitor())
    return [epoch.seconds for epoch in fitted.history]


def keras_epochs(name, windows, epochs):
    settings = settings_of(name)
    import keras

    from curvefit.networks.blueprint import Blueprint
    from curvefit.networks.graph import core_model

    model = core_model(Blueprint(settings, WINDOW, HORIZON))
    model.compile(keras.optimizers.Adam(RATE), "mse")
    x, y = ready_made(windows)
    marks = []
    clock = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: marks.append(time.perf_counter()),
        on_epoch_end=lambda *_: marks.append(time.perf_counter()),
    )
    model.fit({"window": x}, y, batch_size=BATCH, epochs=epochs, verbose=0, callbacks=[clock])
    return np.diff(marks)[::2].tolist()


def torch_epochs(name, windows, epochs):
    import torch
    from torch import nn

    class LastState(nn.Module):
        def forward(self, result):
            return result[0][:, -1]

    units = NETWORKS[name]["units"]
    bodies = {
        "dense": [
            nn.Flatten(),
            nn.Linear(WINDOW, units),
            nn.ReLU(),
            nn.Linear(units, units),
            nn.ReLU(),
        ],
        "lstm": [nn.LSTM(1, units, batch_first=True), LastState()],
    }
    model = nn.Sequential(*bodies[name], nn.Linear(units, HORIZON))
    optimizer = torch.optim.Adam(model.parameters(), RATE)
    x, y = map(torch.from_numpy, ready_made(windows))

    def epoch():
        for batch in torch.randperm(windows).split(BATCH):
            optimizer.zero_grad()
            nn.functional.mse_loss(model(x[batch]), y[batch]).backward()
            optimizer.step()

    return timed(epoch, epochs)


CONTENDERS = {"curvefit": curvefit_epochs, "keras": keras_epochs, "torch": torch_epochs}


def commands(arguments, released):
    """By contender. The release runs its own copy of this file, which times the same work."""
    unpack_release(released)
    program = (
        "import runpy, sys; sys.path[:0] = '.', 'benchmarks'; "
        "runpy.run_path('benchmarks/loop.py', run_name='__main__')"
    )
    found = {
        "curvefit": [sys.executable, __file__, "--contender", "curvefit"],
        "release": [sys.executable, "-c", program, "--contender", "curvefit"],
        "keras": [sys.executable, __file__, "--contender", "keras"],
        "torch": [arguments.peer_python, __file__, "--contender", "torch"],
    }
    return {name: command + ["--quick"] * arguments.quick for name, command in found.items()}


def rows(arguments):
    with tempfile.TemporaryDirectory() as released:
        contenders = commands(arguments, released)
        rounds = [
            {
                name: json.loads(run_measured(command, Path(released)).stdout)
                for name, command in contenders.items()
            }
            for _ in range(1 if arguments.quick else arguments.rounds)
        ]
    for name in NETWORKS:
        ours, *others = (
            statistics.median(epoch for one in rounds for epoch in one[contender][name][1:])
            for contender in contenders
        )
        firsts = (min(one[which][name][0] for one in rounds) for which in ("curvefit", "release"))
        yield name, ours, *(other / ours for other in others), *firsts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="1,024 windows and 3 epochs")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--peer-python", type=lambda one: Path(one).absolute(), default=PEER_PYTHON)
    parser.add_argument("--contender", choices=CONTENDERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.contender:
        size = (1024, 3) if arguments.quick else (8192, 8)
        # A process keeps the threads of its first network.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            work = CONTENDERS[arguments.contender]
            print(json.dumps({name: fresh.submit(work, name, *size).result() for name in NETWORKS}))
        return
    ratios = [f"{name} / ours" for name in (RELEASE, "Keras fit", "PyTorch")]
    firsts = ["First epoch (s)", f"Of {RELEASE} (s)"]
    print_table(["Network", "Epoch (s)", *ratios, *firsts], rows(arguments))


if __name__ == "__main__":
    main()
