"""One equation from a solution in Chinese prose, whose steps have units and words among their numbers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from ..expressions.algebra import solve_equation
from ..expressions.parsing import parse_equation
from ..expressions.tree import Tree, operation, walk
from ..marking.answers import agree
from .rounding import rounded, whole_division
from .steps import Steps

_MAX_STEPS = 60
_MAX_STEP = 200  # characters
_MAX_NODES = 401
_CONSTANTS = frozenset(map(Fraction, ("1", "2", "3", "4", "3.14")))
_IMPLIED = {
    "周|星期": (7,),
    "年": (12, 365),
    "月": (30, 31),
    "天|日|昼夜": (24,),
    "正方体|长方体": (6, 12),
    "角": (90, 180, 360),
    "%|百分|率": (100,),
    "折|成": (10,),
    "万": (10000,),
}
_DIMENSIONS = {  # the units of each, and the factors between them
    "[平立]方[千分厘毫]?米|[千分厘毫]?米|公[顷里]|毫?升|[kcdm]?m|m?l": (10, 100, 1000, 10000),
    "千?克|吨|公斤|k?g": (1000,),
    "小?时|分(?![米成之给别])|秒": (60,),
    "元|角(?!形)": (10,),
}
_WORDS = {"乘以": "*", "乘上": "*", "除以": "/", "加上": "+", "减去": "-", "减掉": "-", "乘": "*", "加": "+", "减": "-"}
_LATEX = {
    r"\times": "*",
    r"\cdot": "*",
    r"\div": "/",
    r"\approx": "≈",
    r"\pi": "π",
    r"\%": "%",
    r"\left": "",
    r"\right": "",
}
_SIGNS = str.maketrans("×÷[]≈", "*/()=", "$")
_NAME = "[一-鿿]"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\frac\{([^{}]{1,40})\}\{([^{}]{1,40})\}", r"((\1)/(\2))"),
        (r"\\text\{([^{}]{0,20})\}", r"\1"),
        (r"\\[()]", ","),
        (r"(?<=\d),(?=\d{3}(?!\d))", ""),
        (r"(?<![\d./^又])(\d{1,9}/\d{1,9})(?![\d.])", r"(\1)"),  # 12 ÷ 3/4
        (r"\s+", ""),
        (r"(?<=[\d)])x(?=[\d(])", "*"),
        (r"[kcdm]?m(?:\^?[23](?![\d.])|[²³])", "米"),
        (r"(?<![a-z])(?:[kcdm]?m|k?g|m?l|min|h|s|t)(?![a-z])|°c?|℃", "米"),
        (rf"(?<={_NAME})/(?:小时|分钟|[平立]方[千分厘]?米|千[克米瓦]时?|公[斤里顷]|{_NAME})(?![\d(π])", ""),  # 米/秒
        (rf"\({_NAME}{{1,12}}\)", "米"),
        (r"\*100%", ""),
        (
            rf"(?<=[\d)%π]){_NAME}{{0,6}}?(?<![增参相])({'|'.join(_WORDS)})(?![工入油速少]){_NAME}{{0,12}}(?=[\d(π])",
            r"\1",
        ),
        (rf"(?<=[\d)%π]){_NAME}{{1,5}}(?=[-+*/^=)²³])", ""),
    )
]
_WORD = re.compile(rf"(?<=[\d)%π])(?:{'|'.join(_WORDS)})(?=[\d(π])")
_RUN = re.compile(r"[-+*/^=().%²³π\da-z又]+")


def join_prose(worked: str, problem: str, given: set[Fraction], answer: Fraction) -> Tree | None:
    """The last step that reaches the answer from the problem's own numbers. `worked` is folded."""
    steps, last, exact = _Prose(given, problem), None, None
    for step, stated in islice(_steps(worked), _MAX_STEPS):
        if _is_fraction(step) and (step.value in steps.results or step.value in given):
            continue
        try:
            whole = steps.expand(step)
        except ValueError:
            continue
        is_circular = (
            answer not in given and answer > 2 and any(_is_number(n, answer) for n in islice(walk(whole), _MAX_NODES))
        )
        if not is_circular and steps.is_grounded(whole) and steps.record(whole):
            last, exact = whole, whole if agree(whole.value, answer) else exact
            if (
                stated is not None
                and stated != whole.value
                and abs(stated - whole.value) < min(Fraction(1), abs(stated) / 100)
            ):
                steps.record(whole, stated)
    if exact or not last:
        return exact
    return rounded(last, answer, problem) or whole_division(last, answer, problem) or steps.converted(last, answer)


