"""Names for the kinds of array that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Axis = NDArray[Any]
"""Values of x: float64, or datetime64[us] (in UTC where the data has a time zone)."""
