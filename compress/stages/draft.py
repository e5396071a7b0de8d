"""Training the draft to propose the trees that a frozen student writes."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from tqdm import tqdm

from penjing.runtime.bundle.architecture import ABSENT, DRAFT_SLOTS
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.expressions.grammar import Prefix
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.draft import Draft
from penjing.runtime.nn.student import Student
from penjing.runtime.text.vocabulary import PAD, Encoded

from ..data.examples import Example
from ..training.devices import Workers
from ..training.distillation import Recalled
from ..training.loop import Objective

_BATCH = 128


class Drafted(NamedTuple):
    example: Example
    slots: list[int]


def to_slots(prefix: Prefix, leaf: int) -> list[int]:
    """A tree in the draft's slots. What lies deeper is left for the student to write."""
    slots, pending = [ABSENT] * DRAFT_SLOTS, [0]
    for candidate in prefix:
        slot = pending.pop()
        if slot < DRAFT_SLOTS:
            slots[slot] = candidate
        if candidate < leaf:
            pending += (2 * slot + 2, 2 * slot + 1)
    return slots


def recall(student: Student, examples: Sequence[Example], workers: Workers) -> Recalled:
    """Encode each example once."""
    order, states = sorted(range(len(examples)), key=lambda index: len(examples[index].tokens)), {}
    for start in tqdm(range(0, len(order), _BATCH), "student's states", mininterval=5, disable=not workers.leads):
        chunk = order[start : start + _BATCH]
        with torch.no_grad(), workers.autocast():
            batch = student.eval().encode(padded([examples[i].tokens for i in chunk], PAD, workers.device)).half().cpu()
        states.update({index: row[: len(examples[index].tokens)] for index, row in zip(chunk, batch, strict=True)})
    return Recalled(student.decoder, examples, [states[index] for index in range(len(examples))])


class DraftTask(Objective[Drafted]):
    def __init__(self, draft: Draft, student: Student, examples: Sequence[Example], workers: Workers) -> None:
        super().__init__()
        self.model = draft
        recalled = recall(student.to(workers.device), examples, workers)
        self._remember = recalled.remember  # and not the module, which is no part of what is trained
        with workers.autocast():
            trees = eager_engine(recalled, batch=_BATCH).search(
                [Encoded(e.tokens, e.positions) for e in examples], 1, True
            )
        self._items = [
            Drafted(example, to_slots(found[0][0], draft.leaf)) for example, found in zip(examples, trees, strict=True)
        ]

    def epoch(self, rng: random.Random) -> list[Drafted]:
        return self._items

    def length(self, item: Drafted) -> int:
        return len(item.example.tokens)

    def loss(self, items: Sequence[Drafted], done: float) -> Tensor:
        with torch.no_grad():
            memory = self._remember([item.example for item in items])
        choices = self.model(memory)
        targets = torch.tensor([item.slots for item in items], device=choices.device)
        return nn.functional.nll_loss(choices.flatten(0, 1), targets.flatten(), ignore_index=ABSENT)
