"""Which of the many right trees to train on, and the loss of its nodes."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penjing.runtime.expressions.grammar import Prefix
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.decoder import Decoder, Memory
from penjing.runtime.nn.forest import Forest

from ..data.examples import Corpus, Example


def value_classes(examples: Sequence[Example], corpus: Corpus, device: torch.device) -> Tensor:
    """[batch, candidates]: equal where candidates have the same value, so that either mention is a right target."""
    known = {value: corpus.leaf + index for index, value in enumerate(corpus.constants)}
    symbols, rows = list(range(corpus.leaf + len(corpus.constants))), []
    for example in examples:
        seen = dict(known)
        rows.append(symbols + [seen.setdefault(slot.value, len(symbols) + i) for i, slot in enumerate(example.slots)])
    return padded(rows, -1, device)


def right_only(log_probabilities: Tensor, forest: Forest, classes: Tensor) -> Tensor:
    """[nodes, candidates], with -inf at every wrong candidate."""
    own = classes[forest.problems]
    return log_probabilities.masked_fill(own != own.gather(1, forest.targets[:, None]), -torch.inf)


@torch.no_grad()
def likeliest(
    decoder: Decoder, memory: Memory, offers: Sequence[Sequence[Prefix]], classes: Tensor
) -> tuple[list[int], list[Prefix]]:
    """For each problem, which offered form the decoder likes best, and that form with the mentions that it prefers.

    A problem with no offer gets the empty tree.
    """
    trees = [tree for offer in offers for tree in offer]
    forest = Forest(trees, [row for row, offer in enumerate(offers) for _ in offer], decoder.leaf, classes.device)
    training = decoder.training
    right = right_only(forest.log_probabilities(decoder.eval(), memory), forest, classes)
    decoder.train(training)
    scores = right.new_zeros(len(trees)).index_add(0, forest.trees, right.logsumexp(1)).tolist()
    mentions = dict(zip(forest.nodes, right.argmax(1).tolist(), strict=True))
    picks, chosen, first = [], [], 0
    for offer in offers:
        best = max(range(first, first + len(offer)), key=scores.__getitem__, default=first)
        picks.append(best - first)
        chosen.append(tuple(mentions[best, place] for place in range(len(trees[best]))) if offer else ())
        first += len(offer)
    return picks, chosen
