"""The epochs of one training: shuffling, validation, early stopping and checkpoints."""

import hashlib
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from curvefit.data.arrays import Floats, Ints
from curvefit.errors import ModelError
from curvefit.networks.compiled import Adam, Compiled, Weights, adam_rates, weighted_loss
from curvefit.networks.defaults import EPOCH_WINDOWS
from curvefit.networks.examples import Examples
from curvefit.progress import Epoch, Monitor, State
from curvefit.settings.schema import TrainingConfig


@dataclass
class Progress:
    """All that the next epoch depends on. `kept` are the weights of epoch `kept_epoch`."""

    adam: Adam
    kept: Weights
    kept_epoch: int
    history: list[Epoch]

    def state(self) -> State:
        arrays = tf.nest.flatten((self.adam, self.kept))
        history = [(one.loss, one.val_loss, one.seconds) for one in self.history]
        return {f"array_{index}": np.asarray(array) for index, array in enumerate(arrays)} | {
            "kept_epoch": np.array(self.kept_epoch),
            "history": np.array(history, dtype=float),
        }

    def restore(self, state: State) -> None:
        shape = (self.adam, self.kept)
        arrays = [state[f"array_{index}"] for index in range(len(tf.nest.flatten(shape)))]
        self.adam, self.kept = tf.nest.pack_sequence_as(shape, arrays)
        self.kept_epoch = int(state["kept_epoch"])
        self.history = [
            Epoch(number, loss, None if math.isnan(val_loss) else val_loss, seconds)
            for number, (loss, val_loss, seconds) in enumerate(state["history"].tolist(), 1)
        ]


