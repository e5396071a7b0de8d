"""Which ways of distilling pay?"""

from dataclasses import replace
from typing import Any

from penjing.compress.stages import distil as distilling
from penjing.compress.stages.student import StudentTrainer
from penjing.runtime.nn.graphs import Model
from penjing.runtime.nn.loading import load_model

from ..accuracy import right_answers
from ..statistics import paired_difference
from .lab import Lab, Table, accuracies

METHOD = (
    "Every student takes the recipe's `task` and `distil` steps on the same problems. The control matches the "
    "pre-trained encoder's vectors, then takes its `distil` steps with no teacher. Each method of the tuned teacher "
    "is used alone, in those steps. A gain is in answer accuracy over the control, with a paired 95% interval."
)
CONTROL = "pre-trained vectors (control)"
GAINS = {"value": "Gain, %", "low": "From, %", "high": "To, %"}

_NO_METHOD = {"kd": "none", "match_weight": 0.0, "sequences": False, "keep_nodes": 1.0, "keep_examples": 1.0}
_ADAMW = {"optimizer": "adamw", "matrix_rate": 1e-3}


def run(lab: Lab) -> Table:
    context, distil = lab.context, lab.context.recipe.distil
    if not (distil.epochs and (context.recipe.teacher.epochs or context.recipe.teacher.start)):
        raise ValueError("this study needs distil.epochs in its recipe, and teacher.epochs or teacher.start")

    def first_step(**changes: dict[str, Any]) -> StudentTrainer:
        tables = {name: getattr(context.recipe, name).model_copy(update=own) for name, own in changes.items()}
        students = StudentTrainer(replace(context, recipe=context.recipe.model_copy(update=tables)))
        students.from_pretrained(lab.teacher_trainer)
        return students

    master = first_step().master()
    teacher = lab.teacher_trainer.tune(master)
    assert teacher is not None
    undistilled, control, adamw = (
        StudentTrainer(context),
        first_step(),
        first_step(match=_ADAMW, task=_ADAMW, distil=_ADAMW),
    )
    undistilled.alone(("task", "distil"))
    control.alone(("distil",))
    adamw.alone(("distil",))
    models: dict[str, Model] = {
        "undistilled": undistilled.student,
        CONTROL: control.student,
        "the control with AdamW": adamw.student,
    }
    methods: dict[str, dict[str, Any]] = {
        "tuned vectors (two-step)": {"match_weight": 1.0},
        "plain KD": {"kd": "plain"},
        "tail-aware KD": {"kd": "tail"},
        "sequence-level KD": {"sequences": True},
        "Rho-1": {"keep_nodes": 0.6},
        "MiniPLM": {"keep_examples": 0.5, "epochs": 2 * distil.epochs},
        "ensemble": {"kd": "plain"},
        "the recipe's own": distil.model_dump(),
    }
    for name, settings in methods.items():
        students = first_step(distil=_NO_METHOD | settings)
        distilling.distil(students, [teacher, master] if name == "ensemble" else [teacher])
        models[name] = students.student
    return _scored(lab, models | {"tuned teacher": load_model(teacher).to(context.workers.device)})


def _scored(lab: Lab, models: dict[str, Model]) -> Table:
    with lab.context.workers.autocast():
        solutions = {name: lab.solutions(model) for name, model in models.items()}
    table = {name: accuracies(own, lab.rows) for name, own in solutions.items()}
    control = right_answers(solutions.pop(CONTROL), lab.rows)
    for name, own in solutions.items():
        gain = paired_difference(right_answers(own, lab.rows), control)
        table[name] |= {column: 100 * gain[end] for end, column in GAINS.items()}
    return table
