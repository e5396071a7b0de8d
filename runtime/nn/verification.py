"""Verifying a draft's trees, level by level and in fixed shapes.

The result is the state that greedy search would have reached after the longest proposed prefix that it agrees with.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ..bundle.architecture import DRAFT_LEVELS, DRAFT_SLOTS, ancestors, slots_in_prefix_order
from ..expressions.grammar import MAX_DEPTH, MAX_NODES
from .decoder import Decoder, Memory
from .search import State

_INNER = DRAFT_SLOTS // 2  # slots that can have children


def _sweep_order() -> list[int]:
    """Level by level, with all left children before all right ones, so that a level is two halves and no gather."""
    levels = [[0]]
    while len(levels) < DRAFT_LEVELS:
        levels.append([2 * slot + side for side in (1, 2) for slot in levels[-1]])
    return [slot for level in levels for slot in level]


class Verifier(nn.Module):
    order: Tensor
    before: Tensor
    frames: Tensor

    def __init__(self) -> None:
        super().__init__()
        order = torch.tensor(_sweep_order())
        place = torch.tensor(slots_in_prefix_order()).argsort()[order]
        # [stop, side, depth, slot]: the stack's frames at each stop, as the ancestors that it lies left or right of
        frames = torch.zeros(DRAFT_SLOTS, 2, MAX_DEPTH, DRAFT_SLOTS)
        for stop in range(DRAFT_SLOTS):
            for depth, (above, below) in enumerate(pairwise([*ancestors(stop), stop])):
                frames[stop, 1 - below % 2, depth, above] = 1
        self.register_buffer("order", order, persistent=False)
        self.register_buffer("before", (place[:, None] < place).float(), persistent=False)  # [a, b]: a precedes b
        self.register_buffer("frames", frames[order][..., order].flatten(1), persistent=False)

    def forward(self, decoder: Decoder, memory: Memory, trees: Tensor) -> tuple[State, Tensor]:
        """`trees` is int32 [batch, proposal, slot]. Returns a state with a beam of one, and whether it is done."""
        batch, trees = trees.shape[0], trees.index_select(2, self.order)
        goals, nodes, lefts = _sweep(decoder, memory, trees.transpose(1, 2))
        choices = decoder.log_probabilities(nodes, memory.pointers, memory.absent)
        gains, chosen = (part.reshape(batch, DRAFT_SLOTS, -1).transpose(1, 2) for part in choices.topk(1))
        values = trees.float()
        present = (values >= 0).float()
        wrong = present * (chosen.float() != values)
        reached = present * (wrong @ self.before < 0.5)
        accepted, stop = reached * (1 - wrong), reached * wrong
        best = (accepted - stop / 2).sum(-1).argmax(1, keepdim=True)
        pick = (torch.arange(trees.shape[1], device=trees.device) == best).float()[:, None]  # [batch, 1, proposal]
        accepted, stop, gains, values = (pick @ part for part in (accepted, stop, gains, values))

        def take(slots: Tensor, rows: Tensor) -> Tensor:
            """[batch, n, slot] of ones and zeros -> those rows of the picked proposal."""
            return (slots[..., None] * pick[:, None]).flatten(2) @ rows

        on_left, on_right = (stop @ self.frames).reshape(-1, 2 * MAX_DEPTH, DRAFT_SLOTS).split(MAX_DEPTH, 1)
        places = (accepted @ self.before).transpose(1, 2) == torch.arange(
            MAX_NODES, dtype=values.dtype, device=trees.device
        )
        length = accepted.sum(-1, keepdim=True)
        needed = 1 + 2 * (accepted * (values < decoder.leaf)).sum(-1, keepdim=True) - length
        depth = (on_left + on_right).sum((1, 2), keepdim=True)
        state = State(
            score=(accepted * gains).sum(-1),
            counters=torch.cat([length, needed, depth, depth * 0], -1).int(),
            tree=((accepted * values) @ places.float()).int(),
            operators=(on_left * values + on_right * (values + decoder.leaf)).sum(-1)[:, None].int(),
            carried=take(stop, goals),
            stack=(take(on_left, nodes) + take(on_right[..., :_INNER], lefts))[:, None],
        )
        return state, needed.flatten() < 0.5


def _sweep(decoder: Decoder, memory: Memory, trees: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """[batch, slot, proposal] -> [batch, slot × proposal, width]: the goals, the node states and the left subtrees."""
    numbers = torch.arange(memory.leaves.shape[1], dtype=torch.int32, device=trees.device) + decoder.leaf
    levels = [level.flatten(1) for level in trees.split([2**level for level in range(DRAFT_LEVELS)], 1)]
    operators = [(level + decoder.leaf) % decoder.leaf for level in levels[:-1]]
    lefts, rights = list[Tensor](), list[Tensor]()
    for level in range(DRAFT_LEVELS - 1, 0, -1):
        subtrees = (levels[level][..., None] == numbers).to(memory.leaves.dtype) @ memory.leaves
        if lefts:
            subtrees = torch.where(
                levels[level][..., None] < decoder.leaf, decoder.merge(lefts[0], rights[0], operators[level]), subtrees
            )
        left, right = subtrees.reshape(trees.shape[0], 2, -1, decoder.width).unbind(1)
        lefts, rights = [left, *lefts], [right]
    goals, nodes = [memory.root[:, None].expand(-1, trees.shape[2], -1)], []
    for level in range(DRAFT_LEVELS):
        nodes.append(decoder.pursue(goals[-1], memory))
        if level < DRAFT_LEVELS - 1:
            goals.append(
                torch.cat(
                    [
                        decoder.left(nodes[-1], operators[level]),
                        decoder.right(nodes[-1], lefts[level], operators[level]),
                    ],
                    1,
                )
            )
    return torch.cat(goals, 1), torch.cat(nodes, 1), torch.cat(lefts, 1)
