"""What the studies share: a bank's problems, the teacher's vectors of them, and the three tasks on frozen vectors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor, nn

from penjing.compress.data.examples import Example
from penjing.compress.data.relations import relation_f1
from penjing.compress.stages.context import Context
from penjing.compress.stages.draft import recall
from penjing.compress.stages.relations import RelationTask, labelled_examples
from penjing.compress.stages.teacher import TeacherTrainer
from penjing.compress.training.distillation import Recalled
from penjing.compress.training.objectives import TeacherTask
from penjing.runtime.banks import Row
from penjing.runtime.banks.wording import wording_hash
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.nn.decoder import Decoder
from penjing.runtime.nn.encoder import Dropout, Norm
from penjing.runtime.nn.graphs import Model
from penjing.runtime.nn.student import Student
from penjing.runtime.solution import Solution
from penjing.runtime.solver import Solver
from penjing.runtime.text.reading import read

from ..accuracy import score

Figures = dict[str, float]  # by column
Table = dict[str, Figures]  # by row
ANSWER, EQUATION, RELATIONS = "Answer, %", "Equation, %", "Relation F1"


def accuracies(solutions: Sequence[Solution], rows: Sequence[Row]) -> Figures:
    figures = score(solutions, rows)
    return {ANSWER: 100 * figures["answer"]["value"], EQUATION: 100 * figures["equation"]["value"]}


class Probe(Recalled):
    """Frozen vectors of any width under one size of head: a linear layer, then the tree decoder."""

    def __init__(self, decoder: Decoder, examples: Sequence[Example], states: Sequence[Tensor]) -> None:
        super().__init__(decoder, examples, states)
        self.projector, self.norm = nn.Linear(states[0].shape[1], decoder.width), Norm(decoder.width)

    def encode(self, tokens: Tensor) -> Tensor:
        return self.norm(self.projector(super().encode(tokens)).float())


class Lab:
    """Lists of vectors follow `examples`: the training problems, those with relations, then the validation ones."""

    def __init__(self, context: Context) -> None:
        if not context.encoder:
            raise ValueError("a study needs teacher.encoder in its recipe")
        self.context, self.rows = context, [row for rows in context.sources.valid.values() for row in rows]
        self._related = labelled_examples(context)
        readings = [read(row.text) for row in self.rows]
        valid = [Example(*context.spec.vocabulary.encode(r), r.slots, None, [], 0) for r in readings]
        self.examples = [*context.corpus.examples, *(problem.example for problem in self._related)]
        self.examples += [example for example in valid if len(example.tokens) <= context.spec.max_tokens]
        self.teacher_trainer = TeacherTrainer(context)

    def seeded(self, seed: int) -> None:
        self.context.recipe = self.context.recipe.model_copy(update={"seed": seed})

    @cached_property
    def vectors(self) -> list[Tensor]:
        """The pre-trained encoder's, each dimension standardised over the training problems."""
        context = self.context
        vectors = TeacherTrainer(replace(context, corpus=replace(context.corpus, examples=self.examples))).vectors()
        sample = self.tokens(vectors, 20_000)
        mean, spread = sample.mean(0), sample.std(0).clamp(min=1e-6)
        return [((own - mean) / spread).half() for own in vectors]

    def tokens(self, vectors: Sequence[Tensor], count: int, seed: int = 0) -> Tensor:
        """A random sample of the training problems' token vectors. A seed picks the same tokens from any vectors."""
        rows = torch.cat(list(vectors[: len(self.context.corpus.examples)]))
        return rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(seed))[:count]].float()

    def states(self, student: Student) -> Sequence[Tensor]:
        return recall(student, self.examples, self.context.workers).states

    def tasks(self, name: str, vectors: Sequence[Tensor]) -> Figures:
        """Train each task's head on frozen vectors, and score it. `name` tells their checkpoints apart."""
        return self.solves(self.probe(name, vectors)) | self.relates(name, vectors)

    def probe(self, name: str, vectors: Sequence[Tensor]) -> Probe:
        context, recipe = self.context, self.context.recipe
        torch.manual_seed(recipe.seed)
        decoder = Decoder(
            recipe.student.width, context.spec.leaf, len(context.spec.constants), Dropout(recipe.student.dropout)
        )
        probe = Probe(decoder, self.examples, vectors)
        context.train(TeacherTask(probe, context.corpus, None, 1.0), recipe.task, context.path("probe", name, recipe))
        return probe.eval()

    def solves(self, model: Model) -> Figures:
        return accuracies(self.solutions(model), self.rows)

    def solutions(self, model: Model) -> list[Solution]:
        solver = Solver(self.context.spec, eager_engine(model, batch=64), beam=1)
        return solver.solve_many(row.text for row in self.rows)

    def relates(self, name: str, vectors: Sequence[Tensor]) -> Figures:
        """On a quarter of the labelled problems, with their own trees. A bank with no relations has no figure."""
        context, words = self.context, self.context.spec.vocabulary.name
        sides: tuple[list[int], list[int]] = ([], [])
        for index, problem in enumerate(self._related):
            sides[wording_hash("".join(map(words, problem.example.tokens))) % 4 == 0].append(index)
        if not all(sides):
            return {}
        torch.manual_seed(context.recipe.seed)
        (train, held), own = sides, vectors[len(context.corpus.examples) :]
        task = RelationTask([self._related[i] for i in train], [own[i] for i in train], context.spec)
        context.train(task, context.recipe.relations, context.path("relations", name, context.recipe))
        found = [task.name(self._related[i].example, own[i]) for i in held]
        return {RELATIONS: 100 * relation_f1(found, [self._related[i].relations for i in held])["f1"]}
