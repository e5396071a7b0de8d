"""The int8 arithmetic of every engine, in NumPy: symmetric, with a scale for each row of weights and of activations."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

TINY = 1e-12  # the least largest value of a row, so that a row of zeros has a scale


def quantize_rows(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    largest = np.maximum(np.abs(matrix).max(-1), np.float32(TINY))
    return np.rint(matrix * (np.float32(127) / largest)[..., None]).astype(np.int8), largest / np.float32(127)


def quantize_weights(weights: Mapping[str, NDArray[np.float32]]) -> dict[str, NDArray[Any]]:
    """Linear layers and the word table become int8, each beside its `.scale`. Small tables stay fp32."""
    stored: dict[str, NDArray[Any]] = {}
    for name, array in weights.items():
        if name.endswith(".weight") and array.ndim == 2:
            stored[name], stored[name + ".scale"] = quantize_rows(array)
        else:
            stored[name] = array
    return stored
