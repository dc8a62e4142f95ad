"""`DiagnosisCallback` in stock `fit`."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from curvefit.diagnosis.keras import callback
from curvefit.errors import CurvefitError

import keras  # isort: skip

ROWS = sliding_window_view(np.sin(np.arange(264) / 3.3), 9)
X, Y = ROWS[:, :8], ROWS[:, 8:]


def fitted(*callbacks, head=None, optimizer=None, epochs=12, x=X, y=Y):
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(8, "tanh"), keras.layers.Dropout(0.01)]
    model = keras.Sequential([keras.Input((8,)), *hidden, keras.layers.Dense(1, head, name="head")])
    model.compile(optimizer or keras.optimizers.Adam(0.03), "mse")
    model.fit(x, y, epochs=epochs, callbacks=list(callbacks), shuffle=False, verbose=0)
    return model


def test_a_lasting_fault_is_told_once_and_stops_the_training_only_if_asked(capsys):
    telling = curvefit.DiagnosisCallback((X, Y))
    assert len(fitted(telling, head="relu").history.epoch) == 12
    assert capsys.readouterr().out.count("after epoch 2: clipped at the layer head") == 1
    stopping = curvefit.DiagnosisCallback((X, Y), stop=True)
    assert len(fitted(stopping, head="relu").history.epoch) == stopping.stopped_epoch == 2
    assert stopping.diagnosis.verdict == telling.diagnosis.verdict == "clipped"


def test_a_training_that_turns_to_nan_is_stopped_at_once():
    watching = curvefit.DiagnosisCallback((X, Y), stop=True)
    fitted(watching, y=np.where(Y > 0.99, np.nan, Y))
    assert (watching.diagnosis.verdict, watching.stopped_epoch) == ("diverged", 1)


@pytest.mark.parametrize(("epochs", "is_fault"), [(4, True), (16, False)])
def test_a_slow_start_is_never_stopped(monkeypatch, epochs, is_fault):
    monkeypatch.setattr(callback, "TIME_SHARE", np.inf)
    watching = curvefit.DiagnosisCallback((X, Y), stop=True)
    warm_up = keras.callbacks.LearningRateScheduler(lambda epoch, _: 0.03 * (epoch > 5))
    assert len(fitted(warm_up, watching, epochs=epochs).history.epoch) == epochs
    assert watching.diagnosis.is_fault == is_fault


def test_data_in_other_units_than_the_training_stops_nothing():
    watching = curvefit.DiagnosisCallback((500 + 100 * X, 500 + 100 * Y), stop=True)
    fitted(watching, head="sigmoid", x=(X + 1) / 2, y=(Y + 1) / 2, epochs=30)
    assert (watching.stopped_epoch, watching.diagnosis.verdict) == (None, "unscaled")


def test_the_checks_keep_to_their_share_of_the_time_and_change_no_weight(monkeypatch):
    clock, checks = {"now": 0.0}, itertools.count()
    examine = callback.examine_examples

    def costly(*args, **kwargs):
        clock["now"] += 0.5
        next(checks)
        return examine(*args, **kwargs)

    monkeypatch.setattr(callback, "perf_counter", lambda: clock["now"])
    monkeypatch.setattr(callback, "examine_examples", costly)
    tick = keras.callbacks.LambdaCallback(lambda *_: clock.update(now=clock["now"] + 1))
    watched = fitted(tick, curvefit.DiagnosisCallback((X, Y)), epochs=45)
    assert next(checks) > 2
    assert clock["now"] < 1.06 * 45
    for mine, plain in zip(watched.get_weights(), fitted(epochs=45).get_weights(), strict=True):
        np.testing.assert_array_equal(mine, plain)


def test_units_that_are_dead_only_until_a_batch_normalization_settles_stop_nothing():
    keras.utils.set_random_seed(0)
    head = keras.layers.Dense(1, "relu", kernel_initializer=keras.initializers.Constant(-0.1))
    model = keras.Sequential(
        [keras.Input((8,)), keras.layers.BatchNormalization(momentum=0.8), head]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    x, y = X + 100, 1 - X.mean(axis=1)
    watching = curvefit.DiagnosisCallback((x, y), stop=True)
    model.fit(x, y, batch_size=len(x), epochs=60, callbacks=[watching], verbose=0)
    assert (watching.stopped_epoch, watching.diagnosis.test.r2 > 0.7) == (None, True)


def test_a_generator_is_refused_unread_as_fit_may_need_its_batches():
    batches = iter([(X, Y)])
    with pytest.raises(CurvefitError, match="generator"):
        curvefit.DiagnosisCallback(batches)
    assert len([*batches]) == 1


def test_data_that_does_not_suit_the_model_is_refused_before_any_training():
    trained = keras.callbacks.LambdaCallback(on_epoch_begin=lambda *_: pytest.fail("it trained"))
    with pytest.raises(CurvefitError, match="takes"):
        fitted(trained, curvefit.DiagnosisCallback((X[:, :5], Y)))


def test_a_check_that_fails_later_costs_no_training():
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile("adam", "mse")
    watching = curvefit.DiagnosisCallback((X[:, :5], Y), stop=True)
    with pytest.warns(UserWarning, match="goes on unchecked.*takes") as told:
        model.fit(X, Y, epochs=3, callbacks=[watching], verbose=0)
    assert (len(model.history.epoch), watching.diagnosis) == (3, None)
    assert sum("unchecked" in str(one.message) for one in told) == 1


def test_a_dead_layer_is_named_and_stops_the_training():
    dead = keras.layers.Dense(4, "relu", bias_initializer=keras.initializers.Constant(-50))
    model = keras.Sequential([keras.Input((8,)), dead, keras.layers.Dense(1)])
    model.compile("adam", "mse")
    watching = curvefit.DiagnosisCallback((X, Y), stop=True)
    model.fit(X, Y, epochs=5, callbacks=[watching], verbose=0)
    assert (watching.diagnosis.layer, watching.stopped_epoch) == (dead.name, 2)
