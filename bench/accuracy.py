"""Answer and equation accuracy. Every problem stays in the denominator."""

import random
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from typing import Any

from penjing.compress.data.alignment import ground
from penjing.compress.data.relations import relation_f1
from penjing.runtime.banks import Row
from penjing.runtime.expressions.parsing import parse_equation
from penjing.runtime.expressions.tree import Tree, operation
from penjing.runtime.marking.answers import agree
from penjing.runtime.solution import Solution
from penjing.runtime.solver import Solver
from penjing.runtime.text.reading import read

from .kinds import KINDS, kinds_of
from .statistics import proportion


def right_answers(solutions: Sequence[Solution], rows: Sequence[Row]) -> list[bool]:
    return [agree(solution.answer, row.answer) for solution, row in zip(solutions, rows, strict=True)]


def shares(solutions: Sequence[Solution], rows: Sequence[Row]) -> dict[str, Any]:
    """Accuracy, coverage and precision."""
    right, ok = right_answers(solutions, rows), [solution.status == "ok" for solution in solutions]
    shown = list(compress(right, ok))
    return {"answer": proportion(right), "ok": proportion(ok), "right_when_ok": proportion(shown) if shown else None}


def score(solutions: Sequence[Solution], rows: Sequence[Row]) -> dict[str, Any]:
    right, figures = right_answers(solutions, rows), shares(solutions, rows)
    same = [hit and same_equation(s, row) for hit, s, row in zip(right, solutions, rows, strict=True)]
    return {
        "problems": len(rows),
        "answer": figures.pop("answer"),
        "equation": proportion(same),
        **figures,
        "refused": sum(solution.status == "refused" for solution in solutions),
    }


def score_kinds(solutions: Sequence[Solution], rows: Sequence[Row]) -> list[dict[str, Any]]:
    """A record for each kind that the rows have. A problem counts under all of its kinds."""
    kinds, records = [kinds_of(row.text) for row in rows], []
    for kind in KINDS:
        if own := [index for index, found in enumerate(kinds) if kind in found]:
            figures = shares([solutions[i] for i in own], [rows[i] for i in own])
            records.append({"kind": kind, "problems": len(own), **figures})
    return records


def score_relations(
    solver: Solver, solutions: Sequence[Solution], wanted: Sequence[Sequence[str | None]]
) -> dict[str, Any]:
    """The relations of the solver's own working, beside always naming the commonest few of its training."""
    if solver.core.relations is None:
        raise ValueError("this model has no relation head")
    common = [relation.text for relation in solver.core.relations.classes[1:]]
    baselines = [relation_f1([common[:count]] * len(wanted), wanted) for count in range(1, 6)]
    return {
        "model": relation_f1([[step.relation for step in solution.steps] for solution in solutions], wanted),
        "most_frequent": max(baselines, key=lambda figures: figures["f1"]),
    }


def same_equation(solution: Solution, row: Row) -> bool:
    """Whether the equation is the bank's up to algebra: the two still agree when the problem has other numbers."""
    if solution.equation is None or row.equation is None:
        return False
    slots, rng = read(row.text).slots, random.Random(0)
    others = {slot.value: Fraction(rng.randrange(10**6, 10**9), 1009) for slot in slots if slot.value != 1}
    try:
        ours, theirs = (
            _evaluate(ground(tree, slots), others) for tree in (parse_equation(solution.equation), row.equation)
        )
    except ValueError:
        return False
    return ours == theirs


def _evaluate(tree: Tree, others: dict[Fraction, Fraction]) -> Fraction:
    if not tree.operator:
        return others.get(tree.value, tree.value)
    given = tree.operands[1:] if tree.operator in ("^", "round") else ()  # an exponent stays as it is
    varied = [Tree(_evaluate(operand, others)) for operand in tree.operands[: len(tree.operands) - len(given)]]
    return operation(tree.operator, *varied, *given).value
