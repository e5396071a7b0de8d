"""The student's stages: match pre-trained vectors, learn the task, then learn from the tuned teacher."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from penjing.runtime.bundle import Bundle
from penjing.runtime.nn.loading import new_student
from penjing.runtime.nn.student import Student
from penjing.runtime.text.vocabulary import RANKS

from . import checkpoint
from .data.examples import Corpus
from .drafting import recall
from .growth import grow_into
from .loop import Objective
from .recipe import Augmentation, Schedule, Task
from .task import StudentTask
from .teaching import Teaching
from .tutor import Tutor
from .workshop import Workshop

_MASK_ONLY = {"names": 0.0, "numbers": 0.0, "distractor": 0.0, "move_question": 0.0, "reverse": 0.0}


class Schooling:
    """One student, which each method takes a stage further. A finished stage is only read back."""

    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        recipe = shop.recipe
        torch.manual_seed(recipe.seed)
        self.student: Student = new_student(shop.spec, recipe.student.dropout).to(shop.workers.device)
        if shop.start:
            grow_into(self.student, shop.start, shop.spec)
        sizes = recipe.student.model_dump(exclude={"start", "baseline"})
        self._last: Path = shop.path("start", sizes, recipe.augmentation, shop.start and shop.start.weights_hash)

    def from_pretrained(self, teaching: Teaching) -> None:
        """The first step: the vectors of the pre-trained encoder, alone and then beside the task."""
        recipe, vectors = self._shop.recipe, None
        stages = [("match", recipe.match, recipe.teacher.match_layer), ("task", recipe.task)]
        if self._skips(*stages):
            return
        if recipe.match.epochs or (recipe.task.epochs and recipe.task.match_weight):
            vectors = teaching.projected_vectors()
        if not self._shop.start:
            embeddings, words = (
                teaching.projected_embeddings().to(self._shop.workers.device),
                len(self._shop.spec.vocabulary.words),
            )
            self.student.encoder.words.weight.data.copy_(embeddings[:words])
            self.student.encoder.quantities.shape.data += embeddings[words::RANKS]
        masks = recipe.augmentation.model_copy(update=_MASK_ONLY)
        self._run(stages[0], self._shop.corpus, masks, task_weight=0.0, vectors=vectors, match_weight=1.0)
        self._learn(stages[1], self._shop.corpus, vectors)

    def from_tuned(self, teaching: Teaching, teachers: Sequence[Bundle]) -> None:
        """The second step: the tuned teacher's vectors, distributions and trees."""
        shop, settings = self._shop, self._shop.recipe.distil
        stage = ("distil", settings, [teacher.weights_hash for teacher in teachers])
        if self._skips(stage):
            return
        tutor = Tutor([teaching.recall(teacher) for teacher in teachers], shop.corpus, settings)
        with shop.workers.autocast():
            examples = tutor.with_sequences() if settings.sequences else shop.corpus.examples
            if settings.keep_examples < 1:
                examples = tutor.selected(examples, recall(self.student, examples, shop.workers))
        same_width = teachers[0].spec.architecture.width == shop.spec.architecture.width
        self._learn(
            stage, replace(shop.corpus, examples=examples), tutor.members[0].states if same_width else None, tutor
        )

    def pretrain(self, name: str, objective: Objective[Any]) -> None:
        """Another objective in place of matching vectors, on that stage's schedule."""
        self._last = self._shop.path(name, self._shop.recipe.match, self._last)
        self._shop.train(objective, self._shop.recipe.match, self._last)

    def alone(self, names: Sequence[str]) -> None:
        """The same data and task steps with no teacher."""
        for name in names:
            settings = getattr(self._shop.recipe, name)
            schedule = Task(**settings.model_dump(include=set(Task.model_fields) - {"match_weight"}))
            if not self._skips((f"{name}_alone", schedule)):
                self._learn((f"{name}_alone", schedule), self._shop.corpus, None)

    def _learn(
        self, stage: tuple[Any, ...], corpus: Corpus, vectors: Sequence[Tensor] | None, tutor: Tutor | None = None
    ) -> None:
        settings: Task = stage[1]
        options = {
            "forms_from": settings.forms_from,
            "vectors": vectors,
            "match_weight": settings.match_weight,
            "tutor": tutor,
        }
        self._run(stage, corpus, self._shop.recipe.augmentation, **options)

    def _run(self, stage: tuple[Any, ...], corpus: Corpus, augmentation: Augmentation, **options: Any) -> None:
        shop, schedule = self._shop, stage[1]
        if isinstance(schedule, Schedule) and schedule.epochs:
            self._last = shop.path(*stage, self._last)
            torch.manual_seed(shop.recipe.seed)
            task = StudentTask(self.student, corpus, augmentation, **options).to(shop.workers.device)
            if stage[0] != "match" or shop.start:
                task.fit_matcher()
            shop.train(task, schedule, self._last, dict if stage[0] == "match" else lambda: shop.accuracy(self.student))

    def _skips(self, *stages: tuple[Any, ...]) -> bool:
        """If these stages are all finished, take their result without preparing their teachers."""
        path, done = self._last, {}
        for stage in (stage for stage in stages if stage[1].epochs):
            path = self._shop.path(*stage, path)
            if not path.exists():
                return False
            weights, _, done[stage[0]] = checkpoint.load(path)
            if not done[stage[0]].is_finished:
                return False
        if done:
            self.student.load_state_dict(
                {k.removeprefix("model."): w for k, w in weights.items() if k.startswith("model.")}
            )
        self._last = path
        self._shop.stages |= done
        return True
