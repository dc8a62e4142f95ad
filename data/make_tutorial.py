"""Train tutorial.keras on varying-peak.csv, in this folder.

It is a text tutorial's model, carried over to numbers. Its scores look fair, but the Embedding
casts each value to an integer, so it never sees how high a peak is.
"""

from pathlib import Path

import keras
import numpy as np
import pandas as pd

HERE = Path(__file__).parent
WINDOW = 50

if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    values = pd.read_csv(HERE / "varying-peak.csv")["y"].to_numpy()
    rows = np.lib.stride_tricks.sliding_window_view(values[:800], WINDOW + 1)

    model = keras.Sequential(
        [
            keras.Input((WINDOW,)),
            keras.layers.Rescaling(1, offset=1, name="shift"),  # ids must not be negative
            keras.layers.Embedding(10, 8),
            keras.layers.LSTM(16),
            keras.layers.Dense(1),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    model.fit(rows[:, :-1], rows[:, -1], epochs=30, verbose=0)

    # A copy that was never compiled is saved without the optimizer's state.
    plain = keras.models.clone_model(model)
    plain.set_weights(model.get_weights())
    plain.save(HERE / "tutorial.keras")
