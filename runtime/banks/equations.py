"""A bank's equation cell as a tree: infix, prefix, a program, or steps with units and remainders."""

import re
from fractions import Fraction

from ..expressions.algebra import solve_equation
from ..expressions.notation import FOLD
from ..expressions.operators import INFIX
from ..expressions.parsing import MAX_CHARACTERS, MAX_OPERATORS, parse_equation
from ..expressions.tree import Tree, operation
from ..marking.answers import agree
from .programs import is_program, run_program
from .rounding import rounded, whole_division
from .steps import Steps
from .worked import given_numbers, join_steps

_UNIT = re.compile(r"\((?:[a-z]{2}[a-z /]{0,30}|[mgl]|[mgl]/[a-z]{1,12}|[一-鿿/]{1,8})\)")
_REMAINDER = re.compile(
    r"=\s{0,3}(\d{1,30})[一-鿿]{0,3}?\s{0,3}(?:r|余|…{1,2}|\.{3,6}|·{3,6})\s{0,3}(\d{1,30})[一-鿿]{0,3}$"
)
_CONSTANT = re.compile(r"(?:^|(?<=[-+*/(]))x(\d+(?:_\d+)?)")  # UnbiasedMWP writes 1 as x1, and 3.14 as x3_14
_LEFT_OVER = re.compile(r"(?:(?<![a-z])r|remainder|余数?|剩下?|…|\.\.\.|···) {0,3}(\d+)")
_ABOUT = re.compile(r"[≈约約]|\b(?:about|approx)", re.I)
_DECLARATION = re.compile(r"[a-z]\s{0,3}:\s{0,3}[^\W\d]{1}[^=]*")
_UNKNOWN = re.compile(r"(?<![a-z\\])(?:[a-wyz](?![a-z])|x(?![a-z]| ?[\d(]))|[□○△]|\( {0,9}\)")


def read_equation(written: str, problem: str, answer: Fraction | None) -> Tree:
    """Raises ValueError, naming the cause. The answer says which of quotient and remainder is meant."""
    if is_program(written):
        return run_program(written)
    tokens = written.split()
    if len(tokens) > 2 and tokens[0] in INFIX and 2 * sum(t in INFIX for t in tokens) + 1 == len(tokens):
        written = _infix(tokens) if len(written) <= MAX_CHARACTERS else written
    if answer is not None and "=" not in written:
        written = _CONSTANT.sub(lambda constant: constant[1].replace("_", "."), written)
    try:
        return parse_equation(written)
    except ValueError:
        if len(written) <= MAX_CHARACTERS and (tree := _in_steps(written, problem, answer)):
            return tree
        raise


def reaching(tree: Tree, answer: Fraction, problem: str, key: str, written: str) -> Tree:
    """The tree, as a quotient where the `key` has a remainder, or rounded where the problem, the key or the `written`
    equation says so.
    """
    if agree(tree.value, answer):
        return tree
    if (left := _LEFT_OVER.search(key[:200].translate(FOLD))) and tree.operator == "/":
        quotient, remainder = (operation(name, *tree.operands) for name in ("floordiv", "mod"))
        return quotient if (quotient.value, remainder.value) == (answer, int(left[1])) else tree
    return rounded(tree, answer, problem, "≈" in written or _ABOUT.search(key) is not None) or tree


def _infix(prefix: list[str]) -> str:
    stack: list[str] = []
    for token in reversed(prefix):
        if token in INFIX and len(stack) < 2:
            return " ".join(prefix)
        stack.append(f"({stack.pop()}{token}{stack.pop()})" if token in INFIX else f"({token})")
    return stack[0]


def _in_steps(written: str, problem: str, answer: Fraction | None) -> Tree | None:
    parts = [part.strip() for part in re.split(r"[;\n]", _UNIT.sub("", written.translate(FOLD)))]
    parts = [part for part in parts if part and not _DECLARATION.fullmatch(part)]
    if any(_UNKNOWN.search(_REMAINDER.sub("", part).removeprefix("x=")) for part in parts):
        return _solved(parts)
    try:
        return _joined(parts[:MAX_OPERATORS], problem, answer)
    except ValueError:
        if any(map(_REMAINDER.search, parts)):
            raise
    is_listed = written.count("=") > 1 and re.search(r"[\n;；,，、 ]", written)
    return join_steps(written, problem, None) if is_listed else None


def _solved(parts: list[str]) -> Tree | None:
    """The first equation's unknown. Lines of working may follow it, but not an equation in another unknown."""
    if "=" not in parts[0]:
        return None
    if len({name for part in parts for name in re.findall("(?<![a-z])[a-z](?![a-z])", part)}) > 1:
        raise ValueError("it has several unknowns")
    return solve_equation(parts[0])


def _joined(parts: list[str], problem: str, answer: Fraction | None) -> Tree | None:
    steps, tree = Steps(given_numbers(problem) if len(parts) > 1 else ()), None
    for index, part in enumerate(parts, 1):
        stated = _REMAINDER.search(part)
        tree = steps.expand(parse_equation(part[: stated.start()] if stated else part))
        results = _divided(tree, int(stated[1]), int(stated[2])) if stated else [tree]
        if not all(steps.record(result) for result in results if result.operator):
            raise ValueError(f"the equation has more than {MAX_OPERATORS} operators")
        if stated and index == len(parts):
            tree = (answer is not None and whole_division(tree, answer, problem, is_marked=True)) or results[0]
    return tree


def _divided(tree: Tree, quotient: int, remainder: int) -> list[Tree]:
    results = [operation(name, *tree.operands) for name in ("floordiv", "mod") if tree.operator == "/"]
    if [result.value for result in results] != [quotient, remainder]:
        raise ValueError(f"{tree} is not {quotient} with {remainder} left over")
    return results
