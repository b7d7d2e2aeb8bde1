"""Type aliases for numpy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type BoolArray = NDArray[np.bool_]
type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.intp]
