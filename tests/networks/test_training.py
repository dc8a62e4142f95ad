from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
import yaml
from numpy.testing import assert_allclose, assert_array_equal
from tensorflow.python.eager.polymorphic_function import polymorphic_function

from curvefit.data.features.scaling import fit_scaling
from curvefit.errors import DataError, ModelError
from curvefit.models.network.model import fit_network
from curvefit.networks.blueprint import Blueprint
from curvefit.networks.compiled import compiled
from curvefit.networks.defaults import EPOCH_WINDOWS
from curvefit.networks.examples import examples_of, training_windows
from curvefit.networks.training import Trainer
from curvefit.networks.weights import seeded_copy, weights_of
from curvefit.progress import Monitor
from curvefit.settings.schema import Config, ModelConfig, TrainingConfig

SMALL = ModelConfig(name="dense", units=16, depth=1, anchor="last", dropout=0.1)
CONSTRAINED = {"units": 4, "kernel_regularizer": "l2", "kernel_constraint": "unit_norm"}


def training_of(task, settings=SMALL, in_halves=False, **keys):
    blueprint = Blueprint(settings, task.window, task.horizon)
    scaling = fit_scaling(task.panel.series, task.train_rows, log=False)
    examples = examples_of(task, training_windows(task), blueprint, scaling, {})
    config = {"epochs": 3, "batch_size": 64, "learning_rate": 0.01, "loss": "mse"} | keys
    return Trainer(compiled(blueprint), examples, TrainingConfig(**config), in_halves)


def same_weights(one, other):
    pairs = zip(*(fitted.model.keras_model.get_weights() for fitted in (one, other)), strict=True)
    return all(np.array_equal(a, b) for a, b in pairs)


class DenseAdam(keras.optimizers.Adam):
    """Keras squares a sparse gradient before it adds up a repeated id's parts, unlike Adam."""

    def update_step(self, gradient, variable, learning_rate):
        super().update_step(tf.convert_to_tensor(gradient), variable, learning_rate)


class Interrupting(Monitor):
    """Keeps every checkpoint, and is interrupted after `epochs` epochs."""

    def __init__(self, epochs=None, kept=()):
        self.epochs, self.kept, self.trained = epochs, dict(kept), 0

    def checkpoint(self, key, state, final=False):
        self.kept[key] = {name: array.copy() for name, array in state().items()}

    def recall(self, key):
        return self.kept.get(key)

    def advance(self, label, done, total, detail=""):
        self.trained += 1
        if self.trained == self.epochs:
            raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("settings", "loss", "schedule"),
    [
        (ModelConfig(name="binned", levels=16, units=6, patch=5), "mse", "cosine"),
        (ModelConfig(name="custom", layers=["Flatten", {"Dense": CONSTRAINED}]), "mae", "constant"),
    ],
    ids=["embedding and lstm", "penalty and constraint"],
)
def test_the_loop_reaches_the_weights_of_keras_fit(curve, split, wave, settings, loss, schedule):
    task, _ = split(curve(wave))
    training = training_of(task, settings, loss=loss, schedule=schedule)
    stock = seeded_copy(training.network.model, seed=1)
    start = weights_of(stock)
    progress = training.run(start, Monitor())

    past = wave[:280]
    rows = np.lib.stride_tricks.sliding_window_view((past - past.mean()) / past.std(), 14)
    assert len(rows) % 64, "the last batch must be a short one"
    rate = keras.optimizers.schedules.CosineDecay(0.01, 3 * 5) if schedule == "cosine" else 0.01
    stock.compile(DenseAdam(rate), loss)
    for epoch in progress.history:
        batches = rows[np.concatenate(list(training.orders(epoch.epoch)))]
        inputs, targets = {"window": batches[:, :12, None]}, batches[:, 12:]
        history = stock.fit(inputs, targets, batch_size=64, shuffle=False, verbose=0).history
        assert epoch.loss == pytest.approx(history["loss"][0], rel=1e-4)

    assert np.abs(progress.kept.trainable - start.trainable).max() > 0.03
    assert_allclose(progress.kept.trainable, weights_of(stock).trainable, atol=2e-5)


