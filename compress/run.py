"""A whole run: bank, teacher, student, draft, bundle."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from penjing.export.graphs import export_graphs
from penjing.runtime.bundle import CALIBRATION, Bundle
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.nn.loading import load_model

from .data.sources import Banks
from .recipe import Recipe
from .stages import finishing
from .stages.context import Context
from .stages.relations import labelled_examples
from .stages.student import StudentStages
from .stages.teacher import TeacherStages
from .training.devices import Workers

log = logging.getLogger("penjing")


@dataclass
class Outcome:
    """A run's models. All but `student` are fp16, and those that the recipe leaves out are None."""

    context: Context
    student: Bundle
    master: Bundle
    teacher: Bundle | None = None
    undistilled: Bundle | None = None
    steps: list[Bundle] = field(default_factory=list)  # the student before and after the tuned teacher


def compress(recipe: Recipe, banks: Banks, out: Path) -> Outcome | None:
    """Run or resume. Of several processes, only the first gets the outcome."""
    context = Context.open(recipe, banks, out, Workers.join())
    related = labelled_examples(context)  # now, so that a fault in them ends the run before its hours of training
    teacher_stages, students = TeacherStages(context), StudentStages(context)
    if context.encoder:
        students.from_pretrained(teacher_stages)
    else:
        students.alone(("task",))
    master, steps = finishing.master_of(students.student, context), []
    teacher = teacher_stages.tune(master)
    if recipe.distil.epochs:
        before = sum(context.accuracy(students.student).values())
        students.from_tuned(
            teacher_stages, ([teacher] if teacher else []) + [Bundle.open(name) for name in recipe.distil.ensemble]
        )
        steps = [master, finishing.master_of(students.student, context)]
        if sum(context.accuracy(students.student).values()) >= before:
            master = steps[1]
        else:
            log.warning("the tuned teacher made the student worse on validation, so the earlier student is kept")
    undistilled = None
    if recipe.student.baseline and (context.encoder or recipe.distil.epochs):
        (baseline := StudentStages(context)).alone(("task", "distil"))
        undistilled = finishing.master_of(baseline.student, context)
    student = finishing.with_draft(finishing.quantized(master), context)
    student = finishing.with_relations(student, context, related)
    if not context.workers.leads:
        return None
    log.info("calibrating and exporting")
    student = finishing.with_confidence(finishing.with_scales(student, context), context)
    student = student.adding(export_graphs(student, ["int8"])).save(out / "student")
    master = master.adding({CALIBRATION: student.files[CALIBRATION]}).save(out / "master")
    return Outcome(
        context,
        student,
        master,
        teacher and _finish_teacher(teacher, context),
        undistilled and undistilled.save(out / "undistilled"),
        steps,
    )


def _finish_teacher(teacher: Bundle, context: Context) -> Bundle:
    folder = context.out / "teacher"
    if folder.exists() and (saved := Bundle.open(folder)).weights_hash == teacher.weights_hash:
        return saved
    with context.workers.autocast():
        engine = eager_engine(load_model(teacher).to(context.workers.device), batch=32)
        return finishing.with_confidence(teacher, context, engine).save(folder)
