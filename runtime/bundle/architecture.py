"""The sizes of a student, and the arithmetic that every engine must share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NORM_EPSILON = 1e-6
BUCKETS = 64  # of T5's relative position bias
REACH = 128  # tokens further apart than this share a bucket
GOAL_HEADS = 4
DRAFT_LEVELS = 4  # a draft fills a full binary tree this deep, numbered as a heap
DRAFT_SLOTS = 2**DRAFT_LEVELS - 1
ABSENT = -1  # a slot below a leaf
PROPOSALS = 3  # at most
TRUSTED = 0.5  # the draft proposes trees until their probabilities add up to this
SURE = math.log(0.5)  # no other tree can beat one that is likelier than this
MASKED = -1e4  # the score of what may not be chosen; safe in fp16


@dataclass(frozen=True)
class Architecture:
    width: int = 256
    layers: int = 3
    heads: int = 16
    feed_forward: int = 512

    def __post_init__(self) -> None:
        if min(self.width, self.layers, self.heads, self.feed_forward) < 1:
            raise ValueError("width, layers, heads and feed_forward must be positive")
        if self.width % 64 or self.feed_forward % 64:
            raise ValueError("width and feed_forward must be multiples of 64, the kernels' tile")
        if self.width % (4 * self.heads):
            raise ValueError("width must be a multiple of 4 times heads")


def buckets() -> NDArray[np.int64]:
    """T5's bucket for each offset from query to key, from -REACH to REACH."""
    side, exact = BUCKETS // 2, BUCKETS // 4
    offset = np.arange(-REACH, REACH + 1)
    distance = np.abs(offset)
    spread = np.log(np.maximum(distance, exact).astype(np.float32) / exact) / math.log(REACH / exact) * (side - exact)
    far = np.minimum(exact + spread.astype(np.int64), side - 1)
    return np.where(distance < exact, distance, far) + side * (offset > 0)


def slots_in_prefix_order(slot: int = 0) -> list[int]:
    """The children of draft slot s are 2s + 1 and 2s + 2."""
    if slot >= DRAFT_SLOTS:
        return []
    return [slot, *slots_in_prefix_order(2 * slot + 1), *slots_in_prefix_order(2 * slot + 2)]


def ancestors(slot: int) -> list[int]:
    """From the root down."""
    return [*ancestors((slot - 1) // 2), (slot - 1) // 2] if slot else []


def slots_to_prefix(slots: Sequence[int]) -> tuple[int, ...]:
    return tuple(slots[slot] for slot in slots_in_prefix_order() if slots[slot] != ABSENT)
