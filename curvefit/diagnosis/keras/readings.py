"""A Keras model and data in any form, as the ways in which the two may go together."""

from typing import Any

import keras

from curvefit.diagnosis.foreign.cuts import open_source
from curvefit.diagnosis.foreign.reading import DataReading, pair_reading
from curvefit.diagnosis.foreign.tables import table_readings
from curvefit.diagnosis.keras.adapter import KerasFunction
from curvefit.diagnosis.keras.pairs import pair_of
from curvefit.settings.schema import DataConfig
from curvefit.text import listed


def readings_of(
    model: keras.Model, data: object, config: DataConfig, gap: int
) -> tuple[list[DataReading], Any]:
    """With the `Dataset` that a `curve` reading is of. `(X, y)` has one reading, and none."""
    notes = (
        [] if model.weights or model.built else ["The model has no weights yet: it is untrained."]
    )
    if (pair := pair_of(data, model)) is None:
        source = open_source(data, config)
        readings = table_readings(KerasFunction(model), source, gap)
        return [one.noted(*notes) for one in readings], source.dataset
    if idle := sorted(f"--{key}" for key in [*config.model_fields_set, *["gap"] * bool(gap)]):
        notes.append(f"No effect on inputs and targets that are cut already: {listed(idle)}.")
    return [pair_reading(KerasFunction(model, pair.inputs), pair).noted(*notes)], None
