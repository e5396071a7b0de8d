"""Joining steps into one tree, by putting each in the place where a later one uses its result."""

from collections.abc import Collection
from fractions import Fraction
from itertools import islice

from ..expressions.parsing import MAX_OPERATORS
from ..expressions.tree import Tree, operation, walk


class Steps:
    """The results so far, each as a tree over the numbers that no step worked out."""

    def __init__(self, given: Collection[Fraction]) -> None:
        self.given = given
        self.results: dict[Fraction, Tree] = {}
        self._fresh: set[Fraction] = set()  # results that no step has used yet

    def expand(self, node: Tree) -> Tree:
        if node.operator:
            return operation(node.operator, *map(self.expand, node.operands))
        return self.result(node.value) or node

    def result(self, value: Fraction) -> Tree | None:
        """A number that the problem also gives stands for a result once, and from then on for itself."""
        if value in self.results and (value in self._fresh or not (value in self.given or value in (1, 2))):
            self._fresh.discard(value)
            return self.results[value]
        return None

    def record(self, tree: Tree, value: Fraction | None = None) -> bool:
        """Keep a result, under the value that later steps write for it. False if the tree is too large."""
        if next(islice(walk(tree), 2 * MAX_OPERATORS + 1, None), None):
            return False
        value = tree.value if value is None else value
        self.results[value] = tree
        self._fresh.add(value)
        return True
