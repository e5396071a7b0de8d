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

from ..data.examples import Corpus
from ..recipe import Augmentation, Schedule, Task
from ..training import checkpoint
from ..training.distillation import Distiller
from ..training.growth import grow_into
from ..training.loop import Objective
from ..training.objectives import StudentTask
from .context import Context
from .draft import recall
from .teacher import TeacherStages

_MASK_ONLY = {"names": 0.0, "numbers": 0.0, "distractor": 0.0, "move_question": 0.0, "reverse": 0.0}


class StudentStages:
    """One student, which each method takes a stage further. A finished stage is only read back."""

    def __init__(self, context: Context) -> None:
        self._context = context
        recipe = context.recipe
        torch.manual_seed(recipe.seed)
        self.student: Student = new_student(context.spec, recipe.student.dropout).to(context.workers.device)
        if context.start:
            grow_into(self.student, context.start, context.spec)
        sizes = recipe.student.model_dump(exclude={"start", "baseline"})
        self._last: Path = context.path(
            "start", sizes, recipe.augmentation, context.start and context.start.weights_hash
        )

    def from_pretrained(self, teacher_stages: TeacherStages) -> None:
        """The first step: the vectors of the pre-trained encoder, alone and then beside the task."""
        recipe, vectors = self._context.recipe, None
        stages = [("match", recipe.match, recipe.teacher.match_layer), ("task", recipe.task)]
        if self._skips(*stages):
            return
        if recipe.match.epochs or (recipe.task.epochs and recipe.task.match_weight):
            vectors = teacher_stages.projected_vectors()
        if not self._context.start:
            embeddings, words = (
                teacher_stages.projected_embeddings().to(self._context.workers.device),
                len(self._context.spec.vocabulary.words),
            )
            self.student.encoder.words.weight.data.copy_(embeddings[:words])
            self.student.encoder.quantities.shape.data += embeddings[words::RANKS]
        masks = recipe.augmentation.model_copy(update=_MASK_ONLY)
        self._run(stages[0], self._context.corpus, masks, task_weight=0.0, vectors=vectors, match_weight=1.0)
        self._learn(stages[1], self._context.corpus, vectors)

    def from_tuned(self, teacher_stages: TeacherStages, teachers: Sequence[Bundle]) -> None:
        """The second step: the tuned teacher's vectors, distributions and trees."""
        context, settings = self._context, self._context.recipe.distil
        stage = ("distil", settings, [teacher.weights_hash for teacher in teachers])
        if self._skips(stage):
            return
        distiller = Distiller([teacher_stages.recall(teacher) for teacher in teachers], context.corpus, settings)
        with context.workers.autocast():
            examples = distiller.with_sequences() if settings.sequences else context.corpus.examples
            if settings.keep_examples < 1:
                examples = distiller.selected(examples, recall(self.student, examples, context.workers))
        same_width = teachers[0].spec.architecture.width == context.spec.architecture.width
        self._learn(
            stage,
            replace(context.corpus, examples=examples),
            distiller.members[0].states if same_width else None,
            distiller,
        )

    def pretrain(self, name: str, objective: Objective[Any]) -> None:
        """Another objective in place of matching vectors, on that stage's schedule."""
        self._last = self._context.path(name, self._context.recipe.match, self._last)
        self._context.train(objective, self._context.recipe.match, self._last)

    def alone(self, names: Sequence[str]) -> None:
        """The same data and task steps with no teacher."""
        for name in names:
            settings = getattr(self._context.recipe, name)
            schedule = Task(**settings.model_dump(include=set(Task.model_fields) - {"match_weight"}))
            if not self._skips((f"{name}_alone", schedule)):
                self._learn((f"{name}_alone", schedule), self._context.corpus, None)

    def _learn(
        self,
        stage: tuple[Any, ...],
        corpus: Corpus,
        vectors: Sequence[Tensor] | None,
        distiller: Distiller | None = None,
    ) -> None:
        settings: Task = stage[1]
        options = {
            "forms_from": settings.forms_from,
            "vectors": vectors,
            "match_weight": settings.match_weight,
            "distiller": distiller,
        }
        self._run(stage, corpus, self._context.recipe.augmentation, **options)

    def _run(self, stage: tuple[Any, ...], corpus: Corpus, augmentation: Augmentation, **options: Any) -> None:
        context, schedule = self._context, stage[1]
        if isinstance(schedule, Schedule) and schedule.epochs:
            self._last = context.path(*stage, self._last)
            torch.manual_seed(context.recipe.seed)
            task = StudentTask(self.student, corpus, augmentation, **options).to(context.workers.device)
            if stage[0] != "match" or context.start:
                task.fit_matcher()
            context.train(
                task, schedule, self._last, dict if stage[0] == "match" else lambda: context.accuracy(self.student)
            )

    def _skips(self, *stages: tuple[Any, ...]) -> bool:
        """If these stages are all finished, take their result without preparing their teachers."""
        path, done = self._last, {}
        for stage in (stage for stage in stages if stage[1].epochs):
            path = self._context.path(*stage, path)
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
        self._context.stages |= done
        return True
