"""Reading equations as question banks write them."""

import re
import unicodedata
from fractions import Fraction
from functools import partial, reduce

from .notation import FOLD, VULGAR, decimal
from .operators import INFIX, MAX_BITS, TABLE
from .tree import Tree, literal, operation

MAX_CHARACTERS = 10_000
MAX_OPERATORS = 200
MAX_NESTING = 64

_SIGNS = str.maketrans("×·∙⋅✕÷:∶【】〔〕", "*****///[][]")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(
    rf"""\s*(?:
    (?P<mixed>\d+(?:又?\(\s*\d+\s*/\s*\d+\s*\)|\(\(\d+\)/\(\d+\)\)|[又 ]\d+/\d+(?![.\d]))|\d*[{VULGAR}])
    |(?P<number>[1-9]\d{{0,2}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+\.?\d*|\.\d+)
    |(?P<name>[^\W\d²³]+)
    |(?P<sign>\*\*|\S))""",
    re.VERBOSE,
)
_FUNCTIONS = [symbol for symbol in TABLE if symbol not in INFIX]
_LISTS = re.compile("|".join(symbol for symbol in _FUNCTIONS if TABLE[symbol].arity > 1))
_UNKNOWN = re.compile(r"\s*(?:[a-z]|\?)\s*")
_UNIT = re.compile(r"\([一-鿿/]+\)\s*$")  # as in 14+16=30(元)


def parse_equation(text: str) -> Tree:
    """The tree of an arithmetic expression, which may stand as `x=…`, `…=x` or `…=result`.

    Raises ValueError, naming the cause, if it can't be read or has no exact value.
    """
    if not isinstance(text, str):
        raise TypeError(f"an equation is a str, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the equation is too long: {len(text)} characters, and the limit is {MAX_CHARACTERS}")
    plain = _UNIT.sub("", text.translate(FOLD).translate(_SIGNS))
    if _LISTS.search(plain):  # the comma of gcd(24,360) marks no thousands
        plain = plain.replace(",", ", ")
    sides = [_Parser(side).parse() for side in plain.split("=") if side.strip() and not _UNKNOWN.fullmatch(side)]
    if not sides:
        raise ValueError("the equation is empty: it has no expression")
    tree = next((side for side in sides if side.operator), sides[0])
    for side in sides:
        if side.value != tree.value and not _rounds_to(tree.value, side):
            raise ValueError(f"the sides of the equation differ: {tree} is {literal(tree.value)}, not {side}")
    return tree


def _rounds_to(value: Fraction, result: Tree) -> bool:
    """Whether a result is the value to as many decimals as it shows, as in 10/3=3.33."""
    decimals = re.fullmatch(r"\d*\.(\d+)(%?)", result.text)
    return decimals is not None and abs(value - result.value) * 10 ** (len(decimals[1]) + 2 * len(decimals[2])) < 1


class _Parser:
    """Precedence climbing."""

    def __init__(self, text: str) -> None:
        self._tokens = [(m.lastgroup or "", m[m.lastgroup or 0]) for m in _TOKEN.finditer(text.strip())][::-1]
        if sum(kind == "sign" and token not in "()[]{}" for kind, token in self._tokens) > MAX_OPERATORS:
            raise ValueError(f"the equation has more than {MAX_OPERATORS} operators")

    def parse(self) -> Tree:
        tree = self._expression(1, 0)
        if self._tokens:
            token = self._peek()
            raise ValueError(
                f"unbalanced bracket {token!r}" if token in ")]}" else f"unexpected {token!r} after {tree}"
            )
        return tree

    def _peek(self) -> str:
        return self._tokens[-1][1] if self._tokens else ""

    def _expression(self, weakest: int, depth: int) -> Tree:
        if depth > MAX_NESTING * 3:  # a bracket can hold a sum of products
            raise ValueError("the equation is nested too deeply")
        tree = self._operand(depth)
        for _ in range(MAX_OPERATORS + 1):
            token = self._peek()
            implied = token in _CLOSING or token == "π"  # 2(3+4), 2π
            is_times = token == "x" and len(self._tokens) > 1 and self._tokens[-2][1] not in INFIX  # 3 x 4, not 3x+4
            operator = "*" if implied or is_times else "^" if token == "**" else token
            if INFIX.get(operator, 0) < weakest:
                return tree
            if not implied:
                self._tokens.pop()
            tree = operation(operator, tree, self._expression(INFIX[operator] + (operator != "^"), depth + 1))
        raise ValueError(f"the equation has more than {MAX_OPERATORS} operators")

    def _operand(self, depth: int) -> Tree:
        if not self._tokens:
            raise ValueError("the equation ends where a number should stand")
        kind, token = self._tokens.pop()
        if token in ("+", "-"):
            tree = self._expression(INFIX["^"], depth + 1)
            if token == "+":
                return tree
            return operation("-", Tree(Fraction(0)), tree) if tree.operator else Tree(-tree.value, text=f"(-{tree})")
        if kind in ("number", "mixed") and len(token) > MAX_BITS // 4:
            raise ValueError(f"a number is too large: {len(token)} digits")
        if kind == "number":
            tree = Tree(decimal(token), text=token.replace(",", "").rstrip("."))
        elif kind == "mixed":
            tree = _mixed(token)
        elif token == "π":
            tree = Tree(decimal("3.14"))
        elif token in _FUNCTIONS and self._peek() in _CLOSING:
            tree = _call(token, self._bracketed(self._tokens.pop()[1], depth, listed=True))
        elif token in _CLOSING:
            (tree,) = self._bracketed(token, depth)
        else:
            raise ValueError(f"unknown name {token!r}" if kind == "name" else f"{token!r} stands where a number should")
        return self._suffixed(tree)

    def _bracketed(self, opening: str, depth: int, listed: bool = False) -> list[Tree]:
        trees = [self._expression(1, depth + 1)]
        while listed and self._peek() in (",", "，"):
            self._tokens.pop()
            trees.append(self._expression(1, depth + 1))
        if self._peek() != _CLOSING[opening]:
            found = f"found {self._peek()!r}" if self._tokens else "it is never closed"
            raise ValueError(f"unbalanced bracket {opening!r}: {found}")
        self._tokens.pop()
        return trees

    def _suffixed(self, tree: Tree) -> Tree:
        while (token := self._peek()) in ("%", "‰", "²", "³"):
            self._tokens.pop()
            if token in "²³":
                tree = operation("^", tree, Tree(Fraction(unicodedata.digit(token))))
            else:
                part = operation("/", tree, Tree(Fraction(100 if token == "%" else 1000)))
                tree = part if tree.operator else Tree(part.value, text=literal(part.value, "percent"))
        return tree


def _call(name: str, operands: list[Tree]) -> Tree:
    """gcd and lcm take two operands or more, and round takes no places for a whole number."""
    own = TABLE[name]
    if name == "round" and len(operands) == 1:
        operands.append(Tree(Fraction(0)))
    if len(operands) != own.arity and not (own.commutes and len(operands) > own.arity):
        raise ValueError(f"{name} takes {own.arity} {'operand' if own.arity == 1 else 'operands'}, not {len(operands)}")
    return reduce(partial(operation, name), operands) if own.commutes else operation(name, *operands)


def _mixed(token: str) -> Tree:
    spelled = token[:-1] + " " + unicodedata.normalize("NFKC", token[-1])
    *whole, top, bottom = map(int, re.findall(r"\d+", token if token[-1] in ")0123456789" else spelled))
    value = sum(whole) + operation("/", Tree(Fraction(top)), Tree(Fraction(bottom))).value
    return Tree(value, text=literal(value, "fraction"))
