"""One equation from a worked solution."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from ..expressions.notation import FOLD
from ..expressions.parsing import MAX_CHARACTERS, MAX_OPERATORS, parse_equation
from ..expressions.tree import Tree
from ..marking.answers import agree, read_answer
from ..text.quantities import HAN, find_quantities
from .prose import is_grounded, join_prose
from .steps import Steps

_MARKED = re.compile(r"<<([^<>]*)>>")
_PLAIN = re.compile(
    r"(?<![\d.(\[])[(\[]*\.?\d(?:[\d.%()\[\]+\-*/×÷^ ]|,(?=\d{3})|x(?= ?[\d(]))*"
    r"(?:= ?\$?[\d(][\d.%/]*(?![\d.%/])(?:,\d{3})*(?!,\d{3})(?<![./]))?"
)
_DOZENS = re.compile(r"\d{1,3} and a half dozen")
_ENDING = 200
_NAMED = re.compile(
    r"(?:\\boxed\{|answer is:?|answer:|答案[是为:]{1,2}) ?\$?(-?\d[\d/%]*(?:[.,]\d+)*%?)(?![\d.,]*[-+*×÷=])[^\d]*$"
)
_RESULT = re.compile(r"\d[一-鿿/ ]{1,8}= ?(\d[\d./%]*)[^\d=]*$")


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


def stated_answer(worked: str) -> Fraction | None:
    """What a solution says that it comes to: the answer that it names, or its last result in a unit."""
    end = worked[-_ENDING:].translate(FOLD)
    for pattern in (_NAMED, _RESULT):
        if found := pattern.findall(end):
            with suppress(ValueError):
                return read_answer(found[-1]).value
    return None


def given_numbers(problem: str) -> set[Fraction]:
    """Less 2 and a half dozen, which a solution works out as a step of its own."""
    return {own.value for own in find_quantities(problem[:MAX_CHARACTERS]) if not _DOZENS.fullmatch(own.text)}


def _equalities(text: str) -> Iterator[str]:
    return iter(_MARKED.findall(text) or [step for step in _PLAIN.findall(text.replace("$", "")) if "=" in step])
