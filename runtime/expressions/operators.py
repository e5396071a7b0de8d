"""The one table of operators. Evaluating, parsing, writing, bundles and training all read it."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

MAX_BITS = 4096
ATOM = 4  # the precedence of a number, and of whatever is written in brackets of its own


@dataclass(frozen=True, slots=True)
class Operator:
    """Each written form has a `{}` for each operand."""

    symbol: str
    arity: int
    precedence: int  # how tightly it binds its operands; 0 where commas or brackets part them
    exact: Callable[..., Fraction]  # raises ValueError where there is no exact value
    equation: str  # as `parse_equation` reads it
    plain: str  # in the working
    latex: str
    commutes: bool = False

    @property
    def is_infix(self) -> bool:
        return self.equation.startswith("{}")


def bits(value: Fraction) -> int:
    top, bottom = value.as_integer_ratio()
    return (abs(top) | bottom).bit_length()


def _divide(left: Fraction, right: Fraction) -> Fraction:
    if not right:
        raise ValueError("division by zero")
    return left / right


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if not base and exponent < 0:
        raise ValueError("division by zero")
    if exponent.denominator != 1:
        raise ValueError(f"the exponent {exponent} is not an integer")
    if (bits(base) - 1) * abs(exponent.numerator) > MAX_BITS:
        raise ValueError(f"a power is too large: over {MAX_BITS} bits")
    return base**exponent.numerator


def _floor(value: Fraction) -> Fraction:
    return Fraction(math.floor(value))


def _ceil(value: Fraction) -> Fraction:
    return Fraction(math.ceil(value))


def _round(value: Fraction, places: Fraction) -> Fraction:
    """A half goes away from zero, as schools teach it."""
    scale = _power(Fraction(10), places)
    return _floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _gcd(left: Fraction, right: Fraction) -> Fraction:
    """The largest amount that goes into both a whole number of times: 0.4 for 1.2 and 0.8."""
    if left <= 0 or right <= 0:
        raise ValueError("only positive numbers have a common divisor or multiple")
    return Fraction(math.gcd(left.numerator, right.numerator), math.lcm(left.denominator, right.denominator))


_DIVIDED = ("{} ÷ {}", r"{} \div {}")
_WRITTEN = (  # by a decoder. A model knows the first few, so a new operator goes last.
    Operator("+", 2, 1, operator.add, "{}+{}", "{} + {}", "{} + {}", commutes=True),
    Operator("-", 2, 1, operator.sub, "{}-{}", "{} - {}", "{} - {}"),
    Operator("*", 2, 2, operator.mul, "{}*{}", "{} × {}", r"{} \times {}", commutes=True),
    Operator("/", 2, 2, _divide, "{}/{}", *_DIVIDED),
    Operator("^", 2, 3, _power, "{}^{}", "{}^{}", "{}^{{{}}}"),
    Operator("floordiv", 2, 2, lambda a, b: _floor(_divide(a, b)), "floor({}/{})", *_DIVIDED),
    Operator("ceildiv", 2, 2, lambda a, b: _ceil(_divide(a, b)), "ceil({}/{})", *_DIVIDED),
    Operator("mod", 2, 0, lambda a, b: a - b * _floor(_divide(a, b)), "mod({},{})", *_DIVIDED),
    Operator("gcd", 2, 0, _gcd, "gcd({},{})", "({}, {})", "({}, {})", commutes=True),
    Operator("lcm", 2, 0, lambda a, b: a * b / _gcd(a, b), "lcm({},{})", "[{}, {}]", "[{}, {}]", commutes=True),
)
_APPLIED = (  # by the solver, where the text asks for them
    Operator("floor", 1, 0, _floor, "floor({})", "{}", "{}"),
    Operator("ceil", 1, 0, _ceil, "ceil({})", "{}", "{}"),
    Operator("round", 2, 0, _round, "round({},{})", "{}", "{}"),
)
TABLE = {own.symbol: own for own in _WRITTEN + _APPLIED}
INFIX = {own.symbol: own.precedence for own in _WRITTEN if own.is_infix}
OPERATORS = tuple(own.symbol for own in _WRITTEN)
BASIC = OPERATORS[:5]  # what a bundle or a run of format 1 implies


def operator_named(symbol: str) -> Operator:
    try:
        return TABLE[symbol]
    except KeyError:
        raise ValueError(f"unknown operator {symbol!r}") from None