@pytest.mark.parametrize("batch_size", [64, 16], ids=["an empty half", "a short half"])
def test_half_batches_reach_the_weights_of_whole_ones(curve, split, wave, batch_size):
    # Gaps leave the halves with unlike numbers of targets.
    task, _ = split(curve(wave, observed=np.random.default_rng(0).random(400) > 0.15))
    settings = ModelConfig(name="lstm", units=6, patch=3)
    trainings = [training_of(task, settings, cut, batch_size=batch_size) for cut in (False, True)]
    start = weights_of(seeded_copy(trainings[0].network.model, seed=1))
    whole, halves = (training.run(start, Monitor()) for training in trainings)

    assert np.abs(halves.kept.trainable - start.trainable).max() > 0.03
    assert_allclose(halves.kept.trainable, whole.kept.trainable, atol=2e-5)
    assert_allclose(*([one.loss for one in run.history] for run in (halves, whole)), rtol=1e-4)


def test_an_epoch_meets_every_window_once_in_a_new_order(curve, split, wave):
    training = training_of(split(curve(wave))[0])
    first, second = (np.concatenate(list(training.orders(epoch))) for epoch in (1, 2))
    assert sorted(first) == sorted(second) == list(range(280 - 13))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("steps", [2, 3000])
def test_given_steps_are_full_batches_that_go_evenly_through_the_windows(curve, split, wave, steps):
    order = np.concatenate(list(training_of(split(curve(wave))[0], steps=steps).orders(1)))
    assert len(order) == steps * 64
    assert np.ptp(np.bincount(order, minlength=280 - 13)) <= 1


def test_an_epoch_and_its_validation_are_capped_on_long_data(curve, split):
    training = training_of(split(curve(np.sin(np.arange(300_000) / 3)))[0])
    order = np.concatenate(list(training.orders(1)))
    assert len(set(order)) == len(order) == EPOCH_WINDOWS
    assert order.max() > 200_000
    assert len(training.examples.validation.targets) <= 4096


def test_early_stopping_restores_the_best_weights(curve, split, fit):
    y = np.random.default_rng(0).standard_normal(200).cumsum()
    task, _ = split(curve(y))
    fitted = fit(task, epochs=200, patience=4, learning_rate=0.05)
    losses = [epoch.val_loss for epoch in fitted.history]
    assert len(losses) == np.argmin(losses) + 1 + 4 < 200

    held = task.validation()
    errors = (fitted.model.forecast(held) - held.targets(2)) / y[:140].std()
    assert np.mean(errors**2) == pytest.approx(min(losses), rel=1e-4)

    unstopped = fit(task, epochs=30, patience=0, learning_rate=0.05)
    errors = (unstopped.model.forecast(held) - held.targets(2)) / y[:140].std()
    assert len(unstopped.history) == 30
    assert np.mean(errors**2) == pytest.approx(unstopped.history[-1].val_loss, rel=1e-4)

    monitor = Interrupting()
    fitted.model.refit(replace(task, train_rows=task.panel.lengths), monitor)
    assert monitor.trained == np.argmin(losses) + 1


def test_a_filled_target_teaches_nothing(curve, split, fit, wave):
    observed = np.arange(400) != 279
    filled = [np.where(observed, wave, value) for value in (0, 50)]
    # The last training row is in no training window, so it can act only as a target.
    one, other = (
        fit(split(curve(y, observed=observed))[0], model={"log": False}, patience=0) for y in filled
    )
    assert same_weights(one, other)


