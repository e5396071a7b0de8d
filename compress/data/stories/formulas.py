"""Compile the arithmetic of samplers, constraints and equations into functions."""

import ast
import math
import operator
import re
from collections.abc import Callable
from random import Random

Values = dict[str, float]
Formula = Callable[[Values, Random], float]

EPSILON = 1e-7
FRACTIONS = [top / bottom for bottom in range(2, 11) for top in range(1, bottom) if math.gcd(top, bottom) == 1]

_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Lt: lambda left, right: left < right - EPSILON,
    ast.Gt: lambda left, right: left > right + EPSILON,
}


def is_whole(value: float) -> bool:
    return abs(value - round(value)) < EPSILON


def _near(rng: Random, value: float) -> float:
    """A whole number as likely to be a little above `value` as a little below, and round if it is large."""
    step = 100 if value > 1500 else 10 if value > 90 else 1
    return round((value + rng.choice((-1, 1)) * (1 + value * rng.uniform(0.02, 0.2))) / step) * step


_FUNCTIONS: dict[str, Callable[..., float]] = {
    "floor": lambda _, value: math.floor(value + EPSILON),
    "ceil": lambda _, value: math.ceil(value - EPSILON),
    "mod": lambda _, left, right: left - right * math.floor(left / right + EPSILON),
    "gcd": lambda _, left, right: math.gcd(round(left), round(right)),
    "lcm": lambda _, left, right: math.lcm(round(left), round(right)),
    "whole": lambda _, value: is_whole(value),
    "between": lambda rng, low, high: low + int(rng.random() * (high - low + 1)),
    "pick": lambda rng, *options: rng.choice(options),
    "fraction": lambda rng: rng.choice(FRACTIONS),
    "near": _near,
}


def compile_formula(source: str) -> Formula:
    """Compile infix arithmetic in which `^` is a power and `3..9` a random whole number, ends included."""
    source = re.sub(r"(\d+|[a-z])\.\.(\d+|[a-z])", r"between(\1, \2)", source.strip()).replace("^", "**")
    return _compile(ast.parse(source, mode="eval").body)


def _compile(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=int() | float() as number):
            return lambda values, rng: number
        case ast.Name(id=name):
            return lambda values, rng: values[name]
        case ast.BinOp(left=left, op=sign, right=right):
            return _combine(type(sign), left, right)
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            return _combine(type(comparison), left, right)
        case ast.Call(func=ast.Name(id=name), args=arguments):
            function, parts = _FUNCTIONS[name], [_compile(argument) for argument in arguments]
            return lambda values, rng: function(rng, *[part(values, rng) for part in parts])
    raise ValueError(f"not a formula: {ast.unparse(node)}")


def _combine(sign: type, left: ast.expr, right: ast.expr) -> Formula:
    apply, first, second = _OPERATORS[sign], _compile(left), _compile(right)
    return lambda values, rng: apply(first(values, rng), second(values, rng))
