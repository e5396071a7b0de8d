"""Verifying a draft's trees, level by level and in fixed shapes.

The result is the state that greedy search would have reached after the longest proposed prefix that it agrees with.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..architecture import DRAFT_LEVELS, DRAFT_SLOTS, ancestors, slots_in_prefix_order
from ..grammar import LEAF, MAX_DEPTH, MAX_NODES
from .decoder import Decoder, Memory
from .search import State

_LEVELS = [2**level for level in range(DRAFT_LEVELS)]


class Verifier(nn.Module):
    before: Tensor
    frames: Tensor

    def __init__(self) -> None:
        super().__init__()
        order = torch.tensor(slots_in_prefix_order()).argsort()
        self.register_buffer("before", (order[:, None] < order).float(), persistent=False)  # [a, b]: a precedes b
        # [stop, side, depth, slot]: the stack's frames at each stop, as the ancestor that it is left or right of
        frames = torch.zeros(DRAFT_SLOTS, 2, MAX_DEPTH, DRAFT_SLOTS)
        for stop in range(DRAFT_SLOTS):
            path = [*ancestors(stop), stop]
            for depth, (above, below) in enumerate(zip(path, path[1:], strict=False)):
                frames[stop, 1 - below % 2, depth, above] = 1
        self.register_buffer("frames", frames.flatten(1), persistent=False)

    def forward(self, decoder: Decoder, memory: Memory, trees: Tensor) -> tuple[State, Tensor]:
        """`trees` is int32 [batch, proposal, slot]. Returns a state with a beam of one, and whether each tree is whole."""
        goals, nodes, lefts = _sweep(decoder, memory, trees)
        choices = decoder.log_probabilities(nodes.flatten(1, 2), memory.pointers, memory.absent)
        gains, chosen = (part.reshape(trees.shape) for part in choices.topk(1))
        present = (trees >= 0).float()
        wrong = present * (chosen.int() != trees)
        reached = present * (wrong @ self.before < 0.5)
        accepted, stop = reached * (1 - wrong), reached * wrong
        best = (accepted - stop / 2).sum(-1).argmax(1, keepdim=True)
        pick = (torch.arange(trees.shape[1], device=trees.device) == best).float()[:, None]  # [batch, 1, proposal]
        accepted, stop, gains, values = (pick @ part for part in (accepted, stop, gains, trees.float()))
        goals, nodes, lefts = ((pick.to(part.dtype) @ part.flatten(2)).reshape(-1, 1, DRAFT_SLOTS, decoder.width) for part in (goals, nodes, lefts))

        on_left, on_right = (stop @ self.frames).reshape(-1, 1, 2, MAX_DEPTH, DRAFT_SLOTS).unbind(2)
        places = (accepted @ self.before)[..., None] == torch.arange(MAX_NODES, device=trees.device)
        length = accepted.sum(-1, keepdim=True)
        needed = 1 + 2 * (accepted * (values < LEAF)).sum(-1, keepdim=True) - length
        depth = (on_left + on_right).sum((2, 3))[..., None]
        state = State(
            score=(accepted * gains).sum(-1),
            counters=torch.cat([length, needed, depth, depth * 0], -1).int(),
            tree=((accepted * values)[:, :, None] @ places.float())[:, :, 0].int(),
            operators=(on_left @ values[..., None] + on_right @ (values[..., None] + LEAF))[..., 0].int(),
            carried=(stop[:, :, None].to(goals.dtype) @ goals)[:, :, 0],
            stack=on_left.to(nodes.dtype) @ nodes + on_right.to(nodes.dtype) @ lefts,
        )
        return state, needed[:, 0, 0] < 0.5


def _sweep(decoder: Decoder, memory: Memory, trees: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """[batch, proposal, slot, width]: each slot's goal, node state and left subtree."""
    numbers = torch.arange(memory.leaves.shape[1], dtype=torch.int32, device=trees.device)
    leaves = ((trees[..., None] - LEAF == numbers).to(memory.leaves.dtype) @ memory.leaves[:, None]).split(_LEVELS, 2)
    operators, opens = ((trees + LEAF) % LEAF).split(_LEVELS, 2), (trees[..., None] < LEAF).split(_LEVELS, 2)
    subtrees, lefts = leaves[-1], []
    for level in range(DRAFT_LEVELS - 2, -1, -1):
        lefts.insert(0, subtrees[:, :, 0::2])
        if level:
            subtrees = torch.where(opens[level], decoder.merge(lefts[0], subtrees[:, :, 1::2], operators[level]), leaves[level])
    goals, nodes = [memory.root[:, None, None].expand_as(leaves[0])], []
    for level in range(DRAFT_LEVELS):
        nodes.append(decoder.pursue(goals[-1].flatten(1, 2), memory).reshape(goals[-1].shape))
        if level < DRAFT_LEVELS - 1:
            children = decoder.left(nodes[-1], operators[level]), decoder.right(nodes[-1], lefts[level], operators[level])
            goals.append(torch.stack(children, 3).flatten(2, 3))
    return torch.cat(goals, 2), torch.cat(nodes, 2), functional.pad(torch.cat(lefts, 2), (0, 0, 0, _LEVELS[-1]))
