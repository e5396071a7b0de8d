"""Harder problems made from validation ones, to calibrate confidence on. No model is trained on them."""

import random
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from penjing.runtime.banks import Row
from penjing.runtime.expressions.tree import Tree, operation, walk
from penjing.runtime.text.quantities import find_quantities

_PERTURBED = 0.1  # of the validation problems, for each kind of perturbation that keeps an answer
_UNANSWERABLE = 0.025  # and for each that leaves none
_CLAUSE = re.compile(r".+?(?:[，。．；？?]|[,.] |$)", re.DOTALL)


class Case(NamedTuple):
    text: str
    answer: Fraction | None  # None where it can't be solved
    group: int  # the row that it comes from


def perturb(rows: Sequence[Row], rng: random.Random) -> Iterator[Case]:
    """Another number, an irrelevant statement, another problem's question, a missing fact."""
    for group, row in enumerate(rows):
        clauses, other = _CLAUSE.findall(row.text), _CLAUSE.findall(rng.choice(rows).text)
        if row.answer is None or len(clauses) < 3 or len(other) < 2 or other == clauses:
            continue
        if rng.random() < _PERTURBED and find_quantities(other[0]):
            at = rng.randrange(len(clauses))
            yield Case("".join([*clauses[:at], other[0], *clauses[at:]]), row.answer, group)
        if rng.random() < _UNANSWERABLE and not find_quantities(other[-1]):
            yield Case("".join([*clauses[:-1], other[-1]]), None, group)
        quantities = find_quantities(row.text)
        needed = {node.value for node in walk(row.equation) if not node.operator} if row.equation else set()
        plain = [q for q in quantities if q.value in needed and q.text.isdecimal() and q.value > 4]
        plain = [q for q in plain if sum(q.value == own.value for own in quantities) == 1]
        if not plain or row.equation is None:
            continue
        chosen = rng.choice(plain)
        before, after = row.text[: chosen.span[0]], row.text[chosen.span[1] :]
        if rng.random() < _UNANSWERABLE:
            yield Case(before + ("some" if before.isascii() else "若干") + after, None, group)
        if rng.random() < _PERTURBED:
            value = chosen.value * rng.choice((2, 3, 4))
            try:
                answer = _with(row.equation, chosen.value, value).value
            except ValueError:
                continue
            if answer > 0 and answer.denominator <= row.answer.denominator:
                yield Case(f"{before}{value}{after}", answer, group)


def _with(tree: Tree, old: Fraction, new: Fraction) -> Tree:
    if not tree.operator:
        return Tree(new) if tree.value == old else tree
    return operation(tree.operator, *(_with(operand, old, new) for operand in tree.operands))
