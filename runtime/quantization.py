"""The int8 arithmetic of every engine, in NumPy: symmetric, with a scale for each row of weights and of activations."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

TINY = 1e-12  # the least largest value of a row, so that a row of zeros has a scale
# An x86 CPU without VNNI adds the products of inputs 2i and 2i + 1 in int16. Weights are scaled so that no such pair
# adds up to more than this. 255 × 128 fits, so the fastest instruction can't saturate, here or in any other runtime.
PAIR_LIMIT = 128


def pair_sums(matrix: NDArray[Any]) -> NDArray[Any]:
    return matrix[..., :-1:2] + matrix[..., 1::2]


def quantize_rows(matrix: NDArray[np.float32], heads: int = 1) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Rows of weights, and their scales. Where the inputs are attention's `heads`, a kernel may pair those instead."""
    across_heads = pair_sums(matrix.reshape(len(matrix), heads, -1).swapaxes(1, 2)).reshape(len(matrix), -1)
    largest = np.abs(np.concatenate([matrix, pair_sums(matrix), across_heads], 1)).max(1, initial=TINY)
    return np.rint(matrix * (np.float32(127) / largest)[..., None]).astype(np.int8), largest / np.float32(127)


def quantize_weights(weights: Mapping[str, NDArray[np.float32]]) -> dict[str, NDArray[Any]]:
    """Linear layers and the word table become int8, each beside its `.scale`. Small tables stay fp32."""
    stored: dict[str, NDArray[Any]] = {}
    for name, array in weights.items():
        if name.endswith(".weight") and array.ndim == 2:
            heads = weights["encoder.position_bias"].shape[1] if name.endswith(".out.weight") else 1
            stored[name], stored[name + ".scale"] = quantize_rows(array, heads)
        else:
            stored[name] = array
    return stored
