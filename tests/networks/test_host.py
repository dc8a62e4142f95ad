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


@pytest.fixture
def asked(monkeypatch):
    """The thread counts that are set, in a process of curvefit's own with four cores and no GPU."""
    counts, threading = [], tf.config.threading
    monkeypatch.setattr(threading, "get_intra_op_parallelism_threads", lambda: sum(counts))
    monkeypatch.setattr(threading, "set_intra_op_parallelism_threads", counts.append)
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [])
    monkeypatch.setattr("curvefit.networks.host.available_cores", lambda: 4)
    monkeypatch.delenv("TF_NUM_INTRAOP_THREADS", raising=False)
    monkeypatch.setenv(OWN_PROCESS, "1")
    return counts


@pytest.mark.parametrize(
    ("units", "batch", "chain", "threads"),
    [(32, 64, 13, [1]), (32, 64, 64, [2]), (32, 63, 64, [1]), (8, 64, 64, [1]), (512, 64, 64, [])],
)
def test_only_a_long_chain_gets_a_second_thread(asked, units, batch, chain, threads):
    assert settle_threads(units, 64, batch, chain) == (threads == [2])
    assert asked == threads


def test_threads_are_tuned_only_in_our_own_process(asked, monkeypatch):
    monkeypatch.delenv(OWN_PROCESS)
    assert not settle_threads(32, 64, 64, chain=13)
    assert settle_threads(32, 64, 64, chain=64)
    assert asked == []


def test_halving_does_not_depend_on_an_earlier_network(asked):
    assert not settle_threads(32, 64, 64, chain=0)
    assert settle_threads(32, 64, 64, chain=64)
    assert asked == [1]


def test_batches_stay_whole_with_one_thread_or_a_gpu(asked, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TF_NUM_INTRAOP_THREADS", "1")
        assert not settle_threads(32, 64, 64, chain=64)
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [kind])
    assert not settle_threads(32, 64, 64, chain=64)
    assert asked == [1]
