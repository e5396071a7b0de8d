"""Training the draft to propose the trees that a frozen student writes."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import safetensors.numpy
import torch
from torch import Tensor, nn
from tqdm import tqdm

from penjing.runtime.bundle import DRAFT
from penjing.runtime.bundle.architecture import ABSENT, DRAFT_SLOTS
from penjing.runtime.bundle.quantization import quantize_weights
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.expressions.grammar import Prefix
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.draft import Draft
from penjing.runtime.nn.loading import as_arrays, load_student, new_draft
from penjing.runtime.nn.student import Student
from penjing.runtime.text.vocabulary import PAD, Encoded

from ..data.augmentation import Augmenter
from ..data.examples import Example
from ..training import checkpoint
from ..training.devices import Workers
from ..training.distillation import Recalled
from ..training.growth import grow_into
from ..training.loop import Objective
from .base import Products
from .context import Context

_BATCH = 128


def run(context: Context, made: Products) -> None:
    settings, start = context.recipe.draft, context.start
    if not settings.epochs:
        return
    torch.manual_seed(context.recipe.seed)
    student, draft = load_student(made.student), new_draft(context.spec, settings.rounds)
    if start and DRAFT in start.files and len(start.arrays(DRAFT)["mix"]) + 1 == settings.rounds:
        grow_into(draft, start, context.spec, DRAFT)
    else:
        draft.load_state_dict(student.decoder.state_dict(), strict=False)  # the layers that the two have in common
    path = context.path("draft", settings, context.recipe.augmentation, made.student.weights_hash)
    weights, _, progress = checkpoint.load(path) if path.exists() else ({}, {}, None)
    if progress and progress.is_finished:
        context.stages["draft"] = progress
        checkpoint.restore_model(draft, weights, path)
    else:
        context.train(DraftTask(draft, student, _with_variants(context), context.workers), settings, path)
    stored = safetensors.numpy.save(quantize_weights(as_arrays(draft.state_dict())))
    made.student = made.student.adding({DRAFT: stored})


def _with_variants(context: Context) -> list[Example]:
    """The student has learnt its training problems by heart, so the draft also sees variants of them."""
    recipe, examples = context.recipe, context.corpus.examples
    rng, augmenter = random.Random(recipe.seed), Augmenter(context.corpus, recipe.augmentation)
    pool = examples + [other for e in examples if recipe.augmentation.reverse for other in augmenter.reversals(e)]
    return examples + [augmenter.vary(e, rng) for e in rng.choices(pool, k=(recipe.draft.variants - 1) * len(examples))]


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
