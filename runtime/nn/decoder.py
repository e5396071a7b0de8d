"""The goal-driven tree decoder (GTS) that teacher and student share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..bundle.architecture import GOAL_HEADS, MASKED
from ..text.vocabulary import PAD
from .encoder import Dropout, Norm


class Memory(NamedTuple):
    """All that the decoder reads of a batch of problems, projected once."""

    keys: Tensor  # [batch, heads, length, head width]
    values: Tensor  # the same
    hidden: Tensor  # [batch, 1, 1, length]: MASKED at padding
    root: Tensor  # [batch, width]
    leaves: Tensor  # [batch, constants + quantities, width]: each number as a subtree
    pointers: Tensor  # [batch, quantities, width]
    absent: Tensor  # [batch, quantities]: MASKED at padding


class Gate(nn.Module):
    """tanh(Wx + b) * sigmoid(Vx + c), with biases for each of `kinds` operators."""

    def __init__(self, inputs: int, width: int, kinds: int) -> None:
        super().__init__()
        self.value = nn.Linear(inputs, width, bias=False)
        self.gate = nn.Linear(inputs, width, bias=False)
        self.bias = nn.Parameter(torch.randn(kinds, 2 * width) * (0.5 if kinds > 1 else 0.0))

    def forward(self, x: Tensor, kind: Tensor | None = None) -> Tensor:
        value_bias, gate_bias = (
            half[0] if kind is None else functional.embedding(kind, half)
            for half in self.bias.split(self.value.out_features, 1)
        )
        return 2 * torch.tanh(self.value(x) + value_bias) * torch.sigmoid(self.gate(x) + gate_bias)


class Reader(nn.Module):
    """The half of a decoder that turns a goal into a choice among the candidates. The draft has one too."""

    def __init__(self, width: int, operators: int, constants: int, dropout: Dropout) -> None:
        super().__init__()
        self.width, self.leaf = width, operators
        self.query = nn.Linear(width, width, bias=False)
        self.reader = Gate(2 * width, width, 1)
        self.norm = Norm(width)
        self.symbols = nn.Parameter(torch.randn(operators + constants, width) * 0.3)
        self.dropout = dropout

    def attend(self, queries: Tensor, memory: Memory) -> Tensor:
        """[batch, goals, width] -> the same: what each goal finds in its problem."""
        scores = self._by_head(queries) @ memory.keys.transpose(-1, -2) * (self.width // GOAL_HEADS) ** -0.5
        return ((scores + memory.hidden).softmax(-1) @ memory.values).transpose(1, 2).reshape(queries.shape)

    def read(self, goals: Tensor, contexts: Tensor) -> Tensor:
        """A node's state, from which it is chosen and its children's goals are made."""
        return self.norm(goals + self.reader(self.dropout(torch.cat([goals, contexts], -1))))

    def pursue(self, goals: Tensor, memory: Memory) -> Tensor:
        """[batch, goals, width] -> their node states"""
        return self.read(goals, self.attend(self.query(goals), memory))

    def log_probabilities(self, nodes: Tensor, pointers: Tensor, absent: Tensor) -> Tensor:
        """[batch, nodes, width] -> [batch, nodes, candidates]"""
        with torch.autocast(nodes.device.type, enabled=False):
            nodes = self.dropout(nodes.to(self.symbols.dtype)) * self.width**-0.5
            copies = nodes @ pointers.transpose(1, 2) + absent[:, None]
            return torch.cat([nodes @ self.symbols.T, copies], -1).float().log_softmax(-1)

    def _by_head(self, x: Tensor) -> Tensor:
        return x.reshape(x.shape[0], -1, GOAL_HEADS, self.width // GOAL_HEADS).transpose(1, 2).contiguous()


class Decoder(Reader):
    def __init__(self, width: int, operators: int, constants: int, dropout: Dropout) -> None:
        super().__init__(width, operators, constants, dropout)
        self.key = nn.Linear(width, width, bias=False)
        self.pointer = nn.Linear(width, width, bias=False)
        self.constants = nn.Parameter(torch.randn(constants, width))
        self.left_goal = Gate(width, width, operators)
        self.right_goal = Gate(2 * width, width, operators)
        self.subtree = Gate(2 * width, width, operators)

    def remember(self, states: Tensor, tokens: Tensor, positions: Tensor) -> Memory:
        """`positions` is [batch, quantities], with -1 for padding."""
        present, dtype = tokens != PAD, self.symbols.dtype
        states = self.dropout(states)
        quantities = states.gather(1, positions.clamp(min=0)[..., None].expand(-1, -1, self.width))
        keys = self._by_head(self.key(states))
        return Memory(
            keys=keys,
            values=self._by_head(states.to(keys.dtype)),
            hidden=(~present[:, None, None, :] * MASKED).to(keys.dtype),
            root=((present / present.sum(1, keepdim=True)).to(dtype)[:, None] @ states)[:, 0].to(dtype),
            leaves=torch.cat([self.constants.expand(states.shape[0], -1, -1), quantities.to(dtype)], 1),
            pointers=self.pointer(quantities).to(dtype),
            absent=((positions < 0) * MASKED).to(dtype),
        )

    def left(self, parents: Tensor, operators: Tensor) -> Tensor:
        return self.left_goal(self.dropout(parents), operators)

    def right(self, parents: Tensor, lefts: Tensor, operators: Tensor) -> Tensor:
        return self.right_goal(self.dropout(torch.cat([parents, lefts], -1)), operators)

    def merge(self, lefts: Tensor, rights: Tensor, operators: Tensor) -> Tensor:
        return self.subtree(self.dropout(torch.cat([lefts, rights], -1)), operators)
