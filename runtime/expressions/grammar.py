"""The trees that a decoder writes: prefix sequences of candidates.

A problem's candidates are numbered: the model's operators first, then its constants, then the problem's quantities.
`leaf` is the model's count of operators, and so the first candidate that is a number.
"""

from collections.abc import Sequence

from .operators import OPERATORS
from .tree import Tree, operation

MAX_NODES = 63
MAX_DEPTH = 16  # operators above a leaf
MAX_STEPS = MAX_NODES + MAX_NODES // 2  # a search step writes a node or waits for a merge
MAX_QUANTITIES = 32
MAX_TOKENS = 384
MAX_CHARACTERS = {"zh": 320, "en": 1024}  # unless a recipe says otherwise; spaces are not counted

Prefix = tuple[int, ...]


def build(prefix: Prefix, leaf: int, numbers: Sequence[Tree]) -> Tree:
    """The tree of a prefix sequence. Raises ValueError if it has no exact value."""
    stack: list[Tree] = []
    for candidate in reversed(prefix):
        if candidate < leaf:
            stack.append(operation(OPERATORS[candidate], stack.pop(), stack.pop()))
        else:
            stack.append(numbers[candidate - leaf])
    return stack[0]


def right_children(prefix: Prefix, leaf: int) -> list[int]:
    """For each operator, where its right operand starts (its left one follows it); 0 for a leaf."""
    rights, ends = [0] * len(prefix), list[int]()
    for index in range(len(prefix) - 1, -1, -1):
        if prefix[index] < leaf:
            rights[index] = ends.pop()
        else:
            ends.append(index + 1)
    return rights


def depths(prefix: Prefix, leaf: int) -> list[int]:
    """For each node, the number of operators above it."""
    found, pending = [], [0]
    for candidate in prefix:
        found.append(depth := pending.pop())
        if candidate < leaf:
            pending += (depth + 1, depth + 1)
    return found


def fits(prefix: Prefix, leaf: int) -> bool:
    return len(prefix) <= MAX_NODES and max(depths(prefix, leaf)) <= MAX_DEPTH
