"""Expression trees with exact values."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

MAX_BITS = 4096
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
ROUNDINGS: dict[str, Callable[[Fraction], int]] = {"ceil": math.ceil, "floor": math.floor}


@dataclass(slots=True)  # not frozen, which would triple the time to make one
class Tree:
    """A number (`operator` is empty) or an operation on `operands`. `str` gives it in infix."""

    value: Fraction
    operator: str = ""
    operands: tuple["Tree", ...] = ()
    text: str = ""  # how a number is written

    def __str__(self) -> str:
        if not self.operator:
            return self.text or literal(self.value)
        if self.operator in ROUNDINGS:
            return f"{self.operator}({self.operands[0]})"
        left, right = self.operands
        bracket_left, bracket_right = brackets(self.operator, left.operator, right.operator)
        return (
            (f"({left})" if bracket_left else str(left))
            + self.operator
            + (f"({right})" if bracket_right else str(right))
        )


def operation(operator: str, *operands: Tree) -> Tree:
    """Raises ValueError if the operation has no exact value."""
    if operator in ROUNDINGS:
        return Tree(Fraction(ROUNDINGS[operator](operands[0].value)), operator, operands)
    return Tree(apply(operator, operands[0].value, operands[1].value), operator, operands)


def apply(operator: str, left: Fraction, right: Fraction) -> Fraction:
    if operator == "*":
        value = left * right
    elif operator == "+":
        value = left + right
    elif operator == "-":
        value = left - right
    elif (operator == "/" and not right) or (operator == "^" and not left and right < 0):
        raise ValueError("division by zero")
    elif operator == "/":
        value = left / right
    elif right.denominator != 1:
        raise ValueError(f"the exponent {literal(right)} is not an integer")
    elif (_bits(left) - 1) * abs(right.numerator) > MAX_BITS:
        raise ValueError(f"a power is too large: over {MAX_BITS} bits")
    else:
        value = left**right.numerator
    if _bits(value) > MAX_BITS:
        raise ValueError(f"a value is too large: over {MAX_BITS} bits")
    return value


def brackets(operator: str, left: str, right: str) -> tuple[bool, bool]:
    """Whether operands with these operators need brackets to parse back into the same tree."""
    own = PRECEDENCE[operator]
    return PRECEDENCE.get(left, 4) < own + (operator == "^"), PRECEDENCE.get(right, 4) <= own


def literal(value: Fraction, notation: str = "number") -> str:
    """A number as an operand that `parse_equation` reads back: 4, 2.5, 20%, (1/3) or (-5)."""
    return _literal(*value.as_integer_ratio(), notation)


@lru_cache(maxsize=4096)
def _literal(top: int, bottom: int, notation: str) -> str:
    if top < 0:
        return f"(-{_literal(-top, bottom, notation)})"
    if notation == "percent" and "/" not in (scaled := literal(Fraction(100 * top, bottom))):
        return scaled + "%"
    if bottom == 1:
        return str(top)
    places = bottom.bit_length()
    if notation == "fraction" or 10**places % bottom:
        return f"({top}/{bottom})"
    whole, tail = divmod(top * 10**places // bottom, 10**places)
    return f"{whole}.{tail:0{places}d}".rstrip("0")


def walk(tree: Tree) -> Iterator[Tree]:
    """Every node, in prefix order."""
    stack = [tree]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.operands)


def _bits(value: Fraction) -> int:
    top, bottom = value.as_integer_ratio()
    return (abs(top) | bottom).bit_length()