class Trainer:
    """Trains `network` on `examples`. `config` has its defaults filled in."""

    def __init__(
        self, network: Compiled, examples: Examples, config: TrainingConfig, in_halves: bool = False
    ) -> None:
        self.network, self.examples, self.config = network, examples, config
        self.name = network.blueprint.settings.name
        self.epochs = config.epochs or 1
        self.batch = batch_size(config, len(examples.windows))
        most = min(len(examples.windows), max(EPOCH_WINDOWS, self.batch))
        self.epoch_windows = config.steps * self.batch if config.steps else most
        self.epoch_steps = math.ceil(self.epoch_windows / self.batch)
        self.call_steps = math.ceil(EPOCH_WINDOWS / self.batch)
        self.rate = config.learning_rate or 0.0
        self.data = tf.nest.map_structure(tf.constant, (examples.rows, examples.series))
        self._train = network.train_in_halves if in_halves else network.train
        held = examples.validation
        self._forecast_held = network.forecaster(held.inputs) if held else None

    def run(self, start: Weights, monitor: Monitor) -> Progress:
        zeros = np.zeros_like(start.trainable)
        progress = Progress(Adam(start, zeros, zeros), start, 0, [])
        key = self._key()
        if self.network.blueprint.settings.anchor not in (None, "none"):
            # Format 1 scaled an anchored correction with no floor, so its weights do not fit.
            if monitor.recall(key) is not None:
                monitor.note(
                    f"{self.name} starts again from its first epoch: an earlier curvefit, which "
                    "scaled anchored networks differently, made its checkpoint."
                )
            key += "-floored"
        if (state := monitor.recall(key)) is not None:
            progress.restore(state)
        with ThreadPoolExecutor(1) as aside:
            # XLA compiles on one core, so the forecast compiles on another beside the first epoch.
            aside.submit(self._validation_loss, tf.nest.map_structure(tf.constant, start))
            while not self._finished(progress):
                epoch = self._checked_epoch(progress)
                monitor.checkpoint(key, progress.state, final=self._finished(progress))
                held = "" if epoch.val_loss is None else f", validation {epoch.val_loss:.3g}"
                monitor.advance(self.name, epoch.epoch, self.epochs, f"loss {epoch.loss:.3g}{held}")
        return progress

    def _checked_epoch(self, progress: Progress) -> Epoch:
        try:
            return self.epoch(progress)
        except tf.errors.OpError as error:
            reason = error.message.strip().partition("\n")[0][:300]
            raise ModelError(
                f"TensorFlow cannot train {self.name} with XLA: {reason} "
                "Try other layers, or a smaller --batch-size."
            ) from error

    def epoch(self, progress: Progress) -> Epoch:
        began, number, total = time.perf_counter(), len(progress.history) + 1, 0.0
        adam = tf.nest.map_structure(tf.convert_to_tensor, progress.adam)
        for call, order in enumerate(self.orders(number)):
            rates = self._rates((number - 1) * self.epoch_steps + call * self.call_steps)
            # A function takes tensors faster than it converts arrays.
            steps = map(tf.constant, (self._batches(order), len(order), rates))
            adam, loss = self._train(adam, *self.data, *steps, self.config.loss)
            total += float(loss)
        val_loss = self._validation_loss(adam.weights)
        if not (
            math.isfinite(total + (val_loss or 0)) and np.isfinite(adam.weights.trainable).all()
        ):
            raise ModelError(
                f"The loss of {self.name} became NaN or infinite in epoch {number}. Lower the "
                f"learning rate: --set training.learning_rate={min(self.rate / 10, 0.001):.1g}"
            )
        epoch = Epoch(number, total / self.epoch_windows, val_loss, time.perf_counter() - began)
        progress.adam = adam
        progress.history.append(epoch)
        best = progress.history[progress.kept_epoch - 1].val_loss if progress.kept_epoch else None
        if not self.config.patience or val_loss is None or best is None or val_loss < best:
            progress.kept, progress.kept_epoch = adam.weights, number
        return epoch

    def orders(self, epoch: int) -> Iterator[Ints]:
        """The epoch's windows by number, in parts that each fit one call. They depend on the seed
        and the epoch alone, so a resumed run meets the same batches."""
        rng = np.random.default_rng([self.config.seed, epoch])
        available, room = len(self.examples.windows), self.call_steps * self.batch
        pool = np.empty(0, dtype=int)
        for done in range(0, self.epoch_windows, room):
            count = min(room, self.epoch_windows - done)
            draws = [pool]
            for drawn in range(len(pool), count, available):
                wanted = min(available, self.epoch_windows - done - drawn)
                draws.append(rng.choice(available, wanted, replace=False))
            order, pool = np.split(np.concatenate(draws), [count])
            yield order

    def _rates(self, first: int) -> Floats:
        steps = first + np.arange(self.call_steps)
        total = self.epochs * self.epoch_steps if self.config.schedule == "cosine" else math.inf
        return adam_rates(self.rate * (1 + np.cos(np.pi * steps / total)) / 2, steps)

    def _batches(self, order: Ints) -> Ints:
        """The last batch is filled with repeats, which the loop gives no weight."""
        batches = np.zeros((self.call_steps * self.batch, 2), dtype=np.int32)
        chosen = self.examples.windows[np.resize(order, len(order) + -len(order) % self.batch)]
        batches[: len(chosen)] = np.column_stack([chosen.which, chosen.origin])
        return batches.reshape(-1, self.batch, 2)

    def _validation_loss(self, weights: Weights) -> float | None:
        if (held := self.examples.validation) is None or self._forecast_held is None:
            return None
        errors = self._forecast_held(weights) - held.targets
        return float(weighted_loss(errors, held.weights, str(self.config.loss)))

    def _finished(self, progress: Progress) -> bool:
        done, patience = len(progress.history), self.config.patience or math.inf
        budget = self.config.time_budget
        out_of_time = budget is not None and sum(one.seconds for one in progress.history) > budget
        return done >= self.epochs or done - progress.kept_epoch >= patience or out_of_time

    def _key(self) -> str:
        """Names this training among those of one run: a blend's members, and their refits."""
        config = self.config.model_dump(exclude={"time_budget", "refit", "level", "quantiles"})
        identity = repr((self.network.blueprint.text(), config, self.examples.digest()))
        return f"{self.name}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"


def batch_size(config: TrainingConfig, windows: int) -> int:
    """A batch far larger than the data would be all padding."""
    return min(config.batch_size or 1, max(64, 1 << (windows - 1).bit_length()))
