"""The compiled functions that Python calls, and their cache."""

import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from ...bundle.architecture import SURE
from .cache import CheckedCache
from .decoder import NEVER, DecoderWeights, Memory, Space, first_leaf, remember
from .encoder import EncoderSpace, EncoderWeights, encode, tabulate
from .products import KERNEL, OPTIONS, Floats, Integers, inner, variable
from .search import Beam, search, start
from .speculation import DraftWeights, Proposals, propose, verify


class Pack(NamedTuple):
    """A call's problems, and its results."""

    tokens: Integers
    positions: Integers
    trees: NDArray[np.uint8]  # [problem, rank, 1 + node]: the length, then the tree; length 0 ends the candidates
    scores: Floats
    counts: Integers  # of the last problem: trees proposed, nodes accepted, greedy steps


class Work(NamedTuple):
    """All that a call writes. Each thread has its own."""

    pack: Pack
    encoder: EncoderSpace
    memory: Memory
    space: Space
    beam: Beam
    proposals: Proposals


def prepare(encoder: EncoderWeights, work: Work, problems: int) -> None:
    """With no problems, fill the first layer's table. Otherwise only encode them, for the benchmarks."""
    if problems:
        encode(encoder, work.encoder, work.pack.tokens, work.memory.starts, problems)
    else:
        tabulate(encoder, work.encoder)


def solve(
    encoder: EncoderWeights,
    decoder: DecoderWeights,
    draft: DraftWeights | None,
    work: Work,
    problems: int,
    width: int,
    shortcut: bool,
) -> None:
    pack, memory, space, beam, one = work.pack, work.memory, work.space, work.beam, variable(1)
    encode(encoder, work.encoder, pack.tokens, memory.starts, problems)
    roots = remember(decoder, memory, space, pack.positions, problems)
    beam.frames_used[0] = 0
    if shortcut or width == 1:
        for p in range(problems):
            start(beam, p, p, roots + p, one)
            if draft is not None:
                pack.counts[0] = propose(
                    draft, first_leaf(decoder), memory, space, beam.jobs, work.proposals, p, roots + p
                )
                verify(decoder, memory, space, beam, work.proposals, pack.counts[0], p)
            pack.counts[1] = beam.seats[p].length
        pack.counts[2] = search(decoder, memory, space, beam, problems, one)
        for p in range(problems):
            _report(beam, p, one, pack, p)
    for p in range(problems):
        if width > 1 and not (shortcut and pack.scores[p, 0] > SURE):
            space.used[0], beam.frames_used[0] = roots + problems, 0
            start(beam, one - 1, p, roots + p, width)
            search(decoder, memory, space, beam, one, width)
            _report(beam, one - 1, width, pack, p)


@inner
def _report(beam: Beam, first: int, width: int, pack: Pack, problem: int) -> None:
    for rank in range(width):
        own = beam.seats[first + rank]
        pack.scores[problem, rank] = own.score
        pack.trees[problem, rank, 0] = own.length if own.score > NEVER / 2 else 0
        for place in range(pack.trees[problem, rank, 0]):
            pack.trees[problem, rank, 1 + place] = own.tree[place]
    pack.trees[problem, width, 0] = 0


def compiled(function: Callable[..., None], *arguments: Any) -> Callable[..., None]:
    """The machine code for arguments like these. It checks no types, so it must get the same ones again."""
    dispatcher, notice = _dispatcher(function), _Notice()
    with event.install_listener("numba:compile", notice):
        entry: Callable[..., None] = dispatcher.compile(tuple(map(numba.typeof, arguments)))
    return entry


@cache
def _dispatcher(function: Callable[..., None]) -> Any:
    dispatcher = numba.njit(**OPTIONS)(function)
    try:
        dispatcher._cache = CheckedCache(function)
    except RuntimeError:
        _say("no folder is writable, so compiled kernels can't be kept; set NUMBA_CACHE_DIR to one")
    return dispatcher


class _Notice(event.Listener):
    given = threading.Event()

    def on_start(self, _: Any) -> None:
        if not self.given.is_set():
            self.given.set()
            _say(f"compiling the {KERNEL.name} kernels for this CPU. This takes about half a minute, once")

    def on_end(self, _: Any) -> None:
        pass


def _say(message: str) -> None:
    print(f"penjing: {message}", file=sys.stderr, flush=True)
