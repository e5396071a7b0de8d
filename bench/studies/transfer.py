"""Does one compressed encoder serve several tasks?"""

from dataclasses import replace

from penjing.compress.stages.student import StudentTrainer

from .lab import Lab, Table

METHOD = (
    "Each encoder is frozen under each task's head. The distilled one has only matched the teacher's projected "
    "vectors of the training texts, with no task loss. The random one is the same network before any training."
)


def run(lab: Lab) -> Table:
    recipe = lab.context.recipe
    no_task = recipe.model_copy(update={"task": recipe.task.model_copy(update={"epochs": 0})})
    students = StudentTrainer(replace(lab.context, recipe=no_task))
    table = {"random": lab.tasks("random", lab.states(students.student))}
    students.from_pretrained(lab.teacher_trainer)
    table["distilled"] = lab.tasks("distilled", lab.states(students.student))
    return table | {"pre-trained teacher": lab.tasks("teacher", lab.vectors)}