def is_grounded(tree: Tree, problem: str, given: set[Fraction]) -> bool:
    return _Prose(given, problem).is_grounded(tree)


class _Prose(Steps):
    """Prose leaves small steps unwritten: another unit, a radius, the rest of a whole."""

    def __init__(self, given: set[Fraction], problem: str) -> None:
        super().__init__(given)
        self._problem = problem.lower()
        mixed = (factors for units, factors in _DIMENSIONS.items() if len(set(re.findall(units, self._problem))) > 1)
        self._factors = sorted({Fraction(factor) for factors in mixed for factor in factors})
        implied = (n for cue, numbers in _IMPLIED.items() if re.search(cue, self._problem) for n in numbers)
        self._constants = _CONSTANTS.union(self._factors, map(Fraction, implied))

    def is_grounded(self, tree: Tree) -> bool:
        leaves = {node.value for node in islice(walk(tree), _MAX_NODES) if not node.operator}
        return not leaves.isdisjoint(self.given) and all(v in self.given or v in self._constants for v in leaves)

    def expand(self, node: Tree) -> Tree:
        if node.operator and not _is_fraction(node):
            return super().expand(node)
        if found := self.result(node.value):
            return found
        if node.value in self.given:
            return Tree(node.value, text=f"({node})") if node.operator else node
        if node.operator:
            return super().expand(node)
        ways = list(self._unwritten(node.value))
        is_unsure = node.value in self._constants and (
            node.value > 4 or any(way.operands[1].value != 2 for way in ways)
        )
        return ways[0] if len(ways) == 1 and not is_unsure else node

    def _unwritten(self, value: Fraction) -> Iterator[Tree]:
        ways = [("*", value / n, n) for n in self._factors] + [("/", value * n, n) for n in self._factors]
        if "直径" in self._problem and value != 2:
            ways.append(("/", value * 2, Fraction(2)))
        for operator, source, factor in ways:
            if tree := self.results.get(source) or (Tree(source) if source in self.given else None):
                yield operation(operator, tree, Tree(factor))
        if 0 < value < 2 and value != 1 and abs(value - 1) in self.given:
            yield operation("+" if value > 1 else "-", Tree(Fraction(1)), Tree(abs(value - 1)))

    def converted(self, tree: Tree, answer: Fraction) -> Tree | None:
        """A last result in the unit that the question asks for, where the problem names both units."""
        ways = (operation(operator, tree, Tree(factor)) for factor in self._factors for operator in "*/")
        return next((way for way in ways if way.value == answer), None)


def _is_number(tree: Tree, value: Fraction) -> bool:
    return not tree.operator and tree.value == value


def _is_fraction(tree: Tree) -> bool:
    if tree.operator != "/" or any(part.operator or part.value.denominator != 1 for part in tree.operands):
        return False
    return tree.value.numerator == tree.operands[0].value and tree.value.denominator > 1


def _steps(worked: str) -> Iterator[tuple[Tree, Fraction | None]]:
    """Each piece of arithmetic, and the number that the solution says it comes to."""
    for command, sign in _LATEX.items():
        worked = worked.replace(command, sign)
    text = worked.translate(_SIGNS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    for run in _RUN.findall(_WORD.sub(lambda word: _WORDS[word[0]], text)):
        if run.isdigit():
            continue
        if "x" in run and run.count("=") == 1 and not run.startswith(("x=", *"+-*/^")) and len(run) < _MAX_STEP:
            with suppress(ValueError):
                yield solve_equation(run.strip(".")), None
                continue
        sides = [_side(side) for side in run.split("=")[:_MAX_STEPS]]
        for index, side in enumerate(sides):
            if side and side.operator:
                yield side, next((other.value for other in sides[index:] if other and not other.operator), None)
                if index + 1 < len(sides) and all(other and agree(other.value, side.value) for other in sides[index:]):
                    break  # the rest is the same step, partly worked out


def _side(side: str) -> Tree | None:
    """None for algebra, and for a piece whose other operand is in words."""
    side = side.strip(".又")
    opened = side.count("(") - side.count(")")
    side = side.removeprefix("(").removesuffix("(") if opened > 0 else side.removesuffix(")") if opened else side
    if not side or side[0] in "+-*/^" or len(side) > _MAX_STEP or re.search(r"[a-z]|\d\(", side):
        return None
    try:
        return parse_equation(side)
    except ValueError:
        return None
