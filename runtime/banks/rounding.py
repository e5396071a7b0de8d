"""Equations whose bank keeps a rounded answer, a quotient or a remainder."""

import re
from fractions import Fraction

from ..expressions.tree import Tree, operation
from ..marking.answers import agree

_ASKS = re.compile(
    r"保留|精确到|精確到|四舍五入|近似|取整|\bnearest\b|\bround(?:ed)? (?:to|off|your|the)\b|decimal place", re.I
)
_PLACES = {1: "一位|十分位|tenth", 2: "[两二]位|百分位|hundredth", 3: "三位|千分位|thousandth"}
_ABOUT = re.compile(r"[约約][^,，。.．;；]{0,8}[多几]")
_LEFT_OVER = re.compile(r"剩|余|餘|\b(?:left|leftover|remain\w*|extra|last)\b", re.I)
_AT_LEAST = re.compile(r"至少|最少|起码|需要|才能|\b(?:need\w*|least|fewest|minimum)\b", re.I)
_AT_MOST = re.compile(r"最多|至多|可以|能|够|可[做装买分剪]|\b(?:can|could|most|full|complete\w*|maximum)\b", re.I)
_QUESTION = 40  # the characters at a problem's end that hold its question


def rounded(tree: Tree, answer: Fraction, problem: str, is_marked: bool = False) -> Tree | None:
    """The tree, rounded to give the answer, if the problem asks for that or the equation `is_marked` with ≈."""
    asks = _ASKS.search(problem)
    if not (asks or is_marked or _ABOUT.search(problem)) or not answer:
        return None
    named = [places for places, words in _PLACES.items() if re.search(words, problem)]
    for places in [*named, *range(5), *(range(-1, -5, -1) if asks else ())]:
        if (whole := operation("round", tree, Tree(Fraction(places)))).value == answer:
            return whole
    if asks and answer.denominator == 1 and abs(tree.value - answer) < 1:  # 进一法, 去尾法
        return operation("ceil" if answer > tree.value else "floor", tree)
    return None


def whole_division(tree: Tree, answer: Fraction, problem: str, is_marked: bool = False) -> Tree | None:
    """The quotient, the next whole number or the remainder of a division, if that is the answer and the question
    reads so. Where the division `is_marked` with a remainder, the question only settles a tie.
    """
    if tree.operator != "/" or tree.value.denominator == 1 or tree.value < 0:
        return None
    question = problem[-_QUESTION * (3 if problem.isascii() else 1) :]
    cues = {"mod": _LEFT_OVER, "ceildiv": _AT_LEAST, "floordiv": _AT_MOST}
    fitting = [whole for name in cues if agree((whole := operation(name, *tree.operands)).value, answer)]
    asked = [whole for whole in fitting if cues[whole.operator].search(question)]
    if is_marked:
        return asked[0] if asked else fitting[-1] if fitting else None
    return asked[0] if len(asked) == 1 else None
