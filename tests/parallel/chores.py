"""Tasks for the executors' tests. Workers import this module by name."""

import os
import time

from curvefit.errors import DataError


class Parcel:
    """Counts how often the process that made it has pickled it."""

    def __init__(self, value):
        self.value, self.sent = value, 0

    def __reduce__(self):
        self.sent += 1
        return Parcel, (self.value,)


def divide(parcel, divisor):
    print("noise on standard output", flush=True)
    if divisor == "refuse":
        raise DataError("Too few rows.")
    if divisor == "die":
        os._exit(9)
    return parcel.value / divisor


def gram(matrix, column):
    return matrix.T @ matrix[:, column], matrix[:, column] @ matrix[:, column]


def wait_for_go(folder, number):
    """Leave this process's id in `folder`, and wait until a file there says go."""
    (folder / f"{os.getpid()}.pid").touch()
    while not (folder / "go").exists():
        time.sleep(0.02)
    return number * number
