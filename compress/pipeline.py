"""A whole run: bank, teacher, student, draft, bundle."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from penjing.export.graphs import export_graphs
from penjing.runtime.bundle import CALIBRATION, Bundle
from penjing.runtime.engines.eager import eager_engine
from penjing.runtime.nn.loading import load_model

from . import finishing
from .data.sources import Banks
from .devices import Workers
from .recipe import Recipe
from .relating import labelled_examples
from .schooling import Schooling
from .teaching import Teaching
from .workshop import Workshop

log = logging.getLogger("penjing")


@dataclass
class Outcome:
    """A run's models. All but `student` are fp16, and those that the recipe leaves out are None."""

    shop: Workshop
    student: Bundle
    master: Bundle
    teacher: Bundle | None = None
    undistilled: Bundle | None = None
    steps: list[Bundle] = field(default_factory=list)  # the student before and after the tuned teacher


def compress(recipe: Recipe, banks: Banks, out: Path) -> Outcome | None:
    """Run or resume. Of several processes, only the first gets the outcome."""
    shop = Workshop.open(recipe, banks, out, Workers.join())
    related = labelled_examples(shop)  # now, so that a fault in them ends the run before its hours of training
    teaching, schooling = Teaching(shop), Schooling(shop)
    if shop.encoder:
        schooling.from_pretrained(teaching)
    else:
        schooling.alone(("task",))
    master, steps = finishing.master_of(schooling.student, shop), []
    teacher = teaching.tune(master)
    if recipe.distil.epochs:
        before = sum(shop.accuracy(schooling.student).values())
        schooling.from_tuned(
            teaching, ([teacher] if teacher else []) + [Bundle.open(name) for name in recipe.distil.ensemble]
        )
        steps = [master, finishing.master_of(schooling.student, shop)]
        if sum(shop.accuracy(schooling.student).values()) >= before:
            master = steps[1]
        else:
            log.warning("the tuned teacher made the student worse on validation, so the earlier student is kept")
    undistilled = None
    if recipe.student.baseline and (shop.encoder or recipe.distil.epochs):
        (baseline := Schooling(shop)).alone(("task", "distil"))
        undistilled = finishing.master_of(baseline.student, shop)
    student = finishing.with_draft(finishing.quantized(master), shop)
    student = finishing.with_relations(student, shop, related)
    if not shop.workers.leads:
        return None
    log.info("calibrating and exporting")
    student = finishing.with_confidence(finishing.with_scales(student, shop), shop)
    student = student.adding(export_graphs(student, ["int8"])).save(out / "student")
    master = master.adding({CALIBRATION: student.files[CALIBRATION]}).save(out / "master")
    return Outcome(
        shop,
        student,
        master,
        teacher and _finish_teacher(teacher, shop),
        undistilled and undistilled.save(out / "undistilled"),
        steps,
    )


def _finish_teacher(teacher: Bundle, shop: Workshop) -> Bundle:
    folder = shop.out / "teacher"
    if folder.exists() and (saved := Bundle.open(folder)).weights_hash == teacher.weights_hash:
        return saved
    with shop.workers.autocast():
        engine = eager_engine(load_model(teacher).to(shop.workers.device), batch=32)
        return finishing.with_confidence(teacher, shop, engine).save(folder)
