"""Scoring given trees, level by level.

A subtree's embedding depends on no goal. So one sweep up and one sweep down give every node's distribution, in
steps that grow with the trees' depth and not with their number or size.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..expressions.grammar import Prefix, right_children
from .decoder import Decoder, Memory

Node = tuple[int, int]  # a tree, and a place in its prefix


class _Level(NamedTuple):
    owners: Tensor  # the problems that have nodes this deep
    seats: Tensor  # each node's row in a padded [owners, row] block of queries
    row: int
    parents: Tensor  # which nodes are operators
    operators: Tensor
    lefts: Tensor  # their left subtrees


class Forest:
    """The indices for sweeping trees. `problems` gives each tree's row in the memory."""

    def __init__(
        self, trees: Sequence[Prefix], problems: Sequence[int], leaf: int, device: torch.device | str = "cpu"
    ) -> None:
        def tensor(values: Sequence[int]) -> Tensor:
            return torch.tensor(values, dtype=torch.long, device=device)

        rights = [right_children(tree, leaf) for tree in trees]
        by_height = _needed_subtrees(trees, rights)
        rows = {node: row for row, node in enumerate(node for nodes in by_height for node in nodes)}
        leaves = by_height[0] if by_height else []
        self._leaves = tensor([problems[t] for t, _ in leaves]), tensor([trees[t][i] - leaf for t, i in leaves])
        self._merges = [
            (
                tensor([rows[t, i + 1] for t, i in nodes]),
                tensor([rows[t, rights[t][i]] for t, i in nodes]),
                tensor([trees[t][i] for t, i in nodes]),
            )
            for nodes in by_height[1:]
        ]
        self._roots = tensor(problems)
        self._levels: list[_Level] = []
        self.nodes: list[Node] = []  # in the order of the results
        level = [(t, 0) for t in range(len(trees))]
        while level:
            self.nodes += level
            owners, seats, row = _seat([problems[t] for t, _ in level])
            parents = [index for index, (t, i) in enumerate(level) if trees[t][i] < leaf]
            inner = [level[index] for index in parents]
            operators, lefts = [trees[t][i] for t, i in inner], [rows[t, i + 1] for t, i in inner]
            self._levels.append(_Level(tensor(owners), tensor(seats), row, *map(tensor, (parents, operators, lefts))))
            level = [(t, i + 1) for t, i in inner] + [(t, rights[t][i]) for t, i in inner]
        self.trees = tensor([t for t, _ in self.nodes])
        self.problems = self._roots[self.trees]
        self.targets = tensor([trees[t][i] for t, i in self.nodes])

    def states(self, decoder: Decoder, memory: Memory) -> Tensor:
        """[nodes, width]"""
        subtrees = memory.leaves[self._leaves]
        for lefts, rights, operators in self._merges:
            subtrees = torch.cat([subtrees, decoder.merge(subtrees[lefts], subtrees[rights], operators)])
        goals, states, held = memory.root[self._roots], [], torch.arange(len(memory.root), device=self._roots.device)
        for level in self._levels:
            if len(level.owners) < len(held):  # deep levels attend over the few problems that reach them
                keep, held = torch.searchsorted(held, level.owners), level.owners
                keys, values, hidden = (part.index_select(0, keep) for part in memory[:3])
                memory = memory._replace(keys=keys, values=values, hidden=hidden)
            queries = decoder.query(goals)
            block = queries.new_zeros(len(held) * level.row, decoder.width).index_copy(0, level.seats, queries)
            contexts = decoder.attend(block.view(len(held), level.row, -1), memory).flatten(0, 1)
            states.append(decoder.read(goals, contexts.index_select(0, level.seats)))
            if len(level.parents):
                parents = states[-1].index_select(0, level.parents)
                right = decoder.right(parents, subtrees.index_select(0, level.lefts), level.operators)
                goals = torch.cat([decoder.left(parents, level.operators), right])
        return torch.cat(states)

    def log_probabilities(self, decoder: Decoder, memory: Memory) -> Tensor:
        """[nodes, candidates]"""
        pointers, absent = memory.pointers.index_select(0, self.problems), memory.absent[self.problems]
        return decoder.log_probabilities(self.states(decoder, memory)[:, None], pointers, absent)[:, 0]


def _needed_subtrees(trees: Sequence[Prefix], rights: list[list[int]]) -> list[list[Node]]:
    """Nodes by height. No goal reads the subtrees on a tree's right edge."""
    by_height = defaultdict[int, list[Node]](list)
    for t, (tree, right) in enumerate(zip(trees, rights, strict=True)):
        edge, heights = [0], [0] * len(tree)
        while right[edge[-1]]:
            edge.append(right[edge[-1]])
        for i in range(len(tree) - 1, -1, -1):
            heights[i] = 1 + max(heights[i + 1], heights[right[i]]) if right[i] else 0
            if i not in edge:
                by_height[heights[i]].append((t, i))
    return [by_height[height] for height in range(len(by_height))]


def _seat(problems: list[int]) -> tuple[list[int], list[int], int]:
    taken, columns = defaultdict[int, int](int), []
    for problem in problems:
        columns.append(taken[problem])
        taken[problem] += 1
    owners, row = sorted(taken), max(taken.values())
    starts = {owner: index * row for index, owner in enumerate(owners)}
    return owners, [starts[problem] + column for problem, column in zip(problems, columns, strict=True)], row
