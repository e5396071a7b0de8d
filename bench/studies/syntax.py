"""Does part of speech matter, where entities don't?"""

import random
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from penjing.compress.stages.student import StudentTrainer
from penjing.compress.training.loop import Objective
from penjing.runtime.nn.batch import padded
from penjing.runtime.nn.student import Student
from penjing.runtime.text.reading import read
from penjing.runtime.text.vocabulary import PAD, UNKNOWN

from .lab import Lab, Table
from .tags import ENTITIES, MEASURES, NOUNS, VERBS, Tag, tags_of

METHOD = (
    "A student is pre-trained to tag its training texts, then learns the task. Tags are model-labelled, by jieba in "
    "Chinese and by TextBlob in English. Masking replaces tokens of the validation problems with the unknown token, "
    "for the student with no pre-training. Each mask has a control that hides as many tokens of each problem at random."
)
Tokens = tuple[int, ...]


class Tagging(Objective[Tokens]):
    def __init__(self, student: Student, labels: Mapping[Tokens, Sequence[str]]) -> None:
        super().__init__()
        names = {name: index for index, name in enumerate(sorted({name for own in labels.values() for name in own}))}
        self._labels = {tokens: [names[name] for name in own] for tokens, own in labels.items()}
        self.model, self.tagger = student, nn.Linear(student.decoder.width, len(names))

    def epoch(self, rng: random.Random) -> list[Tokens]:
        return list(self._labels)

    def length(self, item: Tokens) -> int:
        return len(item)

    def loss(self, items: Sequence[Tokens], done: float) -> Tensor:
        device = self.tagger.weight.device
        found = self.tagger(self.model.encode(padded(items, PAD, device))).flatten(0, 1).float()
        wanted = padded([self._labels[item] for item in items], -1, device).flatten()
        return nn.functional.cross_entropy(found, wanted, ignore_index=-1)


class Masked(nn.Module):
    """A student that reads each known problem with some tokens hidden."""

    def __init__(self, student: Student, hidden: Mapping[Tokens, Sequence[int]]) -> None:
        super().__init__()
        self._student, self._hidden, self.decoder = student, hidden, student.decoder

    def encode(self, tokens: Tensor) -> Tensor:
        masked = tokens.clone()
        for row, own in zip(masked, tokens.tolist(), strict=True):
            row[torch.tensor(self._hidden[tuple(t for t in own if t != PAD)], dtype=torch.long)] = UNKNOWN
        return self._student.encode(masked)


def run(lab: Lab) -> Table:
    context, table = lab.context, Table()
    known = {tuple(example.tokens) for example in context.corpus.examples}
    train = {
        tokens: tags for tokens, tags in _tagged(lab, [r.text for r in context.sources.rows]).items() if tokens in known
    }
    for name, field in {"part-of-speech tags": "part", "entity tags": "entity", "no pre-training": ""}.items():
        students = StudentTrainer(context)
        if field:
            labels = {tokens: [getattr(tag, field) for tag in tags] for tokens, tags in train.items()}
            students.pretrain(field, Tagging(students.student, labels))
        students.alone(("task",))
        table[name] = lab.solves(students.student.eval())
    valid, rng = _tagged(lab, [row.text for row in lab.rows]), random.Random(context.recipe.seed)
    for group in (ENTITIES, NOUNS, VERBS, MEASURES):
        chosen = {tokens: [i for i, tag in enumerate(tags) if tag.group == group] for tokens, tags in valid.items()}
        control = {
            tokens: rng.sample([i for i, tag in enumerate(tags) if tag.part != "number"], len(chosen[tokens]))
            for tokens, tags in valid.items()
        }
        share = {"Tokens masked, %": 100 * sum(map(len, chosen.values())) / sum(map(len, valid))}
        table[f"{group} masked"] = lab.solves(Masked(students.student, chosen)) | share
        table[f"control for {group}"] = lab.solves(Masked(students.student, control)) | share
    return table


def _tagged(lab: Lab, texts: Sequence[str]) -> dict[Tokens, list[Tag]]:
    vocabulary = lab.context.spec.vocabulary
    return {tuple(vocabulary.encode(read(text)).tokens): tags_of(text, vocabulary) for text in texts}
