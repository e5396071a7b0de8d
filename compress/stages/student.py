"""The student's first step: match pre-trained vectors, and learn the task."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from penjing.runtime.bundle import Bundle
from penjing.runtime.nn.loading import as_arrays, new_student
from penjing.runtime.nn.student import Student
from penjing.runtime.text.vocabulary import RANKS

from ..data.examples import Corpus
from ..recipe import SIZES, Augmentation, Schedule, Task
from ..training import checkpoint
from ..training.distillation import Distiller
from ..training.growth import grow_into
from ..training.loop import Objective
from ..training.objectives import StudentTask
from .base import Products
from .context import Context
from .fingerprint import ORIGIN, changes
from .teacher import TeacherTrainer

_MASK_ONLY = {"names": 0.0, "numbers": 0.0, "distractor": 0.0, "move_question": 0.0, "reverse": 0.0}


def run(context: Context, made: Products) -> None:
    made.trainer = StudentTrainer(context)
    if context.encoder:
        made.trainer.from_pretrained(TeacherTrainer(context))
    else:
        made.trainer.alone(("task",))
    made.master = made.trainer.master()


def run_baseline(context: Context, made: Products) -> None:
    """An undistilled student, to show what distillation gave."""
    if context.recipe.student.baseline and (context.encoder or context.recipe.distil.epochs):
        (trainer := StudentTrainer(context)).alone(("task", "distil"))
        made.undistilled = trainer.master()


def quantize(context: Context, made: Products) -> None:
    """The student is frozen from here on."""
    made.student = Bundle.create(made.master.spec, made.master.int8())


class StudentTrainer:
    """One student, which each method takes a stage further. A finished stage is only read back."""

    def __init__(self, context: Context) -> None:
        self.context = context
        recipe = context.recipe
        torch.manual_seed(recipe.seed)
        self.student: Student = new_student(context.spec, recipe.student.dropout).to(context.workers.device)
        if context.start:
            grow_into(self.student, context.start, context.spec)
        self._last: Path = context.path(
            "start", _shaping(context), recipe.augmentation, context.start and context.start.weights_hash
        )

    def master(self) -> Bundle:
        """fp16 weights to train on from."""
        weights = as_arrays(self.student.state_dict())
        return Bundle.create(self.context.spec, {name: array.astype(np.float16) for name, array in weights.items()})

    def from_pretrained(self, teacher_trainer: TeacherTrainer) -> None:
        """The first step: the vectors of the pre-trained encoder, alone and then beside the task."""
        recipe, vectors = self.context.recipe, None
        stages = [("match", recipe.match, recipe.teacher.match_layer), ("task", recipe.task)]
        if self.skips(*stages):
            return
        if recipe.match.epochs or (recipe.task.epochs and recipe.task.match_weight):
            vectors = teacher_trainer.projected_vectors()
        if not self.context.start:
            embeddings, words = (
                teacher_trainer.projected_embeddings().to(self.context.workers.device),
                len(self.context.spec.vocabulary.words),
            )
            self.student.encoder.words.weight.data.copy_(embeddings[:words])
            self.student.encoder.quantities.shape.data += embeddings[words::RANKS]
        masks = recipe.augmentation.model_copy(update=_MASK_ONLY)
        self._run(stages[0], self.context.corpus, masks, task_weight=0.0, vectors=vectors, match_weight=1.0)
        self.learn(stages[1], self.context.corpus, vectors)

    def pretrain(self, name: str, objective: Objective[Any]) -> None:
        """Another objective in place of matching vectors, on that stage's schedule."""
        self._last = self.context.path(name, self.context.recipe.match, self._last)
        self.context.train(objective, self.context.recipe.match, self._last)

    def alone(self, names: Sequence[str]) -> None:
        """The same data and task steps with no teacher."""
        for name in names:
            settings = getattr(self.context.recipe, name)
            unused = {"match_weight": ORIGIN["Task"]["match_weight"]}
            schedule = Task(**settings.model_dump(include=set(Task.model_fields)) | unused)
            if not self.skips((f"{name}_alone", schedule)):
                self.learn((f"{name}_alone", schedule), self.context.corpus, None)

    def learn(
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
        self._run(stage, corpus, self.context.recipe.augmentation, **options)

    def _run(self, stage: tuple[Any, ...], corpus: Corpus, augmentation: Augmentation, **options: Any) -> None:
        context, schedule = self.context, stage[1]
        if isinstance(schedule, Schedule) and schedule.epochs:
            self._last = context.path(*stage, self._last)
            torch.manual_seed(context.recipe.seed)
            task = StudentTask(self.student, corpus, augmentation, **options).to(context.workers.device)
            if stage[0] != "match" or context.start:
                task.fit_matcher()
            context.train(
                task, schedule, self._last, dict if stage[0] == "match" else lambda: context.accuracy(self.student)
            )

    def skips(self, *stages: tuple[Any, ...]) -> bool:
        """If these stages are all finished, take their result without preparing their teachers."""
        path, done = self._last, {}
        for stage in (stage for stage in stages if stage[1].epochs):
            path = self.context.path(*stage, path)
            if not path.exists():
                return False
            weights, _, done[stage[0]] = checkpoint.load(path)
            if not done[stage[0]].is_finished:
                return False
        if done:
            checkpoint.restore_model(self.student, weights, path)
        self._last = path
        self.context.stages |= done
        return True


def _shaping(context: Context) -> dict[str, Any]:
    """The student's settings, as its checkpoints' names hold them. Sizes taken from a start are in that one's hash."""
    settings = context.recipe.student
    taken = set(SIZES) - settings.model_fields_set if context.start else set()
    changed = {key: value for key, value in changes(settings).items() if key not in {"start", "baseline", *taken}}
    return {key: ORIGIN["Student"][key] for key in (*SIZES, "dropout")} | changed
