"""Beam search as one step of fixed shapes, from state to state. Greedy decoding is a beam of one.

Each hypothesis holds a stack of the operators that still lack an operand. A step writes one node and merges at most
one finished subtree; a hypothesis that has more to merge waits, keeping its score. No step branches on data, so
the same step runs in ONNX Runtime, TensorRT and JavaScript. `compiled/search.py` restates it for numba.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..bundle.architecture import MASKED
from ..expressions.grammar import MAX_DEPTH, MAX_NODES
from .decoder import Decoder, Memory


class State(NamedTuple):
    """Every field starts with [batch, beam]. `engines.stepped.first_state` gives the one to start from."""

    score: Tensor  # the log-probability so far; MASKED or below in an empty seat
    counters: Tensor  # int32 [4]: nodes written, operands still needed, the stack's depth, and 1 while it waits
    tree: Tensor  # int32 [MAX_NODES]
    operators: Tensor  # int32 [MAX_DEPTH]; their count is added once the left operand is whole
    carried: Tensor  # [width]: the next goal, or while it waits a subtree
    stack: Tensor  # [MAX_DEPTH, width]: an operator's node state, then its left subtree


def step(decoder: Decoder, memory: Memory, state: State, greedy: bool) -> tuple[State, Tensor]:
    """The next state, and for each problem whether all its hypotheses are whole."""
    leaf = decoder.leaf
    length, needed, depth, waiting = state.counters.split(1, -1)
    carried = torch.where(length == 0, memory.root[:, None], state.carried)
    nodes = decoder.pursue(carried, memory)
    choices = decoder.log_probabilities(nodes, memory.pointers, memory.absent)
    candidates = _range(choices.shape[-1], nodes)
    is_full = (length + needed >= MAX_NODES - 1) | (depth == MAX_DEPTH)
    choices = torch.where(is_full & (candidates < leaf), MASKED, choices)
    writes = needed > waiting * MAX_NODES
    if greedy:
        gain, choice = choices.topk(1)
        score = state.score + (gain * writes)[..., 0]
    else:
        choices = torch.where(writes, choices, torch.where(candidates == 0, 0.0, MASKED))
        score, best = (state.score[..., None] + choices).flatten(1).topk(state.score.shape[1])
        choice = (best % choices.shape[-1])[..., None]
        seats = torch.arange(best.shape[0], device=best.device)[:, None] * best.shape[1] + best // choices.shape[-1]
        nodes, carried, *parts = (part.flatten(0, 1)[seats] for part in (nodes, carried, *state))
        state = State(*parts)
        length, needed, depth, waiting = state.counters.split(1, -1)
        writes = needed > waiting * MAX_NODES

    choice = choice.int()
    opens = writes & (choice < leaf)
    needed = needed + 2 * opens.int() - writes.int()
    subtree = torch.where(writes, (candidates[leaf:] == choice).to(nodes.dtype) @ memory.leaves, carried)
    closes = ~opens & (needed > 0)

    operator, saved = _top(state, depth)
    merges = closes & (operator >= leaf)
    subtree = torch.where(merges, decoder.merge(saved, subtree, operator[..., 0] % leaf), subtree)
    depth = depth - merges.int()

    operator, saved = _top(state, depth)
    turns = closes & (operator < leaf)  # the subtree is a left operand, so the right one's goal comes next
    kind = (torch.where(opens, choice, operator) % leaf)[..., 0]
    carried = torch.where(
        opens, decoder.left(nodes, kind), torch.where(turns, decoder.right(saved, subtree, kind), subtree)
    )
    depth = depth + opens.int()
    changed = (opens | turns) & (_range(MAX_DEPTH, nodes) + 1 == depth)
    return State(
        score=score,
        counters=torch.cat([length + writes.int(), needed, depth, (closes & ~turns).int()], -1),
        tree=torch.where(_range(MAX_NODES, nodes) == length, choice, state.tree),
        operators=torch.where(changed, torch.where(opens, choice, operator + leaf), state.operators),
        carried=carried,
        stack=torch.where(changed[..., None], torch.where(opens, nodes, subtree)[:, :, None], state.stack),
    ), (needed[..., 0] if greedy else needed[..., 0] * (score > MASKED / 2).int()).amax(1) == 0


def _range(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, dtype=torch.int32, device=like.device)


def _top(state: State, depth: Tensor) -> tuple[Tensor, Tensor]:
    is_top = _range(MAX_DEPTH, depth) + 1 == depth
    saved = is_top[:, :, None].to(state.stack.dtype) @ state.stack
    return (state.operators * is_top).amax(-1, keepdim=True), saved[:, :, 0]
