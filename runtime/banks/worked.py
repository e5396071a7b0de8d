"""One equation from a worked solution."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from ..expressions.notation import FOLD
from ..expressions.parsing import MAX_CHARACTERS, MAX_OPERATORS, parse_equation
from ..expressions.tree import Tree
from ..marking.answers import agree
from ..text.quantities import HAN, find_quantities
from .prose import is_grounded, join_prose
from .steps import Steps

_MARKED = re.compile(r"<<([^<>]*)>>")
_PLAIN = re.compile(
    r"(?<![\d.(\[])[(\[]*\.?\d(?:[\d.%()\[\]+\-*/×÷^ ]|,(?=\d{3})|x(?= ?[\d(]))*"
    r"(?:= ?\$?[\d(][\d.%/]*(?![\d.%/])(?:,\d{3})*(?!,\d{3})(?<![./]))?"
)


def join_steps(worked: str, problem: str, answer: Fraction | None) -> Tree | None:
    """The last step that gives the answer, or with no answer the last step. None if there is no such step."""
    text, problem = worked[:MAX_CHARACTERS].translate(FOLD), problem[:MAX_CHARACTERS]
    given = given_numbers(problem)
    steps, last = Steps(given), None
    for step in islice(_equalities(text), MAX_OPERATORS):
        try:
            tree = parse_equation(step)
            whole = steps.expand(tree) if tree.operator else None
        except ValueError:
            continue
        if whole and steps.record(whole) and (answer is None or agree(whole.value, answer)):
            last = whole
    if answer is None or not HAN.search(text) or (last and is_grounded(last, problem, given)):
        return last
    return join_prose(text, problem, given, answer) or last


def given_numbers(problem: str) -> set[Fraction]:
    return {quantity.value for quantity in find_quantities(problem[:MAX_CHARACTERS])}


def _equalities(text: str) -> Iterator[str]:
    return iter(_MARKED.findall(text) or [step for step in _PLAIN.findall(text.replace("$", "")) if "=" in step])
