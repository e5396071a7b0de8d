"""A tree as the steps that a teacher writes, in plain text or LaTeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from .notation import FOLD
from .tree import ROUNDINGS, Tree, brackets, literal

_SIGNS = {"+": "+", "-": "-", "*": "×", "/": "÷"}
_LATEX_SIGNS = _SIGNS | {"*": r"\times", "/": r"\div"}
_ROUNDED = {"ceil": ("⌈", "⌉", r"\lceil ", r" \rceil"), "floor": ("⌊", "⌋", r"\lfloor ", r" \rfloor")}
_FRACTION = re.compile(r"(-?)(?:(\d+) )?(\d+)/(\d+)")


@dataclass(slots=True)
class Copied(Tree):
    """A leaf that is one of the problem's quantities."""

    span: tuple[int, int] = (0, 0)
    source: str = ""  # the text of the span


class Relations:
    """The relations of a solution's steps, found when one is first read."""

    __slots__ = ("_arguments", "_find", "_names")

    def __init__(self, find: Callable[..., Sequence[str | None]], *arguments: Any) -> None:
        self._find, self._arguments = find, arguments
        self._names: Sequence[str | None] | None = None

    def names(self) -> Sequence[str | None]:
        if self._names is None:
            self._names = self._find(*self._arguments)
        return self._names

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes the names, since the solver can't go with it."""
        return Relations, (list, self.names())


@dataclass(frozen=True, slots=True)
class Operand:
    """A quantity of the problem (it has a `span`), an earlier step's result (it has a `step`), or a constant."""

    value: Fraction
    text: str
    span: tuple[int, int] | None = None
    step: int | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """One operation: + - * / ^ on two operands, or `ceil` or `floor` on one. `str` gives it as a line of working."""

    operator: str
    operands: tuple[Operand, ...]
    value: Fraction
    result: str  # the value, as the working writes it
    _relations: Relations | None = field(default=None, repr=False, compare=False)
    _index: int = field(default=0, repr=False, compare=False)

    @property
    def relation(self) -> str | None:
        """Such as 路程 = 速度 * 时间; None for plain arithmetic and in doubt. The first read encodes the text again."""
        return self._relations.names()[self._index] if self._relations and self.operator not in ROUNDINGS else None

    def __str__(self) -> str:
        return write_step(self, False)

    def to_dict(self, *, relations: bool = False) -> dict[str, Any]:
        operands = [
            {"value": str(o.value), "text": o.text, "span": o.span and list(o.span), "step": o.step}
            for o in self.operands
        ]
        fields = {"operator": self.operator, "operands": operands, "value": str(self.value), "text": str(self)}
        return fields | {"relation": self.relation} if relations else fields


def steps_of(tree: Tree, relations: Relations | None = None) -> tuple[Step, ...]:
    steps: list[Step] = []

    def visit(node: Tree) -> Operand:
        if not node.operator:
            return Operand(node.value, _written(node), node.span if isinstance(node, Copied) else None)
        operands = tuple(map(visit, node.operands))
        steps.append(Step(node.operator, operands, node.value, _result(node, operands), relations, len(steps)))
        return Operand(node.value, steps[-1].result, step=len(steps) - 1)

    visit(tree)
    return tuple(steps)


def write_step(step: Step, latex: bool) -> str:
    operands = [_operand(operand.text, step.operator, latex) for operand in step.operands]
    return f"{_join(step.operator, operands, latex)} = {_number(step.result, latex)}"


def write_combined(tree: Tree, latex: bool) -> str:
    def visit(node: Tree, above: str) -> str:
        if not node.operator:
            return _operand(_written(node), above, latex)
        parts = [visit(operand, node.operator) for operand in node.operands]
        if len(parts) == 2:
            needs = brackets(node.operator, *(operand.operator for operand in node.operands))
            parts = [f"({part})" if needed else part for part, needed in zip(parts, needs, strict=True)]
        return _join(node.operator, parts, latex)

    return visit(tree, "") + (f" = {_number(steps_of(tree)[-1].result, latex)}" if tree.operator else "")


def _written(leaf: Tree) -> str:
    """A quantity keeps its form, in digits: 2.50, 20%, 4/6 and 1 1/2 stay as they are."""
    if isinstance(leaf, Copied) and leaf.value > 0:
        source = leaf.source.translate(FOLD)
        numbers = [int(number) for number in re.findall(r"\d+", source)]
        if re.fullmatch(r"[1-9]\d*\.\d+%?|0\.\d+%?", source):
            return source
        if "/" in source or "frac" in source:
            return "".join(
                f"{number}{mark}" for number, mark in zip(numbers, (" ", "/", "")[-len(numbers) :], strict=False)
            )
        if "/" in leaf.text and leaf.value > 1 and "又" in source:
            return "{} {}".format(*divmod(leaf.value, 1))
    return str(leaf).replace("(", "").replace(")", "")


def _result(node: Tree, operands: tuple[Operand, ...]) -> str:
    texts = [operand.text for operand in operands]
    in_percent = any(t.endswith("%") for t in texts) and all(t.endswith("%") or t == "1" for t in texts)
    notation = "percent" if in_percent else "fraction" if any("/" in text for text in texts) else "number"
    return literal(node.value, notation).replace("(", "").replace(")", "")


def _number(text: str, latex: bool) -> str:
    return _FRACTION.sub(r"\1\2\\frac{\3}{\4}", text).replace("%", r"\%") if latex else text


def _operand(text: str, operator: str, latex: bool) -> str:
    """In plain text, 6 ÷ 2/5 could be read as (6 ÷ 2)/5."""
    is_loose = "/" in text and (operator == "^" or (operator == "/" and not latex))
    return f"({_number(text, latex)})" if is_loose or (operator and text.startswith("-")) else _number(text, latex)


def _join(operator: str, parts: list[str], latex: bool) -> str:
    if operator in ROUNDINGS:
        opening, closing = _ROUNDED[operator][2 * latex :][:2]
        return opening + parts[0] + closing
    if operator == "^":
        return f"{parts[0]}^{{{parts[1]}}}" if latex else "^".join(parts)
    return f" {(_LATEX_SIGNS if latex else _SIGNS)[operator]} ".join(parts)
