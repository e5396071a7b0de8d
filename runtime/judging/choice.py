"""From an engine's trees to answers: exact values in the form asked, ranked by the model and by their signs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..bundle import Spec
from ..engines.base import Candidates
from ..expressions.grammar import Prefix, build
from ..expressions.tree import Tree, operation
from ..text.question import Question
from ..text.reading import Reading
from ..text.vocabulary import Encoded
from .conversions import as_asked, rounded
from .signs import Inspector, Signs

RANKED = ("log_probability", "impossible", "rounded_by_guess", "awkward", *Signs._fields)
# A bundle with no ranker: how much less often workbooks have such an answer than a wrong tree gives one.
UNRANKED = (1.0, math.log(0.02), math.log(0.1), math.log(0.1))


@dataclass
class Problem:
    """One question that the model can take."""

    spec: Spec
    reading: Reading
    encoded: Encoded
    leaves: list[Tree]
    question: Question
    unknown: float  # the share of its tokens

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.reading, self.spec.leaf, self.spec.constants)


@dataclass
class Answer:
    problem: Problem
    tree: Tree  # the likeliest of those with this value
    prefix: Prefix
    probability: float  # of all of them
    fault: str = ""  # the code of a reason not to show it
    is_awkward: bool = False
    is_rounded: bool = False  # by the question's wording, and not by the model
    score: float = 0.0  # the ranker's

    @cached_property
    def signs(self) -> Signs:
        return self.problem.inspector.signs(self.prefix)

    def features(self, count: int = len(RANKED)) -> tuple[float, ...]:
        is_guess = bool(self.fault) and self.is_rounded
        own = (math.log(self.probability or 1e-300), bool(self.fault) and not is_guess, is_guess, self.is_awkward)
        return (*own, *self.signs) if count > len(own) else own


def rank_answers(candidates: Candidates, problem: Problem, weights: Sequence[float] = UNRANKED) -> list[Answer]:
    """One answer for each value, best first. Trees with no value, such as those that divide by zero, are left out."""
    answers: dict[tuple[int, int, bool], Answer] = {}
    for prefix, score in candidates:
        try:
            answer = _judge(problem, prefix, math.exp(score))
        except ValueError:
            continue
        key = (*answer.tree.value.as_integer_ratio(), answer.fault == "missing_fact")
        if known := answers.get(key):
            answers[key] = answer if known.fault and not answer.fault else known
            answers[key].probability = known.probability + answer.probability
        else:
            answers[key] = answer
    if len(answers) > 1:
        for answer in answers.values():
            answer.score = sum(w * x for w, x in zip(weights, answer.features(len(weights)), strict=False))
    return sorted(answers.values(), key=lambda answer: (answer.fault == "missing_fact", -answer.score))


def _converts(problem: Problem, prefix: Prefix) -> bool:
    """A model that learned on unconverted measures may still convert its result itself, as on a map's scale."""
    spec, worked, asked = problem.spec, problem.reading.worked, problem.reading.asked
    if "measures" in spec.taught or not (worked and asked) or worked.size == asked.size:
        return False
    factor = max(worked.size / asked.size, asked.size / worked.size)
    return factor in spec.constants and spec.leaf + spec.constants.index(factor) in prefix


def _respects_midnight(problem: Problem, prefix: Prefix, tree: Tree) -> bool:
    """If every clock were one later, a time of day that is asked would be too, and anything else would stay."""
    slots, constants = problem.reading.slots, problem.leaves[: len(problem.spec.constants)]
    later = [Tree(slot.value + bool(slot.conversion and slot.conversion.is_clock)) for slot in slots]
    return build(prefix, problem.spec.leaf, constants + later).value - tree.value == problem.reading.request.is_clock


def _judge(problem: Problem, prefix: Prefix, probability: float) -> Answer:
    question, request, leaf = problem.question, problem.reading.request, problem.spec.leaf
    own = build(prefix, leaf, problem.leaves)
    tree = own if _converts(problem, prefix) else as_asked(own, problem.reading)
    answer = Answer(problem, tree, prefix, probability)
    top, bottom = tree.value.as_integer_ratio()
    if prefix == (leaf,):  # a model that was taught to writes the constant 1 where the text lacks a fact
        answer.fault = "missing_fact"
    elif problem.reading.has_clocks and not _respects_midnight(problem, prefix, own):
        answer.fault = "clock_misused"
    elif request.verdict:
        answer.fault = "" if own.operator == "-" else "yes_or_no"
    elif top < 0 and not question.is_signed():
        answer.fault = "negative"
    elif bottom > 1 and question.counts() and not (request.rounding and request.rounding[0] != "round"):
        way, insists = question.rounding()
        if way and tree.value > 1 and tree.operator == "/":
            answer.tree, answer.is_rounded = operation(way, tree), True
            answer.fault = "" if insists else "which_rounding"
        elif request.rounding:
            answer.tree = rounded(tree, *request.rounding)
        else:
            answer.fault = "fractional_count"
    elif request.rounding:
        answer.tree = rounded(tree, *request.rounding)
    else:
        answer.fault = "" if tree.operator else "repeats_number"
        answer.is_awkward = 10_000 % bottom != 0 and not question.is_ratio()
    return answer
