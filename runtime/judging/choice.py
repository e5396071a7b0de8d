"""From an engine's trees to answers: exact values, rounded where the question wants whole things, and ranked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..engines.base import Candidates
from ..expressions.grammar import Prefix, build
from ..expressions.tree import Tree, operation
from ..text.question import Question

# How much less often workbooks have such an answer than a wrong tree gives one.
_IMPOSSIBLE = 0.02
_AWKWARD = 0.1
_ROUNDED = 0.1


@dataclass(slots=True)
class Answer:
    tree: Tree  # the likeliest of those with this value
    prefix: Prefix
    probability: float  # of all of them
    fault: str  # why it may not be shown
    is_awkward: bool
    is_rounded: bool

    def weight(self) -> float:
        if self.fault:
            return self.probability * (_ROUNDED if self.is_rounded else _IMPOSSIBLE)
        return self.probability * (_AWKWARD if self.is_awkward else 1.0)


def rank_answers(candidates: Candidates, leaf: int, leaves: Sequence[Tree], question: Question) -> list[Answer]:
    """One answer for each value, best first. Trees with no value, such as those that divide by zero, are left out."""
    answers: dict[tuple[int, int], Answer] = {}
    for prefix, score in candidates:
        try:
            answer = _judge(build(prefix, leaf, leaves), prefix, math.exp(score), question)
        except ValueError:
            continue
        known = answers.setdefault(answer.tree.value.as_integer_ratio(), answer)
        if known is not answer:
            known.probability += answer.probability
    return sorted(answers.values(), key=Answer.weight, reverse=True)


def _judge(tree: Tree, prefix: Prefix, probability: float, question: Question) -> Answer:
    top, bottom = tree.value.as_integer_ratio()
    if top < 0 and not question.is_signed():
        return Answer(
            tree, prefix, probability, "the answer is negative, and the question calls for none", False, False
        )
    if bottom > 1 and question.counts():
        rounding, insists = question.rounding()
        if not (rounding and tree.value > 1 and tree.operator == "/"):
            return Answer(tree, prefix, probability, "the answer is a fractional count of things", False, False)
        fault = "" if insists else "the count was rounded, and the text doesn't say which way"
        return Answer(operation(rounding, tree), prefix, probability, fault, False, True)
    fault = "" if tree.operator else "the equation only repeats a number"
    return Answer(tree, prefix, probability, fault, 10_000 % bottom != 0 and not question.is_ratio(), False)


def reaching(
    key: Fraction, candidates: Candidates, leaf: int, leaves: Sequence[Tree], question: Question
) -> Answer | None:
    """The likeliest tree whose value is the key, or that rounds to it where the question wants whole things."""
    exact = [answer for answer in rank_answers(candidates, leaf, leaves, Question()) if _is_key(answer.tree.value, key)]
    rounded = [a for a in rank_answers(candidates, leaf, leaves, question) if a.is_rounded and a.tree.value == key]
    return max(exact + rounded, key=lambda answer: answer.probability, default=None)


def _is_key(value: Fraction, key: Fraction) -> bool:
    """A key with many decimals, such as the float 1/3, stands for the values that round to it."""
    return value == key or (key.denominator > 10**5 and abs(value - key) < abs(key) / 10**6)