def test_a_resumed_training_equals_an_unbroken_one(curve, split, fit):
    task, _ = split(curve(np.random.default_rng(0).standard_normal(200).cumsum()))
    budget = {"epochs": 200, "patience": 4, "learning_rate": 0.05}
    unbroken = fit(task, **budget)

    for epochs in (1, len(unbroken.history) - 2):
        broken = Interrupting(epochs)
        with pytest.raises(KeyboardInterrupt):
            fit(task, broken, **budget)
        going_on = Interrupting(kept=broken.kept)
        resumed = fit(task, going_on, **budget)
        assert going_on.trained == len(unbroken.history) - epochs
        assert same_weights(resumed, unbroken)
        timeless = [[replace(one, seconds=0) for one in f.history] for f in (resumed, unbroken)]
        assert timeless[0] == timeless[1]

    again = Interrupting(kept=going_on.kept)
    assert same_weights(fit(task, again, **budget), unbroken)
    assert again.trained == 0


def test_a_checkpoint_is_found_by_a_config_that_was_written_and_read(curve, split, wave):
    task, _ = split(curve(wave))
    layers = ["Flatten", {"Dense": CONSTRAINED}]
    given = Config(
        model={"name": "custom", "layers": layers}, training={"epochs": 2, "loss": "mae"}
    )
    read = Config(**yaml.safe_load(yaml.safe_dump(given.model_dump(mode="json"))))
    monitor = Interrupting()
    for config in (given, read):
        fit_network(task, config.model, config.training, monitor)
    assert monitor.trained == 2


def test_each_training_of_a_run_has_its_own_checkpoint(curve, split, fit, wave):
    task, _ = split(curve(wave))
    monitor = Interrupting()
    fitted = fit(task, monitor, patience=0)
    fit(task, monitor, patience=0, seed=1)
    fitted.model.refit(replace(task, train_rows=task.panel.lengths), monitor)
    assert len(monitor.kept) == 3
    assert monitor.trained == 15


def test_trainings_share_one_compilation_and_nothing_else(curve, split, fit, wave):
    task, test = split(curve(wave))
    first = fit(task)
    forecasts = first.model.forecast(test)
    network = compiled(first.model.blueprint)
    traces = network.train.experimental_get_tracing_count()

    assert not same_weights(first, fit(task, seed=1))
    fit(split(curve(np.exp(np.arange(3000) / 500)))[0], epochs=2, learning_rate=0.1)
    assert same_weights(first, fit(task))
    assert_array_equal(first.model.forecast(test), forecasts)
    assert compiled(first.model.blueprint) is network
    assert network.train.experimental_get_tracing_count() == traces


def test_a_sweep_of_networks_draws_no_warning_of_retracing(curve, split, fit, wave, caplog):
    # TensorFlow warns only twice in a process.
    polymorphic_function._frequent_tracing_detector_manager._detectors.clear()
    for units in range(3, 8):
        fit(split(curve(wave))[0], model={"units": units}, epochs=1)
    assert "retracing" not in caplog.text


def test_a_time_budget_ends_the_epochs(curve, split, fit, wave):
    assert len(fit(split(curve(wave))[0], epochs=1000, time_budget=1e-9).history) == 1


def test_a_loss_that_turns_nan_is_explained(curve, split, fit, wave):
    with pytest.raises(ModelError, match=r"NaN or infinite in epoch 1\. Lower the learning rate"):
        fit(split(curve(wave))[0], learning_rate=1e30)


@pytest.mark.parametrize("name", ["dense", "lstm"])
def test_a_network_too_large_for_memory_is_refused_unbuilt(curve, split, fit, wave, name):
    with pytest.raises(ModelError, match=r"needs about [\d,.]+ GB.*--units"):
        fit(split(curve(wave))[0], model={"name": name, "units": 100_000, "depth": 8})


def test_series_with_no_row_to_learn_from_are_refused(curve, split, fit):
    with pytest.raises(DataError, match="--horizon 2"):
        fit(split(curve([1, 2, 3]))[0])
