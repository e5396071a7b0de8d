"""The relation behind each operator, such as 路程 = 速度 × 时间, named by quantity-to-relation attention (QRAN)."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bundle import RELATION_NAMES, RELATIONS, Bundle, Spec
from ..bundle.architecture import MASKED
from ..expressions.grammar import Prefix, right_children
from ..expressions.operators import TABLE
from ..text import words
from ..text.vocabulary import Encoded

_SURE = 0.9


class Relation(NamedTuple):
    """A class of the head. The first is the catch-all, with neither text nor operator."""

    text: str | None
    operator: str | None


class Nodes(NamedTuple):
    """A tree's operators, in the order of its steps. As arrays or tensors, with any axes in front."""

    picks: Any  # [node, operand, token]: averages an operand's quantities
    kinds: Any  # [node, operand]
    operators: Any  # [node]
    places: Any  # [node]
    is_ordered: Any  # [node, 1]: 0 for a sum or a product


def table_sizes(leaf: int) -> dict[str, int]:
    """An operand's kind is an operator, the constant 1, another constant or a quantity. Its place is the root, or
    either side of an operator."""
    return {"kinds": leaf + 3, "operators": leaf, "places": 1 + 2 * leaf}


def nodes_of(prefix: Prefix, problem: Encoded, spec: Spec) -> Nodes:
    leaf = spec.leaf
    rights, first, rows = right_children(prefix, leaf), leaf + len(spec.constants), list[tuple[Any, ...]]()

    def visit(at: int, place: int) -> tuple[NDArray[np.float32], int]:
        """A subtree's count of each token, and its kind."""
        candidate, counts = prefix[at], np.zeros(len(problem.tokens), np.float32)
        if candidate >= first:
            counts[problem.positions[candidate - first]] = 1
            return counts, leaf + 2
        if candidate >= leaf:
            return counts, min(candidate, leaf + 1)
        is_ordered = not TABLE[spec.operators[candidate]].commutes
        left, right = visit(at + 1, 1 + 2 * candidate), visit(rights[at], 1 + 2 * candidate + is_ordered)
        picks = [own / max(1, own.sum()) for own in (left[0], right[0])]
        rows.append((picks, [left[1], right[1]], candidate, place, [np.float32(is_ordered)]))
        return left[0] + right[0], candidate

    visit(0, 0)
    return Nodes(*map(np.array, zip(*rows, strict=True)))


def allowed(classes: Sequence[Relation], operators: Sequence[str]) -> NDArray[np.float32]:
    """[operator, class]: MASKED where the relation is about another operator."""
    return np.array([[MASKED * (c.operator not in (None, sign)) for c in classes] for sign in operators], np.float32)


def scores(weights: Mapping[str, Any], states: Any, hidden: Any, nodes: Nodes, softmax: Callable[[Any], Any]) -> Any:
    """[node, class], from [token, width] states. It is written once, for NumPy here and for torch in training.

    Swapping the operands of a sum or a product changes nothing.
    """

    def times(x: Any, name: str) -> Any:
        return x @ weights[f"{name}.weight"].T

    states = states[..., None, :, :]
    quantities = nodes.picks @ states
    attention = softmax(times(quantities, "query") @ times(states, "key").swapaxes(-1, -2) / 8 + hidden)
    operands = times(quantities, "quantity") + times(attention @ states, "context") + weights["kinds"][nodes.kinds]
    left, right = (operands[..., side, :].clip(min=0) for side in (0, 1))
    joint = times(left + right, "both") + times(left - right, "order") * nodes.is_ordered
    joint = joint + weights["operators"][nodes.operators] + weights["places"][nodes.places]
    return times(joint.clip(min=0), "classes") + weights["allowed"][nodes.operators]


class RelationHead:
    """A bundle's head. Nothing is unpacked until a relation is read."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    @cached_property
    def classes(self) -> list[Relation]:
        """The catch-all, then from the commonest in training to the rarest."""
        return [Relation(**entry) for entry in json.loads(self._bundle.files[RELATION_NAMES])]

    @cached_property
    def _weights(self) -> dict[str, NDArray[np.float32]]:
        return self._bundle.floats(RELATIONS) | {"allowed": allowed(self.classes, self._bundle.spec.operators)}

    def name(self, states: NDArray[np.float32], prefix: Prefix, problem: Encoded) -> list[str | None]:
        """For each operator, in the order of the steps. None stands for the catch-all, and for doubt."""
        if len(prefix) == 1:
            return []
        nodes = nodes_of(prefix, problem, self._bundle.spec)
        chances = _softmax(scores(self._weights, states, 0, nodes, _softmax))
        return [self.classes[row.argmax()].text if row.max() > _SURE else None for row in chances]


def fits(relation: str, text: str) -> bool:
    """Whether a problem has the units or the things that a relation is about."""
    return all(
        re.search(needed, text)
        for word, needed in words.load("sense")["relations"].items()
        if re.search(word, relation)
    )


def relation_head(bundle: Bundle) -> RelationHead | None:
    return RelationHead(bundle) if RELATIONS in bundle.files else None


def _softmax(x: NDArray[np.float32]) -> NDArray[np.float32]:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
