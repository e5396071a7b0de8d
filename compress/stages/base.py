"""What every stage is: a function that reads the context, and adds to what the stages before it made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from penjing.runtime.bundle import Bundle

from .context import Context

if TYPE_CHECKING:
    from .relations import Related
    from .student import StudentTrainer


@dataclass
class Products:
    """All bundles but `student` are fp16, and those that the recipe leaves out are None."""

    trainer: "StudentTrainer" = field(init=False)  # holds the student in fp32, as its last stage left it
    master: Bundle = field(init=False)
    student: Bundle = field(init=False)  # int8, with all that derives from it
    teacher: Bundle | None = None
    undistilled: Bundle | None = None
    steps: list[Bundle] = field(default_factory=list)  # the student before and after the tuned teacher
    related: Sequence["Related"] = ()  # the recipe's problems with relations


Stage = Callable[[Context, Products], None]
