"""Tuned teachers at work on the training problems.

A teacher's encoder runs once, and its states are cached. Its small decoder then gives the distributions along any
tree, so the cache holds for every equivalent form and every variant of a problem.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import torch
from torch import Tensor, nn
from tqdm import tqdm

from penjing.runtime.engines.base import Candidates
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.expressions.grammar import Prefix, build
from penjing.runtime.expressions.tree import Tree
from penjing.runtime.marking.answers import agree
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.decoder import Decoder, Memory
from penjing.runtime.nn.forest import Forest
from penjing.runtime.text.vocabulary import PAD, Encoded

from ..data.examples import FORMS, Corpus, Example
from ..data.forms import equivalent_forms
from ..recipe import Distil
from . import losses
from .cache import gather
from .targets import right_only, value_classes

_BATCH = 128
_BEAM = 8


class Recalled(nn.Module):
    """A model whose encoder is a look-up of the states that it gave for these examples."""

    def __init__(self, decoder: Decoder, examples: Sequence[Example], states: Sequence[Tensor]) -> None:
        super().__init__()
        self.decoder, self.states = decoder.eval(), states
        self._by_tokens = {tuple(example.tokens): own for example, own in zip(examples, states, strict=True)}

    def encode(self, tokens: Tensor) -> Tensor:
        rows = [self._by_tokens[tuple(token for token in row if token != PAD)] for row in tokens.tolist()]
        return gather(rows, tokens.shape[1]).to(self.decoder.symbols)

    def remember(self, examples: Sequence[Example], quantities: int = 0) -> Memory:
        device = self.decoder.symbols.device
        tokens, positions = (
            padded([e.tokens for e in examples], PAD, device),
            padded([e.positions for e in examples], -1, device),
        )
        positions = nn.functional.pad(positions, (0, max(0, quantities - positions.shape[1])), value=-1)
        return self.decoder.remember(self.encode(tokens), tokens, positions)


class Distiller:
    """One teacher, or several whose distributions are averaged."""

    def __init__(self, members: Sequence[Recalled], corpus: Corpus, settings: Distil) -> None:
        self.members, self._corpus, self._settings = members, corpus, settings

    def node_losses(
        self, examples: Sequence[Example], forest: Forest, classes: Tensor, student: Tensor, task: Tensor, known: Tensor
    ) -> Tensor:
        """The task's loss of each node, with distillation added and Rho-1 applied where the teacher is `known`."""
        settings = self._settings
        sources = [self._corpus.examples[example.source] for example in examples]
        teacher = self._distributions(sources, forest, max(len(example.slots) for example in examples))
        total = task
        if settings.kd == "plain":
            total = task + settings.kd_weight * known * losses.plain_kd(teacher, student)
        elif settings.kd == "tail":
            total = task + settings.kd_weight * known * losses.tail_aware_kd(
                teacher, student, forest.trees, settings.top_k, settings.beta
            )
        if settings.keep_nodes < 1 and known.any():
            reference = -right_only(teacher, forest, classes).logsumexp(1)
            weights = losses.rho_weights(task.detach()[known], reference[known], settings.keep_nodes)
            total = total * torch.ones_like(task).masked_scatter(known, weights)
        return total

    def with_sequences(self) -> list[Example]:
        """The examples, with every member's trees that reach the answer among their forms.

        That gives a target to rows with an answer alone. Nothing is dropped because a member fails on it.
        """
        examples = list(self._corpus.examples)
        order = sorted(range(len(examples)), key=lambda index: len(examples[index].tokens))
        for member in self.members:
            engine = eager_engine(member, batch=_BATCH)
            for start in tqdm(range(0, len(order), _BATCH), "teacher's trees", mininterval=5):
                chunk = order[start : start + _BATCH]
                found = engine.search([Encoded(examples[i].tokens, examples[i].positions) for i in chunk], _BEAM, True)
                for index, candidates in zip(chunk, found, strict=True):
                    example = examples[index]
                    leaves = [
                        Tree(value) for value in [*self._corpus.constants, *(slot.value for slot in example.slots)]
                    ]
                    for prefix in _reaching(candidates, self._corpus.leaf, leaves, example.answer)[:1]:
                        if not example.forms:
                            examples[index] = replace(example, forms=equivalent_forms(prefix, self._corpus.leaf, FORMS))
                        elif prefix not in example.forms:
                            examples[index] = replace(example, forms=[*example.forms, prefix])
        return examples

    def selected(self, examples: Sequence[Example], small: Recalled) -> list[Example]:
        """MiniPLM's choice among the examples with a tree."""
        labelled = sorted((example for example in examples if example.forms), key=lambda example: len(example.tokens))
        teacher, student = (
            distiller.likelihoods(labelled) for distiller in (self, Distiller([small], self._corpus, self._settings))
        )
        return [labelled[index] for index in losses.select_examples(teacher, student, self._settings.keep_examples)]

    def likelihoods(self, examples: Sequence[Example]) -> Tensor:
        """The mean log-probability of the nodes of each example's own tree."""
        means, device = [], self.members[0].decoder.symbols.device
        for start in range(0, len(examples), _BATCH):
            batch = examples[start : start + _BATCH]
            forest = Forest([example.forms[0] for example in batch], range(len(batch)), self._corpus.leaf, device)
            right = right_only(self._distributions(batch, forest), forest, value_classes(batch, self._corpus, device))
            means.append(losses.tree_means(right.logsumexp(1), forest.trees)[: len(batch)])  # the roots come first
        return torch.cat(means)

    @torch.no_grad()
    def _distributions(self, examples: Sequence[Example], forest: Forest, quantities: int = 0) -> Tensor:
        return losses.average(
            [forest.log_probabilities(m.decoder, m.remember(examples, quantities)) for m in self.members]
        )


def _reaching(candidates: Candidates, leaf: int, leaves: Sequence[Tree], answer: Fraction | None) -> list[Prefix]:
    found = []
    for prefix, _ in candidates:
        with suppress(ValueError):
            found += [prefix] if len(prefix) > 1 and agree(build(prefix, leaf, leaves).value, answer) else []
    return found
