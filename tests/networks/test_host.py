"""A network in a process that belongs to someone else."""

import random

import keras
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from curvefit.api import OWN_PROCESS
from curvefit.errors import ModelError
from curvefit.models.network.model import NetworkModel
from curvefit.networks import compiled
from curvefit.networks.host import keras_defaults, settle_threads


def test_the_hosts_keras_settings_neither_act_nor_change(curve, split, fit, wave, tmp_path):
    task, test = split(curve(wave))
    expected = fit(task).model.forecast(test)
    compiled._cached.cache_clear()
    with keras_defaults():
        keras.config.set_floatx("float64")
        keras.config.set_dtype_policy("mixed_float16")
        keras.config.set_image_data_format("channels_first")
        state = random.getstate()
        fit(task).model.save(tmp_path)
        assert_allclose(NetworkModel.load(tmp_path).forecast(test), expected, atol=1e-4)
        assert keras.config.floatx() == "float64"
        assert keras.config.dtype_policy().name == "mixed_float16"
        assert keras.config.image_data_format() == "channels_first"
        assert random.getstate() == state


def test_another_backend_is_named(curve, split, fit, wave, monkeypatch):
    monkeypatch.setattr("keras.src.backend.config._BACKEND", "jax")
    with pytest.raises(ModelError, match=r"has it on jax\. Set KERAS_BACKEND=tensorflow"):
        fit(split(curve(wave))[0])


@pytest.mark.parametrize(("own", "expected"), [(False, []), (True, [1])])
def test_threads_are_tuned_only_in_our_own_process(monkeypatch, own, expected):
    asked, threading = [], tf.config.threading
    monkeypatch.setattr(threading, "get_intra_op_parallelism_threads", lambda: 0)
    monkeypatch.setattr(threading, "set_intra_op_parallelism_threads", asked.append)
    for name in ("TF_NUM_INTRAOP_THREADS", OWN_PROCESS):
        monkeypatch.delenv(name, raising=False)
    if own:
        monkeypatch.setenv(OWN_PROCESS, "1")
    settle_threads(units=32, window=50, batch_size=64)
    assert asked == expected
