"""What `solve` returns."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from .expressions.parsing import parse_equation
from .expressions.tree import Tree
from .expressions.working import Relations, Step, steps_of, write_combined, write_step


@dataclass(frozen=True, slots=True)
class Solution:
    """`ok` means that the answer can be shown. `unsure` still carries the best one, and `refused` has none."""

    answer: Fraction | None
    equation: str | None
    confidence: float
    status: Literal["ok", "unsure", "refused"]
    reason: str | None = None
    _tree: Tree | None = field(default=None, repr=False, compare=False)
    _relations: Relations | None = field(default=None, repr=False, compare=False)

    @property
    def steps(self) -> tuple[Step, ...]:
        """One for each operation, in the order that a pupil would work them."""
        return steps_of(self._parsed(), self._relations) if self.equation else ()

    def working(self, *, combined: bool = False, latex: bool = False) -> str:
        """The working as a teacher writes it: one operation a line, or one combined expression."""
        if not self.equation:
            return ""
        if combined or not self._parsed().operator:
            return write_combined(self._parsed(), latex)
        return "\n".join(write_step(step, latex) for step in self.steps)

    def to_dict(self, *, relations: bool = False) -> dict[str, Any]:
        """The fields as JSON takes them. Exact values are text, such as "7/2"."""
        return {
            "answer": None if self.answer is None else str(self.answer),
            "equation": self.equation,
            "confidence": self.confidence,
            "status": self.status,
            "reason": self.reason,
            "steps": [step.to_dict(relations=relations) for step in self.steps],
        }

    def _parsed(self) -> Tree:
        return self._tree or parse_equation(self.equation or "")


def refusal(reason: str) -> Solution:
    return Solution(None, None, 0.0, "refused", reason)
