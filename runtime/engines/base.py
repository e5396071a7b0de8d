"""What every engine offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..expressions.grammar import Prefix
from ..text.vocabulary import Encoded

MAX_BEAM = 32
Candidates = list[tuple[Prefix, float]]  # likeliest first


class Trace(NamedTuple):
    """How the greedy pass went for one problem."""

    draft: Prefix  # the draft's likeliest tree; empty without speculation
    proposed: int  # trees
    accepted: int  # nodes
    steps: int  # of plain search, after the accepted nodes


class Engine(Protocol):
    precision: str

    def search(self, problems: Sequence[Encoded], beam: int, shortcut: bool) -> list[Candidates]:
        """With `shortcut`, a greedy tree with a probability above one half is its problem's only candidate."""

    def states(self, problem: Encoded) -> NDArray[np.float32]:
        """[token, width]: the encoder's output."""

    def trace(self, problem: Encoded) -> Trace: ...

    def encoder_seconds(self, problem: Encoded) -> float:
        """The time that the encoder alone takes."""
