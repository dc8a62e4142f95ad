"""A diagnosis while the model trains."""

import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any

import keras

from curvefit.api import public
from curvefit.diagnosis.findings import ScoredDiagnosis
from curvefit.diagnosis.foreign.judging import (
    SKILL,
    examine_examples,
    judge,
    likeliest,
    with_scalers,
)
from curvefit.diagnosis.foreign.reading import DataReading
from curvefit.diagnosis.foreign.scalers import checked_scaler
from curvefit.diagnosis.keras.readings import readings_of
from curvefit.diagnosis.keras.watching import layers_of
from curvefit.diagnosis.subjects import data_settings
from curvefit.errors import DataError
from curvefit.progress import Monitor
from curvefit.text import printable

# The most of the training's time that checks may take, the one at its end included.
TIME_SHARE = 0.05
# A mean absolute error is at most the usual losses or their root. Held-out data may add this much.
LOSS_SLACK = 3.0


class DiagnosisCallback(keras.callbacks.Callback):
    """Prints a fault as soon as no more training could cure it and, with `stop`, ends the training.

    `data`, the scalers and `settings` are those of `curvefit.diagnose`. `diagnosis` is None until
    such a fault is found or the training ends, and `stopped_epoch` counts from 1. Any other fault,
    such as forecasts that are still flat, may only be a slow start, and is reported at the end.
    A check that fails once the training has begun gives a warning, and ends only the checks.
    """

    def __init__(
        self,
        data: object,
        stop: bool = False,
        *,
        scaler: Any = None,
        y_scaler: Any = None,
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        super().__init__()
        if isinstance(data, Iterator):
            raise DataError(
                "The callback would use up batches of a generator that fit may be reading too. "
                "Give (X, y), a tf.data.Dataset or a PyDataset."
            )
        self.stop, self.verbose = stop, verbose
        self.diagnosis: ScoredDiagnosis | None = None
        self.stopped_epoch: int | None = None
        self._data, self._readings = data, list[DataReading]()
        self._scalers = checked_scaler(scaler, "scaler"), checked_scaler(y_scaler, "y_scaler")
        self._settings = data_settings(settings)

    def set_model(self, model: keras.Model) -> None:
        if model is not self.model:
            self._readings = []
        super().set_model(model)

    @public
    def on_train_begin(self, logs: Mapping[str, Any] | None = None) -> None:
        self.diagnosis = self.stopped_epoch = None
        self._began, self._spent, self._last_cost = perf_counter(), 0.0, 0.0
        self._broken = self._failed = False
        self._suspect: tuple[str, str | None] | None = None
        # Data that does not suit the model is refused now, while nothing can be lost.
        if self.model.built:
            self._read()
            self._spent = perf_counter() - self._began

    def on_epoch_end(self, epoch: int, logs: Mapping[str, Any] | None = None) -> None:
        if not (self.diagnosis or self._failed):
            with self._harmless():
                self._check(epoch + 1, float((logs or {}).get("loss", 0)))

    def on_train_end(self, logs: Mapping[str, Any] | None = None) -> None:
        if not (self.diagnosis or self._failed):
            with self._harmless():
                self._conclude()

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        """An exception would end `fit`, and lose its history."""
        try:
            yield
        except Exception as error:
            self._failed = True
            warnings.warn(f"curvefit: the training goes on unchecked. {error}", stacklevel=3)

    @public
    def _check(self, epoch: int, loss: float) -> None:
        just_broke = not (self._broken or math.isfinite(loss))
        self._broken = not math.isfinite(loss)
        allowed = TIME_SHARE * (perf_counter() - self._began - self._spent)
        # This check, and the one at the end.
        affordable = not self._last_cost or self._spent + 2 * self._last_cost <= allowed
        if not (just_broke or affordable or self._suspect):
            return
        start = perf_counter()
        # Only the trace shows bad ids.
        found, lasting = self._examined(interim=not layers_of(self.model, keras.layers.Embedding))
        self._last_cost = perf_counter() - start
        self._spent += self._last_cost
        suspect = (found.verdict, found.layer) if lasting and self._agrees(found, loss) else None
        # Momentum may yet revive units that have only just died, so a fault must be seen twice.
        again, self._suspect = suspect and suspect == self._suspect, suspect
        if again or (self._broken and "not_finite" in found.evidence):
            self._report(found, f"after epoch {epoch}")
            if self.stop:
                self.model.stop_training, self.stopped_epoch = True, epoch

    @public
    def _conclude(self) -> None:
        found = self._examined()[0]
        if found.is_fault:
            found = judge(self._readings, *self._scalers, self._diagnosed, Monitor())
        self._report(found, "at the end of training")

    def _read(self) -> None:
        if not self._readings:
            self._readings, _ = readings_of(self.model, self._data, *self._settings)

    def _examined(self, interim: bool = False) -> tuple[ScoredDiagnosis, bool]:
        self._read()
        # A copy forgets the error that it had under earlier weights.
        self._readings = [replace(one) for one in self._readings]
        readings = with_scalers(self._readings, *self._scalers)
        reading = likeliest(readings)
        found, lasting = examine_examples(reading, self.model.name, thorough=False, interim=interim)
        # Until the model has learnt something, the wrong reading may have been chosen.
        if lasting and readings[1:] and reading.error > SKILL:
            lasting = all(self._diagnosed(one).verdict == found.verdict for one in readings)
        return found, lasting

    def _diagnosed(self, reading: DataReading) -> ScoredDiagnosis:
        return examine_examples(reading, self.model.name, thorough=False)[0]

    def _agrees(self, found: ScoredDiagnosis, loss: float) -> bool:
        """Whether the training is as bad as the check says. If not, the data is in other units."""
        if any(one is not None for one in self._scalers) or not found.test:
            return True
        return (found.test.mae or 0) <= LOSS_SLACK * max(loss, math.sqrt(abs(loss)))

    def _report(self, found: ScoredDiagnosis, when: str) -> None:
        self.diagnosis = found
        if self.verbose and (found.is_fault or found.verdict == "unscaled"):
            place = f" at the layer {found.layer}" if found.layer else ""
            lines = f"curvefit, {when}: {found.verdict}{place}.", found.cause, found.remedy
            print("", *(textwrap.fill(printable(line), 80) for line in lines if line), sep="\n")
