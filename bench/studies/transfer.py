"""Does one compressed encoder serve several tasks?"""

from dataclasses import replace

from penjing.compress.schooling import Schooling

from .lab import Lab, Table

METHOD = (
    "Each encoder is frozen under each task's head. The distilled one has only matched the teacher's projected "
    "vectors of the training texts, with no task loss. The random one is the same network before any training."
)


def run(lab: Lab) -> Table:
    recipe = lab.shop.recipe
    no_task = recipe.model_copy(update={"task": recipe.task.model_copy(update={"epochs": 0})})
    schooling = Schooling(replace(lab.shop, recipe=no_task))
    table = {"random": lab.tasks("random", lab.states(schooling.student))}
    schooling.from_pretrained(lab.teaching)
    table["distilled"] = lab.tasks("distilled", lab.states(schooling.student))
    return table | {"pre-trained teacher": lab.tasks("teacher", lab.vectors)}
